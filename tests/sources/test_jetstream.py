import json
import sqlite3
import time

import pytest

from newsecho.core.errors import InputError
from newsecho_services.sources.config import BlueskyConfig
from tests.formats.wire import (
    POSTS,
    REPOSTS,
    bluesky_account,
    bluesky_commit,
    bluesky_repost,
    bluesky_sync,
    bluesky_uri,
)
from tests.sources.harness import Running
from tests.sources.servers import Fault, JetstreamServer

HOUR_US = 3600 * 10**6
both_versions = pytest.mark.parametrize("version", [1, 2])


def follow(folder, *servers, silence=20, **settings):
    config = BlueskyConfig(urls=tuple(server.ws_url for server in servers), silence=silence)
    return Running(folder, bluesky=config, **settings)


def posts(numbers):
    return [bluesky_commit(f"k{number}", str(number)) for number in numbers]


def texts(numbers):
    return [str(number) for number in numbers]


def saved_cursor(folder):
    with sqlite3.connect(folder / "sources.sqlite") as state:
        rows = state.execute("SELECT value FROM cursors").fetchall()
    return json.loads(rows[0][0]) if rows else None


@both_versions
def test_posts_edits_and_deletions_arrive_and_other_languages_do_not(tmp_path, version):
    with JetstreamServer(version=version) as server, follow(tmp_path, server, languages=("pt-BR",)) as run:
        server.publish(
            bluesky_commit("a", "enchente", langs=["en", "pt-BR"]),
            bluesky_commit("b", "flood", langs=["en"]),
            "not json",
            bluesky_commit("c", 5),
            bluesky_commit("a", "enchente grave", operation="update"),
            bluesky_commit("a", operation="delete"),
            bluesky_account("did:plc:slow", "throttled"),
            bluesky_account("did:plc:gone", "deleted"),
        )
        run.until(lambda: len(run.posts) == 4)
    uri = bluesky_uri("a")
    assert [(post.id, post.text, post.deleted) for post in run.posts] == [
        (uri, "enchente", False),
        (uri, "enchente grave", False),
        (uri, "", True),
        ("", "", True),
    ]
    assert run.posts[-1].author == "did:plc:gone"
    assert run.metric("dropped_total", source="bluesky", reason="language") == 1
    assert run.metric("dropped_total", source="bluesky", reason="bad") == 2
    assert run.metric("delivered_total", source="bluesky") == 4
    query = server.connections[0].query
    assert query.getall("collections" if version == 2 else "wantedCollections") == [POSTS, REPOSTS]
    assert version == 1 or "account" in query.getall("kinds")


@both_versions
def test_a_repost_and_its_deletion_arrive_whatever_the_languages(tmp_path, version):
    with JetstreamServer(version=version) as server, follow(tmp_path, server, languages=("pt",)) as run:
        server.publish(bluesky_commit("a", "enchente"), bluesky_repost("a", bluesky_uri("a")), bluesky_repost("a"))
        run.until(lambda: len(run.posts) == 3)
    repost = f"at://did:plc:author/{REPOSTS}/a"
    assert [(post.id, post.quote_of, post.deleted) for post in run.posts[1:]] == [
        (repost, bluesky_uri("a"), False),
        (repost, None, True),
    ]


@both_versions
def test_a_drop_and_rate_limits_are_waited_out_with_nothing_lost_or_repeated(tmp_path, version):
    with JetstreamServer(Fault("drop", 3), 429, 429, 503, version=version) as server:
        server.publish(*posts(range(10)))
        with follow(tmp_path, server) as run:
            run.until(lambda: "9" in run.texts)
    assert run.texts == texts(range(10))
    assert run.waits == [1, 60, 120, 1]
    assert int(server.connections[-1].query["cursor"]) == (1002 if version == 2 else server.log[2][0] - 5_000_000)


def test_a_fatal_frame_makes_it_connect_again(tmp_path):
    with JetstreamServer(Fault("error", 1)) as server:
        server.publish(*posts(range(3)))
        with follow(tmp_path, server) as run:
            run.until(lambda: "2" in run.texts)
    assert run.texts == texts(range(3))


@both_versions
def test_silence_then_an_hours_replay_counts_nothing_twice_and_never_moves_the_cursor_back(tmp_path, version):
    now = time.time_ns() // 1000
    with JetstreamServer(Fault("silent", 60), Fault("silent", 5), version=version) as server:
        server.replays = True
        for minute, event in enumerate(posts(range(60))):
            server.publish(event, time_us=now - HOUR_US + minute * 60 * 10**6)
        with follow(tmp_path, server, silence=0.3) as run:
            run.until(lambda: run.metric("dropped_total", source="bluesky", reason="repeat") >= 65)
        cursors = [int(request.query["cursor"]) for request in server.connections[1:]]
        assert len(set(cursors)) == 1
        assert saved_cursor(tmp_path)["time_us"] == server.log[-1][0]
        assert run.texts == texts(range(60))
        assert run.metric("failures_total", source="bluesky", cause="silence") >= 2

        server.publish(*posts([60]))
        with follow(tmp_path, server) as restarted:
            restarted.until(lambda: restarted.posts)
    assert restarted.texts == ["60"]


def test_the_cursor_is_saved_only_after_delivery(tmp_path):
    with JetstreamServer() as server:
        server.publish(*posts(range(3)))
        with follow(tmp_path, server, sink_is_down=True) as run:
            run.until(lambda: run.refused)
        assert saved_cursor(tmp_path) is None
        with follow(tmp_path, server, sink_is_down=True) as run:
            run.until(lambda: run.refused)
            run.sink_is_down = False
            run.until(lambda: "2" in run.texts)
    assert run.texts == texts(range(3))
    assert saved_cursor(tmp_path)["seq"] == 1002


def test_a_sink_that_is_down_stops_the_reading_instead_of_filling_memory(tmp_path):
    with JetstreamServer() as server:
        server.publish(*posts(range(16_000)))
        with follow(tmp_path, server, sink_is_down=True) as run:
            run.until(lambda: len(run.waits) > 30)
            sizes, deliver = [], run.deliver
            run.deliver = lambda posts, articles: (deliver(posts, articles), sizes.append(len(posts)))
            run.sink_is_down = False
            run.until(lambda: len(run.posts) >= 16_000)
    assert run.texts == texts(range(16_000))
    assert max(sizes) <= 5000


@both_versions
def test_a_cursor_that_is_too_old_resumes_from_the_oldest_event_and_counts_a_gap(tmp_path, version):
    with JetstreamServer(version=version) as server:
        server.publish(*posts([0]), time_us=time.time_ns() // 1000 - 40 * HOUR_US)
        with follow(tmp_path, server) as run:
            run.until(lambda: run.posts)
        server.publish(*posts(range(1, 6)))
        server.floor = 3
        with follow(tmp_path, server) as run:
            run.until(lambda: "5" in run.texts)
    assert run.texts == texts([3, 4, 5])
    assert run.metric("gaps_total", source="bluesky") == 1


def test_another_server_is_asked_by_time_and_its_lower_numbers_are_not_taken_for_repeats(tmp_path):
    with JetstreamServer(Fault("drop", 2), 503, first_seq=9_000_000) as first, JetstreamServer(first_seq=5) as second:
        first.publish(*posts(range(2)))
        second.publish(*posts(range(4)))
        with follow(tmp_path, first, second) as run:
            run.until(lambda: "3" in run.texts)
    assert run.texts == texts(range(4))
    assert int(second.connections[0].query["cursor"]) > 10**15
    assert saved_cursor(tmp_path)["seq"] == 8


def test_a_refusal_at_the_start_is_final_only_once_every_server_has_refused(tmp_path):
    with JetstreamServer(403, 403) as first, JetstreamServer() as second:
        second.publish(*posts([0]))
        with follow(tmp_path, first, second) as run:
            run.until(lambda: run.posts)
        second.script.append(403)
        with pytest.raises(InputError, match="HTTP 403"), follow(tmp_path, first, second) as refused:
            refused.until(lambda: False)
    assert run.texts == ["0"]


def test_a_server_that_counts_again_is_asked_by_time_rather_than_followed_from_now(tmp_path):
    with JetstreamServer(first_seq=9000) as server:
        server.publish(*posts([0]))
        with follow(tmp_path, server) as run:
            run.until(lambda: run.posts)
        server.first_seq = 1
        server.publish(*posts([1, 2]))
        with follow(tmp_path, server) as run:
            run.until(lambda: "2" in run.texts)
    assert run.texts == texts([1, 2])


class Timeline:
    """Publishes at given seconds after an hour ago."""

    def __init__(self, server):
        self.start, self._server = time.time_ns() // 1000 - HOUR_US, server

    def at(self, second, *events):
        self._server.publish(*events, time_us=self.start + second * 10**6)


def resent(key, text):
    return bluesky_commit(key, text, rev="resync")


def other(text):
    return bluesky_commit(text, text, did="did:plc:other")


def deleted_ids(run):
    return [post.id for post in run.posts if post.deleted]


def test_a_sync_deletes_only_the_posts_that_are_not_sent_again_even_across_a_restart(tmp_path):
    with JetstreamServer() as server:
        timeline = Timeline(server)
        timeline.at(0, other("before"), *(bluesky_commit(key, key) for key in ("a", "ab", "b", "c", "d")))
        timeline.at(10, bluesky_commit("d", operation="delete"), bluesky_sync(), resent("ab", "edited meanwhile"))
        with follow(tmp_path, server) as run:
            run.until(lambda: "edited meanwhile" in run.texts)
        assert deleted_ids(run) == [bluesky_uri("d")]
        assert run.posts[-1].edited_at is not None

        timeline.at(10, resent("c", "c"), resent("missed", "missed"))
        timeline.at(20, bluesky_commit("new", "new"))
        timeline.at(70, other("soon"))
        with follow(tmp_path, server) as run:
            run.until(lambda: "soon" in run.texts)
            assert not deleted_ids(run)
            timeline.at(81, other("later"))
            timeline.at(500, other("last"))
            run.until(lambda: "last" in run.texts)
    assert deleted_ids(run) == [bluesky_uri("a"), bluesky_uri("b")]
    assert {"c", "missed", "new"} <= set(run.texts)


@pytest.mark.parametrize("trouble", ["gap", "other server", "replay"])
def test_a_sync_whose_records_may_have_been_missed_deletes_nothing(tmp_path, trouble):
    with JetstreamServer() as server, JetstreamServer() as second:
        timeline = Timeline(server)
        timeline.at(0, bluesky_commit("a", "a"))
        timeline.at(10, bluesky_sync())
        if trouble == "replay":
            timeline.at(10, resent("a", "a"))
            timeline.at(200, bluesky_commit("b", "b"))
        timeline.at(200 if trouble == "replay" else 10, other("first"))
        with follow(tmp_path, server) as run:
            run.until(lambda: "first" in run.texts)
        if trouble == "gap":
            timeline.at(10, resent("a", "a"))
            server.floor = len(server.log)
        elif trouble == "replay":
            # The replay breaks off after the sync, and the next connection goes on from the cursor.
            server.replays = True
            server.script.append(Fault("silent", 2))
            with follow(tmp_path, server) as run:
                run.until(lambda: run.metric("dropped_total", source="bluesky", reason="repeat"))
                time.sleep(0.1)
            server.replays = False
        for moment, text in ((300, "later"), (500, "last")):
            for one in (server, second):
                one.publish(other(text), time_us=timeline.start + moment * 10**6)
        with follow(tmp_path, second if trouble == "other server" else server) as run:
            run.until(lambda: "last" in run.texts)
    assert not deleted_ids(run)
