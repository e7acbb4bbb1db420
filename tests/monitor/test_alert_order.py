"""Alerts are those of checking after every record, in order of time, however the records are grouped."""

import math
import random
from datetime import timedelta

import pytest

from newsecho.core.errors import NewsechoError
from newsecho.monitor.rules import Rule
from newsecho.stages.changes import Closed, Deleted, Matched
from tests.monitor.made_up import at, edited, missed, open_monitor, said, upsert

BURST = [said(f"p{n}", n) for n in range(10)]
MINUTE = timedelta(minutes=1)
RULES = [
    Rule("plain", min_authors=4, min_posts=5, within=10 * MINUTE, cooldown=25 * MINUTE),
    Rule("spike", min_authors=3, within=5 * MINUTE, spike=2, baseline=20 * MINUTE, cooldown=15 * MINUTE),
]


def figures(alerts):
    return sorted(
        (one.rule, one.story_id, one.span_end.timestamp(), one.posts, one.authors, one.baseline) for one in alerts
    )


def random_history(rng, *, timed):
    """Changes in order of time, each with its post's number. Only `timed` ones say when a post was changed."""
    minute, standing, history = 0, {}, []
    for number in range(400):
        minute += rng.choice([0.25, 0.5, 2] if timed else [0, 0, 0.5, 2])
        kind = rng.choices(["post", "delete", "edit"], [6, 1, 2])[0] if standing else "post"
        if kind == "post":
            standing[number] = minute, f"a{rng.randrange(9)}"
        else:
            number = rng.choice(list(standing)[-8:])
        if kind == "delete":
            del standing[number]
            history.append((number, Deleted(f"p{number}", at(minute).timestamp() if timed else None)))
            continue
        when = at(minute) if timed and kind == "edit" else None
        change = rng.choice([said, said, said, missed])(
            f"p{number}", *standing[number], story=rng.choice("xy"), edited_at=when
        )
        history.append((number, edited(change) if kind == "edit" else change))
    return history


def checked_after_every_record(changes):
    stories, alerts = {"x": {}, "y": {}}, []
    for change in changes:
        post_id = change.post_id if isinstance(change, Deleted) else change.post.id
        story = change.matches[0].story_id if isinstance(change, Matched) else None
        if story and post_id in stories[story]:
            continue
        for posts in stories.values():
            posts.pop(post_id, None)
        if story:
            stories[story][post_id] = change.post.created_at.timestamp(), change.post.author, post_id
            for rule in RULES:
                check_spans_that_hold(
                    post_id, sorted(stories[story].values(), key=lambda post: post[0]), rule, story, alerts
                )
    return sorted(alerts)


def check_spans_that_hold(post_id, posts, rule, story, alerts):
    length = rule.within.total_seconds()
    for place, (end, _, _) in enumerate(posts):
        span = [post for post in posts[: place + 1] if post[0] > end - length]
        if post_id not in [post[2] for post in span]:
            continue
        last = int(end // length) - 1
        cells = [{post[1] for post in posts if 0 < post[0] - cell * length <= length} for cell in range(last - 4, last)]
        authors, usual = len({post[1] for post in span}), sum(map(len, cells)) / 4
        rests = any(
            one[:2] == (rule.name, story) and abs(one[2] - end) < rule.cooldown.total_seconds() for one in alerts
        )
        if authors >= max(rule.min_authors, rule.spike * usual) and len(span) >= rule.min_posts and not rests:
            alerts.append((rule.name, story, end, len(span), authors, usual if rule.spike else None))


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_batches_do_not_matter(seed, timed):
    changes = [change for _, change in random_history(random.Random(seed), timed=timed)]
    expected = checked_after_every_record(changes)
    assert len(expected) > 5
    for size in (1, 23, 400):
        with open_monitor(None, rules=RULES, history=60 * MINUTE) as monitor:
            for start in range(0, len(changes), size):
                monitor.count(changes[start : start + size])
                monitor.save()
            assert figures(monitor.store.archive.alerts()) == expected


@pytest.mark.parametrize("seed", range(8))
def test_the_order_of_partitions_and_restarts_do_not_matter(seed, tmp_path):
    rng = random.Random(seed)
    history = random_history(rng, timed=True)
    partitions = [[change for number, change in history if number % 3 == partition] for partition in range(3)]

    def time_of(change):
        return change.at if isinstance(change, Deleted) else (change.post.edited_at or change.post.time).timestamp()

    while any(partitions):
        with open_monitor(tmp_path, rules=RULES, history=60 * MINUTE) as monitor:
            for partition in rng.choices(range(3), k=2):
                size = rng.choice([5, 20, 90])
                monitor.count(partitions[partition][:size], partition)
                del partitions[partition][:size]
                monitor.save(min([time_of(left[0]) - 1 for left in partitions if left], default=monitor.newest))
            alerts, dirty = monitor.store.archive.alerts(), monitor.counts.dirty
    assert (figures(alerts), dirty) == (checked_after_every_record(change for _, change in history), {})


def test_a_backlog_alerts_at_its_first_burst_whichever_partition_comes_first(tmp_path):
    with open_monitor(tmp_path, history=60 * MINUTE) as monitor:
        monitor.count([said(f"later{n}", 240 + n / 10) for n in range(80)], 0)
        monitor.save(-math.inf)
        monitor.count([said(f"p{n}", n) for n in range(12)], 1)
        monitor.save(-math.inf)
        assert (monitor.store.archive.alerts(), len(monitor.counts)) == ([], 92)
        monitor.save(monitor.newest)
        assert ([alert.at for alert in monitor.store.archive.alerts()], len(monitor.counts)) == ([at(9)], 80)


@pytest.mark.parametrize(
    ("change", "raised"),
    [
        (Deleted("p0"), True),
        (Deleted("p0", at(8).timestamp()), False),
        (Closed("by-p0", math.inf), True),
        (edited(missed("p0", 0)), True),
        (edited(said("p0", 0, story="other", edited_at=at(8))), False),
        (said("p0", 0, story="other"), False),
    ],
)
def test_a_post_that_has_left_counts_until_it_left_and_a_corrected_match_never_did(change, raised):
    with open_monitor(None) as monitor:
        monitor.count([said("p0", 0, score=1.0), *BURST[1:], change])
        monitor.save()
        alerts = monitor.store.archive.alerts()
    assert [(one.authors, "p0" in one.top_post_ids) for one in alerts] == [(10, False)] * raised


@pytest.mark.parametrize(("history", "capacity"), [(timedelta(hours=1), 10_000), (timedelta(hours=72), 70)])
def test_a_steady_story_is_no_spike_when_its_earlier_posts_are_no_longer_kept(tmp_path, history, capacity):
    for hour in range(14):
        with open_monitor(tmp_path, history=history, capacity=capacity) as monitor:
            monitor.count([*(said(f"p{minute}", minute) for minute in range(60 * hour, 60 * hour + 60))])
            monitor.save()
            alerts = monitor.store.archive.alerts()
    assert [alert.at for alert in alerts] == [at(9)]


@pytest.mark.parametrize("change", ["an edit", "a late post"])
def test_a_change_to_a_story_raises_no_alert_for_another_time(tmp_path, change):
    with open_monitor(tmp_path, rules=[]) as monitor:
        monitor.apply([upsert("story")])
        monitor.count([*BURST, said("next day", 1440)])
        monitor.save()
    with open_monitor(tmp_path, rules=[Rule("added since")]) as monitor:
        if change == "an edit":
            monitor.apply([upsert("story", title="A corrected headline")])
        else:
            monitor.count([said("late", -60), said("fresh", 1441)])
        monitor.save()
        assert monitor.store.archive.alerts() == []


def test_a_replay_dates_an_alert_by_its_article_wherever_the_batch_ends(tmp_path):
    with open_monitor(tmp_path) as monitor:
        monitor.apply([upsert("story", minutes=90)])
        monitor.count(BURST)
        monitor.save()
        assert [alert.at for alert in monitor.store.archive.alerts()] == [at(90)]


@pytest.mark.parametrize("rule", [Rule("weekly", within=timedelta(days=7)), Rule("spike", spike=2)])
def test_a_rule_that_the_history_is_too_short_for_is_refused(tmp_path, rule):
    with pytest.raises(NewsechoError, match=f"{rule.name}.*--history"):
        open_monitor(tmp_path, rules=[rule], history=timedelta(minutes=20)).__enter__()
