"""Many texts as numbers, so that what is done for a word is done once."""

import sys
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from newsecho.core.arrays import Bytes, Ints, Longs, kernel

_Entries = TypeVar("_Entries", Bytes, Ints)


class Numbered(NamedTuple):
    """Text `i` is `tokens[offsets[i]:offsets[i + 1]]`, as places among the distinct `words`."""

    words: list[str]
    tokens: Ints
    offsets: Longs

    def followed_by(self, more: "Numbered") -> "Numbered":
        """These texts and then those, with one list of words."""
        places = dict(zip(self.words, count(), strict=False))
        renumbered = np.array([places.setdefault(word, len(places)) for word in more.words], np.int32)
        tokens = np.append(self.tokens, renumbered[more.tokens])
        return Numbered(list(places), tokens, np.append(self.offsets, more.offsets[1:] + self.offsets[-1]))

    def openings(self, most_words: int) -> "Numbered":
        """Each text's first words alone."""
        lengths = np.minimum(np.diff(self.offsets), most_words)
        offsets = np.append(0, lengths.cumsum())
        if offsets[-1] == len(self.tokens):
            return self
        places = np.arange(offsets[-1]) + np.repeat(self.offsets[:-1] - offsets[:-1], lengths)
        return Numbered(*used_words(self.words, self.tokens[places]), offsets)

    def spelled(self) -> Iterator[str]:
        """Each text's words, joined by spaces. No word may have one."""
        letters = np.frombuffer(" ".join([*self.words, ""]).encode(), np.uint8)
        starts = np.append(0, np.flatnonzero(letters == ord(" ")) + 1).astype(np.int32)
        joined, lengths = expand(self.tokens, self.offsets, letters, starts, sys.maxsize)
        return (str(joined[start:stop][:-1].data, "utf-8") for start, stop in pairwise([0, *lengths.cumsum().tolist()]))


def used_words(words: Sequence[str], tokens: Ints | Longs) -> tuple[list[str], Ints]:
    """Only the words that the tokens name, and the tokens as places among those."""
    used, places = _renumber(tokens, len(words))
    return list(map(words.__getitem__, used.tolist())), places


@kernel
def _renumber(tokens: Ints | Longs, word_count: int) -> tuple[Longs, Ints]:
    used, places = np.empty(len(tokens), np.int64), np.empty(len(tokens), np.int32)
    # Never filled, so that one post does not pay for the whole vocabulary.
    place_of, count = np.empty(word_count, np.int32), 0
    for token in tokens:
        place_of[token] = -1
    for position, token in enumerate(tokens):
        if place_of[token] < 0:
            used[count], place_of[token] = token, count
            count += 1
        places[position] = place_of[token]
    return used[:count], places


@kernel
def expand(tokens: Ints, firsts: Longs, entries: _Entries, offsets: Ints, most: int) -> tuple[_Entries, Longs]:
    """The first entries of each text, whose tokens start at `firsts`, and how many each text has.

    Token `i` stands for `entries[offsets[i]:offsets[i + 1]]`: a chunk for its words, or a word for its letters.
    """
    size = 0
    for token in tokens:
        size += offsets[token + 1] - offsets[token]
    expanded, lengths, end = np.empty(size, entries.dtype), np.empty(len(firsts) - 1, np.int64), 0
    for text in range(len(lengths)):
        start = end
        for token in tokens[firsts[text] : firsts[text + 1]]:
            # Unsigned places are spared the test for counting from the end.
            for entry in range(np.uint32(offsets[token]), np.uint32(offsets[token + 1])):
                expanded[np.uint64(end)] = entries[entry]
                end += 1
        end = start + min(end - start, most)
        lengths[text] = end - start
    return expanded[:end], lengths
