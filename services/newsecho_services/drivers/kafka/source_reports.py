"""The `sources` topic, on which each `ingest` tells the monitor how its sources are doing.

Nothing else depends on it, so each end has a thread and connections of its own, and outlives any failure of them.
"""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from newsecho.core.errors import NewsechoError
from newsecho_services.infra.health import log
from newsecho_services.infra.kafka.cluster import Cluster, OutageError
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.reader import reading
from newsecho_services.infra.kafka.topics import Topic, ensure_optional_topic
from newsecho_services.infra.source_status import SourceStatus

_EVERY_SECONDS = 1.0
_OVERDUE_SECONDS = 8
_FORGOTTEN_SECONDS = 24 * 3600
_SECONDS_BETWEEN_TRIES = 5
_MOST_PROCESSES = 100


class _Report(msgspec.Struct, frozen=True):
    sources: list[SourceStatus]
    # How long the process has been running. Its clock may differ from the monitor's.
    uptime: float
    stopped: bool = False


class _Heard(NamedTuple):
    report: _Report
    at: float

    def has_replaced(self, other: "_Heard", source: SourceStatus) -> bool:
        started = self.at - self.report.uptime
        names = (own.name for own in self.report.sources)
        return self.at > other.at and started > other.at - _OVERDUE_SECONDS and source.name in names


@contextlib.contextmanager
def reporting(cluster: Cluster, statuses: Callable[[], Sequence[SourceStatus]]) -> Iterator[None]:
    """Report every second while the block runs, and then that the sources have stopped."""
    key, started = uuid.uuid4().hex.encode(), time.monotonic()

    def report(stop: threading.Event) -> None:
        ensure_optional_topic(cluster, Topic.SOURCES)
        with contextlib.closing(Producer(cluster)) as producer:
            stopped = False
            while not stopped:
                stopped = stop.wait(_EVERY_SECONDS)
                value = msgspec.json.encode(_Report(list(statuses()), time.monotonic() - started, stopped))
                producer.send(Topic.SOURCES, value, key=key)
                producer.flush()

    with _in_background(report):
        yield


class SourceReports:
    """What the `ingest` processes last said. One that has gone quiet is shown as such for a day, or until replaced."""

    def __init__(self) -> None:
        self._latest: dict[bytes, _Heard] = {}

    def following(self, cluster: Cluster) -> contextlib.AbstractContextManager[None]:
        """Read the reports while the block runs."""
        return _in_background(lambda stop: self._follow(cluster, stop))

    def statuses(self) -> list[SourceStatus]:
        """How each source is doing, as far as the monitor can know."""
        now, latest = time.time(), list(self._latest.values())
        listed = []
        for heard in (one for one in latest if now - one.at < _FORGOTTEN_SECONDS):
            for source in heard.report.sources:
                if not (heard.report.stopped or now - heard.at > _OVERDUE_SECONDS):
                    listed.append(source)
                elif not any(other.has_replaced(heard, source) for other in latest):
                    listed.append(_gone(source, heard, now))
        return sorted(listed, key=lambda source: source.name)

    def _follow(self, cluster: Cluster, stop: threading.Event) -> None:
        ensure_optional_topic(cluster, Topic.SOURCES)
        with reading(cluster) as reader:
            span = backlog = reader.span(Topic.SOURCES)
            while not stop.is_set():
                for record in reader.read(Topic.SOURCES, span=span):
                    # The broker's clock may differ from ours, so it dates only what we did not see arrive.
                    self._note(record.key, record.value, record.timestamp / 1000 if span is backlog else time.time())
                stop.wait(_EVERY_SECONDS / 2)
                span = range(span.stop, reader.end(Topic.SOURCES))

    def _note(self, key: bytes, value: bytes | None, at: float) -> None:
        with contextlib.suppress(ValueError):
            latest = self._latest | {key: _Heard(msgspec.json.decode(value or b"", type=_Report), at)}
            self._latest = dict(sorted(latest.items(), key=lambda item: item[1].at)[-_MOST_PROCESSES:])


def _gone(source: SourceStatus, heard: _Heard, now: float) -> SourceStatus:
    if heard.report.stopped:
        return msgspec.structs.replace(source, state="ended", detail="its ingest has stopped", retry_at=None)
    quiet = now - heard.at
    detail = f"its ingest has not reported for {f'{quiet:.0f} s' if quiet < 120 else f'{quiet / 60:.0f} min'}"
    return msgspec.structs.replace(source, state="stalled", detail=detail, retry_at=None)


@contextlib.contextmanager
def _in_background(work: Callable[[threading.Event], None]) -> Iterator[None]:
    stop = threading.Event()

    def run() -> None:
        has_warned = False
        while not stop.is_set():
            try:
                work(stop)
            except NewsechoError as error:
                # The work loops report an outage.
                if not (has_warned or isinstance(error, OutageError)):
                    has_warned = True
                    log.warning("The page cannot show the sources' health without the topic `sources`. %s", error)
                stop.wait(_SECONDS_BETWEEN_TRIES)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(2 * _EVERY_SECONDS)
