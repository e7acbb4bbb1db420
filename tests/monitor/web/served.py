"""The real engine and page in a thread of the test's own process."""

import asyncio
import contextlib
import threading
import time
from concurrent.futures import Future

from prometheus_client import CollectorRegistry

from newsecho.monitor.clock import Clock
from newsecho.stages.pipeline import Mode
from newsecho_services.drivers.watch.engine import Engine, EngineSettings
from newsecho_services.drivers.watch.session import page_of
from newsecho_services.drivers.watch.sink import EngineIntake, EngineSink
from newsecho_services.monitor.settings import MonitorSettings
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.sources.health import HealthBoard
from tests.monitor.made_up import default_setup
from tests.monitor.web.client import Client


@contextlib.contextmanager
def served(folder, token=None, setup=None, mode=Mode.LIVE, **choices):
    """A client, whose `deliver(posts, articles)` feeds the engine."""
    started, stop, setup = Future(), threading.Event(), setup or default_setup()

    async def serve():
        try:
            with MonitorSettings(folder, **choices).open(setup.model, Clock(time.time, running=False)) as monitor:
                engine = Engine(setup, monitor, EngineSettings(mode))
                intake = EngineIntake(engine, HealthBoard(CollectorRegistry()))
                intake.has_news.set()
                async with page_of(engine, PageAddress(port=0, token=token), intake) as url:
                    client = Client(url)
                    client.deliver = EngineSink(engine).deliver
                    started.set_result(client)
                    await asyncio.to_thread(stop.wait)
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    try:
        yield started.result()
    finally:
        stop.set()
        thread.join()
