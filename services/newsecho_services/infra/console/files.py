"""The files of posts and news that a command is given."""

import contextlib
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC
from pathlib import Path
from typing import Any, cast

from newsecho.core.records import Article, Post
from newsecho.formats.options import ReadOptions
from newsecho.formats.reading import Batch, Record, read_records
from newsecho_services.infra.console.file_options import reading_settings
from newsecho_services.infra.console.id_collisions import IdCollisions
from newsecho_services.infra.console.terminal import complain, file_progress

Opened = contextlib.AbstractContextManager[io.BufferedReader]

_MOST_NAMED = 1000


def open_input(path: str) -> Opened:
    """A file, or standard input for `-`."""
    if path == "-":
        return contextlib.nullcontext(cast(io.BufferedReader, sys.stdin.buffer))
    return Path(path).open("rb")


class InputFiles:
    """Reads files in turn, naming each bad record on standard error and going on.

    Make it in the command's own thread, where it finds the reading options of `FilesCommand`.
    """

    def __init__(self) -> None:
        self.bad_records = 0
        # The names of the own fields of the articles read so far, in order.
        self.extra_names: dict[str, None] = {}
        self._kept = 0
        self._unfinished: list[str] = []
        # One object for all the files of a kind, so that each is read in the light of the earlier ones.
        self._options: dict[type, ReadOptions] = {Post: _options("post_column"), Article: _options("news_column")}

    def batches(
        self,
        paths: Sequence[str],
        kind: type[Record],
        *,
        bar: bool = True,
        opener: Callable[[str], Opened] = open_input,
        on_batch: Callable[[Batch[Record]], object] = lambda batch: None,
    ) -> Iterator[list[Record]]:
        """The files' records. One that only shares its id with an earlier file's gets another."""
        collisions = IdCollisions(kind)
        for number, path in enumerate(paths, 1):
            source = "<stdin>" if path == "-" else path
            collisions.start_file(source, more_follow=number < len(paths))
            with opener(path) as stream, file_progress(source, shown=bar) as show_place:
                size = Path(path).stat().st_size if path != "-" and stream.seekable() else None
                for batch in read_records(stream, source, kind, self.options(kind)):
                    on_batch(batch)
                    self._take_note(batch, source)
                    if batch.records:
                        yield collisions.resolve(batch.records)
                    show_place(stream.tell() if size else None, size)
                    # A pipe may never end.
                    if not size:
                        collisions.report(complain)
            collisions.report(complain)

    def _take_note(self, batch: Batch[Any], source: str) -> None:
        for bad in batch.bad[: max(_MOST_NAMED - self.bad_records, 0)]:
            complain(bad)
        self.bad_records += len(batch.bad)
        self._kept += sum(bad.kept for bad in batch.bad)
        for note in batch.notes:
            complain(f"Note: {note}.")
        if batch.gave_up:
            self._unfinished.append(source)
        if batch.records and isinstance(batch.records[0], Article):
            self.extra_names |= {name: None for article in batch.records for name in article.extra or ()}

    def exit_if_any_bad(self) -> None:
        """Sum up what could not be read, and if there was any, exit with status 1."""
        named = f" (the first {_MOST_NAMED:,} are named)" if self.bad_records > _MOST_NAMED else ""
        if self._kept:
            complain(f"Bad fields left out of their records: {self._kept:,}{named}.")
        if skipped := self.bad_records - self._kept - len(self._unfinished):
            others = "" if self._unfinished else " The others were processed."
            complain(f"Bad records skipped: {skipped:,}{named}.{others}")
        if self._unfinished:
            complain(f"Not read to the end: {', '.join(self._unfinished)}.")
        if self.bad_records:
            sys.exit(1)

    def options(self, kind: type[Record]) -> ReadOptions:
        """The command's reading options for that kind of record."""
        return self._options[kind]


def _options(columns: str) -> ReadOptions:
    settings = reading_settings()
    return ReadOptions(
        columns=settings.get(columns, {}),
        date_order=settings.get("date_order"),
        zone=settings.get("timezone", UTC),
        encoding=settings.get("encoding"),
    )


def is_named_pipe(path: str) -> bool:
    """Not true of `<(command)` or /dev/stdin, whose writer is there already and has an end."""
    return (
        path != "-" and Path(path).is_fifo() and not Path(path).resolve().as_posix().startswith(("/dev/fd/", "/proc/"))
    )
