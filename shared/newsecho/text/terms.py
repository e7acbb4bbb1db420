"""Index terms: the form under which inflected and unaccented spellings of a word meet."""

import threading
import unicodedata

import Stemmer

from newsecho.text.memo import Memo

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def strip_accents(word: str) -> str:
    if word.isascii():
        return word
    return "".join(part for part in unicodedata.normalize("NFD", word) if not "\u0300" <= part <= "\u036f")


def _term(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(strip_accents(word)))


term_of = Memo(_term).__getitem__
