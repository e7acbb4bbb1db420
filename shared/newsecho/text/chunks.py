"""Numbering the words of many texts by their space-separated chunks, most of which have been seen before."""

import secrets
import string
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, count, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import Bytes, Ints, Longs, Points, grown, inlined, kernel, offsets_of, points_of
from newsecho.text.cases import cases_in
from newsecho.text.numbering import Numbered, expand, used_words

Hashes = NDArray[np.uint64]

# The kinds of characters. A chunk in which they never go down, and end with the second, is a word and punctuation.
_PLAIN, _CLOSING, _OTHER, _SPACE = range(4)
# By code point, as `str.split` has it. The last entry answers for all that come after.
IS_SPACE = np.array([chr(point).isspace() for point in range(0x3002)])
_KINDS = np.where(IS_SPACE, _SPACE, _OTHER).astype(np.uint8)
_KINDS[list(map(ord, string.ascii_letters + string.digits))] = _PLAIN
_MIXER = 0x9E3779B97F4A7C15
# Texts are read so many characters at a time, which keeps the arrays for them in the processor's cache.
_CHARACTERS_AT_ONCE = 1 << 17
# An entry is a word's number and, in its low bits, its case.
_CASE_BITS = 3


class ChunkTable:
    """Remembers what `split` makes of each chunk, so that only a new chunk costs any Python. Threads may share one.

    Chunks are known by a 64-bit hash with a secret seed, so that no text can be written to pass for another.
    All is forgotten after a call that leaves more than `capacity` chunks or words.
    `closing` has the punctuation that makes no difference after ASCII letters and digits. Those chunks are read without
    it, which halves the new ones in news.
    """

    def __init__(self, split: Callable[[str], Sequence[str]], capacity: int, closing: str = "") -> None:
        self._split, self._capacity, self._kinds = split, capacity, _KINDS.copy()
        self._kinds[list(map(ord, closing))] = _CLOSING
        self._seed, self.lock = np.uint64(secrets.randbits(64)), threading.Lock()
        self._clear()

    def number(self, texts: Sequence[str], most_words: int) -> tuple[Numbered, Bytes]:
        """Each text's first words, as places among the distinct ones in order of first use, and each token's case."""
        starts = offsets_of(texts)[:-1]
        cuts = [0, *(np.flatnonzero(np.diff(starts // _CHARACTERS_AT_ONCE)) + 1).tolist(), len(texts)]
        with self.lock:
            try:
                parts = [self._read(texts[start:stop], most_words) for start, stop in pairwise(cuts)]
            except BaseException:
                # The table may now list chunks whose words it lacks.
                self._clear()
                raise
            entries, lengths = map(np.concatenate, zip(*parts, strict=True))
            words, tokens = used_words(self._words, entries >> _CASE_BITS)
            if max(self._count, self._offsets[self._count]) > self._capacity:
                self._clear()
        cases = (entries & (1 << _CASE_BITS) - 1).astype(np.uint8)
        return Numbered(words, tokens, np.append(0, lengths.cumsum())), cases

    def _clear(self) -> None:
        # Open addressing. Shape (a power of two, 2): a chunk's hash, and one more than its number.
        self._table, self._count = np.zeros((1, 2), np.uint64), 0
        # Chunk `i` has `entries[offsets[i]:offsets[i + 1]]`.
        self._entries, self._offsets = np.zeros(0, np.int32), np.zeros(1, np.int32)
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._words: list[str] = []

    def _read(self, texts: Sequence[str], most_words: int) -> tuple[Ints, Longs]:
        joined = " ".join([*texts, ""])
        hashes, spans = _cut(points_of(joined), self._kinds, self._seed)
        if (needed := 3 * (self._count + len(hashes)) // 2) >= len(self._table):
            self._table = _enlarged(self._table, 1 << needed.bit_length())
        chunks, new = _look_up(self._table, self._count, hashes)
        if len(new):
            self._learn([joined[start:stop] for start, stop in zip(*spans[new].T.tolist(), strict=True)])
        firsts = spans[:, 0].searchsorted(offsets_of(texts) + np.arange(len(texts) + 1))
        return expand(chunks, firsts, self._entries, self._offsets, most_words)

    def _learn(self, chunks: list[str]) -> None:
        split = list(map(self._split, chunks))
        first, end = self._count, int(self._offsets[self._count])
        ends = offsets_of(split)[1:] + end
        numbers = np.fromiter(map(self._numbers.__getitem__, chain.from_iterable(split)), np.int32, ends[-1] - end)
        self._words += reversed(list(islice(reversed(self._numbers), len(self._numbers) - len(self._words))))
        self._count += len(chunks)
        self._offsets, self._entries = grown(self._offsets, self._count + 1), grown(self._entries, ends[-1])
        self._offsets[first + 1 : self._count + 1] = ends
        self._entries[end : ends[-1]] = numbers << _CASE_BITS | cases_in(chunks, split)


@inlined
def mix_in(mixed: np.uint64, point: np.uint32) -> np.uint64:
    """A chunk's hash after one more code point."""
    product = (mixed ^ np.uint64(point)) * np.uint64(_MIXER)
    return product ^ product >> np.uint64(32)


@kernel
def _cut(points: Points, kinds: Bytes, seed: np.uint64) -> tuple[Hashes, Ints]:
    """The hash of each chunk, and its start and stop. The last point is a space."""
    hashes, spans = np.empty(len(points) // 2, np.uint64), np.empty((len(points) // 2, 2), np.int32)
    found, start, mixed, state = 0, 0, seed, _PLAIN
    # The hash and the stop of the plain characters that open the chunk.
    plain, plain_stop = seed, 0
    for position, point in enumerate(points):
        kind = kinds[min(point, len(kinds) - 1)]
        if kind == _SPACE:
            is_trimmed = (state == _CLOSING) & (plain_stop > start)
            if position > start:
                hashes[found] = plain if is_trimmed else mixed
                spans[found, 0], spans[found, 1] = start, plain_stop if is_trimmed else position
                found += 1
            start, mixed, state = position + 1, seed, _PLAIN
        else:
            mixed = mix_in(mixed, point)
            state = kind if kind >= state else _OTHER
            if state == _PLAIN:
                plain, plain_stop = mixed, position + 1
    return hashes[:found], spans[:found]


@kernel
def _look_up(table: Hashes, known: int, hashes: Hashes) -> tuple[Ints, Longs]:
    """Each chunk's number, and the places of those that are entered now. The table must have room for all."""
    chunks, new, entered = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64), 0
    for place, wanted in enumerate(hashes):
        row = np.int64(wanted >> np.uint64(1)) & len(table) - 1
        while table[row, 1] and table[row, 0] != wanted:
            row = row + 1 & len(table) - 1
        if not table[row, 1]:
            new[entered] = place
            entered += 1
            table[row, 0], table[row, 1] = wanted, known + entered
        chunks[place] = np.int32(table[row, 1]) - 1
    return chunks, new[:entered]


def _enlarged(table: Hashes, size: int) -> Hashes:
    larger, held = np.zeros((size, 2), np.uint64), table[table[:, 1] > 0]
    hashes = np.empty(len(held), np.uint64)
    hashes[held[:, 1] - 1] = held[:, 0]
    _look_up(larger, 0, hashes)
    return larger
