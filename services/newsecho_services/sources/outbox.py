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
from newsecho_services.sources.state import Changes, State, Table, Value

_log = logging.getLogger("newsecho.sources")

_MOST_WAITING = 5000
# Gathers records for a moment, since a delivery costs about the same for one as for hundreds.
_GATHER_SECONDS = 0.02


class SinkUnavailableError(NewsechoError):
    """The sink cannot take records just now. The same ones will be offered again."""


class Sink(Protocol):
    """What the sources deliver to."""

    def deliver(self, posts: Sequence[Post], articles: Sequence[Article]) -> None:
        """Return once the records would survive a crash. Always called from the same thread, and may block.

        Any error but `SinkUnavailableError` stops the sources.
        """


@dataclass
class _Batch:
    posts: list[Post] = field(default_factory=list)
    articles: list[Article] = field(default_factory=list)
    changes: Changes = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)


class Outbox:
    """Gathers the sources' records into batches, and saves what they remember after each delivery."""

    def __init__(
        self, sink: Sink, state: State, metrics: SourceMetrics, sleep: Callable[[float], Awaitable[None]]
    ) -> None:
        self._sink = sink
        self._state = state
        self._metrics = metrics
        self._sleep = sleep
        self._waiting, self._sending = _Batch(), _Batch()
        self._has_batch, self._has_room = asyncio.Event(), asyncio.Event()
        self._closing = False
        self.sink_is_up = True

    @property
    def is_full(self) -> bool:
        """Whether `put` waits."""
        return len(self._waiting.posts) + len(self._waiting.articles) >= _MOST_WAITING

    def recall(self, table: Table, key: str, decode: Callable[[bytes], Value]) -> Value | None:
        """The latest value put, whether or not it is saved yet. `decode` raises ValueError for a damaged one."""
        for changes in (self._waiting.changes, self._sending.changes):
            if (table, key) in changes:
                return None if (value := changes[table, key]) is None else decode(value)
        return self._state.get(table, key, decode)

    def saved_keys(self, table: Table) -> list[str]:
        """For a source that is starting, and has put nothing yet."""
        return self._state.keys(table)

    async def put(self, source: str, records: Sequence[Post | Article], changes: Changes) -> None:
        """Queue records with what is to be remembered once they are delivered. Waits while the queue is full."""
        batch = self._waiting
        batch.posts += [record for record in records if isinstance(record, Post)]
        batch.articles += [record for record in records if isinstance(record, Article)]
        batch.changes |= changes
        batch.counts[source] += len(records)
        self._has_batch.set()
        while self.is_full:
            self._has_room.clear()
            await self._has_room.wait()

    def close(self) -> None:
        """Make `run` return after delivering what is queued, or after failing to."""
        self._closing = True
        self._has_batch.set()

    async def run(self) -> None:
        """Deliver batches until the outbox is closed and empty."""
        with ThreadPoolExecutor(1, "sink") as thread:
            while not self._closing or self._waiting.counts:
                await self._has_batch.wait()
                await asyncio.sleep(_GATHER_SECONDS)
                self._sending, self._waiting = self._waiting, _Batch()
                self._has_room.set()
                if not self._closing:
                    self._has_batch.clear()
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

    def _send(self, batch: _Batch) -> None:
        if batch.posts or batch.articles:
            self._sink.deliver(batch.posts, batch.articles)
        self._state.save(batch.changes)
        for source, count in (+batch.counts).items():
            self._metrics.delivered.labels(source).inc(count)
            self._metrics.last_record.labels(source).set_to_current_time()
