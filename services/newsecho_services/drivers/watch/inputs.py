"""Files and pipes as `watch` reads them. A pipe can keep its reader waiting for ever, so that gets a thread."""

import asyncio
import contextlib
import io
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from newsecho.formats.reading import Record
from newsecho_services.infra.console.files import InputFiles, Opened, is_named_pipe, open_input
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.health import log

_Result = TypeVar("_Result")

_SECONDS_BETWEEN_WRITERS = 0.05


def is_file(path: str) -> bool:
    """Whether it is a regular file, which has an end."""
    return path != "-" and Path(path).is_file()


class LiveInput:
    """The files and pipes of one kind of record. If the last is a named pipe, it takes one writer after another."""

    def __init__(self, files: InputFiles, paths: Sequence[str]) -> None:
        self.has_end = all(map(is_file, paths))
        self._files, self._paths = files, paths
        # Never closed: that would discard whatever a writer had sent since the one before it left.
        self._pipe: io.BufferedReader | None = None

    def first_batches(self, kind: type[Record]) -> Iterator[list[Record]]:
        """Each path, to its end."""
        return self._files.batches(self._paths, kind, bar=False, opener=self._open)

    def later_batches(self, kind: type[Record]) -> Iterator[list[Record]]:
        """What the named pipe's further writers send, for ever. Nothing if there is no such pipe."""
        while self._pipe:
            if self._pipe.peek(1):
                yield from self._files.batches(self._paths[-1:], kind, bar=False, opener=self._open)
            else:
                time.sleep(_SECONDS_BETWEEN_WRITERS)

    def _open(self, path: str) -> Opened:
        if not (path == self._paths[-1] and is_named_pipe(path)):
            return _open_announced(path)
        self._pipe = self._pipe or _open_announced(path).__enter__()
        return contextlib.nullcontext(self._pipe)


def _open_announced(path: str) -> Opened:
    if is_named_pipe(path):
        log.info("Waiting for a program to write to the pipe %s.", printable(path))
    return open_input(path)


async def await_batches(files: InputFiles, paths: Sequence[str], kind: type[Record]) -> AsyncIterator[list[Record]]:
    """Giving the event loop a turn after each."""
    if all(map(is_file, paths)):
        for batch in files.batches(paths, kind):
            yield batch
            await asyncio.sleep(0)
    else:
        batches = files.batches(paths, kind, bar=False, opener=_open_announced)
        while batch := await in_thread(lambda: next(batches, [])):
            yield batch


def in_thread(function: Callable[[], _Result]) -> asyncio.Future[_Result]:
    """Unlike an executor's thread, this one cannot keep the process alive by waiting on a silent pipe."""
    outcome: Future[_Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        # While this thread refers to standard input, Python's exit does not close it, which would abort mid-read.
        _stdin = sys.stdin
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)
