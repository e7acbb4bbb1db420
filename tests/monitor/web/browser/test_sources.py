import contextlib
import os
import re
import signal
import time

from aiohttp import web
from playwright.sync_api import expect

from newsecho.core.records import Article
from tests.monitor.scripted_day import DAM_TITLE, write_lines
from tests.monitor.web.browser.reading import PHONE, assert_usable, button, link, refresh
from tests.monitor.web.client import page_of
from tests.services.deployment import Service, wait_for
from tests.sources.servers import TOKEN, Server


class Unavailable(Server):
    async def answer(self, request):
        return web.Response(status=503)


@contextlib.contextmanager
def running(folder, *arguments):
    tokens = {"NEWSECHO_MASTODON_TOKEN": TOKEN, "NEWSECHO_X_TOKEN": TOKEN}
    service = Service([*map(str, arguments), "--port", "0"], os.environ | tokens, folder / "log")
    try:
        yield service, page_of(service)
    finally:
        service.stop(signal.SIGKILL)


def test_sources_that_answer_503_are_named_with_their_errors(open_tab, tmp_path):
    tab = open_tab(**PHONE)
    with Unavailable() as server:
        sources = ["--feeds", f"{server.url}/rss", "--mastodon", server.url, "--x", "--x-url", server.url]
        sources += ["--bluesky-url", f"ws://127.0.0.1:{server.port}"]
        with running(tmp_path, "watch", "--state", tmp_path / "state", *sources) as (_, page):
            wait_for(lambda: [one["state"] for one in page("status")["sources"]] == ["failing"] * 4, "the failures")
            tab.goto(page.url)
            expect(tab.locator("#status")).to_contain_text("Not receiving")
            expect(tab.locator("#notices")).to_contain_text(re.compile("Waiting for news and posts.*503. 3 more"))
            link(tab, "See the sources").click()
            for name in ("feeds", "bluesky", "mastodon", "x"):
                row = tab.locator("tbody tr", has=tab.locator("bdi", has_text=re.compile(rf"^{name}\b")))
                expect(row).to_contain_text(re.compile("HTTP 503.*Failing"))
            assert_usable(tab)


def test_a_pipe_is_live_only_while_it_gives_sound_lines(tab, tmp_path):
    news = write_lines(tmp_path / "news.jsonl", [Article("dam", DAM_TITLE)])
    os.mkfifo(pipe := tmp_path / "posts.jsonl")
    with running(tmp_path, "watch", "--state", tmp_path / "state", "--news", news, "--posts", pipe) as (_, page):

        def shows(state, label, notice):
            wait_for(lambda: [one["state"] for one in page("status")["sources"]] == ["ended", state], state)
            refresh(tab)
            expect(tab.locator("#status .light")).to_have_text(label)
            expect(tab.locator("#notices")).to_have_text(re.compile(notice))

        tab.goto(page.url)
        shows("waiting", "Starting", "Waiting for posts")
        with pipe.open("w", buffering=1) as writer:
            writer.write('{"id": "1", "text": []}\n' * 3)
            shows("failing", "Not receiving", "Waiting for posts.*the text is not a string")
            writer.write('{"id": "1", "text": "Sound", "created_at": "2026-05-05T00:00:00Z"}\n')
            shows("ok", "Live", "^$")
        shows("waiting", "Not receiving", "Waiting for posts.*closed")


def test_each_other_state_of_a_source_has_its_own_words(tab, fortnight):
    """The states that take long to bring about, put into a real status."""
    error = {"cause": "http", "message": "an earlier error", "at": "2026-05-19T11:00:00Z"}
    status = fortnight("status") | {"live": True}
    tab.route(re.compile("/api/status"), lambda route: route.fulfill(json=status))
    tab.goto(f"{fortnight.url}#view=sources")
    for whole, kind, state, label, notice, row in (
        ("degraded", "bluesky", "stalled", "Partly live", "Partly live. one: its detail.", "Stalled"),
        ("down", "file", "failing", "Not receiving", "one: an earlier error.", "Failing"),
        ("ended", "pipe", "ended", "Input ended", "Input ended. one: its detail.", "Ended"),
        ("unknown", None, None, "Running", "^$", "cannot tell a quiet day from a broken feed"),
        # Articles still have their summaries.
        ("live", "full_text", "failing", "Live", "^$", "an earlier error.*Failing"),
    ):
        source = {"name": "one", "kind": kind, "carries": "text" if kind == "full_text" else "posts", "state": state}
        source |= {"detail": "its detail", "records": 0, "rejected": 0, "last_error": error}
        status |= {"sources_state": whole, "sources": [source] if kind else []}
        refresh(tab)
        expect(tab.locator("#status .light")).to_have_text(label)
        expect(tab.locator("#notices")).to_have_text(re.compile(notice))
        expect(tab.locator("main")).to_contain_text(re.compile(row))


def test_the_demo_is_shown_and_a_hang_is_reported_within_ten_seconds(tab, tmp_path):
    with running(tmp_path, "demo", "--web") as (demo, page):
        tab.goto(page.url)
        first = tab.locator("#stories li").first
        expect(first).to_contain_text(re.compile("Harbour Bridge.*taking-off.*4 outlets"))
        expect(tab.locator("#status")).to_contain_text(re.compile("Replay.*2 Mar 2026"))
        demo.process.send_signal(signal.SIGSTOP)
        hung_at = time.monotonic()
        expect(tab.locator("#notices")).to_contain_text("newsecho is not answering.")
        assert time.monotonic() - hung_at < 10
        expect(tab.locator("#status")).to_contain_text("Not answering")
        expect(first).to_be_visible()
        demo.process.send_signal(signal.SIGCONT)
        refresh(tab)
        expect(tab.locator("#notices")).to_be_empty()
        assert demo.stop() == 0
        button(tab, "Report").click()
        expect(tab.get_by_role("alert")).to_have_text("The report failed. newsecho is not answering.")
        refresh(tab)
        expect(tab.locator("#notices")).to_contain_text("newsecho is not answering.")
