"""Index terms: the form under which inflected and unaccented spellings of a word meet."""

import threading
import unicodedata
import zlib
from collections.abc import Callable
from typing import TypeVar

import Stemmer

_Value = TypeVar("_Value")

_LONGEST_KEY = 48


class Memo(dict[str, _Value]):
    """`memo[key]` is `function(key)`. A hit is a plain dict look-up, several times cheaper than an LRU's."""

    def __init__(self, function: Callable[[str], _Value], capacity: int = 500_000) -> None:
        self._function = function
        self._capacity = capacity

    def __missing__(self, key: str) -> _Value:
        value = self._function(key)
        if len(key) <= _LONGEST_KEY:
            if len(self) >= self._capacity:
                self.clear()
            self[key] = value
        return value


_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def strip_accents(word: str) -> str:
    """The word without its combining accents."""
    if word.isascii():
        return word
    return "".join(part for part in unicodedata.normalize("NFD", word) if not "\u0300" <= part <= "\u036f")


def _term(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(strip_accents(word)))


term_of = Memo(_term).__getitem__

# A term's key is a 16-bit hash, never 0. Terms may share one, so keys only rank posts that are then matched in full.
KEYS = 1 << 16
key_of = Memo(lambda term: zlib.crc32(term.encode(errors="replace")) % (KEYS - 1) + 1).__getitem__
