"""Deciding batches on several cores. Forked workers share the parent's window without copying it."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from ctypes import c_bool
from itertools import islice

import msgspec
import numpy as np

from newsecho.batches.kinds import Decisions, Failure, Tally
from newsecho.core.errors import NewsechoError
from newsecho.core.records import Match, Post
from newsecho.stages.pipeline import Pipeline

_MOST_BY_DEFAULT = 4
# These are decided here: a small file needs no workers, and a large one's start with the kernels loaded.
_BATCHES_BEFORE_FORKING = 2

_Answer = tuple[list[Post] | None, bytes, dict[int, list[Match]], Tally, list[Failure]]

_pipeline: Pipeline
_stopped: c_bool


def default_jobs() -> int:
    """How many processes decide, unless the user says. Only Linux forks."""
    return min(len(os.sched_getaffinity(0)), _MOST_BY_DEFAULT) if sys.platform == "linux" else 1


def decide_in_order(pipeline: Pipeline, batches: Iterator[list[Post]], jobs: int) -> Iterator[Decisions]:
    """Each batch's decisions. The first few batches are decided here, so a small input forks nothing."""
    alone = jobs == 1 or sys.platform != "linux"
    yield from map(pipeline.decide, islice(batches, None if alone else _BATCHES_BEFORE_FORKING))
    if alone:
        return
    waiting: deque[tuple[list[Post], Future[bytes]]] = deque()
    context = multiprocessing.get_context("fork")
    stopped = context.RawValue(c_bool, False)
    with ProcessPoolExecutor(jobs, context, _start_worker, (pipeline, stopped)) as workers:
        try:
            for posts in batches:
                waiting.append((posts, workers.submit(_decide, msgspec.msgpack.encode(posts))))
                if len(waiting) > 2 * jobs:
                    yield _collect(*waiting.popleft())
            while waiting:
                yield _collect(*waiting.popleft())
        except BrokenProcessPool as error:
            raise NewsechoError("A worker was killed, perhaps for lack of memory. Try --jobs 1.") from error
        finally:
            # Leaving waits for every batch handed out, which after Ctrl-C or a closed pipe nobody wants.
            stopped.value = True


def _start_worker(pipeline: Pipeline, stopped: c_bool) -> None:
    global _pipeline, _stopped
    _pipeline, _stopped = pipeline, stopped
    # The parent answers Ctrl-C for all.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _decide(posts: bytes) -> bytes:
    if _stopped.value:
        return b""
    decisions = _pipeline.decide(msgspec.msgpack.decode(posts, type=list[Post]))
    # The parent has the posts, unless some are missing from them.
    own = decisions.posts if decisions.failures else None
    return msgspec.msgpack.encode(
        (own, decisions.reasons.tobytes(), decisions.matches, decisions.tally, decisions.failures)
    )


def _collect(posts: list[Post], answer: Future[bytes]) -> Decisions:
    own, reasons, matches, tally, failures = msgspec.msgpack.decode(answer.result(), type=_Answer)
    return Decisions(posts if own is None else own, np.frombuffer(reasons, np.uint8), matches, tally, [], failures)
