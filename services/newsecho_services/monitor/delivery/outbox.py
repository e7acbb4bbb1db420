"""Alerts waiting to be delivered. They are queued in the transaction that raises them, so none is lost."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from newsecho.monitor.alert import Alert
from newsecho_services.infra.health import log
from newsecho_services.monitor.metrics import DELIVERIES
from newsecho_services.monitor.store.database import pack, unpack

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 300.0
_GIVE_UP_AFTER = 24 * 3600.0


class DeliveryError(Exception):
    """`wait` is the least pause before another try, in seconds, or None if another would not help."""

    def __init__(self, cause: str, wait: float | None = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Destination(Protocol):
    # Stored and logged, so it holds no secret.
    name: str

    async def send(self, alert: Alert) -> None: ...


class Outbox:
    """Each destination gets its alerts in order, at least once, and a failing one holds up no other."""

    def __init__(self, database: sqlite3.Connection, destinations: Sequence[Destination]) -> None:
        self.given_up = 0
        for outcome in ("delivered", "retried", "given_up"):
            DELIVERIES.labels(outcome)
        self._database = database
        self._destinations = {destination.name: destination for destination in destinations}
        self._wakes = {name: asyncio.Event() for name in self._destinations}
        database.execute("DELETE FROM deliveries WHERE queued < ?", (time.time() - _GIVE_UP_AFTER * 7,))

    def queue(self, alerts: Iterable[Alert]) -> None:
        """The caller commits before it next awaits, so that nothing is sent that a crash could undo."""
        rows = [(name, time.time(), pack(alert)) for alert in alerts for name in self._destinations]
        self._database.executemany("INSERT INTO deliveries (destination, queued, alert) VALUES (?, ?, ?)", rows)
        for name, _, _ in rows:
            self._wakes[name].set()

    def waiting(self) -> int:
        counts = self._database.execute("SELECT destination, count(*) FROM deliveries GROUP BY 1")
        return sum(count for name, count in counts if name in self._destinations)

    async def emptied(self, patience: float) -> None:
        """Wait until nothing is waiting, or nothing has moved for that many seconds."""
        left, deadline = 0, 0.0
        while (waiting := self.waiting()) and (waiting != left or time.monotonic() < deadline):
            if waiting != left:
                left, deadline = waiting, time.monotonic() + patience
            await asyncio.sleep(0.01)

    async def deliver(self, save: Callable[[], None]) -> None:
        """Deliver until cancelled, calling `save` after each alert."""
        await asyncio.gather(asyncio.Future(), *(self._serve(one, save) for one in self._destinations.values()))

    async def _serve(self, destination: Destination, save: Callable[[], None]) -> None:
        query = "SELECT number, queued, alert FROM deliveries WHERE destination = ? ORDER BY number LIMIT 1"
        while True:
            self._wakes[destination.name].clear()
            while row := self._database.execute(query, (destination.name,)).fetchone():
                await self._send(destination, unpack(row[2], Alert), row[1] + _GIVE_UP_AFTER)
                self._database.execute("DELETE FROM deliveries WHERE number = ?", (row[0],))
                save()
                await asyncio.sleep(0)
            await self._wakes[destination.name].wait()

    async def _send(self, destination: Destination, alert: Alert, deadline: float) -> None:
        wait = _FIRST_WAIT
        while True:
            try:
                await destination.send(alert)
            except DeliveryError as error:
                if error.wait is None or time.time() > deadline:
                    log.error("Alert %s was not delivered to %s: %s.", alert.id, destination.name, error)
                    DELIVERIES.labels("given_up").inc()
                    self.given_up += 1
                    return
                pause = max(wait, error.wait)
                log.warning("Alert %s to %s: %s. Trying again in %g s.", alert.id, destination.name, error, pause)
                DELIVERIES.labels("retried").inc()
                await asyncio.sleep(pause)
                wait = min(2 * wait, _LONGEST_WAIT)
            else:
                DELIVERIES.labels("delivered").inc()
                return
