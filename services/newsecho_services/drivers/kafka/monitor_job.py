"""`serve monitor`: counts the decisions, raises alerts and serves the page."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from newsecho.batches.kinds import Decisions
from newsecho.stages.setup import Setup
from newsecho.window.log import Entry, Removal
from newsecho_services.drivers.kafka.alerts_topic import AlertsTopic
from newsecho_services.drivers.kafka.decisions_job import DecisionsJob
from newsecho_services.drivers.kafka.monitor_thread import DeskThread
from newsecho_services.drivers.kafka.window_replica import WindowReplica
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer, SingleOwnerAssignor
from newsecho_services.infra.redis.window_store import WindowStore
from newsecho_services.monitor import metrics
from newsecho_services.monitor.desk import Desk
from newsecho_services.monitor.settings import DeskSettings
from newsecho_services.monitor.store.database import FolderInUseError, read_note, write_note
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.text_matcher import TextMatcher

_SECONDS_BETWEEN_IDLE_SAVES = 2


class _DeskReplica(WindowReplica):
    """The window that texts are tried against. It is changed in the desk's thread, and the desk follows it."""

    thread: DeskThread

    def _apply(self, entries: Sequence[Entry]) -> None:
        def apply(desk: Desk) -> None:
            self.window.apply(entries)
            desk.apply(entries)

        self.thread.call(apply)


class MonitorJob(DecisionsJob):
    """A story's posts are on every partition, so one replica works and the others stand by.

    The offsets stored with the counts, not the group's, say where to resume. With none it reads all that Kafka has.
    """

    stage = "monitor"
    assignor = SingleOwnerAssignor

    def __init__(
        self, cluster: Cluster, store: WindowStore, setup: Setup, desk: DeskSettings, page: PageAddress
    ) -> None:
        super().__init__(cluster)
        self._store, self._setup, self._page = store, setup, page
        self._alerts = AlertsTopic(cluster)
        self._settings = replace(desk, destinations=[self._alerts, *desk.destinations])
        self._replica: _DeskReplica | None = None
        self._has_resumed, self._saved_at = False, 0.0

    def assign(self, consumer: GroupConsumer) -> None:
        self._has_resumed = False
        if self._replica and not consumer.committed:
            self._replica.thread.close()
            self._replica = None
            metrics.TOP.clear()

    def not_ready_reason(self, consumer: GroupConsumer | None) -> str | None:
        if not (consumer and consumer.committed):
            return None
        try:
            replica = self._resume(consumer) if not (self._replica and self._has_resumed) else self._replica
        except FolderInUseError as error:
            time.sleep(0.5)
            return str(error)
        if not_ready_reason := replica.await_news(self.reader):
            return not_ready_reason
        if self._text_matcher.window is not replica.window:
            replica.thread.call(partial(self._adopt, replica))
        if time.monotonic() > self._saved_at + _SECONDS_BETWEEN_IDLE_SAVES:
            replica.thread.call(self._save)
        return None

    def process(self, consumer: GroupConsumer) -> None:
        if self._replica is None:
            return
        for _, decisions in self._batches(consumer):
            self._replica.thread.call(partial(_count, decisions))
        consumer.confirm()
        self._replica.thread.call(partial(self._save, offsets=consumer.positions()))

    def _resume(self, consumer: GroupConsumer) -> _DeskReplica:
        earlier_alerts = self._alerts.read(self.reader)
        if self._replica is None:
            replica = _DeskReplica(self._store, self._setup)
            self._text_matcher = TextMatcher(self._setup, replica.window)
            replica.thread = DeskThread(self._settings, self._setup.model, self._text_matcher, self._page)
            self._replica = replica
        call = self._replica.thread.call
        call(lambda desk: desk.alerter.restore(desk.remember(earlier_alerts)))
        stored = call(lambda desk: read_note(desk.database, "offsets", dict[str, dict[int, int]])) or {}
        offsets = stored.get(self.reader.layout.news_id, {})
        for number in consumer.committed:
            consumer.seek(number, max(offsets.get(number, 0), self.reader.start(self.topic, number)))
        self._has_resumed = True
        return self._replica

    def _adopt(self, replica: _DeskReplica, desk: Desk) -> None:
        """The replica was built anew, from a log that may have dropped the removals that the desk has not seen."""
        self._text_matcher.use(replica.window)
        gone = [article_id for article_id in desk.monitor.in_window if replica.window.slot_of(article_id) is None]
        desk.apply([Removal(article_id) for article_id in gone])

    def _save(self, desk: Desk, offsets: dict[int, int] | None = None) -> None:
        if offsets is not None:
            # Topics that are deleted and made again count from zero.
            write_note(desk.database, "offsets", {self.reader.layout.news_id: offsets})
        desk.save()
        self._saved_at = time.monotonic()


def _count(decisions: Decisions, desk: Desk) -> None:
    desk.count(decisions)
    desk.posts_seen += len(decisions.posts)
