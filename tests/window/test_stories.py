import random
from datetime import timedelta
from pathlib import Path

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from newsecho import Article, group_news
from newsecho.window.indexer import Indexer, logged_profiles
from newsecho.window.joining import MOST_SHAPING
from newsecho.window.log import Entry, Upsert
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, START, Inventor, matcher_of

FLOOD = replace(
    SAMPLE_NEWS[0],
    text=SAMPLE_NEWS[0].text
    + " The mayor of Port Alder asked for volunteers, blankets and drinking water, and said that "
    "engineers would inspect every bridge before roads reopen to traffic.",
)


HOUR = timedelta(hours=1)
# An invented day of feed items, each with its event: several wordings of most, and events that look alike.
_ROWS = [line.split("\t") for line in Path(__file__).with_name("feed_day.tsv").read_text("utf-8").splitlines()]
DAY = [Article(f"{event} {number}", title, text) for number, (event, title, text) in enumerate(_ROWS)]


def reports(event):
    return [article for article in DAY if article.id.split()[0] == event]


def stories_of(*articles):
    return [entry.story_id for entry in Indexer().index(articles)]


def copies(count):
    return [
        replace(
            FLOOD, id=f"wire{n}", title=f"{FLOOD.title} - Outlet {n}", text=f"{FLOOD.text} Follow outlet{n}.", url=None
        )
        for n in range(count)
    ]


@pytest.mark.parametrize(
    "copy",
    [
        replace(FLOOD, id="same"),
        replace(FLOOD, id="retitled", title="Port Alder evacuated as river bursts banks"),
        replace(FLOOD, id="cut", text=FLOOD.text[:200]),
        replace(FLOOD, id="credited", text=f"PORT ALDER (Wire) - {FLOOD.text} Reporting by the regional desk."),
    ],
    ids=lambda copy: copy.id,
)
def test_a_copy_joins_its_story(copy):
    assert len(set(stories_of(FLOOD, copy))) == 1


def test_two_floods_told_in_the_same_words_are_two_stories():
    elsewhere = {field: getattr(FLOOD, field).replace("Port Alder", "Kessick") for field in ("title", "text")}
    assert len(set(stories_of(FLOOD, replace(FLOOD, id="other", **elsewhere)))) == 2
    headlines = (
        Article(town, f"Enchente deixa milhares de desabrigados e fecha escolas em {town}")
        for town in ("Ipê", "Jatobá")
    )
    assert len(set(stories_of(*headlines))) == 2


def test_a_feeds_summary_under_reworded_headlines_is_one_story():
    titles = (FLOOD.title, "Port Alder evacuated as river overflows", "Families rescued from rooftops in deluge")
    assert len(set(stories_of(*(Article(title, title, FLOOD.text[:215]) for title in titles)))) == 1


@pytest.mark.parametrize("length", [100, 2000])
def test_boilerplate_under_different_headlines_is_not_a_story(model, length):
    boilerplate = Inventor(model).text(300)[:length]
    assert len(set(stories_of(*(replace(article, text=boilerplate) for article in SAMPLE_NEWS)))) == len(SAMPLE_NEWS)


def test_unrelated_articles_are_never_merged(model):
    news = Inventor(model).news(500) + SAMPLE_NEWS + [Article("empty", "!"), Article("void", "?")]
    assert len(set(stories_of(*news))) == len(news)


def test_a_story_outlives_its_first_article_and_an_edit():
    first, second, third = copies(3)
    indexer = Indexer()
    entries = indexer.index(
        [first, second, Article(first.id, deleted=True), third, replace(second, title="New", text="Else")]
    )
    assert len({entry.story_id for entry in entries if hasattr(entry, "story_id")}) == 1
    restored = Indexer()
    restored.restore(entries)
    assert restored.index([replace(third, id="late")])[0].story_id == entries[0].story_id


def test_thirty_copies_neither_lower_the_score_nor_split_the_posts(model):
    others = Inventor(model).news(300)
    posts = [replace(SAMPLE_POSTS[0], id=str(n), text=text) for n, text in enumerate(
        [SAMPLE_POSTS[0].text, "Port Alder evacuated, river flood", "flood: mayor asks for volunteers"]
    )]  # fmt: skip
    alone = matcher_of(model, others + copies(1), min_score=0).match(posts)
    crowded = matcher_of(model, others + copies(30), min_score=0).match(posts)
    assert {match.story_id for match in alone} == {match.story_id for match in crowded} == set(stories_of(*copies(1)))
    assert [match.score for match in crowded] == pytest.approx([match.score for match in alone], abs=0.01)


def test_a_day_of_feed_items_falls_into_its_events():
    found = [[article.id.split()[0] for article in story.articles] for story in group_news(DAY)]
    events = dict.fromkeys(event for event, _, _ in _ROWS)
    assert found == [[event] * len(reports(event)) for event in events]


@pytest.mark.parametrize(
    "events",
    [("quake-north", "quake-south"), ("singer", "actor"), ("chief", "other-chief"), ("claim-car", "claim-vote")],
)
def test_events_that_look_alike_stay_apart_with_no_other_news(events):
    assert len(set(stories_of(*reports(events[0]), *reports(events[1])))) == 2


def test_earthquakes_that_cite_one_institute_are_stories_of_their_own():
    quakes = {
        "Magnitude 6.4 earthquake strikes off northern Chile": "A strong quake shook the city of Iquique",
        "Magnitude 5.8 earthquake strikes eastern Turkey": "A quake shook the province of Malatya",
        "Strong earthquake hits Indonesia's Sulawesi island": "The magnitude 6.1 quake struck at a depth of 10 km",
        "Chile rattled by earthquake": "The magnitude 6.3 quake shook Iquique",
    }
    found = stories_of(
        *(Article(title, title, f"{text}, the U.S. Geological Survey said.") for title, text in quakes.items())
    )
    assert len(set(found)) == 3
    assert found[0] == found[3]


def test_a_weekday_is_no_name_that_two_earthquakes_share():
    quakes = [
        Article(
            "chile",
            "Strong earthquake strikes off northern Chile",
            "A strong quake shook the city of Iquique early on Tuesday, cutting power.",
        ),
        Article(
            "turkey",
            "Strong earthquake strikes eastern Turkey",
            "A quake shook the province of Malatya on Tuesday, damaging homes.",
        ),
    ]
    assert len(set(stories_of(*quakes))) == 2


@pytest.mark.parametrize("title", ["{} - Corby Vale Herald", "Corby Vale Herald | {}"])
def test_the_outlets_name_in_a_title_is_no_part_of_a_profile(title):
    def profile_of(article):
        terms, columns, checks = logged_profiles(Indexer().index([article]))
        return list(terms.spelled()), columns.tolist(), checks.tolist()

    plain = Article("a", "Did a vale flood?", "Photos of the vale under water are years old.")
    assert profile_of(replace(plain, title=title.format(plain.title))) == profile_of(plain)


def test_a_profile_does_not_depend_on_the_rest_of_its_batch():
    def profiles(articles):
        terms, columns, checks = logged_profiles(Indexer().index(articles))
        each = np.split(columns, terms.offsets[1:-1], axis=1)
        return list(zip(terms.spelled(), [one.tolist() for one in each], checks.tolist(), strict=True))

    text = "Die Polizei sperrt am Monday die Brücke in Alder"
    news = [
        *SAMPLE_NEWS[:5],
        Article("de", text, lang="de"),
        Article("no words", "The"),
        Article("untagged", text),
        Article("small letters", text.lower()),
    ]
    together = profiles(news)
    assert together == [one for article in news for one in profiles([article])]
    assert together[-4] != together[-2] != together[-1]


def test_copies_with_trailers_of_their_own_are_one_story():
    trailers = [
        "Read on at Alpha Radio.",
        "More from Bexley Live.",
        "Sign up for our Morning Digest.",
        "Photo: Ana Ruiz.",
    ]
    fire = reports("fire")[0]
    assert len(set(stories_of(*(replace(fire, id=end, text=f"{fire.text}\n{end}") for end in trailers)))) == 1


def test_the_headline_is_the_most_typical_and_not_the_first_or_the_most_copied():
    odd = Article("odd", "A black morning for Dunmore", reports("fire")[0].text)
    (story,) = group_news([*(replace(odd, id=f"odd{number}") for number in range(5)), *reports("fire")])
    assert "warehouse" in story.headline


@pytest.mark.parametrize("dated", [True, False])
def test_a_story_closes_three_days_after_it_opened_though_its_first_articles_expire(dated):
    indexer, found = Indexer(24 * HOUR), []
    for hours in range(0, 150, 2):
        now = START + hours * HOUR
        entries = indexer.index([replace(FLOOD, id=f"at{hours}", published=now if dated else None)], now)
        found.append(entries[0].story_id)
    assert [found.count(story) for story in dict.fromkeys(found)] == [37, 37, 1]


def test_a_chain_of_reports_cannot_carry_a_story_away(model):
    words = Inventor(model).words[2000:]
    chain = [Article(str(start), " ".join(words[start : start + 12])) for start in range(0, 600, 2)]
    assert max(len(story.articles) for story in group_news(chain)) < 100


def test_a_large_story_takes_more_articles_but_stops_changing(model):
    invent = Inventor(model)
    entries = Indexer().index(Article(str(n), FLOOD.title, invent.text(6)) for n in range(MOST_SHAPING + 50))
    assert len({entry.story_id for entry in entries}) == 1
    assert sum(entry.shapes_story for entry in entries) == MOST_SHAPING


def test_an_id_used_again_for_other_news_begins_another_story():
    first, second = copies(2)
    entries = Indexer().index([first, second, Article(first.id, deleted=True), replace(SAMPLE_NEWS[3], id=first.id)])
    assert entries[0].story_id == entries[1].story_id != entries[3].story_id


def test_translation_joins_reports_in_two_languages():
    words = {"ponte": "bridge", "desaba": "collapses", "feridos": "injured", "caminhão": "lorry", "três": "three"}
    news = [
        Article("en", "Bridge collapses under a lorry, three injured"),
        Article("pt", "Ponte desaba com caminhão: três feridos"),
    ]
    assert len(set(stories_of(*news))) == 2
    assert len({entry.story_id for entry in Indexer(translate=lambda _: words).index(news)}) == 1


def changing_news(model, seed):
    """Reports of overlapping events, some late, undated or dated by the day, with edits and deletions. By arrival."""
    invent, changes = Inventor(model, seed), []
    draw, events = invent.draw, [invent.text(14).split() for _ in range(25)]
    for number in range(400):
        now = START + number // 10 * 4 * HOUR
        name = f"a{number if draw.random() < 0.8 else draw.randint(max(number - 60, 0), number)}"
        words = [word.title() if len(word) % 3 == 0 else word for word in draw.sample(draw.choice(events), 9)]
        published = draw.choice([None, now, now, now - draw.uniform(0, 90) * HOUR])
        until = published and draw.choice([None, None, published + 24 * HOUR])
        article = Article(name, " ".join(words[:5]), f"{' '.join(words[5:])} {invent.text(4)}", published)
        changes.append(
            (now, Article(name, deleted=True) if draw.random() < 0.1 else replace(article, published_until=until))
        )
    return changes


@pytest.mark.parametrize(("seed", "keep"), [(0, None), (1, 72 * HOUR), (2, 20 * HOUR), (3, 72 * HOUR)])
def test_batches_and_restarts_change_no_entry(model, seed, keep):
    changes, steady, draw = changing_news(model, seed), Indexer(keep), random.Random(seed)
    expected = [entry for now, article in changes for entry in steady.index([article], now)]
    stories = [entry.story_id for entry in expected if isinstance(entry, Upsert)]
    assert 25 < len(set(stories)) < len(stories) / 2
    assert any(getattr(entry, "expired", None) for entry in expected) == (keep is not None)
    indexer, found = Indexer(keep), []
    for start in range(0, len(changes), 10):
        now, articles, cut = changes[start][0], [one for _, one in changes[start : start + 10]], draw.randrange(10)
        found += indexer.index(articles[:cut], now)
        if draw.random() < 0.5:
            # A store keeps each article's last entry, encoded, and in an order of its own.
            last = list({entry.id: entry for entry in found}.values())
            stored = msgspec.msgpack.encode(draw.sample(last, len(last)))
            indexer = Indexer(keep)
            indexer.restore(msgspec.msgpack.decode(stored, type=list[Entry]))
        found += indexer.index(articles[cut:], now)
    assert found == expected


@pytest.mark.parametrize("seed", range(3))
def test_arrival_times_and_expiry_leave_the_stories_as_in_a_file(model, seed):
    changes = changing_news(model, seed)
    # Undated articles for less than a story's three days, and dated ones in order of time for a week.
    for news in (
        changes[:180],
        [(now, Article(f"{n}", one.title, one.text, now)) for n, (now, one) in enumerate(changes)],
    ):
        stream = Indexer(72 * HOUR if len(news) > 180 else None)
        live = [entry for now, article in news for entry in stream.index([article], now)]
        from_file = Indexer().index(article for _, article in news)
        assert [one.story_id for one in live if isinstance(one, Upsert)] == [
            one.story_id for one in from_file if isinstance(one, Upsert)
        ]
