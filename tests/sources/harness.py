"""Runs the sources in a thread, into a sink that keeps what it is given."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import CollectorRegistry

from newsecho_services.sources.config import SourcesConfig
from newsecho_services.sources.health import HealthBoard
from newsecho_services.sources.outbox import SinkUnavailableError
from newsecho_services.sources.running import run_sources


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return result


class Running:
    """A context manager. Back-off and polling waits are noted in `waits`, and cut short."""

    def __init__(self, folder, *, sink_is_down=False, **config):
        self.posts, self.articles, self.waits = [], [], []
        self.sink_is_down, self.refused = sink_is_down, []
        self.registry = CollectorRegistry()
        self.board = HealthBoard(self.registry)
        self._arguments = (SourcesConfig(**config), self, folder / "sources.sqlite", threading.Event())

    def __enter__(self):
        self._thread = ThreadPoolExecutor(1)
        self._run = self._thread.submit(
            run_sources, *self._arguments, registry=self.registry, board=self.board, sleep=self._sleep
        )
        return self

    def __exit__(self, *_):
        self._arguments[-1].set()
        self._thread.shutdown()
        self._run.result()

    def deliver(self, posts, articles):
        if self.sink_is_down:
            self.refused = [*posts, *articles]
            raise SinkUnavailableError("down")
        self.posts += posts
        self.articles += articles

    def until(self, condition):
        """Waits for the condition, or for the sources to stop with an error."""
        eventually(lambda: self._run.done() or condition())

    def metric(self, name, **labels):
        return self.registry.get_sample_value(f"newsecho_source_{name}", labels) or 0

    def status(self, kind):
        return eventually(lambda: next((source for source in self.board.statuses() if source.kind == kind), None))

    @property
    def texts(self):
        return [post.text for post in self.posts]

    async def _sleep(self, seconds):
        self.waits.append(seconds)
        await asyncio.sleep(0.01)
