"""One process's copy of the window, following the log in Redis."""

import time
from collections.abc import Sequence

from newsecho.stages.setup import Setup
from newsecho.window.log import Entry
from newsecho_services.drivers import metrics
from newsecho_services.infra.kafka.reader import Reader
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.infra.redis.window_store import START, Head, StoreError, WindowStore

_TURN_SECONDS = 0.5


class WindowReplica:
    """`covered` is the offset of the news topic that the copy has reached, or -1 part-way through the log."""

    def __init__(self, store: WindowStore, setup: Setup) -> None:
        self._store, self._setup = store, setup
        self._start_over(None)
        # The news topic's id, and its end when the present wait began.
        self._goal: tuple[str, int] | None = None

    def await_news(self, reader: Reader) -> str | None:
        """Catch up with the news now in Kafka. Until that is done, later calls do not move the goal."""
        if self._goal is None or self._goal[0] != reader.layout.news_id:
            self._goal = reader.layout.news_id, reader.end(Topic.NEWS)
        if reason := self.catch_up(*self._goal):
            return reason
        self._goal = None
        return None

    def catch_up(self, news_id: str, offset: int) -> str | None:
        """Work briefly towards holding the news before that offset. Says what is still awaited, if anything.

        A copy that already holds it does not ask Redis, so an outage there matters only once more news comes.
        """
        deadline, reason = time.monotonic() + _TURN_SECONDS, None
        while self.covered < offset or not self._head or self._head.news_id != news_id:
            if time.monotonic() > deadline:
                return reason or "catching up with the news"
            try:
                reason = self._read_page(news_id)
            except StoreError as error:
                reason = str(error)
            if reason:
                time.sleep(_TURN_SECONDS / 2)
            elif 0 <= self.covered < offset:
                time.sleep(0.005)
        return None

    def _start_over(self, head: Head | None) -> None:
        self.window = self._setup.window()
        self._head, self._place, self.covered = head, START, -1

    def _apply(self, entries: Sequence[Entry]) -> None:
        self.window.apply(entries)
        metrics.observe_window(self.window)

    def _read_page(self, news_id: str) -> str | None:
        head, entries, is_last = self._store.read(self._place)
        if head is None or head.news_id != news_id:
            return "waiting for the index stage to build the window"
        span = self._setup.settings.window
        if head.keep is not None and (span is None or span.total_seconds() > head.keep):
            return f"the index stage keeps articles for only {head.keep / 3600:g} h: give it the same --window"
        # Removals dropped before this copy last read were of articles that it never saw, or has removed.
        if not self._head or head.epoch != self._head.epoch or head.floor > max(self._place, self._head.floor):
            self._start_over(head)
            return None
        if entries:
            self._apply([entry for _, entry in entries])
            self._place = entries[-1][0]
        if head.expired_through is not None:
            self.window.expired_through = max(self.window.expired_through, head.expired_through)
        self._head, self.covered = head, head.offset if is_last else -1
        return None
