"""What a user can choose about the monitor, and opening the service with it."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from newsecho.core.errors import InputError
from newsecho.core.settings import HISTORY, KEEP_COUNTS, MOST_POSTS
from newsecho.monitor.alerter import Alerter
from newsecho.monitor.clock import Clock
from newsecho.monitor.digest import DistinctiveWords
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import DEFAULT_RULE, Rule
from newsecho.vectors.model import Model
from newsecho_services.monitor.delivery.outbox import Destination
from newsecho_services.monitor.report.schedule import ReportSchedule
from newsecho_services.monitor.rule_book import RuleBook
from newsecho_services.monitor.service import MonitorService, checked_ours
from newsecho_services.monitor.store.database import STATE_FILE
from newsecho_services.monitor.store.folder import locked
from newsecho_services.monitor.store.store import open_store


@dataclass(frozen=True)
class MonitorSettings:
    """Raises InputError if the history is too short for a rule, or one of `ours` is no outlet."""

    # None is a temporary one.
    folder: Path | None = None
    # If not, the folder gets only the marks, and all else ends with the process.
    durable: bool = True
    # Show the folder's state as it is. Nothing is written there but the marks that the user makes.
    read_only: bool = False
    history: timedelta | None = HISTORY
    capacity: int = MOST_POSTS
    keep_counts: timedelta = KEEP_COUNTS
    # The user's own outlets. If there are any, they take the place of those stored.
    ours: Sequence[str] = ()
    # Those of a rules file, or the default. The ones that users have stored are in force beside them.
    rules: Sequence[Rule] = (DEFAULT_RULE,)
    destinations: Sequence[Destination] = ()
    reports: ReportSchedule | None = None
    finds_topics: bool = True

    def __post_init__(self) -> None:
        checked_ours(self.ours)
        for rule in self.rules:
            if need := rule.unmet_need(self.history, finds_topics=self.finds_topics):
                raise InputError(need)

    @contextlib.contextmanager
    def open(self, model: Model, clock: Clock, *, probe: bool = False) -> Iterator[MonitorService]:
        """The service, from its last save. With `probe`, first see that the disk takes writes."""
        with contextlib.ExitStack() as stack:
            folder = self.folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="newsecho-")))
            stack.enter_context(locked(folder, read_only=self.read_only))
            path = folder / STATE_FILE if self.durable and self.folder else None
            store = stack.enter_context(open_store(path, read_only=self.read_only))
            if probe:
                store.probe()
            counts, alerter = Monitor(clock, self.history, self.capacity), Alerter((), DistinctiveWords(model))
            destinations = () if self.read_only else self.destinations
            service = MonitorService(
                folder,
                store,
                counts,
                alerter,
                RuleBook(store, self.rules, self.history, finds_topics=self.finds_topics),
                destinations,
                read_only=self.read_only,
                keep_counts=self.keep_counts,
                finds_topics=self.finds_topics,
            )
            if self.ours:
                service.set_ours(self.ours)
            yield service
