"""Alerts waiting to be delivered. They are queued in the transaction that raises them, so none is lost."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, TypeVar

from newsecho.monitor.alert import Alert
from newsecho_services.infra.health import log
from newsecho_services.monitor.metrics import DELIVERIES
from newsecho_services.monitor.store.store import Store

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 300.0
_GIVE_UP_AFTER = 24 * 3600.0


class DeliveryError(Exception):
    """`wait` is the least pause before another try, in seconds, or None if another would not help."""

    def __init__(self, cause: str, wait: float | None = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Identified(Protocol):
    """An alert or a report."""

    @property
    def id(self) -> str:
        """The same on every repeat."""


Message = TypeVar("Message", bound=Identified, contravariant=True)


class Recipient(Protocol[Message]):
    """Somewhere that alerts or reports are sent."""

    # Stored and logged, so it holds no secret.
    name: str

    async def send(self, message: Message, /) -> None:
        """Try once. Raises `DeliveryError` if the message did not arrive."""


Destination = Recipient[Alert]


class Outbox:
    """Each destination gets its alerts in order, at least once, and a failing one holds up no other.

    `commit` is called after each delivery, and `present` tells the time.
    """

    def __init__(
        self,
        store: Store,
        destinations: Sequence[Destination],
        commit: Callable[[], None],
        present: Callable[[], float],
    ) -> None:
        self.given_up = 0
        for outcome in ("delivered", "retried", "given_up"):
            DELIVERIES.labels(outcome)
        self._store, self._commit, self._present = store, commit, present
        self._destinations = {destination.name: destination for destination in destinations}
        self._wakes = {name: asyncio.Event() for name in self._destinations}
        store.remove_deliveries_before(present() - _GIVE_UP_AFTER * 7)

    def queue(self, alerts: Sequence[Alert]) -> None:
        """The caller commits before it next awaits, so that nothing is sent that a crash could undo."""
        if alerts:
            self._store.queue_deliveries(alerts, self._destinations, self._present())
            for wake in self._wakes.values():
                wake.set()

    def note_reported(self, served: dict[str, float]) -> None:
        """Save the time up to which each destination has had its reports."""
        self._store.note_reported_through(served)
        self._commit()

    def waiting(self) -> int:
        """How many deliveries are queued for the present destinations."""
        return sum(count for name, count in self._store.count_deliveries().items() if name in self._destinations)

    async def emptied(self, seconds: float) -> None:
        """Wait until nothing is waiting, or nothing has moved for that many seconds."""
        left, deadline = 0, 0.0
        while (waiting := self.waiting()) and (waiting != left or time.monotonic() < deadline):
            if waiting != left:
                left, deadline = waiting, time.monotonic() + seconds
            await asyncio.sleep(0.01)

    async def deliver_during(self, *work: Awaitable[object]) -> None:
        """Deliver until any of the work ends. A failure ends all, and is raised."""
        serving = [asyncio.create_task(self._serve(destination)) for destination in self._destinations.values()]
        tasks = [*map(asyncio.ensure_future, work), *serving]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            for outcome in await asyncio.gather(*tasks, return_exceptions=True):
                if isinstance(outcome, Exception):
                    raise outcome

    async def _serve(self, destination: Destination) -> None:
        while True:
            self._wakes[destination.name].clear()
            while delivery := self._store.next_delivery(destination.name):
                await self.send(destination, delivery.alert, delivery.queued)
                self._store.remove_delivery(delivery.number)
                self._commit()
                await asyncio.sleep(0)
            await self._wakes[destination.name].wait()

    async def send(self, destination: Recipient[Message], message: Message, queued: float) -> None:
        """Try until the message arrives, is refused for good, or a day has passed since the time `queued`."""
        wait, name = _FIRST_WAIT, f"{type(message).__name__} {message.id}"
        while True:
            try:
                await destination.send(message)
            except DeliveryError as error:
                if error.wait is None or self._present() > queued + _GIVE_UP_AFTER:
                    log.error("%s was not delivered to %s: %s.", name, destination.name, error)
                    DELIVERIES.labels("given_up").inc()
                    self.given_up += 1
                    return
                pause = max(wait, error.wait)
                log.warning("%s to %s: %s. Trying again in %g s.", name, destination.name, error, pause)
                DELIVERIES.labels("retried").inc()
                await asyncio.sleep(pause)
                wait = min(2 * wait, _LONGEST_WAIT)
            else:
                DELIVERIES.labels("delivered").inc()
                return
