"""`serve monitor`: counts the decisions, raises alerts and serves the page."""

import contextlib
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from newsecho.core.records import last_moment
from newsecho.stages.changes import Change
from newsecho.stages.setup import Setup
from newsecho.window.log import Entry, Removal
from newsecho_services.drivers.kafka.alerts_topic import AlertsTopic
from newsecho_services.drivers.kafka.decisions_job import DecisionsJob
from newsecho_services.drivers.kafka.http_intake import KafkaIntake
from newsecho_services.drivers.kafka.monitor_thread import MonitorThread
from newsecho_services.drivers.kafka.source_reports import SourceReports
from newsecho_services.drivers.kafka.watermark import Counted, open_watermark
from newsecho_services.drivers.kafka.window_replica import WindowReplica
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer, SingleOwnerAssignor
from newsecho_services.infra.redis.window_store import WindowStore
from newsecho_services.monitor import metrics
from newsecho_services.monitor.service import MonitorService
from newsecho_services.monitor.settings import MonitorSettings
from newsecho_services.monitor.store.database import StateError
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.text_matcher import TextMatcher

_SECONDS_BETWEEN_IDLE_SAVES = 2
_SECONDS_BETWEEN_TRIES = 3


class _MonitorReplica(WindowReplica):
    """The window that texts are tried against. It is changed in the monitor's thread, and the monitor follows it."""

    thread: MonitorThread

    def _apply(self, entries: Sequence[Entry]) -> None:
        def apply(monitor: MonitorService) -> None:
            self.window.apply(entries)
            monitor.apply(entries)

        self.thread.call(apply)


class MonitorJob(DecisionsJob):
    """A story's posts are on every partition, so one replica works and the others stand by.

    The offsets stored with the counts, not the group's, say where to resume. With none it reads all that Kafka has.
    Rules are checked only as far as the watermark, so that no partition runs ahead of another.
    While its state cannot be used it is not ready, and keeps trying to start again from the last save.
    """

    stage = "monitor"
    assignor = SingleOwnerAssignor

    def __init__(
        self, cluster: Cluster, store: WindowStore, setup: Setup, settings: MonitorSettings, page: PageAddress
    ) -> None:
        super().__init__(cluster)
        self._store, self._setup, self._page = store, setup, page
        self._alerts = AlertsTopic(cluster)
        self._settings = replace(settings, destinations=[self._alerts, *settings.destinations])
        self._sources = SourceReports()
        self._replica: _MonitorReplica | None = None
        self._intake = KafkaIntake(cluster, lambda: self.reader.layout.partitions, self._indexed)
        self._has_resumed, self._saved_at = False, 0.0
        self._failure: str | None = None
        self._retry_at = 0.0
        # The offsets of `decisions` up to which everything is counted, and whether the rules have yet to see any of it.
        self._counted: dict[int, int] = {}
        self._has_unchecked = False

    @contextlib.contextmanager
    def connected(self) -> Iterator[None]:
        """With the connections of the watermark and the sources' reports too."""
        with (
            super().connected(),
            open_watermark(self.cluster) as self._watermark,
            self._sources.following(self.cluster),
            contextlib.closing(self._intake),
        ):
            yield

    def assign(self, consumer: GroupConsumer) -> None:
        """Close the state if this replica is now a standby."""
        self._has_resumed = False
        if not consumer.committed:
            self._close()

    def not_ready_reason(self, consumer: GroupConsumer | None) -> str | None:
        """Open the state, catch up with the news, and check the rules as far as the watermark."""
        if not (consumer and consumer.committed):
            return None
        if time.monotonic() < self._retry_at:
            time.sleep(0.25)
            return self._failure
        try:
            return self._get_ready(consumer)
        except StateError as error:
            return self._fail(error)

    def process(self, consumer: GroupConsumer) -> None:
        """Count the changes in hand, and store them with their offsets."""
        if self._replica is None:
            return
        try:
            for message, changes in self._batches(consumer):
                self._replica.thread.call(partial(_count, changes, message.partition))
            consumer.confirm()
            self._counted, self._has_unchecked = consumer.positions(), True
            self._replica.thread.call(partial(self._save, offsets=self._counted))
        except StateError as error:
            self._fail(error)

    def _get_ready(self, consumer: GroupConsumer) -> str | None:
        replica = self._replica if self._replica and self._has_resumed else self._resume(consumer)
        if reason := replica.await_news(self.reader):
            return reason
        if self._text_matcher.window is not replica.window:
            replica.thread.call(partial(self._adopt, replica))
        if not any(consumer.held.values()):
            self._counted = consumer.positions()
        through = self._watermark.advance(replica.thread.call(partial(_counted_by, self._counted)))
        is_due = time.monotonic() > self._saved_at + _SECONDS_BETWEEN_IDLE_SAVES
        if through is not None and (self._has_unchecked or is_due):
            replica.thread.call(partial(self._save, through=through))
            self._has_unchecked = False
        self._failure = None
        return None

    def _indexed(self) -> int:
        replica = self._replica
        return replica.covered if replica and self._text_matcher.window is replica.window else -1

    def _fail(self, error: StateError) -> str:
        self._close()
        self._failure, self._retry_at = str(error), time.monotonic() + _SECONDS_BETWEEN_TRIES
        return self._failure

    def _close(self) -> None:
        if self._replica:
            self._replica.thread.close()
            self._replica = None
            metrics.TOP.clear()

    def _resume(self, consumer: GroupConsumer) -> _MonitorReplica:
        if self._replica is None:
            replica = _MonitorReplica(self._store, self._setup)
            self._text_matcher = TextMatcher(self._setup, replica.window)
            # A full disk can still be read, which would pass for a recovery.
            probe = self._failure is not None
            replica.thread = MonitorThread(
                self._settings, self._setup.model, self._text_matcher, self._page, self._intake, probe=probe
            )
            self._replica = replica
        call, earlier_alerts = self._replica.thread.call, self._alerts.read(self.reader)
        call(lambda monitor: setattr(monitor, "sources", self._sources.statuses))
        call(lambda monitor: monitor.adopt_alerts(earlier_alerts))
        offsets = call(lambda monitor: monitor.store.offsets(self.reader.layout.news_id))
        for number in consumer.committed:
            consumer.seek(number, max(offsets.get(number, 0), self.reader.start(self.topic, number)))
        self._has_resumed, self._counted = True, {}
        self._watermark.start_over()
        return self._replica

    def _adopt(self, replica: _MonitorReplica, monitor: MonitorService) -> None:
        """The replica was built anew, from a log that may have dropped the removals that the monitor has not seen."""
        self._text_matcher.use(replica.window)
        window, counts = replica.window, monitor.counts
        gone = [
            counts.stories[story].articles[one]
            for one, story in counts.in_window.items()
            if window.slot_of(one) is None
        ]
        # One that has merely expired stays among its outlet's stories.
        ends = [(article.id, last_moment(article)) for article in gone]
        monitor.apply([Removal(one, end if end <= window.expired_through else None) for one, end in ends])

    def _save(self, monitor: MonitorService, offsets: dict[int, int] | None = None, through: float = -math.inf) -> None:
        if offsets is not None:
            monitor.store.write_offsets(self.reader.layout.news_id, offsets)
        monitor.save(through)
        self._saved_at = time.monotonic()


def _counted_by(offsets: dict[int, int], monitor: MonitorService) -> Counted:
    dates = (dated for dated, _ in monitor.counts.progress.reached.values())
    return Counted(offsets, monitor.newest, max(dates, default=-math.inf))


def _count(changes: Sequence[Change], partition: int, monitor: MonitorService) -> None:
    monitor.count(changes, partition)
    monitor.posts_seen += len(changes)
