import asyncio
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import msgspec
import pytest

from newsecho import Article
from newsecho_services.sources.config import FeedsConfig
from newsecho_services.sources.full_text import extractor, fetcher
from newsecho_services.sources.full_text.markup import PageReader
from newsecho_services.sources.full_text.page import completed, judge
from tests.formats.wire import rss
from tests.sources.harness import Running
from tests.sources.servers import FeedServer, Page
from tests.sources.web_pages import BODY, CONSENT, PARAGRAPHS, SUMMARY, TITLE, html, web_page

URL = "https://daily.example/r/48213"
CANONICAL = "https://daily.example/2031/05/marlow-dam-bursts"
ARTICLE = Article("dam", TITLE, SUMMARY, url=URL)
WHOLE = f"{SUMMARY}\n{BODY}"
PATH = "/news/marlow-dam-bursts"


def read(document, content_type="text/html", url=URL):
    return PageReader().read(document if isinstance(document, bytes) else document.encode(), content_type, url)


def item(server, path=PATH, **fields):
    return {"guid": path, "title": TITLE, "description": SUMMARY, "link": server.url + path} | fields


def follow(folder, server, *paths, kind=Running, **settings):
    lists = tuple(server.url + path for path in paths or ["/feed"])
    feeds = FeedsConfig(lists=lists, **{"full_text": True} | settings)
    return kind(folder, feeds=feeds)


def after_more_polls(run, server):
    polls = len(server.hits("/feed"))
    run.until(lambda: len(server.hits("/feed")) > polls + 3 and not run.metric("pages_due", source="full_text"))


def outcomes(run, outcome):
    return run.metric("pages_total", source="full_text", outcome=outcome)


def test_the_text_comes_without_the_pages_furniture_and_after_the_summary():
    assert completed(ARTICLE, read(html())) == msgspec.structs.replace(ARTICLE, text=WHOLE)


def test_a_summary_that_is_the_texts_opening_is_not_repeated():
    assert completed(msgspec.structs.replace(ARTICLE, text=f"{BODY[:70]} […]"), read(html())).text == BODY


@pytest.mark.parametrize(
    ("document", "verdict"),
    [
        (html(paragraphs=[*PARAGRAPHS[:2], "Subscribe now to continue reading this story."]), "walled"),
        (html(head='<script type="application/ld+json">{"isAccessibleForFree": "False"}</script>'), "walled"),
        (html(paragraphs=["We use cookies to improve your visit.", *CONSENT]), "walled"),
        (html(paragraphs=CONSENT * 2), "other_page"),
        (html("Before you go on", CONSENT), "other_page"),
        (html("Latest headlines from around the county", [TITLE, *PARAGRAPHS]), "other_page"),
        (html("Page not found", ["Nothing is here."]), "other_page"),
        (html(paragraphs=[SUMMARY]), "no_more_text"),
        ("", "other_page"),
        (bytes(range(256)) * 20, "other_page"),
    ],
    ids=range(10),
)
def test_a_wall_or_another_page_leaves_the_summary(document, verdict):
    page = read(document)
    assert (judge(page, ARTICLE), completed(ARTICLE, page)) == (verdict, ARTICLE)


@pytest.mark.parametrize(
    ("head", "found_at", "expected"),
    [
        (f'<link rel="canonical" href="{CANONICAL}">', URL, CANONICAL),
        ('<link rel="Canonical" href="/2031/05/marlow-dam-bursts">', URL, CANONICAL),
        (f'<link rel="canonical" href="/"><meta property="og:url" content="{CANONICAL}">', URL, CANONICAL),
        ('<link rel="canonical" href="https://daily.example/">', CANONICAL, CANONICAL),
        ('<link rel="canonical" href="https://daily.example/world">', URL, None),
        ('<link rel="canonical" href="javascript:open-the-dam-story">', URL, None),
        ('<link rel="canonical" href="http://[">', URL, None),
    ],
)
def test_the_pages_own_address_is_kept_if_it_can_name_an_article(head, found_at, expected):
    assert completed(ARTICLE, read(html(head=head), url=found_at)).canonical_url == expected


def test_a_walled_page_still_gives_its_address_and_another_page_does_not():
    head = f'<link rel="canonical" href="{CANONICAL}"><meta property="article:content_tier" content="locked">'
    assert completed(ARTICLE, read(html(head=head))) == msgspec.structs.replace(ARTICLE, canonical_url=CANONICAL)
    assert completed(ARTICLE, read(html("Sign in to your account", CONSENT, head))) == ARTICLE


@pytest.mark.parametrize(
    ("content_type", "head"), [("text/html; charset=iso-8859-1", ""), ("text/html", '<meta charset="windows-1252">')]
)
def test_the_declared_encoding_is_used(content_type, head):
    line = "A população de São João foi retirada às pressas, disse a prefeitura — ninguém ficou ferido."
    assert line in read(html(paragraphs=[*PARAGRAPHS, line], head=head).encode("cp1252"), content_type).text


def test_the_text_follows_once_and_outlasts_polls_restarts_other_feeds_and_edits(tmp_path):
    with FeedServer({PATH: web_page(head=f'<link rel="canonical" href="{CANONICAL}">'), "/also": rss()}) as server:
        server.pages["/feed"] = rss(item(server))
        with follow(tmp_path, server) as run:
            run.until(lambda: len(run.articles) == 2)
            server.pages["/feed"] += b"\n"
            after_more_polls(run, server)
        summary, whole = run.articles
        assert (summary.text, whole) == (SUMMARY, msgspec.structs.replace(summary, text=WHOLE, canonical_url=CANONICAL))

        server.pages["/also"] = server.pages["/feed"] = server.pages["/feed"] + b"\n"
        with follow(tmp_path, server, "/feed", "/also") as run:
            run.until(lambda: run.articles)
            after_more_polls(run, server)
        assert [(one.id, one.text) for one in run.articles] == [(whole.id, WHOLE)]
        assert len(server.hits(PATH)) == 1

        update = "Two people from Marlow are missing since the dam burst, the police said on Tuesday morning."
        server.pages[PATH] = web_page(paragraphs=[*PARAGRAPHS, update])
        server.pages["/feed"] = rss(item(server, title=f"{TITLE}, two missing"))
        with follow(tmp_path, server) as run:
            run.until(lambda: len(run.articles) == 2)
            server.pages[PATH] = Page(status=403)
            server.pages["/feed"] = rss(item(server, title=f"{TITLE}, three missing"))
            run.until(lambda: outcomes(run, "http"))
    assert {one.id for one in run.articles} == {whole.id}
    assert [(one.title.removeprefix(TITLE), update in one.text, BODY in one.text) for one in run.articles] == [
        (", two missing", False, True),
        (", two missing", True, True),
        (", three missing", True, True),
    ]


@pytest.mark.parametrize("off_between", [False, True])
def test_a_pending_page_is_fetched_after_a_restart_for_the_items_latest_version(tmp_path, off_between):
    with FeedServer({PATH: Page(trickles=True)}) as server:
        server.pages["/feed"] = rss(item(server))
        with follow(tmp_path, server) as run:
            run.until(lambda: server.hits(PATH))
            server.pages["/feed"] = rss(item(server, title=f"{TITLE} again"))
            run.until(lambda: len(run.articles) == 2)
        server.pages[PATH] = web_page()
        if off_between:
            with follow(tmp_path, server, full_text=False) as run:
                after_more_polls(run, server)
        with follow(tmp_path, server) as run:
            after_more_polls(run, server)
    assert [(one.title, one.text) for one in run.articles] == ([] if off_between else [(f"{TITLE} again", WHOLE)])


def test_robots_txt_and_the_address_guard_hold_for_redirects_too(tmp_path):
    rules = b"User-agent: *\nDisallow: /\n\nUser-agent: newsecho\nDisallow: /members/\n"
    with FeedServer({PATH: web_page()}) as private, FeedServer({"/robots.txt": rules, PATH: web_page()}) as server:
        for path, target in {"/in": "/members/dam", "/out": private.url + PATH, "/on": PATH, "/o": "/o"}.items():
            server.pages[path] = Page(status=302, headers={"Location": target})
        items = [item(server, path) for path in ("/members/own", "/in", "/out", "/on", "/o")]
        server.pages["/feed"] = rss(*items, item(private))
        with follow(tmp_path, server) as run:
            run.until(lambda: run.articles)
            after_more_polls(run, server)
        assert [outcomes(run, kind) for kind in ("robots", "private_address", "http", "full_text")] == [2, 2, 1, 1]
        assert (run.articles[-1].url, run.articles[-1].canonical_url) == (f"{server.url}/on", server.url + PATH)
        assert not private.requests and not any("members" in request.path for request in server.requests)
        assert len(server.hits("/robots.txt")) == 1


def test_nothing_is_fetched_while_robots_txt_fails_and_a_wait_is_obeyed(tmp_path):
    with FeedServer({"/robots.txt": Page(status=503, headers={"Retry-After": "5000"}), PATH: web_page()}) as server:
        server.pages["/feed"] = rss(item(server))
        with follow(tmp_path, server) as run:
            run.until(lambda: outcomes(run, "http"))
    assert (len(server.hits("/robots.txt")), server.hits(PATH), len(run.articles)) == (3, [], 1)
    assert max(run.waits) == pytest.approx(5000, abs=5)


class InRealTime(Running):
    async def _sleep(self, seconds):
        await asyncio.sleep(seconds)


class TimedServer(FeedServer):
    def __init__(self, pages):
        super().__init__(pages)
        self.times = []

    async def answer(self, request):
        self.times.append(time.monotonic())
        return await super().answer(request)


@pytest.mark.parametrize(("rules", "pause"), [(b"", 0.1), (b"User-agent: *\nCrawl-delay: 0.2", 0.2)])
def test_a_host_gets_its_pause_and_the_newest_articles_first(tmp_path, rules, pause):
    with TimedServer({"/robots.txt": rules}) as server:
        dates = {age: (datetime.now(UTC) - timedelta(hours=age)).isoformat() for age in (2, 1, 3)}
        server.pages["/feed"] = rss(*(item(server, f"/{age}", pubDate=date) for age, date in dates.items()))
        with follow(tmp_path, server, kind=InRealTime, page_pause=0.1) as run:
            run.until(lambda: outcomes(run, "http") == 3)
    assert [request.path for request in server.requests] == ["/feed", "/robots.txt", "/1", "/2", "/3"]
    assert min(later - earlier for earlier, later in pairwise(server.times[1:])) >= pause


def test_pages_past_the_limits_leave_their_summaries_and_hold_up_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(extractor, "_MOST_SECONDS", 1)
    monkeypatch.setattr(fetcher, "_MOST_DUE_A_HOST", 4)
    pages = {
        "/1-slow": web_page(paragraphs=[f"<div><b>Dam</b> {number}</div>" for number in range(100_000)]),
        "/2-huge": Page(b" " * (6 << 20), headers={"Content-Type": "text/html"}, gzipped=True),
        "/3-pdf": Page(b"%PDF", headers={"Content-Type": "application/pdf"}),
        "/4-sound": web_page(),
        "/5-one-too-many": web_page(),
    }
    with FeedServer(pages) as server:
        server.pages["/feed"] = rss(*(item(server, path) for path in pages))
        with follow(tmp_path, server) as run:
            run.until(lambda: len(run.articles) == 6)
    assert [outcomes(run, kind) for kind in ("unreadable", "too_large", "queue_full")] == [2, 1, 1]
    assert (run.articles[-1].url, run.articles[-1].text) == (f"{server.url}/4-sound", WHOLE)
