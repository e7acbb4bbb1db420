"""The latest posts that a ledger has read, matched or not, in 32 bytes each and with no text."""

import base64
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import Flags, Longs, hot_kernel

Hashes = NDArray[np.uint64]

# Rows are stored a page at a time. The newest page is written again as it fills, so it is small.
_PAGE = 64


class _Table(NamedTuple):
    """A ring with hash chains. Post number `n` is in row `n % capacity`; a chain ends where its numbers expire."""

    # (capacity, 2): the hash of the post's id, and the digest of its first version.
    rows: Hashes
    # (capacity,) each: one more than the number of a bucket's newest post, and of the post before it in its bucket.
    newest: Longs
    previous: Longs


class SeenPosts:
    """Numbers each post by when its id was first read. The oldest are forgotten, a page at a time."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity = (-(-capacity // _PAGE) + 1) * _PAGE
        self._table = _Table(np.zeros((capacity, 2), np.uint64), *np.zeros((2, capacity), np.int64))
        # The next post's number.
        self.end = self._stored = 0

    def add(self, ids: Sequence[int], digests: Sequence[int]) -> tuple[Longs, Flags, Hashes]:
        """For each post: its number, whether its id is new, and the digest that its id was first read with."""
        rows = np.array([ids, digests], np.uint64).T.copy()
        numbers, is_new = np.empty(len(rows), np.int64), np.empty(len(rows), np.bool_)
        self.end = _add(self._table, self.end, rows, numbers, is_new)
        return numbers, is_new, rows[:, 1]

    def take_pages(self) -> Iterator[tuple[str, tuple[str, str]]]:
        """The name and content of each page that changed since the last call. A name is reused as the ring turns."""
        stored, self._stored = self._stored, self.end
        first = max(stored // _PAGE * _PAGE, _oldest(self.end, self._capacity))
        for start in range(first, self.end, _PAGE) if stored < self.end else ():
            row = start % self._capacity
            content = self._table.rows[row : row + min(self.end - start, _PAGE)].astype("<u8").tobytes()
            yield str(row // _PAGE), (str(start), base64.b64encode(content).decode())

    def restore(self, page: tuple[str, ...]) -> None:
        """Take up a stored page. Give them in the order in which they were taken."""
        start, rows = int(page[0]), np.frombuffer(base64.b64decode(page[1]), "<u8").reshape(-1, 2)
        self.end = max(self.end, start)
        self.end = self._stored = _append(self._table, self.end, rows[self.end - start :].astype(np.uint64))


@hot_kernel
def _oldest(end: int, capacity: int) -> int:
    """The page that is being filled has replaced a whole page of the store."""
    return max((end // _PAGE + 1) * _PAGE - capacity, 0)


@hot_kernel
def _append(table: _Table, end: int, rows: Hashes) -> int:
    capacity = len(table.rows)
    for place in range(len(rows)):
        row, bucket = end % capacity, rows[place, 0] % np.uint64(capacity)
        table.rows[row, 0], table.rows[row, 1] = rows[place, 0], rows[place, 1]
        end += 1
        table.previous[row], table.newest[bucket] = table.newest[bucket], end
    return end


@hot_kernel
def _add(table: _Table, end: int, rows: Hashes, numbers: Longs, is_new: Flags) -> int:
    """Leaves the first digest of each known id in `rows`."""
    capacity = len(table.rows)
    for place in range(len(rows)):
        oldest, number = _oldest(end, capacity), table.newest[rows[place, 0] % np.uint64(capacity)] - 1
        while number >= oldest and table.rows[number % capacity, 0] != rows[place, 0]:
            number = table.previous[number % capacity] - 1
        is_new[place] = number < oldest
        if is_new[place]:
            number, end = end, _append(table, end, rows[place : place + 1])
        numbers[place], rows[place, 1] = number, table.rows[number % capacity, 1]
    return end
