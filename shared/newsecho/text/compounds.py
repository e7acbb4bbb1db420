"""Splitting a lower-case run such as `refugeecrisis` into its likeliest words."""

import functools
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from newsecho.core.arrays import Doubles, Longs, Points, hot_kernel, kernel, offsets_of, points_of
from newsecho.text.terms import Memo

_SHORTEST_COMPOUND = 7
_LONGEST_COMPOUND = 40
# Costs are negative log frequencies. A split must beat the cost of taking the piece as one rare word.
_UNLISTED_COST = 14.0
_UNLISTED_COST_A_LETTER = 1.3
# A word of the news costs no more than a fairly common one.
_NEWS_COST = 9.0
_REMEMBERED = 100_000
# The trie is a hash table. A node is its place there, and its key is its parent and, in the low bits, its letter.
_LETTER_BITS, _MIXER = 21, 0x2545F4914F6CDD1D
_FREE = _ROOT = -1


def is_compound(piece: str) -> bool:
    """Whether the piece is worth splitting: of a likely length, and no word itself."""
    return _SHORTEST_COMPOUND <= len(piece) <= _LONGEST_COMPOUND and piece not in word_costs()


def cheapest_split(piece: str, names: Sequence[int] = ()) -> tuple[str, ...]:
    """The words that cost least in all. `names` has the start and the stop of each word of the news in the piece."""
    cuts = _cheapest_cuts(points_of(piece), np.array(names, np.int64), *_trie())
    return tuple([piece[start:stop] for start, stop in pairwise(cuts.tolist())])


# The likeliest words in a run, or the run itself.
split_compound = Memo(lambda piece: cheapest_split(piece) if is_compound(piece) else (piece,), _REMEMBERED).__getitem__


@functools.cache
def word_costs() -> dict[str, float]:
    """The cost of each common word of English and Portuguese."""
    import wordfreq

    costs: dict[str, float] = {}
    for language in ("en", "pt"):
        # wordfreq groups words by frequency, in hundredths of a power of ten.
        for centibels, words in enumerate(wordfreq.get_frequency_list(language, "small")):
            cost = centibels * math.log(10) / 100
            costs.update((word, cost) for word in words if cost < costs.get(word, math.inf))
    return costs


@functools.cache
def _trie() -> tuple[Longs, Doubles]:
    """Each node's key, and the cost of the word that ends there or infinity. One letter alone is no word."""
    words = {word: cost for word, cost in word_costs().items() if len(word) > 1}
    letters = points_of("".join(words))
    size = 1 << len(letters).bit_length()
    keys, costs = np.full(size, _FREE, np.int64), np.full(size, np.inf)
    _enter_words(letters, offsets_of(list(words)), np.array(list(words.values())), keys, costs)
    return keys, costs


@hot_kernel
def _child(keys: Longs, parent: int, letter: int) -> tuple[int, int]:
    """The node that the letter leads to, or the free place where it would be, and its key."""
    key = (parent - _ROOT) << _LETTER_BITS | letter
    node = key * _MIXER >> 32 & len(keys) - 1
    while keys[node] != key and keys[node] != _FREE:
        node = node + 1 & len(keys) - 1
    return node, key


@hot_kernel
def _enter_words(letters: Points, offsets: Longs, own_costs: Doubles, keys: Longs, costs: Doubles) -> None:
    for word, cost in enumerate(own_costs):
        node = _ROOT
        for letter in letters[offsets[word] : offsets[word + 1]]:
            node, key = _child(keys, node, letter)
            keys[node] = key
        costs[node] = cost


@kernel
def _cheapest_cuts(letters: Points, names: Longs, keys: Longs, costs: Doubles) -> Longs:
    """Where each word starts, and where the last one ends."""
    size = len(letters)
    # For each end: the least cost of the words up to it, and where the last of them starts.
    least, starts = np.full(size + 1, _UNLISTED_COST + _UNLISTED_COST_A_LETTER * size), np.zeros(size + 1, np.int64)
    least[0] = 0.0
    for start in range(size - 1):
        if least[start] >= least[size]:
            continue
        for name in range(0, len(names), 2):
            if names[name] == start and least[start] + _NEWS_COST < least[names[name + 1]]:
                least[names[name + 1]], starts[names[name + 1]] = least[start] + _NEWS_COST, start
        node = _ROOT
        for end in range(start + 1, size + 1):
            node, key = _child(keys, node, letters[end - 1])
            if keys[node] != key:
                break
            if least[start] + costs[node] < least[end]:
                least[end], starts[end] = least[start] + costs[node], start
    cuts, first = np.full(size + 1, size), size
    while cuts[first]:
        cuts[first - 1] = starts[cuts[first]]
        first -= 1
    return cuts[first:]
