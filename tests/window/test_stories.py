import pytest
from msgspec.structs import replace

from newsecho import Article
from newsecho.window.indexer import Indexer
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, Inventor, matcher_of

FLOOD = replace(
    SAMPLE_NEWS[0],
    text=SAMPLE_NEWS[0].text
    + " The mayor of Port Alder asked for volunteers, blankets and drinking water, and said that "
    "engineers would inspect every bridge before roads reopen to traffic.",
)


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
