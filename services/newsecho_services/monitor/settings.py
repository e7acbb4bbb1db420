"""What a user can choose about the monitor, and opening a desk with it."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from newsecho.core.errors import InputError
from newsecho.core.settings import HISTORY
from newsecho.monitor.alerter import Alerter
from newsecho.monitor.digest import DistinctiveWords
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import DEFAULT_RULE, Rule
from newsecho.vectors.model import Model
from newsecho_services.monitor.clock import Clock
from newsecho_services.monitor.delivery.outbox import Destination, Outbox
from newsecho_services.monitor.desk import Desk
from newsecho_services.monitor.store.database import locked, open_database


@dataclass(frozen=True)
class DeskSettings:
    # None is a temporary one.
    folder: Path | None = None
    # If not, the folder gets only the marks, and all else ends with the process.
    durable: bool = True
    history: timedelta | None = HISTORY
    rules: Sequence[Rule] = (DEFAULT_RULE,)
    destinations: Sequence[Destination] = ()

    def __post_init__(self) -> None:
        for rule in self.rules:
            if self.history and self.history < rule.least_history:
                hours, minutes = (rule.least_history / timedelta(minutes=unit) for unit in (60, 1))
                least = f"{hours:g}h" if hours.is_integer() else f"{minutes:g}m"
                raise InputError(f"The rule {rule.name!r} needs a --history of {least} or more.")

    @contextlib.contextmanager
    def open(self, model: Model, clock: Clock) -> Iterator[Desk]:
        with contextlib.ExitStack() as stack:
            folder = self.folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="newsecho-")))
            stack.enter_context(locked(folder))
            database = stack.enter_context(open_database(folder if self.durable and self.folder else None))
            alerter, outbox = Alerter(self.rules, DistinctiveWords(model)), Outbox(database, self.destinations)
            yield Desk(folder, database, Monitor(self.history), alerter, outbox, clock)
