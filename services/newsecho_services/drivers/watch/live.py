"""Live sources, and files or pipes read as if they were, into the engine."""

import asyncio
import contextlib
import threading
from array import array
from collections.abc import Sequence
from itertools import chain

import prometheus_client

from newsecho.core.records import Article, Post, last_moment
from newsecho_services.drivers.watch.engine import Engine
from newsecho_services.drivers.watch.inputs import LiveInput, in_thread
from newsecho_services.drivers.watch.session import page_of
from newsecho_services.drivers.watch.sink import ARTICLES_A_TURN, EngineIntake, EngineSink
from newsecho_services.drivers.window_notes import expired_note
from newsecho_services.infra.console.files import InputFiles
from newsecho_services.infra.health import log
from newsecho_services.infra.source_status import Carries
from newsecho_services.monitor.service import MonitorService
from newsecho_services.monitor.store.database import STATE_FILE
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.sources.config import SourcesConfig
from newsecho_services.sources.health import HealthBoard
from newsecho_services.sources.running import run_sources
from newsecho_services.sources.state import State

_TICK_SECONDS, _LULL_SECONDS = 10, 2
_SOURCES_FILE = "sources.sqlite"


class Live:
    """Runs until it is cancelled or a source fails. The end of a file or pipe does not end it."""

    def __init__(self, sources: SourcesConfig, news: Sequence[str], posts: Sequence[str], page: PageAddress) -> None:
        files = InputFiles()
        self._news, self._posts = LiveInput(files, news, "news"), LiveInput(files, posts, "posts")
        self._board = HealthBoard(prometheus_client.REGISTRY)
        for paths, reader in ((news, self._news), (posts, self._posts)):
            if paths:
                self._board.add(reader.health)
        self._sources, self._page = sources, page
        supplied: dict[Carries, object] = {
            "news": news or sources.feeds,
            "posts": posts or sources.bluesky or sources.mastodon or sources.x,
        }
        # What only the page's server can bring.
        self.awaited = [kind for kind, source in supplied.items() if not source]

    async def run(self, engine: Engine) -> None:
        """Serve the page, and feed the engine the news, then the posts and the sources."""
        _forget_lost_news(engine.monitor)
        engine.monitor.sources = self._board.statuses
        intake = EngineIntake(engine, self._board)
        for kind in self.awaited:
            intake.health(kind)
        async with page_of(engine, self._page, intake) as url:
            log.info("The page is at %s (Ctrl-C stops it). The state is in %s.", url, engine.monitor.folder)
            sink, stop = EngineSink(engine), threading.Event()
            news = in_thread(lambda: self._read_news(engine, sink))
            # Posts that came before the news would all have to be looked back on. But a pipe may never end.
            await (news if self._news.has_end else _until_lull(engine, news))
            intake.has_news.set()
            posts = in_thread(lambda: self._read_posts(sink))
            if self._posts.has_end:
                await posts
            sources = in_thread(lambda: self._follow_sources(engine, sink, stop))
            try:
                await _tick_until_failure(engine, {news, posts, sources, intake.failure})
            finally:
                stop.set()
                await sources

    def _read_news(self, engine: Engine, sink: EngineSink) -> None:
        times = array("d")
        for articles in self._news.first_batches(Article):
            sink.deliver([], articles)
            times.extend(map(last_moment, articles))
        if expired := sum(moment <= engine.window.expired_through for moment in times):
            note = engine.monitor.notes["news"] = expired_note(expired, len(times))
            log.warning("%s", note)
        for articles in self._news.later_batches(Article):
            sink.deliver([], articles)

    def _read_posts(self, sink: EngineSink) -> None:
        for posts in chain(self._posts.first_batches(Post), self._posts.later_batches(Post)):
            sink.deliver(posts, [])

    def _follow_sources(self, engine: Engine, sink: EngineSink, stop: threading.Event) -> None:
        if self._sources:
            state = engine.monitor.folder / _SOURCES_FILE
            run_sources(self._sources, sink, state, stop, registry=prometheus_client.REGISTRY, board=self._board)


def _forget_lost_news(monitor: MonitorService) -> None:
    """The feeds send only what they have not sent before, so a new state would wait for the next article."""
    if monitor.store.follows_feeds():
        return
    if (path := monitor.folder / _SOURCES_FILE).exists():
        with contextlib.closing(State(path)) as sources:
            if sources.forget("feeds"):
                log.warning("%s is new or was emptied, so the feeds are fetched anew.", monitor.folder / STATE_FILE)
    monitor.store.note_follows_feeds()
    monitor.store.commit()


async def _until_lull(engine: Engine, reading: asyncio.Future[None]) -> None:
    """Wait until the news has ended, or has slowed to a trickle."""
    before = -ARTICLES_A_TURN
    while not reading.done() and len(engine.window) >= before + ARTICLES_A_TURN:
        before = len(engine.window)
        await asyncio.wait([reading], timeout=_LULL_SECONDS)


async def _tick_until_failure(engine: Engine, running: set[asyncio.Future[None]]) -> None:
    """One of those running must never end but by failing."""
    while True:
        ended, running = await asyncio.wait(running, timeout=_TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        for one in ended:
            one.result()
        engine.tick()
