import asyncio
import random
from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.core.iteration import batched
from newsecho.core.records import Post
from newsecho.monitor.rules import Rule
from newsecho.monitor.watching import watches
from newsecho.monitor.watching.subject import Subject
from newsecho.stages.changes import Closed, Deleted
from newsecho.stages.ledger import Ledger
from newsecho_services.monitor import watch_tracker
from newsecho_services.monitor.answers.requests import PeriodQuery, WatchPostsQuery
from newsecho_services.monitor.forms import RuleForm, WatchForm
from newsecho_services.monitor.reading import open_queries
from tests.monitor.made_up import at, edited, missed, open_monitor, queries_of, said, stored_bytes

WORDS = ["otter", "heron", "badger", "marten", "plover", "stoat"]
FORMS = {
    WatchForm("any", words=("otter", "heron")): lambda words: {"otter", "heron"} & words,
    WatchForm("both", all_words=("otter", "stoat")): lambda words: {"otter", "stoat"} <= words,
    WatchForm("but", words=("heron",), without_words=("badger",)): lambda own: "heron" in own and "badger" not in own,
}
OTTER = WatchForm(words=("otter",))


def add(monitor, form=OTTER, watch_id=None):
    return asyncio.run(queries_of(monitor).put_watch(form, watch_id))["id"]


def texts(monitor, watch_id):
    return {row["post_id"]: row["text"] for row in queries_of(monitor).watch_post_rows(watch_id, WatchPostsQuery())}


def burst(start, text="an otter", count=12):
    return [missed(f"{start}-{number}", start + number / 2, text=text) for number in range(count)]


def lives(seed):
    """Posts, edits, deletions and closings, and what stands after each."""
    chance, standing = random.Random(seed), {}
    for step in range(400):
        text, earlier = f"{' '.join(chance.sample(WORDS, 2))} {step}", list(standing.values())
        match chance.choices(["post", "edit", "delete", "close"], [30, 6, 4, 1])[0] if earlier else "post":
            case "post":
                record = standing[f"p{step}"] = Post(f"p{step}", text, at(step / 10), author=f"a{chance.randrange(30)}")
            case "edit":
                record = replace(chance.choice(earlier), text=text, edited_at=at(step / 10))
                standing[record.id] = record
            case "delete":
                record = Post(standing.pop(chance.choice(earlier).id).id, deleted=True)
            case "close":
                record = replace(Post.account_deletion(chance.choice(earlier).author), created_at=at(step / 10))
                standing = {key: post for key, post in standing.items() if post.author != record.author}
        yield record, dict(standing)


@pytest.mark.parametrize("seed", range(3))
def test_watches_added_in_mid_stream_equal_a_recount_after_each_restart(tmp_path, seed):
    ledger, ids = Ledger(), {}
    for number, steps in enumerate(batched(lives(seed), 80)):
        with open_monitor(tmp_path) as monitor:
            for records in batched([record for record, _ in steps], 1 + 13 * seed):
                monitor.count(ledger.follow(records))
            monitor.save()
            if number < len(FORMS):
                ids[list(FORMS)[number]] = add(monitor, list(FORMS)[number])
        with open_queries(tmp_path) as queries:
            for form, watch_id in ids.items():
                expected = [post for post in steps[-1][1].values() if FORMS[form](set(post.text.split()))]
                rows, figures = (
                    queries.watch_post_rows(watch_id, WatchPostsQuery()),
                    queries.watch(watch_id, PeriodQuery()),
                )
                assert {row["post_id"]: row["text"] for row in rows} == {post.id: post.text for post in expected}
                assert (figures["posts"], sum(figures["timeline"]["posts"])) == (len(expected),) * 2
                assert figures["authors"] == len({post.author for post in expected}) > 0


def test_a_post_that_goes_while_a_watch_is_filled_is_not_counted_and_a_restart_ends_the_filling(tmp_path, monkeypatch):
    monkeypatch.setattr(watch_tracker, "_POSTS_A_TURN", 2)
    with open_monitor(tmp_path) as monitor:
        monitor.count([said(f"p{number}", number, text=f"otter {number}") for number in range(12)])
        watch_id = monitor.put_watch(None, "otters", Subject(words=("otter",)))
        assert monitor.fill_watch(watch_id)
        monitor.count([Deleted("p0"), Deleted("p3"), edited(said("p2", 2, text="a heron"))])
        monitor.save()
        assert len(texts(monitor, watch_id)) < 9
    with open_monitor(tmp_path) as monitor:
        monitor.save()
        assert set(texts(monitor, watch_id)) == {f"p{number}" for number in (1, *range(4, 12))}


def test_a_closing_from_another_partition_spares_the_posts_of_the_reopened_account(tmp_path):
    with open_monitor(tmp_path) as monitor:
        watch_id = add(monitor)
        monitor.count([missed("before", 1, "ann", "otter"), missed("after", 9, "ann", "otter")], 0)
        monitor.count([Closed("ann", at(5).timestamp())], 1)
        assert list(texts(monitor, watch_id)) == ["after"]


def test_text_leaves_the_file_with_its_post_its_subject_its_watch_or_its_age(tmp_path):
    def stored():
        return [
            word
            for word in ("first", "second", "third", "fourth")
            if f"{word} otter".encode() in stored_bytes(tmp_path)
        ]

    with open_monitor(tmp_path, finds_topics=False, history=timedelta(hours=2)) as monitor:
        watch_id = add(monitor)
        monitor.count([missed("1", 0, text="first otter"), missed("2", 1, text="second otter, a heron")])
        monitor.count([missed("3", 2, text="third otter"), Deleted("1")])
        monitor.save()
        assert stored() == ["second", "third"]
        add(monitor, WatchForm(words=("otter",), without_words=("heron",)), watch_id)
        assert stored() == ["third"]
        monitor.count([missed("4", 200, text="fourth otter")])
        monitor.save()
        assert stored() == ["fourth"]
        monitor.remove_watch(watch_id)
        assert stored() == []


def test_counts_outlast_the_posts_and_a_broad_watch_pushes_out_no_others(tmp_path, monkeypatch):
    monkeypatch.setattr(watches, "MOST_WATCHED_POSTS", 200)
    posts = [missed(f"p{n}", n, f"a{n % 150}", "otter heron" if n < 5 else "otter") for n in range(300)]
    with open_monitor(tmp_path) as monitor:
        broad, narrow = add(monitor), add(monitor, WatchForm(words=("heron",)))
        # The look-back has the first ones decided again.
        for some in *batched(posts, 50), posts[:20]:
            monitor.count(some)
            monitor.save()
    with open_queries(tmp_path) as queries:
        whole = queries.watch(broad, PeriodQuery(last="24h"))
        assert (whole["posts"], whole["timeline"]["posts"], whole["authors_estimated"]) == (300, [60] * 5, True)
        assert whole["authors"] == pytest.approx(150, rel=0.05)
        assert queries.watch(broad, PeriodQuery())["posts"] <= 100
        assert queries.watch_posts(narrow, WatchPostsQuery())["total"] == 5


def test_restarts_neither_repeat_nor_lose_an_alert(tmp_path):
    with open_monitor(tmp_path) as monitor:
        watch_id = add(monitor)
        monitor.put_rule(None, RuleForm("otters", "watch", cooldown="1h"))
    for some in batched(burst(0) + burst(30) + burst(90), 5):
        # What a killed run had counted but not saved comes again. The next saves before the rules may be checked.
        with open_monitor(tmp_path) as monitor:
            monitor.count(some)
        with open_monitor(tmp_path) as monitor:
            monitor.count(some)
            monitor.save(float("-inf"))
        with open_monitor(tmp_path) as monitor:
            monitor.save()
            alerts = monitor.store.archive.alerts()
    expected = [(watch_id, "", "Watch: otter", at(minutes), 10) for minutes in (94.5, 4.5)]
    assert [(one.watch_id, one.story_id, one.title, one.at, one.authors) for one in alerts] == expected


def test_the_posts_that_a_watch_starts_with_raise_nothing_but_count_towards_the_next_alert(tmp_path):
    rules = [Rule("named", kind="watch", watches=("OTTER",)), Rule("other", kind="watch", watches=("herons",))]
    with open_monitor(tmp_path, rules=rules) as monitor:
        monitor.count(burst(0) + burst(40, count=9))
        monitor.save()
        add(monitor)
        monitor.save()
        assert monitor.alerts_raised == 0
        monitor.count([missed("tenth", 46, text="otters!")])
        monitor.save()
        assert [(alert.rule, alert.at, alert.authors) for alert in monitor.store.archive.alerts()] == [
            ("named", at(46), 10)
        ]


def test_steady_talk_is_no_spike_just_because_the_watch_is_new(tmp_path):
    steady = [missed(f"p{number}", number, text="otter") for number in range(600)]
    with open_monitor(tmp_path, rules=[Rule("spike", kind="watch", spike=3)]) as monitor:
        monitor.count(steady[:400])
        monitor.save()
        add(monitor)
        for some in batched(steady[400:], 10):
            monitor.count(some)
            monitor.save()
        assert monitor.alerts_raised == 0
        monitor.count([missed(f"b{number}", 600, text="otter") for number in range(40)])
        monitor.save()
        assert monitor.alerts_raised == 1
