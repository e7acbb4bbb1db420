"""The records of a command's earlier files, found by id. They wait on disk, with 16 bytes each in memory."""

import bisect
import io
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Generic

import msgspec
import numpy as np

from newsecho.formats.entries import Record

# Not from `newsecho.core.arrays`, which loads the compiler.
Longs = np.ndarray[tuple[int, ...], np.dtype[np.int64]]

_encode_lines = msgspec.json.Encoder().encode_lines


class RecordIndex(Generic[Record]):
    """Keeps every record that it is given, in a temporary file that has no name."""

    def __init__(self, kind: type[Record]) -> None:
        self._decode: Callable[[bytes], Record] = msgspec.json.Decoder(kind).decode
        self._lines = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._lines.close)
        # Each run is the sorted hashes of ids and the offsets of their lines. Older runs come first and are longer.
        self._runs: list[tuple[Longs, Longs]] = []
        self._file_starts: list[int] = []

    def start_file(self) -> None:
        """Records added from now on have the next file number, counting from 0."""
        self._file_starts.append(self._lines.seek(0, io.SEEK_END))

    def add(self, ids: Sequence[str], records: Sequence[Record]) -> None:
        """Keep each record under the id at its place, which need not be its own."""
        if not records:
            return
        lines = _encode_lines(records)
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) + 1
        hashes, offsets = _hashes(ids), np.append(0, ends[:-1]) + self._lines.seek(0, io.SEEK_END)
        self._lines.write(lines)
        while True:
            order = hashes.argsort(kind="stable")
            hashes, offsets = hashes[order], offsets[order]
            if not self._runs or len(self._runs[-1][0]) > 2 * len(hashes):
                break
            hashes, offsets = map(np.append, self._runs.pop(), (hashes, offsets))
        self._runs.append((hashes, offsets))

    def find(self, ids: Sequence[str]) -> dict[int, list[int]]:
        """For the place of each id that is kept: where its records are, oldest first."""
        hashes = _hashes(ids)
        order = hashes.argsort()
        hashes = hashes[order]
        places, offsets = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for run_hashes, run_offsets in self._runs:
            starts = run_hashes.searchsorted(hashes)
            hits = np.flatnonzero(run_hashes.take(starts, mode="clip") == hashes)
            counts = run_hashes.searchsorted(hashes[hits], "right") - starts[hits]
            places.append(order[hits].repeat(counts))
            offsets.append(
                run_offsets[(starts[hits] - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())]
            )
        found: dict[int, list[int]] = {}
        all_places, all_offsets = np.concatenate(places), np.concatenate(offsets)
        order = all_offsets.argsort()
        for place, offset in zip(all_places[order].tolist(), all_offsets[order].tolist(), strict=True):
            found.setdefault(place, []).append(offset)
        return found

    def take_repeats(self, found: dict[int, list[int]], records: Sequence[Record]) -> Counter[int]:
        """Empty the list of each record that is the only one kept under its id, unchanged, and count those by file.

        Most records of overlapping exports are such.
        """
        lines, seek, read = _encode_lines(records).splitlines(keepends=True), self._lines.seek, self._lines.read
        repeated, at = [], -1
        for place, offsets in found.items():
            if len(offsets) == 1:
                line = lines[place]
                at = (at if at == offsets[0] else seek(offsets[0])) + len(line)
                if read(len(line)) == line:
                    repeated.append(offsets.pop())
        return Counter((np.searchsorted(self._file_starts, repeated, "right") - 1).tolist())

    def read(self, offset: int) -> tuple[int, Record]:
        """The number of a record's file, and the record."""
        self._lines.seek(offset)
        return bisect.bisect(self._file_starts, offset) - 1, self._decode(self._lines.readline())


def _hashes(ids: Sequence[str]) -> Longs:
    return np.fromiter(map(hash, ids), np.int64, len(ids))
