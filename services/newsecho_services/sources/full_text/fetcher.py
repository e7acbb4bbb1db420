"""The queue of pages to fetch. It is saved with the summaries, and each page with the edit that it brings."""

import asyncio
import contextlib
import heapq
import logging
from collections import Counter
from typing import NamedTuple

import msgspec
from yarl import URL

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, epoch_seconds
from newsecho.text.wrappers import hides_address
from newsecho_services.sources.config import FeedsConfig
from newsecho_services.sources.full_text.extractor import Extractor
from newsecho_services.sources.full_text.hosts import Hosts, may_pass
from newsecho_services.sources.full_text.page import Page, completed, judge
from newsecho_services.sources.health import PagesHealth
from newsecho_services.sources.state import Changes
from newsecho_services.sources.stream import SourceContext
from newsecho_services.sources.web import SourceError, following_redirects, within

_log = logging.getLogger("newsecho.sources")

_AT_ONCE = 16
_MOST_BYTES = 5 << 20
_MOST_TRIES = 3
_MOST_DUE, _MOST_DUE_A_HOST, _MOST_HOSTS = 50_000, 2000, 2000
_HEADERS = {"Accept": "text/html, application/xhtml+xml"}
_WORTH = {"other_page": 0, "walled": 1, "no_more_text": 2, "full_text": 2}


class _Due(msgspec.Struct, frozen=True):
    # As the feed last gave it.
    article: Article
    tries: int = 0


class _Place(NamedTuple):
    """Sorts a host's pages: first tries before second ones, and the newest articles first."""

    tries: int
    age: float
    article_id: str


_decode_due = msgspec.json.Decoder(_Due).decode
_decode_page = msgspec.json.Decoder(Page).decode


class FullText:
    """Each host has a task of its own, so a slow one holds up no other. Of waiting articles, memory has only ids."""

    name = "full_text"

    def __init__(self, context: SourceContext, config: FeedsConfig) -> None:
        self._context, self._outbox, self._deadline = context, context.outbox, config.deadline
        self._hosts = Hosts(context, config.page_pause, config.deadline)
        self._extractor = Extractor()
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._queues: dict[str, list[_Place]] = {}
        self._new_hosts: asyncio.Queue[str] = asyncio.Queue()
        self._due: set[str] = set()
        self._outcomes: Counter[str] = Counter()
        self._health = context.board.add(PagesHealth(self._due))
        for article_id in self._outbox.saved_keys("pages_due"):
            if (due := self._recall(article_id)) and (url := _page_url(due.article)):
                self._enqueue(url, due)

    def admit(self, article: Article, changes: Changes, *, edited: bool) -> Article:
        """The feed's article as it is to be delivered now, with its page if that was read before.

        The page is fetched if it never was, or if the feed has `edited` the item. That is noted in `changes`.
        """
        page = self._outbox.recall("pages", article.id, _decode_page)
        url = _page_url(article)
        if article.id in self._due:
            changes["pages_due", article.id] = msgspec.json.encode(_Due(article))
        elif url and (edited or page is None):
            if self._has_room(url):
                changes["pages_due", article.id] = msgspec.json.encode(_Due(article))
                self._enqueue(url, _Due(article))
            else:
                self._count("queue_full", url, "too many pages are waiting")
        return completed(article, page) if page else article

    async def run(self) -> None:
        """Fetch pages until cancelled."""
        self._context.metrics.pages_due.labels(self.name).set_function(self._due.__len__)
        try:
            with contextlib.closing(self._extractor):
                async with asyncio.TaskGroup() as tasks:
                    while True:
                        tasks.create_task(self._drain(await self._new_hosts.get()))
        except* NewsechoError as failures:
            raise failures.exceptions[0] from None

    def _has_room(self, url: URL) -> bool:
        queue = self._queues.get(url.host or "")
        is_open = len(self._queues) < _MOST_HOSTS if queue is None else len(queue) < _MOST_DUE_A_HOST
        return is_open and len(self._due) < _MOST_DUE

    def _enqueue(self, url: URL, due: _Due) -> None:
        if (host := url.host or "") not in self._queues:
            self._queues[host] = []
            self._new_hosts.put_nowait(host)
        heapq.heappush(self._queues[host], _Place(due.tries, -epoch_seconds(due.article.published), due.article.id))
        self._due.add(due.article.id)

    async def _drain(self, host: str) -> None:
        while self._queues[host]:
            article_id = heapq.heappop(self._queues[host]).article_id
            before = self._recall(article_id)
            url = _page_url(before.article) if before else None
            try:
                found: Page | SourceError = await following_redirects(url, self._fetch) if url else Page()
            except SourceError as error:
                found = error
            self._due.remove(article_id)
            # The feed may have edited the item meanwhile.
            if due := self._recall(article_id):
                await self._settle(due, url, found)
        del self._queues[host]

    async def _fetch(self, url: URL) -> Page:
        async with self._hosts.turn(url), self._slots:
            async with within(self._deadline):
                download = await self._context.http.get(url, _HEADERS, _MOST_BYTES)
            return await self._extractor.read(download)

    async def _settle(self, due: _Due, fetched: URL | None, found: Page | SourceError) -> None:
        article, url = due.article, _page_url(due.article)
        can_retry = isinstance(found, SourceError) and may_pass(found) and due.tries + 1 < _MOST_TRIES
        if url is None:
            await self._outbox.put(self.name, [], {("pages_due", article.id): None})
        elif url != fetched:
            self._enqueue(url, due)
        elif can_retry:
            self._enqueue(url, again := _Due(article, due.tries + 1))
            await self._outbox.put(self.name, [], {("pages_due", article.id): msgspec.json.encode(again)})
        elif isinstance(found, SourceError):
            self._count(found.cause, url, str(found))
            await self._deliver(article, Page())
        else:
            self._count(judge(found, article), url)
            await self._deliver(article, found)

    async def _deliver(self, article: Article, page: Page) -> None:
        earlier = self._outbox.recall("pages", article.id, _decode_page) or Page()
        # A page that has since failed or been walled off leaves the text that it had.
        page = max(page, earlier, key=lambda one: _WORTH[judge(one, article)])
        edit = completed(article, page)
        changes: Changes = {
            ("pages_due", article.id): None,
            ("pages", article.id): msgspec.json.encode(Page() if edit == article else page),
        }
        await self._outbox.put(self.name, [] if edit == completed(article, earlier) else [edit], changes)

    def _recall(self, article_id: str) -> _Due | None:
        return self._outbox.recall("pages_due", article_id, _decode_due)

    def _count(self, outcome: str, url: URL, failure: str = "") -> None:
        self._context.metrics.pages.labels(self.name, outcome).inc()
        self._outcomes[outcome] += 1
        self._health.tried(outcome, failure and f"{url.host}: {failure}")
        if failure and (count := self._outcomes[outcome]).bit_count() == 1:
            _log.warning("full text: %s: %s, so the summary stays (%d such so far)", url.host, failure, count)


def _page_url(article: Article) -> URL | None:
    """None if the article has no page that can be asked for. A password in a feed's link is not sent."""
    with contextlib.suppress(ValueError):
        url = URL(article.url or "")
        if url.scheme in ("http", "https") and url.host and url.port and not hides_address(str(url)):
            return url.with_user(None).with_fragment(None)
    return None
