"""The way from the sources to a sink. What a source remembers is saved only after its records are delivered."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Protocol

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, Post
from newsecho_services.sources.metrics import SourceMetrics
from newsecho_services.sources.state import Changes, State, Table

_log = logging.getLogger("newsecho.sources")

_MOST_WAITING = 5000
# Gathers records for a moment, since a delivery costs about the same for one as for hundreds.
_GATHER_SECONDS = 0.02


class SinkUnavailableError(NewsechoError):
    """The sink cannot take records just now. The same ones will be offered again."""


class Sink(Protocol):
    def deliver(self, posts: Sequence[Post], articles: Sequence[Article]) -> None:
        """Return once the records would survive a crash. Always called from the same thread, and may block.

        Any error but `SinkUnavailableError` stops the sources.
        """


@dataclass
class _Load:
    posts: list[Post] = field(default_factory=list)
    articles: list[Article] = field(default_factory=list)
    changes: Changes = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)


class Outbox:
    def __init__(
        self, sink: Sink, state: State, metrics: SourceMetrics, sleep: Callable[[float], Awaitable[None]]
    ) -> None:
        self._sink = sink
        self._state = state
        self._metrics = metrics
        self._sleep = sleep
        self._waiting, self._sending = _Load(), _Load()
        self._has_load, self._has_room = asyncio.Event(), asyncio.Event()
        self._closing = False
        self.sink_is_up = True

    def recall(self, table: Table, key: str) -> bytes | None:
        """The latest value put, whether or not it is saved yet."""
        for load in (self._waiting, self._sending):
            if (value := load.changes.get((table, key))) is not None:
                return value
        return self._state.get(table, key)

    async def put(self, source: str, records: Sequence[Post | Article], changes: Changes) -> None:
        """Queue records with what is to be remembered once they are delivered. Waits while the queue is full."""
        load = self._waiting
        load.posts += [record for record in records if isinstance(record, Post)]
        load.articles += [record for record in records if isinstance(record, Article)]
        load.changes |= changes
        load.counts[source] += len(records)
        self._has_load.set()
        while len(self._waiting.posts) + len(self._waiting.articles) >= _MOST_WAITING:
            self._has_room.clear()
            await self._has_room.wait()

    def close(self) -> None:
        """Make `run` return after delivering what is queued, or after failing to."""
        self._closing = True
        self._has_load.set()

    async def run(self) -> None:
        with ThreadPoolExecutor(1, "sink") as thread:
            while not self._closing or self._waiting.counts:
                await self._has_load.wait()
                await asyncio.sleep(_GATHER_SECONDS)
                self._sending, self._waiting = self._waiting, _Load()
                self._has_room.set()
                if not self._closing:
                    self._has_load.clear()
                if not await self._send_until_taken(thread):
                    return

    async def _send_until_taken(self, thread: ThreadPoolExecutor) -> bool:
        while True:
            try:
                await asyncio.get_running_loop().run_in_executor(thread, self._send, self._sending)
            except SinkUnavailableError as error:
                if self.sink_is_up:
                    _log.warning("Delivery failed, and will be tried again: %s", error)
                self.sink_is_up = False
                if self._closing:
                    _log.warning("Stopping with records undelivered; the saved cursors are before them.")
                    return False
                await self._sleep(1)
            else:
                self.sink_is_up = True
                return True

    def _send(self, load: _Load) -> None:
        if load.posts or load.articles:
            self._sink.deliver(load.posts, load.articles)
        self._state.save(load.changes)
        for source, count in (+load.counts).items():
            self._metrics.delivered.labels(source).inc(count)
            self._metrics.last_record.labels(source).set_to_current_time()
