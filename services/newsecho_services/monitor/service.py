"""The monitor's counts, rules, marks and deliveries, kept in step with the store."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from pathlib import Path

from newsecho.monitor.alert import Alert
from newsecho.monitor.alerter import Alerter
from newsecho.monitor.monitor import Monitor
from newsecho.stages.changes import Change
from newsecho.window.log import Entry
from newsecho_services.infra.source_status import SourceStatus
from newsecho_services.monitor.delivery.outbox import Destination, Outbox
from newsecho_services.monitor.metrics import ALERTS, TopStories
from newsecho_services.monitor.store.marks import Marks
from newsecho_services.monitor.store.store import Store

# Past the history.
_ALERTS_KEPT = timedelta(days=7)
_HOURS_KEPT = timedelta(days=400)


class MonitorService:
    """What a driver feeds. Changes reach the disk together, in `save`. Use it from one thread.

    Any method may raise `StateError`. The service is then of no more use, and a new one starts from the last save.
    """

    def __init__(
        self,
        folder: Path,
        store: Store,
        counts: Monitor,
        alerter: Alerter,
        destinations: Sequence[Destination],
        *,
        read_only: bool = False,
    ) -> None:
        self.folder = folder
        self.store = store
        self.counts = counts
        self.clock = counts.clock
        self.marks = Marks(folder / "marks")
        self.outbox = Outbox(store, destinations, self._commit, self.clock.present)
        # Since the service started. The driver counts the posts.
        self.posts_seen = self.alerts_raised = 0
        # What the driver has to tell the page, by subject.
        self.notes: dict[str, str | None] = {"news": None, "posts": None}
        self.sources: Callable[[], Sequence[SourceStatus]] = tuple
        self._alerter = alerter
        self._read_only = read_only
        self._pruned_at = counts.horizon
        self._top_stories = TopStories()
        for rule in alerter.rules:
            ALERTS.labels(rule.name)
        store.restore(counts)
        alerter.restore(store.archive.alerts())
        if not read_only:
            self.marks.tidy(counts)

    @property
    def newest(self) -> float:
        """The latest time of a post, edit or deletion counted, in seconds since 1970. Before any, -infinity."""
        return self.counts.progress.newest

    def apply(self, entries: Sequence[Entry]) -> list[Entry]:
        """Follow the window's log. Returns the entries that change anything."""
        fresh = [entry for entry in entries if self.store.write_entry(entry)]
        self.counts.apply(fresh)
        return fresh

    def count(self, changes: Sequence[Change], sequence: int = 0) -> None:
        """Follow the ledger's changes. On Kafka, `sequence` is the partition that they are from."""
        self.counts.count(changes, sequence)
        self.marks.follow(changes)

    def adopt_alerts(self, alerts: Iterable[Alert]) -> None:
        """Take up alerts that were raised and sent elsewhere, with their cool-downs."""
        self._alerter.restore(self.store.add_alerts(alerts))

    def save(self, through: float = math.inf) -> None:
        """Check the rules, expire old posts and commit, with all else that was written to the store.

        `through` is the time up to which all posts are in. Spans that end later wait for a later call, across
        restarts too, and so does the expiry of their posts. With -infinity, no rule is checked.
        """
        if not self._read_only:
            alerts = self._alerter.check(self.counts, through)
            self.outbox.queue(self.store.add_alerts(alerts))
            self.alerts_raised += len(alerts)
            for alert in alerts:
                ALERTS.labels(alert.rule).inc()
            self.counts.expire(through)
            self._prune()
            self._commit()
        self._top_stories.refresh(self.counts)

    def _commit(self) -> None:
        self.store.write(self.counts)
        self.store.commit()

    def _prune(self) -> None:
        if self._pruned_at != (horizon := self.counts.horizon):
            self._pruned_at = horizon
            kept = max([_ALERTS_KEPT, *(rule.cooldown + rule.within for rule in self._alerter.rules)])
            alerts_before = horizon - kept.total_seconds()
            self.store.prune(alerts_before, min(horizon - 3600, self.clock.now() - _HOURS_KEPT.total_seconds()))
            self._alerter.forget_before(alerts_before)
