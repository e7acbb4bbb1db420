"""What a replay and a live run have in common: the engine, the page, deliveries, and a clean end."""

import asyncio
import contextlib
import logging
import signal
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace

import msgspec

from newsecho.monitor.alert import Alert
from newsecho.monitor.clock import Clock
from newsecho.stages.pipeline import Mode
from newsecho.stages.setup import Setup
from newsecho_services.drivers.watch.engine import Engine, EngineSettings
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.health import log
from newsecho_services.monitor.background import background_work
from newsecho_services.monitor.settings import MonitorSettings
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.intake import Intake
from newsecho_services.monitor.web.server import serving
from newsecho_services.monitor.web.text_matcher import TextMatcher


class _StandardOutput:
    name = "standard output"

    async def send(self, alert: Alert) -> None:
        line = msgspec.json.encode(alert).decode()
        sys.stdout.buffer.write(f"{printable(line) if sys.stdout.isatty() else line}\n".encode())
        sys.stdout.buffer.flush()


def printing_alerts(settings: MonitorSettings) -> MonitorSettings:
    """The same settings, with standard output as a further destination."""
    return replace(settings, destinations=[_StandardOutput(), *settings.destinations])


@contextlib.asynccontextmanager
async def page_of(engine: Engine, address: PageAddress, intake: Intake | None = None) -> AsyncIterator[str]:
    """Serve the engine's page for as long as the block runs, and give its URL."""
    async with serving(engine.queries, TextMatcher(engine.setup, engine.window), address, intake) as url:
        yield url


def run(
    setup: Setup,
    settings: MonitorSettings,
    engine_settings: EngineSettings,
    work: Callable[[Engine], Awaitable[None]],
) -> bool:
    """Do the work while alerts are delivered. False if SIGTERM or Ctrl-C ended it, which loses nothing."""
    is_live = engine_settings.mode is Mode.LIVE
    logging.basicConfig(format="%(asctime)s %(message)s" if is_live else "%(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    log.setLevel(logging.INFO)
    with settings.open(setup.model, Clock(time.time, running=is_live)) as monitor:
        engine = Engine(setup, monitor, engine_settings)
        if len(engine.window) and not settings.read_only:
            held = len(engine.lookback.held)
            counts = f"{len(engine.window):,} articles, {len(monitor.counts):,} matched and {held:,} held posts"
            log.info("Going on from %s: %s.", settings.folder, counts)
        background = background_work(monitor, engine.queries, settings.reports) if is_live else []
        finished = asyncio.run(_until_stopped(engine, work(engine), *background))
        monitor.save()
        return finished


async def _until_stopped(engine: Engine, *work: Awaitable[None]) -> bool:
    working = asyncio.create_task(engine.monitor.outbox.deliver_during(*work))
    loop = asyncio.get_running_loop()

    def stop(*_: object) -> None:
        # A second signal ends the process at once, should the first be slow to.
        _on_stop_signal(signal.SIG_DFL)
        loop.call_soon_threadsafe(working.cancel)

    _on_stop_signal(stop)
    await asyncio.wait([working])
    _on_stop_signal(signal.SIG_DFL)
    if not working.cancelled():
        working.result()
    return not working.cancelled()


def _on_stop_signal(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handler)
