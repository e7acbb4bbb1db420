import math
import random
from collections import Counter
from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.monitor.alerter import Alerter
from newsecho.monitor.clock import Clock
from newsecho.monitor.digest import DistinctiveWords, top_posts
from newsecho.monitor.mention import UNDATED
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.timeline import Timeline
from newsecho.stages.changes import Closed, Deleted
from newsecho.window.log import Removal
from tests.monitor.made_up import at, default_setup, later_clock, missed, said, upsert

HOUR = timedelta(hours=1)


def counted(*changes, **options):
    monitor = Monitor(later_clock(), **options)
    monitor.count(changes)
    return monitor


def live(minutes, **options):
    """A monitor on a running clock, and the present, which the test moves."""
    present = [at(minutes).timestamp()]
    return Monitor(Clock(lambda: present[0], running=True), **options), present


def posts_by_story(monitor):
    return {story.id: [one.post_id for one in story.timeline.mentions] for story in monitor.with_posts()}


def test_a_repeat_keeps_the_first_time():
    assert counted(said("p", 5), said("p", 90)).stories["story"].timeline.times == [at(5).timestamp()]


def test_a_closing_spares_the_posts_dated_after_it():
    posts = [said(f"p{minute}", minute, "writer") for minute in (1, 5, 9)]
    assert posts_by_story(counted(*posts, said("other", 2), Closed("writer", at(5).timestamp()))) == {
        "story": ["other", "p9"]
    }


def test_in_a_replay_posts_with_no_date_or_an_impossible_one_count_at_no_time_and_never_expire():
    changes = said("dated", 10), said("undated", None), said("future", 10**7), missed("later", 200)
    monitor = counted(*changes, history=HOUR)
    assert monitor.stories["story"].timeline.times == [UNDATED, UNDATED, at(10).timestamp()]
    monitor.expire()
    assert (posts_by_story(monitor), monitor.clock.now()) == ({"story": ["undated", "future"]}, at(200).timestamp())


def test_the_clock_follows_the_posts_and_runs_on_but_never_past_the_present():
    monitor, present = live(1000)
    monitor.count([said("old", 10), missed("older", 5)])
    assert monitor.clock.now() == at(10).timestamp()
    present[0] += 60
    monitor.count([said("late", 1)])
    assert monitor.clock.now() == at(11).timestamp()
    monitor.count([said("ahead", 1030)])
    assert monitor.clock.now() == present[0]


@pytest.mark.parametrize("place", [0, 5, 10])
def test_one_undated_post_among_old_ones_does_not_move_the_clock_to_today(place):
    monitor, _ = live(100_000)
    changes = [said(f"p{n}", n) for n in range(10)]
    changes.insert(place, said("undated", None, arrived_at=at(100_000)))
    for change in changes:
        monitor.count([change])
        monitor.expire()
    assert (monitor.clock.now(), len(monitor)) == (at(9).timestamp(), 11)
    assert 10 < monitor.stories["story"].timeline.repercussion(monitor.clock.now()) < 11


@pytest.mark.parametrize("first", [[], [said("stale", -100_000)]])
def test_a_stream_of_undated_posts_runs_on_the_present_and_expires(first):
    monitor, present = live(0, history=3 * HOUR)
    monitor.count(first)
    for hour in range(10):
        present[0] = at(60 * hour).timestamp()
        monitor.count([said(f"p{hour}", None, arrived_at=at(60 * hour))])
        monitor.expire()
    assert (monitor.clock.now(), posts_by_story(monitor)) == (present[0], {"story": ["p6", "p7", "p8", "p9"]})


def test_repercussion_counts_each_author_once_and_halves_in_an_hour():
    monitor = counted(
        *(said(f"old{n}", 0, story="old") for n in range(8)),
        *(said(f"new{n}", 120, story="new") for n in range(3)),
        *(said(f"spam{n}", 120 - n, "spammer", story="spam") for n in range(50)),
    )
    ranked = [(story.id, story.timeline.repercussion(at(120).timestamp())) for story in monitor.ranked(9)]
    assert ranked == [("new", pytest.approx(3)), ("old", pytest.approx(2)), ("spam", pytest.approx(1))]


def test_nothing_is_left_once_the_history_has_passed():
    monitor = Monitor(later_clock(), HOUR)
    monitor.apply([upsert("story"), Removal("story")])
    monitor.count([said("a", 0), said("b", 50), missed("other", 70)])
    Alerter([], None).check(monitor)
    monitor.expire()
    monitor.count([said("late", 1)])
    assert (posts_by_story(monitor), monitor.take_journal().forgotten) == ({"story": ["b"]}, [])
    monitor.count([missed("other", 120)])
    monitor.expire()
    assert (monitor.stories, len(monitor), monitor.take_journal().forgotten) == ({}, 0, [("story", "story")])


def test_a_story_that_never_ends_lets_its_old_articles_go():
    monitor = Monitor(later_clock(), 3 * HOUR)
    for hour in range(20):
        monitor.apply([upsert(f"report-{hour}", minutes=60 * hour), Removal(f"report-{hour - 1}")])
        change = said(f"p{hour}", 60 * hour + 90)
        monitor.count([replace(change, matches=[replace(change.matches[0], article_id=f"report-{hour}")])])
        monitor.expire()
    assert list(monitor.stories["story"].articles) == [f"report-{hour}" for hour in range(16, 20)]
    assert monitor.take_journal().forgotten == [(f"report-{hour}", "story") for hour in range(16)]


@pytest.mark.parametrize("closing", [False, True])
def test_many_posts_that_share_a_time_leave_the_timeline_in_one_pass(closing, monkeypatch):
    monitor = counted(*(said(f"p{n}", 0, "bot" if n % 10 else None) for n in range(3000)))
    passes, compact = [], Timeline._compact
    monkeypatch.setattr(Timeline, "_compact", lambda self: passes.append(len(self._removed)) or compact(self))
    deletions = [Deleted(f"p{n}") for n in random.Random(0).sample(range(3000), 3000) if n % 10]
    monitor.count([Closed("bot", math.inf)] if closing else deletions)
    assert posts_by_story(monitor) == {"story": [f"p{n}" for n in range(0, 3000, 10)]}
    assert list(filter(None, passes)) == [2700]


def test_the_oldest_posts_go_when_there_are_too_many():
    monitor = counted(*(said(f"p{n}", n) for n in reversed(range(150))), history=None, capacity=100)
    monitor.expire()
    assert posts_by_story(monitor) == {"story": [f"p{n}" for n in range(51, 150)]}
    assert monitor.progress.complete_since == at(50).timestamp()


def test_flooding_accounts_lose_their_posts_before_any_other_does():
    monitor = counted(*(said(f"p{n}", n / 100, story="news") for n in range(500)), capacity=1000)
    for batch in range(30):
        monitor.count([said(f"{batch}-{n}", 10 + batch, "bot" if n else "keen", story="spam") for n in range(100)])
        monitor.expire()
        assert len(monitor) <= 1000
    left = Counter(mention.author for mention in monitor.stories["spam"].timeline.mentions)
    assert (len(monitor.stories["news"].timeline), left) == (500, {"bot": 460, "keen": 30})
    assert monitor.mentions_of("29-99")
    assert monitor.progress.complete_since == -math.inf


@pytest.mark.parametrize(
    ("link", "kept"),
    [("https://daily.example/a", 20 * 23), (f"https://a.example/{'x' * 40_000}", 2000)],
    ids=["many", "long"],
)
def test_a_long_post_counts_but_only_its_start_is_kept(link, kept):
    change = said("long", 0, text="flood " * 5000, urls=(link,) * 500)
    (mention,) = counted(change).mentions_of("long")
    assert (mention.text, len("".join(mention.urls))) == (change.post.text[:2000] + "…", kept)


def test_top_posts_are_the_most_repeated_and_then_the_surest():
    monitor = counted(
        said("link", 0, text="https://a.example/x", via="link", score=1.0),
        *(said(f"spam{n}", 1, "spammer", "buy now", score=0.7) for n in range(9)),
        *(said(f"copy{n}", 2 + n, text="a quote", score=0.71) for n in range(3)),
        said("sure", 9, text="my own view", score=0.99),
        said("again", 10, "by-sure", "another view", score=0.98),
    )
    top = top_posts(monitor.stories["story"].timeline.mentions, 9)
    assert [one.post_id for one in top] == ["copy0", "sure", "spam0", "link"]


def test_distinctive_words_are_rare_and_used_by_several_authors():
    texts = ["people saw the spillway", "people fear spillways", "people and the spillway", "zeppelin " * 9]
    monitor = counted(*(said(f"p{n}", n, text=text) for n, text in enumerate(texts)))
    words = DistinctiveWords(default_setup().model).choose(monitor.stories["story"].timeline.mentions, 5)
    assert words[0] == "spillway"
    assert not {"zeppelin", "spillways"} & set(words)
