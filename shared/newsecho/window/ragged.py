"""Growable rows of integers, kept in one array so that kernels can read them."""

from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Flags, Ints, Longs, grown, hot_kernel, inlined, kernel


class Rows(NamedTuple):
    """Each row is a stretch of `values`, given by its start and its length."""

    starts: Longs
    lengths: Longs
    values: Ints


@inlined
def row_of(rows: Rows, row: int) -> Ints:
    """A view of the row's values."""
    return rows.values[rows.starts[row] : rows.starts[row] + rows.lengths[row]]


@inlined
def push(rows: Rows, row: int, value: int) -> None:
    """Add a value to a row in which room was reserved."""
    rows.values[rows.starts[row] + rows.lengths[row]] = value
    rows.lengths[row] += 1


class Ragged:
    """A row that outgrows its place moves to the end. Places left behind are reclaimed when the end is reached."""

    def __init__(self) -> None:
        self.rows = Rows(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int32))
        self._room = np.zeros(0, np.int64)
        self._end = 0

    def append(self, rows: Longs, values: Ints, row_count: int) -> None:
        """Add each value to its row. Rows up to `row_count` exist afterwards, empty or not."""
        self.reserve(rows, row_count)
        _append(self.rows, rows, values)

    def reserve(self, rows: Longs, row_count: int) -> None:
        """Make room for one more value in a row for each time that it is named, so that a kernel can `push` them."""
        if row_count > len(self._room):
            self._room = grown(self._room, row_count)
            self.rows = Rows(grown(self.rows.starts, row_count), grown(self.rows.lengths, row_count), self.rows.values)
        self._end = _make_room(self.rows, rows, self._room, self._end)
        if self._end < 0:
            lengths = self.rows.lengths
            needed = lengths + np.bincount(rows, minlength=len(lengths))
            self._room = np.clip(self._room, needed, 2 * needed)
            pool = np.empty(2 * int(self._room.sum()), np.int32)
            self._end = _move(self.rows, np.arange(len(lengths)), self._room, pool, 0)
            self.rows = self.rows._replace(values=pool)

    def take(self, rows: Longs) -> Ints:
        """Empty the rows, and return what they held."""
        values = _gather(self.rows, rows)
        self.rows.lengths[rows] = self._room[rows] = 0
        return values

    def discard(self, rows: Longs, unwanted: Flags, shift: int) -> None:
        """Drop from the rows each value for which `unwanted[value >> shift]` holds."""
        _discard(self.rows, rows, unwanted, shift)


@hot_kernel
def _make_room(rows: Rows, targets: Longs, room: Longs, end: int) -> int:
    """Move the rows that would overflow, at a cost that does not grow with the others. -1 if the array is too full."""
    # For the while, lengths count the values to come.
    for row in targets:
        rows.lengths[row] += 1
    for row in targets:
        needed = rows.lengths[row]
        if end >= 0 and needed > room[row]:
            wanted = needed + room[row] // 2
            if end + wanted > len(rows.values):
                end = -1
                continue
            for place in range(room[row]):
                rows.values[end + place] = rows.values[rows.starts[row] + place]
            rows.starts[row], room[row] = end, wanted
            end += wanted
    for row in targets:
        rows.lengths[row] -= 1
    return end


@hot_kernel
def _move(rows: Rows, moving: Longs, room: Longs, pool: Ints, end: int) -> int:
    for row in moving:
        for place, value in enumerate(row_of(rows, row)):
            pool[end + place] = value
        rows.starts[row] = end
        end += room[row]
    return end


@hot_kernel
def _append(rows: Rows, targets: Longs, values: Ints) -> None:
    for place, row in enumerate(targets):
        push(rows, row, values[place])


@kernel
def _gather(rows: Rows, chosen: Longs) -> Ints:
    values = np.empty(rows.lengths[chosen].sum(), np.int32)
    count = 0
    for row in chosen:
        for value in row_of(rows, row):
            values[count] = value
            count += 1
    return values


@hot_kernel
def _discard(rows: Rows, chosen: Longs, unwanted: Flags, shift: int) -> None:
    for row in chosen:
        values, kept = row_of(rows, row), 0
        for value in values:
            values[kept] = value
            kept += not unwanted[value >> shift]
        rows.lengths[row] = kept
