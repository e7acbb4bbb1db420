"""What every stream of posts does: reconnect, back off, and drop repeats and unwanted languages."""

import logging
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from newsecho.core.errors import InputError
from newsecho.core.records import Post, stable_id
from newsecho_services.infra.source_status import Kind
from newsecho_services.sources.health import HealthBoard, StreamHealth
from newsecho_services.sources.metrics import SourceMetrics
from newsecho_services.sources.outbox import Outbox
from newsecho_services.sources.state import Changes
from newsecho_services.sources.web import HttpClient, SourceError, StatusError, as_source_errors

_log = logging.getLogger("newsecho.sources")

# A connection that lasts this long ends a run of failures.
_STEADY_SECONDS = 30
_REMEDIES = {
    400: "it refuses the request",
    401: "check the token",
    402: "the account has no credit",
    403: "check that the token may read this stream",
    404: "check the URL",
}


@dataclass(frozen=True)
class SourceContext:
    """What all the sources of a process use."""

    http: HttpClient
    outbox: Outbox
    metrics: SourceMetrics
    board: HealthBoard
    languages: frozenset[str]
    sleep: Callable[[float], Awaitable[None]]


def exponential_backoff(first: float, most: float, failures: int) -> float:
    """`first` after one failure, doubled for each further one, up to `most`."""
    return float(min(first * 2 ** min(failures - 1, 30), most))


class Stream(ABC):
    """A source that holds a connection open. A subclass speaks one network's protocol."""

    name: ClassVar[Kind]
    # Seconds between the server's heartbeats, or 0 for a stream that is never quiet.
    heartbeat: ClassVar[float] = 0

    def __init__(self, context: SourceContext, silence: float, servers: int = 1, label: str = "") -> None:
        self._context = context
        self._health = context.board.add(StreamHealth(f"{self.name} {label}".strip(), self.name, self.heartbeat))
        self._silence = silence
        self._opened_at: float | None = None
        self._ever_opened = False
        self._servers_left = servers
        self._bad_events = 0

    @abstractmethod
    async def _follow(self) -> None:
        """Connect, call `_opened`, and read until the server closes. Raises TimeoutError on silence."""

    def _wait_after(self, cause: str, failures: int) -> float:
        """The seconds to wait after this many failures of one kind in a row."""
        return exponential_backoff(60, 900, failures) if cause == "rate_limit" else exponential_backoff(1, 60, failures)

    async def run(self) -> None:
        """Runs until cancelled. Raises InputError if every server rejects the settings from the start."""
        failures: Counter[str] = Counter()
        self._context.metrics.connected.labels(self.name)
        while True:
            error = await self._follow_once()
            if self._opened_at is not None and time.monotonic() - self._opened_at > _STEADY_SECONDS:
                failures.clear()
            asked = 0.0
            if isinstance(error, StatusError):
                if error.status in _REMEDIES and not self._ever_opened:
                    self._servers_left -= 1
                    if not self._servers_left:
                        self._health.fail(error.cause, str(error))
                        raise InputError(f"{self.name}: {error}; {_REMEDIES[error.status]}")
                asked = error.asked_wait()
            kind = error.cause if error.cause in ("http", "rate_limit") else "network"
            failures[kind] += 1
            wait = max(self._wait_after(kind, failures[kind]), asked)
            self._context.metrics.failures.labels(self.name, error.cause).inc()
            self._health.fail(error.cause, str(error), wait)
            _log.warning("%s: %s; connecting again in %g s", self.name, error, wait)
            await self._context.sleep(wait)

    async def _follow_once(self) -> SourceError:
        self._opened_at = None
        try:
            with as_source_errors("silence", f"nothing came for {self._silence:g} s"):
                await self._follow()
        except SourceError as error:
            return error
        finally:
            if self._opened_at is not None:
                self._context.metrics.connected.labels(self.name).dec()
        return SourceError("closed", "the server closed the stream")

    def _opened(self, host: str | None) -> None:
        self._opened_at, self._ever_opened = time.monotonic(), True
        self._context.metrics.connected.labels(self.name).inc()
        self._health.opened()
        _log.info("%s: connected to %s", self.name, host)

    async def _enqueue(self, posts: Sequence[Post], versions: Sequence[str], changes: Changes) -> None:
        await self._context.outbox.put(self.name, self._new_posts(posts, versions, changes), changes)

    def _new_posts(self, posts: Sequence[Post], versions: Sequence[str], changes: Changes) -> list[Post]:
        """An event's wanted posts, unless it was seen before. That it has now been seen is added to `changes`.

        The last of `versions` tells this event from the post's others; any before it are now out of date.
        """
        self._health.heard()
        self._health.read(len(posts))
        wanted = []
        for post in posts:
            keys = [stable_id(post.id, version) for version in versions]
            if not self._is_wanted(post):
                self._drop("language")
            elif self._context.outbox.recall("seen", keys[-1], bytes) is not None:
                self._drop("repeat")
            else:
                wanted.append(post)
                changes |= {("seen", key): b"" for key in keys}
        return wanted

    def _is_wanted(self, post: Post) -> bool:
        return not (post.lang and self._context.languages) or post.lang in self._context.languages

    def _drop(self, reason: str) -> None:
        self._context.metrics.dropped.labels(self.name, reason).inc()

    def _bad_event(self, error: Exception) -> None:
        self._drop("bad")
        self._health.heard()
        # The error itself may quote the event.
        self._health.reject("an event cannot be read; the log says why")
        self._bad_events += 1
        if self._bad_events.bit_count() == 1:
            _log.warning("%s: an event cannot be read (%d so far): %s", self.name, self._bad_events, error)

    def _report_gap(self, reason: str) -> None:
        self._context.metrics.gaps.labels(self.name).inc()
        _log.warning("%s: some posts or deletions were missed: %s", self.name, reason)

    def _note_lag(self, event_time: float) -> None:
        self._context.metrics.lag.labels(self.name).set(max(time.time() - event_time, 0))
