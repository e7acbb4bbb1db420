"""Files and pipes as `watch` reads them. A pipe can keep its reader waiting for ever, so that gets a thread."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from newsecho.formats.reading import Record
from newsecho_services.infra.console.files import InputFiles, is_named_pipe
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.health import log

_Result = TypeVar("_Result")


def is_file(path: str) -> bool:
    return path != "-" and Path(path).is_file()


def read_batches(files: InputFiles, paths: Sequence[str], kind: type[Record]) -> Iterator[list[Record]]:
    """With no progress bar, and a word before waiting on a named pipe."""
    return files.batches(paths, kind, bar=False, before_open=_announce_pipe)


def _announce_pipe(path: str) -> None:
    if is_named_pipe(path):
        log.info("Waiting for a program to write to the pipe %s.", printable(path))


async def await_batches(files: InputFiles, paths: Sequence[str], kind: type[Record]) -> AsyncIterator[list[Record]]:
    """Giving the event loop a turn after each."""
    if all(map(is_file, paths)):
        for batch in files.batches(paths, kind):
            yield batch
            await asyncio.sleep(0)
    else:
        batches = read_batches(files, paths, kind)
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
