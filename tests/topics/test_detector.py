import gc
import random
import sys

import numpy as np
import pytest
from msgspec import Struct
from msgspec.structs import astuple, replace

from newsecho.core.records import Post
from newsecho.stages.ledger import Ledger
from newsecho.topics import bursts, detector
from newsecho.topics.detector import TopicDetector
from newsecho.window.indexer import ungrouped
from newsecho.window.log import Removal
from tests.topics.town import APAGAO, OUTAGE, at, burst, chatter, detected, in_order, outage_article, outline, unmatched

CHATTER = chatter()


def ids(posts):
    return {post.id for post in posts}


def test_two_bursts_at_once_are_two_topics_with_their_own_words_and_posts():
    english, portuguese = burst(), burst(APAGAO, 365, "p")
    first, second = detected(CHATTER, english, portuguese).topics.values()
    assert (set(first.posts), set(second.posts)) == (ids(english), ids(portuguese))
    assert list(first.summary().words)[:2] == ["brindlemoor", "water"]
    assert set(list(second.summary().words)[:2]) == {"apagão", "itaguaçaba"}
    assert first.record.at <= english[7].created_at.timestamp()
    assert "water" in first.summary().typical.text and not first.summary().copied


@pytest.mark.parametrize(
    "posts",
    [
        burst(OUTAGE * 5, every=0.2, author="one"),
        burst(OUTAGE * 15, start=0),
        burst(["Good morning everyone, happy Monday", "Bom dia, gente! Boa semana"] * 20, every=0.5),
        burst(["Happy Quillmas to all my followers", "Bom diaaa, amores, fiquem com Deus"] * 20, every=0.5),
        burst(OUTAGE[:4]),
    ],
    ids=["one account's flood", "a steady subject", "greetings", "a feast's greetings", "four people"],
)
def test_what_is_no_topic(posts):
    assert outline(detected(CHATTER, posts)) == []


def test_a_burst_that_comes_every_day_is_a_topic_only_at_first_or_when_far_larger():
    texts = [
        f"Stuck on the ringway {word}"
        for word in ["again", "forever", "today", "honestly", "still", "now", "sadly", "yet"]
    ] * 2
    days = [burst(texts, 360 + 1440 * day, f"d{day}-", 1) for day in range(3)]
    jam = burst(texts * 10, 360 + 1440 * 3, "jam", 0.1)
    topics = detected(chatter(80, 30), *days, jam).topics.values()
    assert [min(topic.posts)[:2] for topic in topics] == ["d0", "ja"]


def test_after_a_lull_another_event_with_the_same_word_is_another_topic():
    places = ["mill", "barn", "depot", "bakery", "chapel", "garage", "library", "station"]
    fire = burst([f"Blaze and smoke at the Brindlemoor {place}" for place in places], 385, "f", 0.2)
    topics = detected(CHATTER, burst(every=0.2), fire).topics.values()
    assert [set(topic.posts) for topic in topics] == [ids(burst()), ids(fire)]


@pytest.mark.parametrize(
    "texts", [OUTAGE, [f"Brindlemoor own{number}" for number in range(24)]], ids=["its words", "one word alone"]
)
def test_after_a_lull_the_same_talk_goes_on_in_its_topic(texts):
    waves = burst(texts[::2], every=0.2), burst(texts[1::2], 385, "again", 0.2)
    [topic] = detected(CHATTER, *waves).topics.values()
    assert set(topic.posts) == ids(waves[0]) | ids(waves[1])


def test_the_same_text_from_many_accounts_is_marked_as_copied():
    texts = [f"@user{n} Vote Quillfeather for harbourmaster! https://t.example/{n}" for n in range(12)]
    [topic] = detected(CHATTER, burst(texts)).topics.values()
    assert topic.summary().copied


@pytest.mark.parametrize("partitions", [1, 3, 8])
def test_the_topics_depend_on_neither_batches_nor_partitions(partitions):
    posts, draw, found = in_order(CHATTER, burst(), burst(APAGAO, 365, "p")), random.Random(partitions), TopicDetector()
    queues = [posts[number::partitions] for number in range(partitions)]
    while queues := [queue for queue in queues if queue]:
        queue, size = draw.choice(queues), draw.randint(1, 40)
        found.follow(unmatched(queue[:size]))
        del queue[:size]
        found.advance(min([one[0].created_at.timestamp() - 1e-3 for one in queues if one], default=float("inf")))
    assert outline(found) == outline(detected(posts)) != []


def test_edits_deletions_and_closed_accounts_leave_a_topic_and_can_withdraw_it():
    posts, ledger, found = burst(), Ledger(), TopicDetector()

    def follow(records):
        found.follow(ledger.follow(records))
        found.advance()

    follow(in_order(chatter(9), posts))
    [topic] = found.topics.values()
    follow([Post("b0", deleted=True), Post.account_deletion("b-author1"), posts[0]])
    follow([replace(posts[2], text="Never mind"), replace(posts[3], text="Brindlemoor has a trickle")])
    assert set(topic.posts) == ids(posts[3:])
    assert topic.posts["b3"].text == "Brindlemoor has a trickle"
    assert not {talk.text for page in found.talk.pages.values() for talk in page} & set(OUTAGE[:4])
    follow([Post(post.id, deleted=True) for post in posts[5:]])
    assert found.topics == {}


def test_posts_deleted_before_a_burst_is_seen_do_not_count_towards_it():
    posts, found = burst(OUTAGE[:8]), detected(chatter(6))
    for batch in posts[:4], [Post(post.id, deleted=True) for post in posts[:4]], posts[4:]:
        found.follow(Ledger().follow(batch))
        found.advance()
    assert found.topics == {} and detected(chatter(6), posts).topics


def test_a_topic_joins_the_first_article_that_has_its_words_however_late():
    found, article = detected(CHATTER, burst()), outage_article(900)
    [topic] = found.topics.values()
    other = replace(article, id="other", title="Water bills rise", text="Taps cost more.", published=at(500))
    for one, lead in (other, None), (article, 540 * 60), (replace(article, id="later", published=at(950)), 540 * 60):
        found.apply([ungrouped(one, at(1000))])
        found.advance()
        assert (topic.led_by, topic.came_first) == (lead, True)


def joined(found, *articles):
    found.apply([ungrouped(one, at(1000)) for one in articles])
    found.advance()
    [topic] = found.topics.values()
    return topic.record.coverage and topic.record.coverage.article_id


@pytest.mark.parametrize("minutes", [300, 500])
def test_a_like_event_in_another_place_does_not_take_a_topic(minutes):
    here = outage_article(minutes)
    title, text = (part.replace("Brindlemoor", "Tucson") for part in (here.title, here.text))
    assert joined(detected(CHATTER, burst()), replace(here, title=title, text=text)) is None


@pytest.mark.parametrize(("minutes", "expected"), [(100, None), (700, "main")])
def test_the_name_and_one_more_word_are_enough_only_in_an_article_that_follows_the_talk(minutes, expected):
    brief = replace(outage_article(minutes), title="Brindlemoor waits for water", text="")
    assert joined(detected(CHATTER, burst()), brief) == expected


@pytest.mark.parametrize(("place", "expected"), [("the east of the city", "main"), ("Tucson", None)])
def test_the_story_that_its_posts_match_need_not_have_its_name_unless_it_has_another(place, expected):
    vague = replace(
        outage_article(400), title="Taps run dry", text=f"A burst main left 4,000 homes dry. It is in {place}."
    )
    found = detected(CHATTER, burst())
    [topic] = found.topics.values()
    for talk in topic.posts.values():
        talk.story_id = "story"
    found.apply([replace(ungrouped(vague, at(1000)), story_id="story")])
    found.advance()
    assert (topic.record.coverage and topic.record.coverage.article_id) == expected


def test_a_topic_leaves_an_article_that_fits_no_longer_for_one_that_does():
    vague = ["Water outage here and the taps are dry", "Our taps are dry, is it a water outage?"] * 4
    found = detected([post for post in CHATTER if post.created_at < at(360)], burst(vague, every=0.1))
    wrong = replace(outage_article(370), id="wrong", title="Taps dry in Tucson water outage", text="")
    assert joined(found, wrong) == "wrong"
    named = [f"Dry taps and a water outage in Brindlemoor, {number} Mill Lane" for number in range(20)]
    found.follow(unmatched(burst(named, 361, "named", 0.1)))
    assert joined(found) == "wrong"
    assert joined(found, outage_article(400)) == "main"


def test_the_lead_is_not_timed_from_a_post_that_shares_one_word_by_chance():
    stray = burst(["The fair had a zorbing race"], 359, "stray")
    talk = burst([f"Zorbing accident at Kestwick, {number} hurt" for number in range(12)], every=0.5)
    [topic] = detected(CHATTER, stray, talk).topics.values()
    assert (topic.earliest, topic.first_post_at) == (at(359).timestamp(), at(360).timestamp())


@pytest.mark.parametrize(
    "texts",
    [
        [f"Good morning. {text}" if number % 2 else text for number, text in enumerate(OUTAGE)],
        [f"Bom dia, falta água em Itaguaçaba, rua {number}" for number in range(12)],
        [f"Merry Kestwick shopping centre evacuated, gate {number}" for number in range(12)],
    ],
)
def test_news_that_opens_with_a_greeting_is_a_topic(texts):
    assert len(detected(CHATTER, burst(texts)).topics) == 1


@pytest.mark.parametrize(
    "greeting",
    [
        "Feliz Dia Internacional da Mulher",
        "happy martin luther king day",
        "Feliz Corpus Christi",
        "Bom dia, paz e luz",
    ],
)
def test_a_feast_with_a_long_name_is_still_a_greeting(greeting):
    assert not detected(CHATTER, burst([f"{greeting}{ending}" for ending in ("", "!", ", amigos", " :)")] * 4)).topics


@pytest.mark.parametrize(
    "news",
    [
        "Merry Hill Shopping Centre evacuated",
        "Happy Friday. Kestwick bridge closed all day",
        "Feliz dia sem água em Ita",
    ],
)
def test_the_words_after_a_greeting_are_not_all_its_feast(news):
    assert len(detected(CHATTER, burst([f"{news}{ending}" for ending in ("", "!", ", wow", " :)")] * 4)).topics) == 1


def test_a_topic_follows_an_edit_that_leaves_its_article_none_of_its_words():
    found, article = detected(CHATTER, burst()), outage_article(900)
    [topic] = found.topics.values()
    for one, expected in (article, True), (replace(article, title="Withdrawn", text="Published in error."), False):
        found.apply([ungrouped(one, at(900))])
        found.advance()
        assert bool(topic.record.coverage) == expected


def test_a_topic_keeps_an_expired_article_but_gives_up_a_deleted_one():
    found, first = detected(CHATTER, burst()), outage_article(500)
    [topic] = found.topics.values()

    def article_after(*entries):
        found.apply(entries)
        found.advance()
        return topic.record.coverage and topic.record.coverage.article_id

    later = replace(first, id="later", published=at(600))
    assert article_after(ungrouped(first, at(700)), ungrouped(later, at(700))) == "main"
    assert article_after(Removal("main")) == "later"
    assert article_after(Removal("later")) is None
    assert article_after(ungrouped(first, at(700))) == "main"
    assert article_after(Removal("main", at(500).timestamp())) == "main"


def test_memory_is_bounded_and_a_topic_past_its_limit_is_still_counted(monkeypatch):
    monkeypatch.setattr(bursts, "MOST_POSTS_A_TOPIC", 10)
    monkeypatch.setattr(detector, "MOST_TOPICS", 1)
    found = detected(CHATTER, burst(APAGAO, 200, "p"), burst())
    [topic] = found.topics.values()
    assert (len(topic.posts), len(topic)) == (10, 16)
    assert len(found.talk.by_id) < 100
    found.expire(at(2000).timestamp(), 3600)
    assert (found.topics, found.talk.by_id, found.talk.pages) == ({}, {}, {})


def bytes_held(root):
    seen, waiting, total = set(), [root], 0
    while waiting:
        if id(one := waiting.pop()) not in seen and not callable(one):
            seen.add(id(one))
            total += 0 if isinstance(one, np.ndarray) else sys.getsizeof(one)
            waiting += astuple(one) if isinstance(one, Struct) else gc.get_referents(one)
    return total


def test_nothing_grows_over_days_of_new_words_authors_topics_articles_and_edits(monkeypatch):
    monkeypatch.setattr(detector, "MOST_TOPICS", 10)
    monkeypatch.setattr("newsecho.topics.rhythm._WEEK", 24)
    found, sizes = TopicDetector(), []
    for hour in range(24 * 6):
        posts = burst([f"idle{hour}x{n} once{hour}x{n}" for n in range(20)], 60 * hour, f"c{hour}-", 3)
        posts += burst([f"quake{hour} rubble{hour} own{hour}x{n}" for n in range(8)], 60 * hour + 9, f"b{hour}-", 0.1)
        found.follow(unmatched(posts))
        article = replace(outage_article(60 * hour), id=f"a{hour}", title=f"quake{hour} rubble{hour}")
        found.apply([ungrouped(article, at(60 * hour)), Removal(f"a{hour - 5}", 0.0)])
        found.advance()
        found.expire(at(60 * hour).timestamp(), 24 * 3600)
        # As a store does.
        found.talk.dirty.clear()
        found.bursts.dirty.clear()
        sizes += [bytes_held(found)] if hour % 24 == 23 else []
    assert len(found.topics) == 10 and all(topic.record.coverage for topic in found.topics.values())
    assert max(sizes[3:]) < 1.03 * max(sizes[1:3])

    topic = list(found.topics.values())[-1]
    terms = len(topic.uses)
    for number in range(50):
        found.follow(unmatched([replace(posts[-1], text=f"quake{hour} edit{number}")]))
    assert posts[-1].id in topic.posts and len(topic.uses) == terms


@pytest.mark.parametrize("seed", range(4))
def test_tangled_bursts_of_few_authors_with_edits_and_deletions_keep_every_post_in_one_place(seed):
    draw, ledger, found, sent = random.Random(seed), Ledger(), detected(chatter(6)), []
    for step in range(60):
        words, authors = [f"zq{draw.randrange(step, step + 12)}x" for _ in range(3)], draw.choice([5, 6, 30])
        texts = [" ".join(draw.sample(words, draw.randint(1, 3))) for _ in range(draw.randint(3, 15))]
        posts = burst(texts, 360 + step * 4, f"s{step}-", 0.2)
        sent += [replace(post, author=f"a{draw.randrange(authors)}") for post in posts]
        undone = [Post(draw.choice(sent).id, deleted=True), replace(draw.choice(sent), text=draw.choice(words))]
        found.follow(ledger.follow(sent[-len(posts) :] + undone))
        found.advance()
        placed = {talk.id: topic.id for topic in found.topics.values() for talk in topic.posts.values()}
        assert placed == {talk.id: talk.topic_id for talk in found.talk.by_id.values() if talk.topic_id}
        assert all(topic.summary().typical.id in topic.posts for topic in found.topics.values())
    assert len(found.topics) > 1
