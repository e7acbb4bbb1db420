"""Keeping track of how the sources are doing. Each is written by its source, and can be read from any thread."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from datetime import UTC, datetime, timedelta
from typing import TypeVar, get_args

import msgspec
from prometheus_client import CollectorRegistry
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from newsecho_services.infra.source_status import Carries, FailingFeed, Failure, Kind, SourceStatus, State

# A server that takes longer than this to answer is reported, though it is still waited for.
PATIENCE_SECONDS = 7.0

_REJECTED_IN_A_ROW = 10
_MOST_FEEDS_NAMED = 20
_LONGEST_MESSAGE = 300


class Health:
    """A source's counts and its last error. By itself it is in whichever state it was last given."""

    def __init__(self, name: str, kind: Kind, carries: Carries) -> None:
        self._name, self._kind, self._carries = name, kind, carries
        self._condition: tuple[State, str] = "starting", ""
        self._records = self.rejected = self._rejected_in_a_row = 0
        self._last_record = 0.0
        self._last_error: Failure | None = None
        self._retry_at: datetime | None = None

    def enter(self, state: State, detail: str = "") -> None:
        """Be in that state from now on."""
        self._condition, self._retry_at = (state, detail), None

    def read(self, count: int) -> None:
        """Note sound records."""
        if count:
            self._records, self._rejected_in_a_row, self._last_record = self._records + count, 0, time.time()

    def reject(self, message: str, count: int = 1) -> None:
        """Note records that cannot be read."""
        self.rejected += count
        self._rejected_in_a_row += count
        self.note_error("bad", message)

    def note_error(self, cause: str, message: str) -> None:
        """Note an error that leaves the state as it is."""
        self._last_error = Failure(cause, message[:_LONGEST_MESSAGE], _moment(time.time()))

    def fail(self, cause: str, message: str, wait: float | None = None) -> None:
        """Note that the source has failed, and will be tried again after that many seconds, if at all."""
        self.note_error(cause, message)
        self.enter("failing", message[:_LONGEST_MESSAGE])
        self._retry_at = None if wait is None else _moment(time.time()) + timedelta(seconds=math.ceil(wait))

    def held_up(self) -> None:
        """Note that the source is waiting for its records to be taken, which is no fault of its server."""

    def status(self) -> SourceStatus:
        """How it is doing now."""
        state, detail = self._state()
        is_all_bad = self._rejected_in_a_row >= (_REJECTED_IN_A_ROW if self._records else 1)
        if is_all_bad and state not in ("failing", "stalled"):
            state, detail = "failing", f"every {'recent ' if self._records else ''}record was rejected"
        last_record = _moment(self._last_record) if self._records else None
        counts = self._records, self.rejected
        return SourceStatus(
            self._name, self._kind, self._carries, state, detail, *counts, last_record, self._last_error, self._retry_at
        )

    def _state(self) -> tuple[State, str]:
        return self._condition


class StreamHealth(Health):
    """A stream has stalled if its server does not answer, or misses a `heartbeat` that is due every so many seconds."""

    def __init__(self, name: str, kind: Kind, heartbeat: float) -> None:
        super().__init__(name, kind, "posts")
        self._longest_quiet = max(PATIENCE_SECONDS, heartbeat and heartbeat + PATIENCE_SECONDS / 2)
        self._heard_at, self._is_open = time.monotonic(), False
        self.enter("starting", "connecting")

    def opened(self) -> None:
        """Note a new connection. After a silent one, that alone is no sign of life."""
        was_silent = self._condition[0] == "failing" and self._last_error and self._last_error.cause == "silence"
        self._heard_at, self._is_open = time.monotonic(), True
        if not was_silent:
            self.enter("ok")

    def heard(self) -> None:
        """Note an event or a heartbeat."""
        self._heard_at = time.monotonic()
        self.enter("ok")

    def held_up(self) -> None:
        """The silence starts anew."""
        self._heard_at = time.monotonic()

    def _state(self) -> tuple[State, str]:
        quiet = time.monotonic() - self._heard_at
        if self._condition[0] != "failing" and quiet > (self._longest_quiet if self._is_open else PATIENCE_SECONDS):
            return "stalled", f"the server has sent nothing for {quiet:.0f} s"
        return self._condition


class FeedsHealth(Health):
    """All the feeds as one source, which works while any of them does."""

    def __init__(self, feeds: int) -> None:
        super().__init__("feeds", "feeds", "news")
        self._feeds = feeds
        # By feed: when its open request was made, and what its last poll failed with, or None if that worked.
        self.asked_at: dict[str, float] = {}
        self.errors: dict[str, str | None] = {}

    def working(self) -> int:
        """The number of feeds whose last poll worked."""
        return list(self.errors.values()).count(None)

    def status(self) -> SourceStatus:
        """With the first of the feeds that are failing."""
        named = sorted(self._faults().items())[:_MOST_FEEDS_NAMED]
        return msgspec.structs.replace(super().status(), failing=tuple(FailingFeed(*fault) for fault in named))

    def _faults(self) -> dict[str, str]:
        waits = {feed: time.monotonic() - asked_at for feed, asked_at in self.asked_at.copy().items()}
        hung = {feed: f"no answer for {wait:.0f} s" for feed, wait in waits.items() if wait > PATIENCE_SECONDS}
        return hung | {feed: error for feed, error in self.errors.copy().items() if error}

    def _state(self) -> tuple[State, str]:
        errors, faults = self.errors.copy(), self._faults()
        if not faults:
            return ("ok", "") if errors else ("starting", "polling")
        detail = f"{len(faults):,} of {self._feeds:,} feeds {'is' if len(faults) == 1 else 'are'} failing"
        if errors.keys() - faults:
            return "degraded", detail
        return "failing" if any(errors.values()) else "stalled", detail


class PagesHealth(Health):
    """The fetching of articles' pages. Its records are the pages that gave a text."""

    def __init__(self, waiting: Sized) -> None:
        super().__init__("full text", "full_text", "text")
        self._waiting = waiting
        self._tried = self._failed_in_a_row = 0

    def tried(self, outcome: str, failure: str) -> None:
        """Note what came of a page, and why if it could not be had."""
        self._tried += 1
        self._failed_in_a_row = self._failed_in_a_row + 1 if failure else 0
        self.read(outcome == "full_text")
        if failure:
            self.note_error(outcome, failure)

    def _state(self) -> tuple[State, str]:
        is_failing = self._failed_in_a_row >= (_REJECTED_IN_A_ROW if self._records else max(self._tried, 1))
        detail = f"{self._records:,} of {self._tried:,} pages gave a text; {len(self._waiting):,} waiting"
        return "degraded" if is_failing else "ok", detail


_Health = TypeVar("_Health", bound=Health)


class HealthBoard(Collector):
    """The health of all the sources of a process, for the page and for Prometheus."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self._all: list[Health] = []
        registry.register(self)

    def __iter__(self) -> Iterator[Health]:
        return iter(self._all)

    def add(self, health: _Health) -> _Health:
        """List a source's health, and return it."""
        self._all.append(health)
        return health

    def statuses(self) -> list[SourceStatus]:
        """How each source is doing now."""
        return [health.status() for health in self]

    def collect(self) -> Iterable[GaugeMetricFamily]:
        """A series for each state of each kind of source that is running."""
        counts = Counter((source.kind, source.state) for source in self.statuses())
        family = GaugeMetricFamily("newsecho_source_state", "Sources in each state", labels=["source", "state"])
        for kind in sorted({kind for kind, _ in counts}):
            for state in get_args(State):
                family.add_metric([kind, state], counts[kind, state])
        return [family]


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
