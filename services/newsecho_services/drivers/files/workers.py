"""Working on batches with several cores. Forked workers share the parent's window without copying it."""

import functools
import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from ctypes import c_bool
from itertools import chain, islice
from typing import Any, TypeVar

import msgspec
import numpy as np

from newsecho.batches.kinds import Decisions, Failure, Tally
from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, Match, Post
from newsecho.formats.entry_reader import ARTICLES_A_BATCH
from newsecho.stages.pipeline import Pipeline
from newsecho.window.indexer import Indexer
from newsecho.window.log import Entry

_MOST_BY_DEFAULT = 4
# These are done here: a small file needs no workers, and a large one's start with the kernels loaded.
_BATCHES_BEFORE_FORKING = 2
# A file is read a few dozen long articles at a time, but much of indexing is done once for each word of a batch.
# So batches are joined up to this size, which bounds their memory.
_CHARACTERS_A_BATCH = 1 << 22

_Answer = tuple[list[Post] | None, bytes, dict[int, list[Match]], Tally, list[Failure]]

_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")

_work: Callable[[Any], Any]
_stopped: c_bool


def default_jobs() -> int:
    """How many processes decide, unless the user says. Only Linux forks."""
    return min(len(os.sched_getaffinity(0)), _MOST_BY_DEFAULT) if sys.platform == "linux" else 1


def decide_in_order(pipeline: Pipeline, batches: Iterator[list[Post]], jobs: int) -> Iterator[Decisions]:
    """Each batch's decisions. The first few batches are decided here, so a small input forks nothing."""
    yield from map(pipeline.decide, _before_forking(batches, jobs))
    for posts, answer in _forked(functools.partial(_decide, pipeline), batches, jobs, msgspec.msgpack.encode):
        own, reasons, matches, tally, failures = msgspec.msgpack.decode(answer, type=_Answer)
        yield Decisions(posts if own is None else own, np.frombuffer(reasons, np.uint8), matches, tally, [], failures)


def index_ahead(indexer: Indexer, batches: Iterator[list[Article]], jobs: int) -> Iterator[list[Entry]]:
    """Each batch's entries. With several jobs, a copy of the indexer works on while the caller fills its window."""
    yield from map(indexer.index, _gathered(_before_forking(batches, jobs)))
    yield from (entries for _, entries in _forked(indexer.index, _gathered(batches), 1, list))


def _gathered(batches: Iterator[list[Article]]) -> Iterator[list[Article]]:
    articles, characters = list[Article](), 0
    for batch in batches:
        articles += batch
        characters += sum(len(article.title) + len(article.text) for article in batch)
        if len(articles) >= ARTICLES_A_BATCH or characters >= _CHARACTERS_A_BATCH:
            yield articles
            articles, characters = [], 0
    if articles:
        yield articles


def map_in_workers(work: Callable[[_Batch], _Result], parts: Iterable[_Batch], jobs: int) -> Iterator[_Result]:
    """Like `map`, for a few long parts. All are handed out at once, so that the longest holds up no worker."""
    if jobs == 1 or sys.platform != "linux":
        return map(work, parts)
    return (result for _, result in _forked(work, iter(parts), jobs, lambda part: part, math.inf))


def _before_forking(batches: Iterator[_Batch], jobs: int) -> Iterator[_Batch]:
    return islice(batches, None if jobs == 1 or sys.platform != "linux" else _BATCHES_BEFORE_FORKING)


def _forked(
    work: Callable[[Any], _Result],
    batches: Iterator[_Batch],
    jobs: int,
    pack: Callable[[_Batch], object],
    ahead: float = 2,
) -> Iterator[tuple[_Batch, _Result]]:
    """Each batch with what a worker makes of it once packed, in order. So many a worker are handed out `ahead`."""
    if (first := next(batches, None)) is None:
        return
    waiting: deque[tuple[_Batch, Future[_Result]]] = deque()
    context = multiprocessing.get_context("fork")
    stopped = context.RawValue(c_bool, False)
    with ProcessPoolExecutor(jobs, context, _start_worker, (work, stopped)) as workers:
        try:
            for batch in chain([first], batches):
                waiting.append((batch, workers.submit(_run, pack(batch))))
                if len(waiting) > ahead * jobs:
                    oldest, answer = waiting.popleft()
                    yield oldest, answer.result()
            for batch, answer in waiting:
                yield batch, answer.result()
        except BrokenProcessPool as error:
            raise NewsechoError("A worker was killed, perhaps for lack of memory. `--jobs 1` starts none.") from error
        finally:
            # Leaving waits for every batch handed out, which after Ctrl-C or a closed pipe nobody wants.
            stopped.value = True


def _start_worker(work: Callable[[Any], Any], stopped: c_bool) -> None:
    global _work, _stopped
    _work, _stopped = work, stopped
    # The parent answers Ctrl-C for all.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(packed: object) -> Any:
    return None if _stopped.value else _work(packed)


def _decide(pipeline: Pipeline, posts: bytes) -> bytes:
    decisions = pipeline.decide(msgspec.msgpack.decode(posts, type=list[Post]))
    # The parent has the posts, unless some are missing from them.
    own = decisions.posts if decisions.failures else None
    return msgspec.msgpack.encode(
        (own, decisions.reasons.tobytes(), decisions.matches, decisions.tally, decisions.failures)
    )
