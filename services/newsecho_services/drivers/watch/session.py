"""What a replay and a live run have in common: the engine, the page, deliveries, and a clean end."""

import asyncio
import contextlib
import logging
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace

import msgspec

from newsecho.lookback.lookback import Lookback
from newsecho.monitor.alert import Alert
from newsecho.stages.setup import Setup
from newsecho_services.drivers.watch.engine import Engine
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.health import log
from newsecho_services.monitor.clock import Clock
from newsecho_services.monitor.settings import DeskSettings
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.server import serving
from newsecho_services.monitor.web.text_matcher import TextMatcher


class _StandardOutput:
    name = "standard output"

    async def send(self, alert: Alert) -> None:
        line = msgspec.json.encode(alert).decode()
        sys.stdout.buffer.write(f"{printable(line) if sys.stdout.isatty() else line}\n".encode())
        sys.stdout.buffer.flush()


def printing_alerts(settings: DeskSettings) -> DeskSettings:
    return replace(settings, destinations=[_StandardOutput(), *settings.destinations])


@contextlib.asynccontextmanager
async def page_of(engine: Engine, address: PageAddress) -> AsyncIterator[str]:
    async with serving(engine.desk, TextMatcher(engine.matcher.setup, engine.matcher.window), address) as url:
        yield url


def run(
    setup: Setup, settings: DeskSettings, lookback: Lookback | None, work: Callable[[Engine], Awaitable[None]]
) -> bool:
    """Do the work while alerts are delivered. False if SIGTERM or Ctrl-C ended it, which loses nothing."""
    logging.basicConfig(format="%(asctime)s %(message)s" if lookback else "%(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    log.setLevel(logging.INFO)
    with settings.open(setup.model, Clock(running=lookback is not None)) as desk:
        engine = Engine(setup, desk, lookback)
        if len(engine.matcher.window):
            held = len(lookback.held) if lookback else 0
            counts = f"{len(engine.matcher.window):,} articles, {len(desk.monitor):,} matched and {held:,} held posts"
            log.info("Going on from %s: %s.", settings.folder, counts)
        finished = asyncio.run(_until_stopped(engine, work))
        desk.save()
        return finished


async def _until_stopped(engine: Engine, work: Callable[[Engine], Awaitable[None]]) -> bool:
    working = asyncio.ensure_future(work(engine))
    delivering = asyncio.create_task(engine.desk.outbox.deliver(engine.desk.save))
    delivering.add_done_callback(lambda _: working.cancel())
    loop = asyncio.get_running_loop()

    def stop(*_: object) -> None:
        # A second signal ends the process at once, should it be waiting on a silent pipe.
        _on_stop_signal(signal.SIG_DFL)
        loop.call_soon_threadsafe(working.cancel)

    _on_stop_signal(stop)
    await asyncio.wait([working])
    _on_stop_signal(signal.SIG_DFL)
    for task in (delivering, working):
        if task.done() and not task.cancelled():
            task.result()
    return not working.cancelled()


def _on_stop_signal(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handler)
