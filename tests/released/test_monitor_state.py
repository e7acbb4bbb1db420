"""The folder that `watch` 0.1.0 left, in monitor/, opens whole."""

import asyncio
import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
import pytest

from newsecho.monitor.clock import Clock
from newsecho.monitor.corrections import Corrections
from newsecho_services.monitor.answers.requests import PeriodQuery, PostsQuery, StoriesQuery, StoryQuery
from newsecho_services.monitor.delivery.webhooks import Webhook
from tests.monitor.made_up import START, open_monitor, queries_of, said, stored_bytes
from tests.monitor.scripted_day import SECRET

RELEASED = Path(__file__).with_name("monitor")
ANSWERS = json.loads((RELEASED / "answers.json").read_text())
STOPPED = datetime.fromisoformat(ANSWERS["stopped"]).timestamp()
# A cache of a few pages makes SQLite write into the file before the commit, as it does with a large state.
KILLED_AT_THE_COMMIT = """
import os, sys, pathlib
from newsecho_services.monitor.store import database, migrations
with database.open_database(pathlib.Path(sys.argv[1])) as state:
    state.execute("PRAGMA cache_size = 2")
    state.set_trace_callback(lambda statement: statement == "COMMIT" and os._exit(9))
    migrations.migrate(state)
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED / "state", tmp_path / "state")


def reopened(folder, *destinations, **choices):
    return open_monitor(folder, *destinations, clock=Clock(lambda: STOPPED, running=True), **choices)


def plain(value):
    return json.loads(msgspec.json.encode(value))


def released_part(found, released):
    """What was found, less the fields that have been added since."""
    if isinstance(released, dict):
        return {key: released_part(found[key], value) for key, value in released.items()}
    if isinstance(released, list):
        return [released_part(*pair) for pair in zip(found, released, strict=True)]
    return found


def changed_in(post):
    return {"posted_by", "right", *(("explanation", "pieces", "article") if post["via"] == "link" else ())}


def check_whole(monitor):
    # The post that was marked Wrong has 8 copies. The answers are from when a mark changed no count.
    assert (len(monitor.counts), monitor.counts.correct(Corrections())) == (83 - 9, 9)
    queries = queries_of(monitor)
    assert [row["id"] for row in queries.stories(StoriesQuery())["stories"]] == list(ANSWERS["stories"])
    for story_id, story in ANSWERS["stories"].items():
        # The first moves with the clock, and the second with the tokenizer.
        same = story.keys() - {"repercussion", "words"}
        found = plain(queries.story(story_id, StoryQuery()))
        assert released_part(found, {key: story[key] for key in same}) == {key: story[key] for key in same}
        assert found["repercussion"] == pytest.approx(story["repercussion"], abs=0.02)
        posts, expected = (
            plain(queries.posts(story_id, PostsQuery(order="earliest", limit=200))["posts"]),
            ANSWERS["posts"][story_id],
        )
        # A link is no longer explained by words, and every order now says how many authors posted a text.
        expected = [{key: post[key] for key in post.keys() - changed_in(post)} for post in expected]
        assert released_part(posts, expected) == expected
    hourly = queries.overview(PeriodQuery())
    for key in ("posts", "by_link"):
        assert hourly[key] == sum(story[key] for story in ANSWERS["stories"].values())
    assert plain(monitor.store.archive.alerts()) == ANSWERS["alerts"]
    assert (len(monitor.marks), len(monitor.store.window_log()), monitor.store.follows_feeds()) == (2, 1 + 7, True)
    assert (monitor.store.offsets("a-topic-id"), monitor.store.damage_report()) == ({0: 17, 1: 4}, None)


def test_counts_posts_alerts_marks_and_offsets_survive(folder):
    for _ in range(2):
        with reopened(folder) as monitor:
            monitor.save()
            check_whole(monitor)
    assert SECRET.encode() not in stored_bytes(folder)


def test_the_cool_down_goes_on_and_the_undelivered_alert_is_sent(folder):
    [alert], sent = ANSWERS["alerts"], []

    class Recovered(Webhook):
        async def send(self, alert):
            sent.append(plain(alert))

    minutes = (datetime.fromisoformat(alert["span_end"]) - START) / timedelta(minutes=1) + 60
    with reopened(folder, Recovered(ANSWERS["webhook"])) as monitor:
        monitor.count([said(f"again{n}", minutes, story=alert["story_id"]) for n in range(50)])
        monitor.save()
        asyncio.run(monitor.outbox.deliver_during(monitor.outbox.emptied(20)))
    assert sent == [alert]


def test_a_kill_in_the_migration_leaves_the_state_whole(folder):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_COMMIT, folder / "state.sqlite"])
    assert killed.returncode == 9
    assert (folder / "state.sqlite").read_bytes() != (RELEASED / "state/state.sqlite").read_bytes()
    left = stored_bytes(folder)
    with reopened(folder, read_only=True) as monitor:
        check_whole(monitor)
    assert stored_bytes(folder) == left
    with reopened(folder) as monitor:
        check_whole(monitor)


def test_a_damaged_row_does_not_stop_the_migration(folder):
    with contextlib.closing(sqlite3.connect(folder / "state.sqlite")) as file, file:
        file.execute("UPDATE mentions SET mentions = x'c1' WHERE rowid = (SELECT max(rowid) FROM mentions)")
    with reopened(folder) as monitor:
        monitor.counts.correct(Corrections())
        assert len(monitor.counts) == sum(story["posts"] for story in ANSWERS["stories"].values()) - 1
        assert "state.sqlite: 1." in monitor.store.damage_report()


def test_the_text_that_an_edit_left_in_the_marks_goes(folder):
    posts = folder / "marks/posts.jsonl"
    posts.write_text(posts.read_text().replace('"text":"', f'"text":"{SECRET} ', 1))
    with reopened(folder) as monitor:
        assert (len(monitor.marks), SECRET in posts.read_text()) == (1, False)
