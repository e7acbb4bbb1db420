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
from typing import Any, TypeVar

from newsecho.formats.reading import Batch, Record
from newsecho_services.infra.console.files import InputFiles, Opened, is_named_pipe, open_input
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.health import log
from newsecho_services.infra.source_status import Carries, State
from newsecho_services.sources.health import Health

_Result = TypeVar("_Result")

_SECONDS_BETWEEN_WRITERS = 0.05
_QUIET_PIPE_SECONDS = 3


def is_file(path: str) -> bool:
    """Whether it is a regular file, which has an end."""
    return path != "-" and Path(path).is_file()


class InputHealth(Health):
    """How the files and pipes of one kind of record are doing."""

    def __init__(self, paths: Sequence[str], carries: Carries) -> None:
        names = ", ".join("standard input" if path == "-" else printable(Path(path).name) for path in paths)
        super().__init__(f"{carries} from {names}", "file" if all(map(is_file, paths)) else "pipe", carries)
        if self._kind == "pipe":
            self.enter("waiting", "no record has come through the pipe yet")

    def note_batch(self, batch: Batch[Any]) -> None:
        """Count a batch's records, good and bad."""
        self.enter("ok")
        if lost := [bad for bad in batch.bad if not bad.kept]:
            self.reject(f"line {lost[-1].line}: {printable(lost[-1].cause)}", len(lost))
        self.read(len(batch.records))
        if batch.gave_up:
            self.fail("bad", f"not read to the end: {printable(batch.bad[-1].cause)}")

    def note_end(self, *, more_may_come: bool) -> None:
        """Note the end of the last file, or that a pipe's writer has left."""
        if self._condition[0] == "failing":
            return
        if more_may_come:
            self.enter("waiting", "the pipe's writer has closed it")
        else:
            self.enter("ended", "read to the end" if self._kind == "file" else "the pipe is closed")

    def _state(self) -> tuple[State, str]:
        # Some programs open the pipe for each line.
        is_between_writers = self._condition[0] == "waiting" and time.time() < self._last_record + _QUIET_PIPE_SECONDS
        return ("ok", "") if is_between_writers else self._condition


class LiveInput:
    """The files and pipes of one kind of record. If the last is a named pipe, it takes one writer after another."""

    def __init__(self, files: InputFiles, paths: Sequence[str], carries: Carries) -> None:
        self.has_end = all(map(is_file, paths))
        self.health = InputHealth(paths, carries)
        self._files, self._paths = files, paths
        # Never closed: that would discard whatever a writer had sent since the one before it left.
        self._pipe: io.BufferedReader | None = None

    def first_batches(self, kind: type[Record]) -> Iterator[list[Record]]:
        """Each path, to its end."""
        return self._batches(self._paths, kind)

    def later_batches(self, kind: type[Record]) -> Iterator[list[Record]]:
        """What the named pipe's further writers send, for ever. Nothing if there is no such pipe."""
        while self._pipe:
            if self._pipe.peek(1):
                yield from self._batches(self._paths[-1:], kind)
            else:
                time.sleep(_SECONDS_BETWEEN_WRITERS)

    def _batches(self, paths: Sequence[str], kind: type[Record]) -> Iterator[list[Record]]:
        yield from self._files.batches(paths, kind, bar=False, opener=self._open, on_batch=self.health.note_batch)
        self.health.note_end(more_may_come=self._pipe is not None)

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
