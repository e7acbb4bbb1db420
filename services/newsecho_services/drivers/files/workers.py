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

from newsecho.batches.kinds import Decisions, Tally
from newsecho.core.errors import NewsechoError
from newsecho.core.records import Match, Post
from newsecho.stages.matcher import Matcher

_MOST_BY_DEFAULT = 4
# These are decided here: a small file needs no workers, and a large one's start with the kernels loaded.
_BATCHES_BEFORE_FORKING = 2

_matcher: Matcher
_stopped: c_bool


def default_jobs() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_BY_DEFAULT) if sys.platform == "linux" else 1


def decide_in_order(matcher: Matcher, batches: Iterator[list[Post]], jobs: int) -> Iterator[Decisions]:
    alone = jobs == 1 or sys.platform != "linux"
    yield from map(matcher.decide, islice(batches, None if alone else _BATCHES_BEFORE_FORKING))
    if alone:
        return
    waiting: deque[tuple[list[Post], Future[bytes]]] = deque()
    context = multiprocessing.get_context("fork")
    stopped = context.RawValue(c_bool, False)
    with ProcessPoolExecutor(jobs, context, _start_worker, (matcher, stopped)) as workers:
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


def _start_worker(matcher: Matcher, stopped: c_bool) -> None:
    global _matcher, _stopped
    _matcher, _stopped = matcher, stopped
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
    decisions = _matcher.decide(msgspec.msgpack.decode(posts, type=list[Post]))
    return msgspec.msgpack.encode((decisions.reasons.tobytes(), decisions.matches, decisions.tally))


def _collect(posts: list[Post], answer: Future[bytes]) -> Decisions:
    reasons, matches, tally = msgspec.msgpack.decode(answer.result(), type=tuple[bytes, dict[int, list[Match]], Tally])
    return Decisions(posts, np.frombuffer(reasons, np.uint8), matches, tally)
