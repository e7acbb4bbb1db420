import socket

import msgspec
import pytest

from newsecho_services.infra.source_status import SourceStatus, summary
from newsecho_services.sources import health, outbox
from newsecho_services.sources.config import BlueskyConfig, FeedsConfig, MastodonConfig, XConfig
from tests.formats.wire import bluesky_commit, rss
from tests.sources.harness import Running, eventually
from tests.sources.servers import TOKEN, FeedServer, JetstreamServer, Page, Server

KINDS = ("bluesky", "mastodon", "x", "feeds")


class Unavailable(Server):
    async def answer(self, request):
        return await FeedServer({request.path: Page(b"secret", 503)}).answer(request)


@pytest.fixture
def every_source(tmp_path, monkeypatch):
    for name in ("NEWSECHO_MASTODON_TOKEN", "NEWSECHO_X_TOKEN"):
        monkeypatch.setenv(name, TOKEN)
    return lambda port: Running(
        tmp_path,
        bluesky=BlueskyConfig(urls=(f"ws://127.0.0.1:{port}/?key=secret",)),
        mastodon=(MastodonConfig(server=f"http://127.0.0.1:{port}"),),
        x=XConfig(url=f"http://127.0.0.1:{port}"),
        feeds=FeedsConfig(lists=(f"http://user:secret@127.0.0.1:{port}/feed?key=secret",)),
    )


def until_state(run, kind, state):
    return eventually(lambda: (status := run.status(kind)).state == state and status)


def test_sources_that_all_answer_503_are_down_and_say_why_without_secrets(every_source):
    with Unavailable() as server, every_source(server.port) as run:
        for kind in KINDS:
            assert "HTTP 503" in until_state(run, kind, "failing").last_error.message
            assert (
                run.metric("state", source=kind, state="failing"),
                run.metric("state", source=kind, state="ok"),
            ) == (1, 0)
        whole = summary(run.board.statuses())
    assert (whole["sources_state"], whole["waiting_for"]) == ("down", ["news", "posts"])
    assert not any(secret in msgspec.json.encode(whole).decode() for secret in ("secret", TOKEN))


def test_a_server_that_never_answers_is_reported_long_before_it_is_given_up_on(every_source, monkeypatch):
    assert health.PATIENCE_SECONDS < 10
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as hung, every_source(hung.getsockname()[1]) as run:
        assert [until_state(run, kind, "stalled").last_error for kind in KINDS] == [None] * 4


def test_a_stream_goes_from_rejected_events_to_ok_to_silent_and_back(tmp_path, monkeypatch):
    with JetstreamServer(503) as server, Running(tmp_path, bluesky=BlueskyConfig(urls=(server.ws_url,))) as run:
        assert until_state(run, "bluesky", "ok").last_error.cause == "http"
        server.publish(bluesky_commit("a", "First"), *["private words"] * 10)
        status = until_state(run, "bluesky", "failing")
        assert (status.records, status.rejected, status.detail) == (1, 10, "every recent record was rejected")
        assert "private" not in status.last_error.message
        server.publish(bluesky_commit("b", "Second"))
        until_state(run, "bluesky", "ok")
        monkeypatch.setattr(next(iter(run.board)), "_longest_quiet", 0.2)
        until_state(run, "bluesky", "stalled")
        server.publish(bluesky_commit("c", "Third"))
        until_state(run, "bluesky", "ok")


def test_a_stream_that_waits_for_the_sink_has_not_stalled(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 0.6)
    monkeypatch.setattr(outbox, "_MOST_WAITING", 1)
    with JetstreamServer() as server:
        server.publish(*(bluesky_commit(key, "Text") for key in "abc"))
        with Running(tmp_path, sink_is_down=True, bluesky=BlueskyConfig(urls=(server.ws_url,))) as run:
            run.until(lambda: len(run.waits) > 100)
            assert run.status("bluesky").state == "ok"


def test_failing_feeds_are_named_until_they_recover(tmp_path):
    sound = rss({"title": "Flood"})
    with FeedServer({"/a": sound, "/b": rss({"guid": "no words"})}) as server:
        with Running(tmp_path, feeds=FeedsConfig(lists=tuple(server.url + path for path in ("/a", "/b", "/c")))) as run:
            run.until(lambda: len(run.status("feeds").failing) == 2)
            status = until_state(run, "feeds", "degraded")
            server.pages |= {"/b": sound, "/c": sound}
            assert until_state(run, "feeds", "ok").failing == ()
        assert status.detail == "2 of 3 feeds are failing"
        assert [(feed.name[-2:], feed.message[:24]) for feed in status.failing] == [
            ("/b", "none of its items can be"),
            ("/c", "the server answered HTTP"),
        ]


@pytest.mark.parametrize(
    ("sources", "state", "waiting_for"),
    [
        ("", "unknown", []),
        ("feeds news ok 1", "unknown", []),
        ("feeds news ok 1, x posts ok 0, full_text text degraded 0", "live", []),
        ("file news ended 1, pipe posts ok 1", "live", []),
        ("file news ended 0, pipe posts ok 1", "down", ["news"]),
        ("pipe news ended 1, x posts ok 1", "degraded", []),
        ("feeds news starting 0, pipe posts waiting 0", "starting", ["news", "posts"]),
        ("feeds news ok 1, pipe posts waiting 1", "down", ["posts"]),
        ("feeds news ok 1, pipe posts ended 1", "ended", ["posts"]),
        ("feeds news ok 1, x posts failing 1, bluesky posts ok 1", "degraded", []),
        ("feeds news failing 1, x posts ok 1", "down", ["news"]),
    ],
)
def test_what_the_sources_come_to(sources, state, waiting_for):
    fields = (source.split() for source in sources.split(", ") if source)
    whole = summary(
        [SourceStatus(kind, kind, carries, own, records=int(count)) for kind, carries, own, count in fields]
    )
    assert (whole["sources_state"], whole["waiting_for"]) == (state, waiting_for)
