"""The records of a command's earlier files, found by id. They wait on disk, with 16 bytes each in memory."""

import bisect
import io
import tempfile
import weakref
from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, compress, count, islice, repeat
from operator import is_not
from typing import TYPE_CHECKING, Generic, cast

import msgspec

from newsecho.formats.entries import Record

if TYPE_CHECKING:
    from newsecho_services.infra.console.hash_runs import HashRuns

# Up to so many ids are kept in a dict, since loading NumPy for `HashRuns` would take as long as reading them.
_MOST_IN_DICT = 100_000
# Most reads are of one record, at any place.
_BUFFER_BYTES = 1024
_BLOCK_BYTES = 1 << 16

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
        # While ids are few: from the hash of each line before an offset to its file. Filled only once it is needed.
        self._files_of_lines: dict[int, int] = {}
        self._hashed_to = 0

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
            before: int = len(self._few)
            deque(map(self._few.setdefault, ids, offsets), maxlen=0)
            if len(self._few) == before + len(ids) <= _MOST_IN_DICT:
                return
            from newsecho_services.infra.console.hash_runs import HashRuns

            self._many, self._files_of_lines = HashRuns(), {}
            ids = [*islice(self._few, before), *ids]
            offsets, self._few = array("q", islice(self._few.values(), before)) + offsets, {}
        self._many.add(ids, offsets)

    def find(self, ids: Sequence[str]) -> dict[int, list[int]]:
        """For the place of each id that is kept: where its records are, oldest first."""
        if self._many:
            return self._many.find(ids)
        return {place: [self._few[ids[place]]] for place in compress(count(), map(self._few.__contains__, ids))}

    def files_repeated(self, records: list[Record]) -> Counter[int] | None:
        """How many of the records each file has, if a quick look finds every one of them unchanged."""
        if not (offsets := self.find([records[0].id]).get(0)):
            return None
        lines, file = _encode_lines(records), self._file_at(offsets[0])
        if self._holds(lines, offsets[0]) and self._file_at(offsets[0] + len(lines) - 1) == file:
            return Counter({file: len(records)})
        files = [None] if self._many else self._files_with(lines)
        return None if None in files else Counter(cast(list[int], files))

    def take_repeats(self, found: dict[int, list[int]], records: Sequence[Record]) -> Counter[int]:
        """Empty the list of each record that is the only one kept under its id, unchanged, and count those by file.

        Most records of overlapping exports are such.
        """
        places = [place for place, offsets in found.items() if len(offsets) == 1]
        lines = _encode_lines([records[place] for place in places])
        are_same: Iterable[bool]
        if self._many:
            are_same = map(self._holds, io.BytesIO(lines), [found[place][0] for place in places])
        else:
            are_same = map(is_not, self._files_with(lines), repeat(None))
        repeated = [found[place].pop() for place in compress(places, are_same)]
        return Counter(map(bisect.bisect, repeat(self._file_starts[1:]), repeated))

    def read(self, offset: int) -> tuple[int, Record]:
        """The number of a record's file, and the record."""
        self._lines.seek(offset)
        return self._file_at(offset), self._decode(self._lines.readline())

    def _holds(self, lines: bytes, offset: int) -> bool:
        self._lines.seek(offset)
        return self._lines.read(len(lines)) == lines

    def _files_with(self, lines: bytes) -> list[int | None]:
        """For each line, the earlier file that has it. To hash all of theirs once costs less than to seek each."""
        self._lines.seek(self._hashed_to)
        for file, end in enumerate(self._file_starts[1:]):
            while self._hashed_to < end:
                block = self._lines.read(min(_BLOCK_BYTES, end - self._hashed_to - 1)) + self._lines.readline()
                self._files_of_lines.update(zip(map(hash, io.BytesIO(block)), repeat(file)))
                self._hashed_to += len(block)
        return list(map(self._files_of_lines.get, map(hash, io.BytesIO(lines))))

    def _file_at(self, offset: int) -> int:
        return bisect.bisect(self._file_starts, offset) - 1
