"""Growable rows of integers, kept in one array so that kernels can read them."""

from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Flags, Ints, Longs, grown, hot_kernel, inlined, kernel


class Rows(NamedTuple):
    starts: Longs
    lengths: Longs
    values: Ints


@inlined
def row_of(rows: Rows, row: int) -> Ints:
    return rows.values[rows.starts[row] : rows.starts[row] + rows.lengths[row]]


class Ragged:
    """A row that outgrows its place moves to the end. Places left behind are reclaimed when the end is reached."""

    def __init__(self) -> None:
        self.rows = Rows(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int32))
        self._room = np.zeros(0, np.int64)
        self._end = 0

    def append(self, rows: Longs, values: Ints, row_count: int) -> None:
        """Add each value to its row. Rows up to `row_count` exist afterwards, empty or not."""
        self._room = grown(self._room, row_count)
        starts, lengths = grown(self.rows.starts, row_count), grown(self.rows.lengths, row_count)
        self.rows = Rows(starts, lengths, self.rows.values)
        needed = lengths + np.bincount(rows, minlength=len(lengths))
        moving = np.flatnonzero(needed > self._room)
        self._room[moving] = needed[moving] + lengths[moving] // 2
        pool = self.rows.values
        if self._end + self._room[moving].sum() > len(pool):
            moving = np.arange(len(lengths))
            np.minimum(self._room, 2 * needed, out=self._room)
            pool, self._end = np.empty(2 * int(self._room.sum()), np.int32), 0
        self._end = _move(self.rows, moving, self._room, pool, self._end)
        self.rows = Rows(starts, lengths, pool)
        _append(self.rows, rows, values)

    def take(self, rows: Longs) -> Ints:
        """Empty the rows, and return what they held."""
        values = _gather(self.rows, rows)
        self.rows.lengths[rows] = self._room[rows] = 0
        return values

    def discard(self, rows: Longs, unwanted: Flags, shift: int) -> None:
        """Drop from the rows each value for which `unwanted[value >> shift]` holds."""
        _discard(self.rows, rows, unwanted, shift)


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
        rows.values[rows.starts[row] + rows.lengths[row]] = values[place]
        rows.lengths[row] += 1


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
