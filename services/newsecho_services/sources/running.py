"""Running the configured sources into a sink."""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path

from prometheus_client import CollectorRegistry

from newsecho.text.languages import primary_language
from newsecho_services.sources.config import SourcesConfig, bearer_header
from newsecho_services.sources.feed_lists import feed_urls
from newsecho_services.sources.feeds import FeedPoller
from newsecho_services.sources.full_text.fetcher import FullText
from newsecho_services.sources.health import HealthBoard
from newsecho_services.sources.jetstream import Jetstream
from newsecho_services.sources.mastodon import Mastodon
from newsecho_services.sources.metrics import SourceMetrics
from newsecho_services.sources.outbox import Outbox, Sink
from newsecho_services.sources.state import State
from newsecho_services.sources.stream import SourceContext, Stream
from newsecho_services.sources.web import HttpClient
from newsecho_services.sources.x_stream import XStream

_Source = Stream | FeedPoller | FullText


def run_sources(
    config: SourcesConfig,
    sink: Sink,
    state_path: Path,
    stop: threading.Event,
    *,
    registry: CollectorRegistry | None = None,
    board: HealthBoard | None = None,
    beat: Callable[[bool], object] = lambda sink_is_up: None,
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
) -> None:
    """Blocks, in any thread, until `stop` is set and what was read is delivered.

    Outages are waited out; wrong settings raise InputError. `state_path` is an SQLite file for this sink
    alone. Each source's health is added to `board`. `beat` is called several times a second while all is running,
    and `sleep` makes every wait.
    """
    feeds = feed_urls(config.feeds.lists) if config.feeds else []
    registry = registry or CollectorRegistry()
    metrics, health = SourceMetrics(registry), board or HealthBoard(registry)
    languages = frozenset(filter(None, map(primary_language, config.languages)))

    async def run(state: State) -> None:
        outbox = Outbox(sink, state, metrics, sleep)
        async with HttpClient([*feeds, *_stream_urls(config)], config.allow_addresses, config.user_agent) as http:
            sources = _sources(config, feeds, SourceContext(http, outbox, metrics, health, languages, sleep))
            await _supervise([asyncio.create_task(source.run()) for source in sources], outbox, health, stop, beat)

    with contextlib.closing(State(state_path)) as state:
        if config.feeds and not config.feeds.full_text:
            # A later run would deliver them as they were, and undo the edits that this one sees.
            state.forget("pages_due")
        asyncio.run(run(state))


def check_sources(config: SourcesConfig) -> None:
    """Raises InputError for a missing token or a bad feed list, for a caller with slow work to do first."""
    feed_urls(config.feeds.lists if config.feeds else ())
    for server in config.mastodon:
        bearer_header(server.token_env, "Mastodon")
    if config.x:
        bearer_header(config.x.token_env, "X")


def _stream_urls(config: SourcesConfig) -> list[str]:
    servers = [server.url for server in (*config.mastodon, config.x) if server]
    return [*servers, *(config.bluesky.urls if config.bluesky else ())]


def _sources(config: SourcesConfig, feeds: list[str], context: SourceContext) -> list[_Source]:
    sources: list[_Source] = [Mastodon(context, server) for server in config.mastodon]
    if config.bluesky:
        sources.append(Jetstream(context, config.bluesky))
    if config.x:
        sources.append(XStream(context, config.x))
    if config.feeds:
        full_text = FullText(context, config.feeds) if config.feeds.full_text else None
        sources += filter(None, [full_text, FeedPoller(context, config.feeds, feeds, full_text)])
    return sources


async def _supervise(
    sources: list[asyncio.Task[None]],
    outbox: Outbox,
    board: HealthBoard,
    stop: threading.Event,
    beat: Callable[[bool], object],
) -> None:
    delivery = asyncio.create_task(outbox.run())
    ended: set[asyncio.Task[None]] = set()
    try:
        while not (ended or stop.is_set()):
            beat(outbox.sink_is_up)
            for health in board if outbox.is_full else ():
                health.held_up()
            ended, _ = await asyncio.wait([delivery, *sources], timeout=0.1, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for source in sources:
            source.cancel()
        await asyncio.gather(*sources, return_exceptions=True)
        outbox.close()
        await delivery
    for task in ended:
        task.result()
