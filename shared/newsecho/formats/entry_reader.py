"""From entries to records, for files, data frames and lists alike."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import Any, Generic

import msgspec

from newsecho.formats.dates import AmbiguousDateError, DateReader
from newsecho.formats.entries import Entries, LostFieldError, PartlyReadError, Record
from newsecho.formats.mastodon import MastodonReader
from newsecho.formats.options import ReadOptions, earlier_posts
from newsecho.formats.remedies import FOR_COMMANDS, Remedies, worded
from newsecho.formats.shapes import Parser
from newsecho.formats.survey import Survey

POSTS_A_BATCH, ARTICLES_A_BATCH = 4096, 512
# How many entries of a file may wait for a date that settles day and month.
_MOST_WAITING = 200_000
# How many posts a Mastodon reply may wait for its parent.
_PARENT_WITHIN = 10_000


class BadRecord(msgspec.Struct, frozen=True):
    """A record that could not be read, or not whole.

    Attributes:
        source: The file's name, or "posts" or "articles" for a data frame or a list.
        line: The line or row of the file, from 1. In a data frame or a list, the position, from 0.
        cause: What is wrong. It never quotes a post's text.
        kept: Only one field was bad, and the record is given without it.
    """

    source: str
    line: int
    cause: str
    kept: bool = False

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.cause}"


class Batch(msgspec.Struct, Generic[Record]):
    """The records that arrived together, with those that could not be read."""

    records: list[Record]
    bad: list[BadRecord]
    # The last of `bad` is why the rest of the file was not read.
    gave_up: bool = False
    # What the user should know of the file, though no record is bad. Each names the file.
    notes: list[str] = []
    # The line of each record, as an `EntryReader` gives them.
    lines: list[int] = []


class EntryReader(Generic[Record]):
    """Reads one source's entries. With `may_wait`, a record is held back for what later entries can tell of it."""

    def __init__(
        self,
        source: str,
        kind: type[Record],
        options: ReadOptions,
        *,
        may_wait: bool,
        remedies: Remedies = FOR_COMMANDS,
    ) -> None:
        self._source = source
        self._kind: type[Record] = kind
        self._options, self._remedies = options, remedies
        self._may_wait = self._awaits_parents = may_wait
        self._dates = DateReader(options.date_order, options.zone)
        self._waiting: Entries = []
        self._line = 0
        self.survey = Survey(kind, options.columns, remedies)
        earlier = earlier_posts(options)
        self._mastodon = MastodonReader(earlier.mastodon_uris)
        self._parser: Parser[Record] = Parser(
            kind, self._dates, options.columns, x_edits=earlier.x_edits, mastodon=self._mastodon, survey=self.survey
        )

    def read(self, cut: Iterable[Entries]) -> Iterator[Batch[Record]]:
        """The records of all these entries, in order."""

        def batches() -> Iterator[Batch[Record]]:
            yield from map(self._convert_in_order, filter(None, cut))
            yield self._stop_waiting()

        return self._with_parents(batches())

    def _with_parents(self, batches: Iterator[Batch[Any]]) -> Iterator[Batch[Record]]:
        """A timeline is newest first, so a reply comes before the status that gives its parent's id."""
        if not self._awaits_parents:
            yield from batches
            return
        held: deque[Batch[Any]] = deque()
        count, mastodon = 0, self._mastodon
        for batch in chain(batches, [None]):
            if batch:
                held.append(batch)
                count += _size(batch)
            while held and not (batch and mastodon.orphans and count - _size(held[0]) < _PARENT_WITHIN):
                first = held.popleft()
                count -= _size(first)
                if mastodon.orphans:
                    first.records = mastodon.with_parents(first.records)
                yield first

    def _convert_in_order(self, entries: Entries) -> Batch[Record]:
        """From the first date such as 02/01, entries wait for one such as 20/01 to settle the order."""
        self._line = entries[-1][0]
        batch, ambiguous = self._convert(entries)
        if not (ambiguous or self._waiting):
            return batch
        self._waiting += entries
        if self._dates.order is None and self._may_wait:
            if len(self._waiting) < _MOST_WAITING:
                return Batch([], [])
            self._may_wait = False
        return self._stop_waiting()

    def _stop_waiting(self) -> Batch[Record]:
        entries, self._waiting = self._waiting, []
        return self._convert(entries)[0]

    def _convert(self, entries: Entries) -> tuple[Batch[Record], bool]:
        if plain := self._parser.parse_plain(entries):
            return Batch(plain, [], lines=list(map(itemgetter(0), entries))), False
        records: list[Record] = []
        lines: list[int] = []
        bad, ambiguous, parse = [], False, self._parser.parse
        for line, entry in entries:
            try:
                records += parse(entry)
            except ValueError as error:
                errors = [error]
                if isinstance(error, PartlyReadError):
                    records += error.records
                    errors = error.errors
                bad += [
                    BadRecord(self._source, line, worded(one, self._remedies), isinstance(one, LostFieldError))
                    for one in errors
                ]
                ambiguous = ambiguous or any(isinstance(cause, AmbiguousDateError) for cause in errors)
            lines += [line] * (len(records) - len(lines))
        return Batch(records, bad, lines=lines), ambiguous


def _size(batch: Batch[Any]) -> int:
    """An empty one counts too, so that no run of bad or unwanted lines can pile up."""
    return max(len(batch.records) + len(batch.bad), 1)
