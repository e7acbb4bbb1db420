"""The keys of many posts at once, from a cache of the space-separated chunks that posts have had lately."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import int64, uint64
from numba.typed import Dict
from numpy.typing import NDArray

from newsecho.core.arrays import Flags, Ints, Longs, Points, hot_kernel, kernel, offsets_of, points_of
from newsecho.text.chunks import IS_SPACE, mix_in
from newsecho.topics.words import LONGEST_READ, MOST_TERMS, keys_in_chunks

_AT, _H, _T, _P = map(ord, "@htp")

# 32 MB: a quarter of an hour at 1,000 posts a second, if each has a chunk that was never seen.
_ROWS = 1 << 20
# A chunk may be in any of so many rows, and takes the one that was used longest ago.
_WAYS = 4
# A chunk with more keys is rare, and is split each time.
_KEYS_A_ROW = 5
_NO_KEY = -1

_Hashes = NDArray[np.uint64]


# A row's fields lie together, so one wait for memory brings them all. `used` is the last call to use it.
_ROW = np.dtype([("hash", "u8"), ("used", "u4"), ("keys", "i4", _KEYS_A_ROW)])
_Rows = NDArray[Any]


class KeyCache:
    """Its memory is fixed, and it holds no text. Only a chunk that it lacks costs any Python.

    Chunks are known by a 64-bit hash with a secret seed, so that no text can be written to pass for another.
    `rows` is a power of two.
    """

    def __init__(self, rows: int = _ROWS) -> None:
        self._rows = np.zeros(rows, _ROW)
        self._seed, self._calls = np.uint64(secrets.randbits(64)), 0

    def keys_of_all(self, texts: Sequence[str]) -> tuple[Ints, Longs]:
        """Each text's `keys_of`, end to end, and how many each has."""
        self._calls += 1
        texts = [text[:LONGEST_READ] for text in texts]
        joined = " ".join([*texts, ""])
        hashes, spans, firsts = _cut(points_of(joined), offsets_of(texts), IS_SPACE, self._seed)
        places, new = _look_up(self._rows, hashes, self._calls)
        starts, stops = spans[new].T.tolist()
        keys, offsets = keys_in_chunks([joined[start:stop] for start, stop in zip(starts, stops, strict=True)])
        found = _first_distinct(self._rows, places, firsts, keys, offsets)
        _enter(self._rows, hashes[new], keys, offsets, self._calls)
        return found


@kernel
def _cut(points: Points, offsets: Longs, is_space: Flags, seed: np.uint64) -> tuple[_Hashes, Ints, Longs]:
    """The hash of each chunk, its start and stop, and each text's first chunk.

    A space follows each text, which `offsets` do not count. Most handles and links are seen once and none has a key,
    so they are left out here.
    """
    hashes, spans = np.empty(len(points) // 2, np.uint64), np.empty((len(points) // 2, 2), np.int32)
    firsts, found, start, mixed = np.zeros(len(offsets), np.int64), 0, 0, seed
    for text in range(1, len(offsets)):
        for stop in range(start, offsets[text] + text):
            point = points[np.uint64(stop)]
            if not is_space[min(point, len(is_space) - 1)]:
                mixed = mix_in(mixed, point)
                continue
            first = points[start]
            is_link = first == _H and points[start + 1] == _T and points[start + 2] == _T and points[start + 3] == _P
            if stop > start and first != _AT and not is_link:
                # An empty row has the hash 0.
                hashes[found], spans[found, 0], spans[found, 1] = mixed | np.uint64(1), start, stop
                found += 1
            start, mixed = stop + 1, seed
        firsts[text] = found
    return hashes[:found], spans[:found], firsts


@hot_kernel
def _first_row(rows: _Rows, wanted: np.uint64) -> int:
    return int(np.int64(wanted >> np.uint64(32)) & len(rows) - _WAYS)


@kernel
def _look_up(rows: _Rows, hashes: _Hashes, call: int) -> tuple[Longs, Longs]:
    """Each chunk's place, and which chunks are new, each once.

    A place is a row, or else the complement of a new chunk's number.
    """
    places = np.empty(len(hashes), np.int64)
    # With no branch, the processor waits for many rows at once.
    for chunk, wanted in enumerate(hashes):
        first, place = _first_row(rows, wanted), -1
        for way in range(_WAYS):
            place += (rows[first + way].hash == wanted) * (first + way + 1)
        places[chunk] = place
    numbers, new = Dict.empty(uint64, int64), np.empty(len(hashes), np.int64)
    for chunk, row in enumerate(places):
        if row >= 0:
            rows[row].used = call
        else:
            number = numbers.setdefault(hashes[chunk], len(numbers))
            places[chunk], new[number] = ~number, chunk
    return places, new[: len(numbers)]


@hot_kernel
def _enter(rows: _Rows, hashes: _Hashes, keys: Ints, offsets: Longs, call: int) -> None:
    for chunk, wanted in enumerate(hashes):
        oldest = first = _first_row(rows, wanted)
        for place in range(first + 1, first + _WAYS):
            if rows[place].used < rows[oldest].used:
                oldest = place
        start, size = offsets[chunk], offsets[chunk + 1] - offsets[chunk]
        if size <= _KEYS_A_ROW:
            rows[oldest].hash, rows[oldest].used = wanted, call
            for place in range(_KEYS_A_ROW):
                rows[oldest].keys[place] = keys[start + place] if place < size else _NO_KEY


@kernel
def _first_distinct(rows: _Rows, places: Longs, firsts: Longs, keys: Ints, offsets: Longs) -> tuple[Ints, Longs]:
    """The texts' chunks start at `firsts`. `keys` and `offsets` are those of the new chunks."""
    counts = np.empty(len(firsts) - 1, np.int64)
    kept, end = np.empty(len(counts) * MOST_TERMS, np.int32), 0
    for text in range(len(counts)):
        start = end
        for chunk in range(firsts[text], firsts[text + 1]):
            place = places[chunk]
            size = offsets[~place + 1] - offsets[~place] if place < 0 else _KEYS_A_ROW
            for index in range(size):
                key = keys[offsets[~place] + index] if place < 0 else rows[place].keys[index]
                if key == _NO_KEY or end - start == MOST_TERMS:
                    break
                found, kept[end] = start, key
                while kept[found] != key:
                    found += 1
                end += found == end
        counts[text] = end - start
    return kept[:end], counts
