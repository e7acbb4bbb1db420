"""A desk, its page and its deliveries on an event loop of their own, beside a blocking Kafka worker."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

from newsecho.vectors.model import Model
from newsecho_services.infra.health import log
from newsecho_services.monitor.clock import Clock
from newsecho_services.monitor.desk import Desk
from newsecho_services.monitor.settings import DeskSettings
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.server import serving
from newsecho_services.monitor.web.text_matcher import TextMatcher

_Result = TypeVar("_Result")


class DeskThread:
    """Whatever stops the thread is raised in the caller, by the constructor or the next `call`."""

    def __init__(self, settings: DeskSettings, model: Model, text_matcher: TextMatcher, page: PageAddress) -> None:
        self._ended: Future[None] = Future()
        started: Future[None] = Future()

        def run() -> None:
            try:
                with settings.open(model, Clock(running=True)) as self._desk:
                    asyncio.run(self._serve(text_matcher, page, started))
            except Exception as error:
                self._ended.set_exception(error)
            else:
                self._ended.set_result(None)

        threading.Thread(target=run, daemon=True).start()
        self._outcome(started)

    def call(self, function: Callable[[Desk], _Result]) -> _Result:
        async def run() -> _Result:
            return function(self._desk)

        if self._ended.done():
            self._ended.result()
        return self._outcome(asyncio.run_coroutine_threadsafe(run(), self._loop))

    def close(self) -> None:
        self.call(lambda _: self._delivering.cancel())
        self._ended.result()

    async def _serve(self, text_matcher: TextMatcher, page: PageAddress, started: Future[None]) -> None:
        self._loop, desk = asyncio.get_running_loop(), self._desk
        async with serving(desk, text_matcher, page) as url:
            log.info("monitor: the page is at %s and the state is in %s.", url, desk.folder)
            self._delivering = asyncio.create_task(desk.outbox.deliver(desk.save))
            started.set_result(None)
            await asyncio.wait([self._delivering])
            if not self._delivering.cancelled():
                self._delivering.result()

    def _outcome(self, awaited: Future[_Result]) -> _Result:
        wait([awaited, self._ended], return_when=FIRST_COMPLETED)  # type: ignore[arg-type]
        if not awaited.done():
            self._ended.result()
        return awaited.result(0)
