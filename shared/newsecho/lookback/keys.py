"""Rough keys for the words of a text: a hash of each word's first letters, without case or accents.

Nominees go through the real stages, so these keys only have to be near, and they cost a tenth of tokenizing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import Flags, Ints, Longs, kernel, offsets_of
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import strip_accents

KEYS = 1 << 16
Keys = NDArray[np.uint16]

_LETTERS = 6
_SPACE, _PLURAL, _SLASH = ord(" "), ord("s"), ord("/")
# Alphabets end here. Punctuation and symbols follow, then the scripts of East Asia, then emoji.
_ALPHABETS, _EAST_ASIAN, _EAST_ASIAN_END = 0x2000, 0x3040, 0xD800
_ACCENT = -1


class _Alphabet(NamedTuple):
    # For each code point: its plain letter or digit, 0 for one that parts words, or `_ACCENT`.
    plain: Ints
    capital: Flags
    # For each key.
    ignored: Flags


def keys_of(texts: Sequence[str]) -> tuple[Keys, Longs]:
    """The keys of all the texts, and where each text's start. Links and stop words have none."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.int32)
    return _keys(_ALPHABET, points, offsets_of(texts))


@kernel
def _keys(alphabet: _Alphabet, points: Ints, starts: Longs) -> tuple[Keys, Longs]:
    keys, offsets, count = np.empty(len(points), np.uint16), np.zeros(len(starts), np.int64), 0
    for text in range(len(starts) - 1):
        end, chunk_start = starts[text + 1], count
        digest = singular = length = previous = 0
        in_link = was_capital = False
        for place in range(starts[text], end + 1):
            point = points[place] if place < end else _SPACE
            letter = alphabet.plain[point] if point < _ALPHABETS else point * (_EAST_ASIAN <= point < _EAST_ASIAN_END)
            if letter == _ACCENT:
                continue
            # A capital after a small letter starts a word, as in a hashtag.
            capital = point < _ALPHABETS and alphabet.capital[point]
            if length and (not letter or (capital and not was_capital)):
                keys[count] = (singular if 3 < length <= _LETTERS and previous == _PLURAL else digest) >> 8
                count += not alphabet.ignored[keys[count]]
                digest = length = 0
            if letter and length < _LETTERS:
                singular, digest = digest, (digest + letter) * 2654435761 >> 7 & 0xFFFFFF
            length, previous, was_capital = length + (letter != 0), letter, capital
            in_link |= point == _SLASH and place + 1 < end and points[place + 1] == _SLASH
            if point <= _SPACE:
                count = chunk_start = chunk_start if in_link else count
                in_link = False
        offsets[text + 1] = count
    return keys[:count], offsets


def _plain(character: str) -> int:
    base = strip_accents(character.lower())
    return ord(base[0]) * base[0].isalnum() if base else _ACCENT


_characters = list(map(chr, range(_ALPHABETS)))
_ALPHABET = _Alphabet(
    np.array(list(map(_plain, _characters)), np.int32),
    np.array(list(map(str.isupper, _characters))),
    np.zeros(KEYS, np.bool_),
)
# A long stop word shares its key with every word that starts alike.
_ALPHABET.ignored[keys_of([word for word in STOP_WORDS if len(word) < _LETTERS])[0]] = True
