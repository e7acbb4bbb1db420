"""Many texts as numbers, so that what is done for a word is done once."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from newsecho.arrays import Ints, Longs, offsets_of


class Numbered(NamedTuple):
    """Text `i` is `tokens[offsets[i]:offsets[i + 1]]`, as places among the distinct `words`."""

    words: list[str]
    tokens: Ints
    offsets: Longs


def number_words(texts: Sequence[list[str]]) -> Numbered:
    places: defaultdict[str, int] = defaultdict(count().__next__)
    offsets = offsets_of(texts)
    tokens = np.fromiter(map(places.__getitem__, chain.from_iterable(texts)), np.int32, offsets[-1])
    return Numbered(list(places), tokens, offsets)
