"""Querying a state from outside the monitor, which may be running."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from newsecho.monitor.clock import Clock
from newsecho.monitor.digest import DistinctiveWords
from newsecho.monitor.monitor import Monitor
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.answers.reader import Reader
from newsecho_services.monitor.store.database import STATE_FILE
from newsecho_services.monitor.store.store import read_store


@contextlib.contextmanager
def open_queries(folder: Path, words: DistinctiveWords | None = None, ours: Sequence[str] = ()) -> Iterator[Reader]:
    """The state's figures, with the clock at its newest post. Raises `StateError` if it cannot be read.

    The posts are read once, at the start, and the hourly counts as they are asked for. So the monitor is held up only
    for moments, and figures of the present hour may differ by the posts that came in between. Without `words`,
    stories have none. `ours` takes the place of the outlets that are stored.
    """
    with read_store(folder / STATE_FILE) as store:
        counts = Monitor(Clock(time.time, running=False), history=None)
        store.restore(counts)
        topics, watches = store.topics.read().topics, store.watches.restore(counts)
        yield Reader(Context(counts, store, words, ours or store.ours(), topics, watches))
