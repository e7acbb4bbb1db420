import random
from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.batches.kinds import Reason
from newsecho.core.records import Post
from newsecho.monitor.digest import DistinctiveWords, top_posts
from newsecho.monitor.monitor import Monitor
from newsecho.window.log import Removal
from tests.monitor.made_up import LATER, at, decided, default_setup, said, upsert


def counted(*events, **options):
    monitor = Monitor(**options)
    monitor.count(decided(*events), LATER)
    return monitor


def posts_by_story(monitor):
    return {story.id: [one.post_id for one in story.timeline.mentions] for story in monitor.with_posts()}


@pytest.mark.parametrize("seed", range(5))
def test_counts_equal_the_last_decision_on_each_post(seed):
    rng, monitor, truth, stored = random.Random(seed), Monitor(), {}, {}
    for _ in range(40):
        events = []
        for _ in range(rng.randrange(1, 20)):
            number = rng.randrange(60)
            post, match = said(f"p{number}", number * 7 % 60, f"a{number % 9}", story=rng.choice("xyz"))
            kind = rng.choices(["match", "miss", "delete", "account"], [20, 4, 4, 1])[0]
            truth.pop(post.id, None)
            if kind == "match":
                truth[post.id] = post, match
            elif kind == "account":
                truth = {key: pair for key, pair in truth.items() if pair[0].author != post.author}
            deletions = {"delete": Post(post.id, deleted=True), "account": Post.account_deletion(post.author)}
            events.append({"match": (post, match), "miss": post, **deletions}[kind])
        monitor.count(decided(*events), LATER)
        stored |= monitor.take_changes()

        expected = {}
        for post, match in sorted(truth.values(), key=lambda pair: pair[0].created_at):
            expected.setdefault(match.story_id, []).append(post.id)
        assert posts_by_story(monitor) == expected
        for story, post_ids in expected.items():
            assert monitor.stories[story].timeline.authors() == len({truth[one][0].author for one in post_ids})
    restored = Monitor()
    restored.restore(filter(None, stored.values()))
    assert posts_by_story(restored) == expected


def test_a_repeat_keeps_the_first_time_and_a_too_old_one_changes_nothing():
    monitor = counted(said("p", 5), said("p", 90))
    monitor.count(decided(said("p", 5)[0], reason=Reason.TOO_OLD), LATER)
    assert monitor.stories["story"].timeline.times == [at(5).timestamp()]


def test_posts_with_no_time_or_a_future_one_count_now():
    post, match = said("undated", 0)
    monitor = Monitor()
    monitor.count(decided((replace(post, created_at=None), match), said("future", 999)), at(10).timestamp())
    assert monitor.stories["story"].timeline.times == [at(10).timestamp()] * 2


def test_repercussion_counts_each_author_once_and_halves_in_an_hour():
    monitor = counted(
        *(said(f"old{n}", 0, story="old") for n in range(8)),
        *(said(f"new{n}", 120, story="new") for n in range(3)),
        *(said(f"spam{n}", 120 - n, "spammer", story="spam") for n in range(50)),
    )
    ranked = [(story.id, story.timeline.repercussion(at(120).timestamp())) for story in monitor.ranked(9)]
    assert ranked == [("new", pytest.approx(3)), ("old", pytest.approx(2)), ("spam", pytest.approx(1))]


def test_nothing_is_left_once_the_history_has_passed():
    monitor = Monitor(timedelta(hours=1))
    monitor.apply([upsert("story"), Removal("story")])
    monitor.count(decided(said("a", 0), said("b", 50)), LATER)
    monitor.expire(at(70).timestamp())
    monitor.count(decided(said("late", 1)), LATER)
    assert posts_by_story(monitor) == {"story": ["b"]}
    assert monitor.take_forgotten() == []
    monitor.expire(at(120).timestamp())
    assert (monitor.stories, len(monitor), monitor.take_forgotten()) == ({}, 0, ["story"])
    assert monitor.take_changes() == {"a": (), "b": ()}


def test_a_story_that_never_ends_lets_its_old_articles_go():
    monitor = Monitor(timedelta(hours=3))
    for hour in range(20):
        monitor.apply([upsert(f"report-{hour}", minutes=60 * hour), Removal(f"report-{hour - 1}")])
        post, match = said(f"p{hour}", 60 * hour + 90)
        monitor.count(decided((post, replace(match, article_id=f"report-{hour}"))), LATER)
        monitor.expire(post.created_at.timestamp())
    assert list(monitor.stories["story"].articles) == [f"report-{hour}" for hour in range(16, 20)]
    assert monitor.take_forgotten() == [f"report-{hour}" for hour in range(16)]


def test_deleting_an_account_does_not_compare_each_of_its_posts_with_the_others():
    comparisons = []

    class Id(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            comparisons.append(other)
            return str.__eq__(self, other)

    events = [said(f"p{number}", number, "bot") for number in range(300)]
    monitor = counted(*((replace(post, id=Id(post.id)), match) for post, match in events))
    monitor.count(decided(Post.account_deletion("bot")), LATER)
    assert (len(monitor), monitor.with_posts()) == (0, [])
    assert len(comparisons) <= 300


def test_the_oldest_posts_go_when_there_are_too_many():
    monitor = counted(*(said(f"p{n}", n) for n in range(150)), history=None, capacity=100)
    monitor.expire(LATER)
    assert posts_by_story(monitor) == {"story": [f"p{n}" for n in range(51, 150)]}


def test_a_long_post_counts_but_only_its_start_is_kept():
    monitor, (post, match) = Monitor(), said("long", 0, text="flood " * 5000)
    monitor.count(decided((replace(post, urls=("https://daily.example/a",) * 500), match)), LATER)
    (mention,) = monitor.mentions_of("long")
    assert (mention.text, len(mention.urls)) == (post.text[:2000] + "…", 20)


def test_top_posts_are_the_most_repeated_and_then_the_surest():
    monitor = counted(
        said("link", 0, text="https://a.example/x", via="link", score=1.0),
        *(said(f"spam{n}", 1, "spammer", "buy now", score=0.7) for n in range(9)),
        *(said(f"copy{n}", 2 + n, text="a quote", score=0.71) for n in range(3)),
        said("sure", 9, text="my own view", score=0.99),
        said("again", 10, "by-sure", "another view", score=0.98),
    )
    top = top_posts(monitor.stories["story"].timeline.mentions, 9)
    assert [(one.post_id, copies) for one, copies in top] == [("copy0", 3), ("sure", 1), ("spam0", 1), ("link", 1)]


def test_a_top_post_of_a_large_story_is_credited_with_all_its_authors():
    monitor = counted(*(said(f"p{n}", n / 100, text="a quote") for n in range(6000)))
    assert top_posts(monitor.stories["story"].timeline.mentions, 1)[0][1] == 6000


def test_distinctive_words_are_rare_and_used_by_several_authors():
    texts = ["people saw the spillway", "people fear spillways", "people and the spillway", "zeppelin " * 9]
    monitor = counted(*(said(f"p{n}", n, text=text) for n, text in enumerate(texts)))
    words = DistinctiveWords(default_setup().model)(monitor.stories["story"].timeline.mentions, 5)
    assert words[0] == "spillway"
    assert not {"zeppelin", "spillways"} & set(words)
