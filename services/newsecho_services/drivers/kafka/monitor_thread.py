"""The monitor, its page and its deliveries on an event loop of their own, beside a blocking Kafka worker."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

from newsecho.monitor.clock import Clock
from newsecho.monitor.digest import DistinctiveWords
from newsecho.vectors.model import Model
from newsecho_services.infra.health import log
from newsecho_services.monitor.background import background_work
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.service import MonitorService
from newsecho_services.monitor.settings import MonitorSettings
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.intake import Intake
from newsecho_services.monitor.web.server import serving
from newsecho_services.monitor.web.text_matcher import TextMatcher

_Result = TypeVar("_Result")


class MonitorThread:
    """Whatever stops the thread is raised in the caller, by the constructor or the next `call`."""

    def __init__(
        self,
        settings: MonitorSettings,
        model: Model,
        text_matcher: TextMatcher,
        page: PageAddress,
        intake: Intake,
        *,
        probe: bool,
    ) -> None:
        self._ended: Future[None] = Future()
        self._closing = asyncio.Event()
        started: Future[None] = Future()

        async def serve(monitor: MonitorService) -> None:
            self._loop = asyncio.get_running_loop()
            queries = Queries(monitor, DistinctiveWords(model))
            async with serving(queries, text_matcher, page, intake) as url:
                log.info("monitor: the page is at %s and the state is in %s.", url, monitor.folder)
                started.set_result(None)
                await monitor.outbox.deliver_during(
                    self._closing.wait(), *background_work(monitor, queries, settings.reports)
                )

        def run() -> None:
            try:
                with settings.open(model, Clock(time.time, running=True), probe=probe) as self._monitor:
                    asyncio.run(serve(self._monitor))
            except Exception as error:
                self._ended.set_exception(error)
            else:
                self._ended.set_result(None)

        threading.Thread(target=run, daemon=True).start()
        self._outcome(started)

    def call(self, function: Callable[[MonitorService], _Result]) -> _Result:
        """Run a function in the thread, and wait for what it returns or raises."""
        outcome: Future[_Result] = Future()

        def run() -> None:
            try:
                outcome.set_result(function(self._monitor))
            except Exception as error:
                outcome.set_exception(error)

        self._send(run)
        return self._outcome(outcome)

    def close(self) -> None:
        """Stop the thread, if it still runs, and wait until it has let go of the state. Nothing more is saved."""
        self._send(self._closing.set)
        wait([self._ended])

    def _send(self, function: Callable[[], None]) -> None:
        # The loop is closed only if the thread is ending, and `_ended` then says why.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(function)

    def _outcome(self, awaited: Future[_Result]) -> _Result:
        wait([awaited, self._ended], return_when=FIRST_COMPLETED)  # type: ignore[arg-type]
        if not awaited.done():
            self._ended.result()
        return awaited.result(0)
