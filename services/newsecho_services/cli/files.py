"""The files of posts and news that a command is given."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from newsecho.formats.reading import Record, read_records
from newsecho_services.cli.terminal import complain, printable, progress_bar


class InputFiles:
    """Reads files in turn, naming each bad record on standard error and going on."""

    def __init__(self) -> None:
        self.bad_records = 0

    def batches(
        self, paths: Sequence[str], kind: type[Record], *, bar: bool = True
    ) -> Iterator[list[Record]]:
        for path in paths:
            source = "<stdin>" if path == "-" else path
            with _open(path) as stream, progress_bar(shown=bar) as progress:
                size = os.fstat(stream.fileno()).st_size if stream.seekable() else None
                task = progress.add_task(printable(source), total=size)
                for batch in read_records(stream, source, kind):
                    self.bad_records += len(batch.bad)
                    for bad in batch.bad:
                        complain(bad)
                    if batch.records:
                        yield batch.records
                    progress.update(task, completed=stream.tell() if size else None)

    def exit_if_any_bad(self) -> None:
        if self.bad_records:
            complain(f"Bad records skipped: {self.bad_records:,}. The others were processed.")
            sys.exit(1)


def _open(path: str) -> contextlib.AbstractContextManager[io.BufferedReader]:
    if path == "-":
        return contextlib.nullcontext(cast(io.BufferedReader, sys.stdin.buffer))
    return Path(path).open("rb")
