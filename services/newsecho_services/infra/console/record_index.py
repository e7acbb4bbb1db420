"""The records of a command's earlier files, found by id. They wait on disk, with 16 bytes each in memory."""

import bisect
import io
import tempfile
import weakref
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, compress, count, repeat
from typing import TYPE_CHECKING, Generic

import msgspec

from newsecho.formats.entries import Record

if TYPE_CHECKING:
    from newsecho_services.infra.console.hash_runs import HashRuns

# Up to so many ids are kept in a dict, since loading NumPy for `HashRuns` would take as long as reading them.
_MOST_IN_DICT = 100_000
# Most reads are of one record, at any place.
_BUFFER_BYTES = 1024

_encode_lines = msgspec.json.Encoder().encode_lines


class RecordIndex(Generic[Record]):
    """Keeps every record that it is given, as a line of a temporary file that has no name."""

    def __init__(self, kind: type[Record]) -> None:
        self._decode: Callable[[bytes], Record] = msgspec.json.Decoder(kind).decode
        self._lines = tempfile.TemporaryFile(buffering=_BUFFER_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._lines.close)
        self._file_starts: list[int] = []
        # From ids to the offsets of their lines: the first until it is full or an id repeats, and then the second.
        self._few: dict[str, int] = {}
        self._many: HashRuns | None = None

    def start_file(self) -> None:
        """Records added from now on have the next file number, counting from 0."""
        self._file_starts.append(self._lines.seek(0, io.SEEK_END))

    def add(self, ids: Sequence[str], records: Sequence[Record]) -> None:
        """Keep each record under the id at its place, which need not be its own."""
        if not records:
            return
        lines = _encode_lines(records)
        offsets = array("q", accumulate(map(len, io.BytesIO(lines)), initial=self._lines.seek(0, io.SEEK_END)))[:-1]
        self._lines.write(lines)
        if not self._many:
            new = dict(zip(ids, offsets, strict=True))
            if len(ids) == len(new) <= _MOST_IN_DICT - len(self._few) and self._few.keys().isdisjoint(ids):
                self._few |= new
                return
            from newsecho_services.infra.console.hash_runs import HashRuns

            self._many = HashRuns()
            ids, offsets, self._few = [*self._few, *ids], array("q", self._few.values()) + offsets, {}
        self._many.add(ids, offsets)

    def find(self, ids: Sequence[str]) -> dict[int, list[int]]:
        """For the place of each id that is kept: where its records are, oldest first."""
        if self._many:
            return self._many.find(ids)
        return {place: [self._few[ids[place]]] for place in compress(count(), map(self._few.__contains__, ids))}

    def file_of_run(self, records: list[Record]) -> int | None:
        """The number of the file that has just these records one after another, if one does."""
        for offset in self.find([records[0].id]).get(0, [])[:1]:
            lines, file = _encode_lines(records), self._file_at(offset)
            self._lines.seek(offset)
            if self._lines.read(len(lines)) == lines and self._file_at(offset + len(lines) - 1) == file:
                return file
        return None

    def take_repeats(self, found: dict[int, list[int]], records: Sequence[Record]) -> Counter[int]:
        """Empty the list of each record that is the only one kept under its id, unchanged, and count those by file.

        Most records of overlapping exports are such.
        """
        lines, seek, read = io.BytesIO(_encode_lines(records)).readlines(), self._lines.seek, self._lines.read
        repeated, at = [], -1
        for place, offsets in found.items():
            if len(offsets) == 1:
                line = lines[place]
                at = (at if at == offsets[0] else seek(offsets[0])) + len(line)
                if read(len(line)) == line:
                    repeated.append(offsets.pop())
        return Counter(map(bisect.bisect, repeat(self._file_starts[1:]), repeated))

    def read(self, offset: int) -> tuple[int, Record]:
        """The number of a record's file, and the record."""
        self._lines.seek(offset)
        return self._file_at(offset), self._decode(self._lines.readline())

    def _file_at(self, offset: int) -> int:
        return bisect.bisect(self._file_starts, offset) - 1
