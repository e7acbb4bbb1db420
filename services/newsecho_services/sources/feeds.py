"""The poller of RSS and Atom feeds."""

import asyncio
import hashlib
import logging
import random
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial

import msgspec
from yarl import URL

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, stable_id
from newsecho.formats.dates import DateReader, parse_zone
from newsecho.formats.entries import MAX_FEED_BYTES
from newsecho.formats.feeds import read_feed
from newsecho.text.wrappers import HIDDEN_ADDRESSES, hides_address
from newsecho_services.sources.config import FeedsConfig
from newsecho_services.sources.feed_memory import FeedMemory, FeedOwners, changed_articles
from newsecho_services.sources.full_text.fetcher import FullText
from newsecho_services.sources.health import FeedsHealth
from newsecho_services.sources.state import Changes
from newsecho_services.sources.stream import SourceContext, exponential_backoff
from newsecho_services.sources.web import Download, SourceError, StatusError

_log = logging.getLogger("newsecho.sources")

_AT_ONCE = 100
_AT_ONCE_A_HOST = 4
# Some servers answer 304 although the feed has changed.
_FULL_FETCH_EVERY = 6
_LONGEST_BACK_OFF = 3600
_ACCEPT = "application/rss+xml, application/atom+xml, application/xml;q=0.9, */*;q=0.8"

_decode_memory = msgspec.json.Decoder(FeedMemory).decode


class FeedPoller:
    """Each feed has a task of its own, so a slow one holds up no other."""

    name = "feeds"

    def __init__(
        self, context: SourceContext, config: FeedsConfig, urls: Sequence[str], full_text: FullText | None
    ) -> None:
        self._context = context
        self._full_text = full_text
        self._config = config
        self._urls = [URL(url) for url in urls]
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._host_slots: defaultdict[object, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(_AT_ONCE_A_HOST)
        )
        self._parsing = ThreadPoolExecutor(1, "feeds")
        self._read_at = dict.fromkeys(self._urls, time.monotonic())
        self._health = context.board.add(FeedsHealth(len(self._urls)))
        self._owners = FeedOwners(self._recall)

    async def run(self) -> None:
        """Poll every feed until cancelled."""
        _log.info("feeds: polling %d every %g s", len(self._urls), self._config.every)
        self._context.metrics.connected.labels(self.name).set_function(self._health.working)
        for key in (stable_id(str(url)) for url in self._urls):
            self._owners.note(key, self._recall(key).articles)
        try:
            async with asyncio.TaskGroup() as tasks:
                for url in self._urls:
                    tasks.create_task(self._follow(url))
        except* NewsechoError as failures:
            raise failures.exceptions[0] from None
        finally:
            self._parsing.shutdown(wait=False, cancel_futures=True)

    async def _follow(self, url: URL) -> None:
        metrics, every = self._context.metrics, self._config.every
        metrics.feed_age.labels(_label(url)).set_function(lambda: time.monotonic() - self._read_at[url])
        dates = DateReader(self._config.date_order, parse_zone(self._config.timezone))
        polls = failures = 0
        while True:
            polls += 1
            try:
                async with self._host_slots[url.host, url.port], self._slots:
                    await self._poll(url, dates, conditional=polls % _FULL_FETCH_EVERY != 0)
            except SourceError as error:
                failures += 1
                wait = exponential_backoff(every, max(every, _LONGEST_BACK_OFF), failures)
                wait = max(wait, error.asked_wait() if isinstance(error, StatusError) else 0)
                self._health.errors[_label(url)] = str(error)
                self._health.note_error(error.cause, f"{_label(url)}: {error}")
                metrics.failures.labels(self.name, error.cause).inc()
                _log.warning("feeds: %s: %s; trying again in %g s", _label(url), error, wait)
            else:
                failures, wait = 0, every
                self._health.errors[_label(url)] = None
                self._read_at[url] = time.monotonic()
            # Spreads the polls out over time.
            await self._context.sleep(wait * random.uniform(1, 1.1))

    async def _poll(self, url: URL, dates: DateReader, *, conditional: bool) -> None:
        outbox, key = self._context.outbox, stable_id(str(url))
        memory = self._recall(key)
        validators = {"If-None-Match": memory.etag, "If-Modified-Since": memory.last_modified}
        headers = {"Accept": _ACCEPT} | {name: value for name, value in validators.items() if value and conditional}
        self._health.asked_at[_label(url)] = time.monotonic()
        try:
            download = await self._context.http.fetch(url, headers, self._config.deadline, MAX_FEED_BYTES)
        except StatusError as answer:
            if answer.status == 304:
                return
            raise
        finally:
            self._health.asked_at.pop(_label(url), None)
        digest = hashlib.blake2b(download.body, digest_size=12).hexdigest()
        articles: list[Article] = []
        known = memory.articles
        if digest != memory.body_digest:
            listed = await asyncio.get_running_loop().run_in_executor(self._parsing, self._parse, download, dates)
            articles, known, undated = changed_articles(
                listed, memory, datetime.now(UTC), partial(self._owners.is_taken, key)
            )
            self._health.read(len(articles))
            self._owners.note(key, known, memory.articles.keys() - known)
            if not memory.articles and any(hides_address(article.url or "") for article in articles):
                _log.warning("feeds: %s: %s", _label(url), HIDDEN_ADDRESSES)
            self._context.metrics.undated.labels(self.name).inc(undated)
        etag, modified = (_sendable(download.headers.get(name)) for name in ("ETag", "Last-Modified"))
        if (latest := FeedMemory(etag, modified, digest, known)) != memory:
            changes: Changes = {("feeds", key): msgspec.json.encode(latest)}
            if self._full_text:
                articles = [self._full_text.admit(one, changes, edited=one.id in memory.articles) for one in articles]
            await outbox.put(self.name, articles, changes)

    def _recall(self, key: str) -> FeedMemory:
        return self._context.outbox.recall("feeds", key, _decode_memory) or FeedMemory()

    def _parse(self, download: Download, dates: DateReader) -> list[Article]:
        try:
            items = read_feed(
                download.body,
                dates,
                url=str(download.url.with_user(None).with_query(None)),
                content_type=download.headers.get("Content-Type", ""),
            )
        except ValueError as error:
            raise SourceError("not_a_feed", str(error)) from None
        except Exception as error:  # Whatever one outlet serves, the other feeds and the streams go on.
            raise SourceError("not_a_feed", f"the feed cannot be read ({type(error).__name__})") from None
        articles = [item.article for item in items if item.article]
        self._context.metrics.dropped.labels(self.name, "bad").inc(len(items) - len(articles))
        self._health.rejected += len(items) - len(articles)
        if items and not articles:
            raise SourceError("not_a_feed", f"none of its items can be read: {items[0].problem}")
        return articles


def _label(url: URL) -> str:
    """The feed's name in logs and metrics, without the password or query in which a key may be."""
    name = f"{url.host_port_subcomponent}{url.raw_path}"
    return f"{name}?{stable_id(url.query_string)[:6]}" if url.query_string else name


def _sendable(value: str | None) -> str | None:
    return value if value and value.isascii() and value.isprintable() else None
