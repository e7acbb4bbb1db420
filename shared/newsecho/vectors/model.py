"""Looking words up in a fastText model."""

import hashlib
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from newsecho.core.arrays import Flags, Floats, Longs, nonzero_rows, unit_rows
from newsecho.vectors.cache import cached_array
from newsecho.vectors.fasttext_file import FastTextFile
from newsecho.vectors.subwords import average_rows, ngram_buckets

# The vectors of this many of the commonest words are worked out once, into a file that processes share.
_TABLE_WORDS = 200_000
_TRIGRAM_BUCKETS = 1 << 22
# Any string hashes to some buckets. An unseen word gets a vector only if this share of its trigrams occurs.
_LEAST_ATTESTED = 0.75
_RAREST_FREQUENCY = 1e-7
_FINGERPRINT_ROWS = 4096


class Model:
    """Word vectors and general word frequencies. A word with no trustworthy vector gets a row of zeros."""

    def __init__(self, file: FastTextFile, name: str, *, unit: bool = True) -> None:
        self.name = name
        self.words = file.words
        self.dim: int = file.matrix.shape[1]
        self.unit = unit
        self.fingerprint = _fingerprint(file, unit)
        self._file = file
        # Reversed, so that the commoner of two equal spellings wins.
        self._rows = dict(zip(reversed(file.words), range(len(file.words) - 1, -1, -1), strict=True))
        frequencies = np.append(file.counts / max(file.counts.sum(), 1), 0)
        self._surprisal = -np.log(frequencies + _RAREST_FREQUENCY).astype(np.float32)
        self._attested = np.zeros(_TRIGRAM_BUCKETS, np.bool_)
        self._attested[_trigrams(file.words[:_TABLE_WORDS])[0]] = True
        common = file.words[:_TABLE_WORDS]
        self.table = cached_array(f"table-v1-{self.fingerprint}", lambda: self._compose(common, np.arange(len(common))))
        # A file can list a word with a vector of zeros or NaN. The last entry answers for row -1.
        self._in_table = np.zeros(len(file.words) + 1, np.bool_)
        self._in_table[: len(self.table)] = nonzero_rows(self.table)

    def rows(self, words: Sequence[str]) -> Longs:
        """Each word's place in the vocabulary, or -1."""
        return np.fromiter(map(self._rows.get, words, repeat(-1)), np.int64, len(words))

    def surprisal(self, rows: Longs) -> Floats:
        """Minus the log of each word's general frequency."""
        return np.take(self._surprisal, rows)

    def in_table(self, rows: Longs) -> Flags:
        """Whether each of the vocabulary's rows has a vector in `table`. Row -1 has none."""
        return np.take(self._in_table, rows)

    def vectors(self, words: Sequence[str], rows: Longs | None = None) -> Floats:
        """One row for each word. Unseen words are composed from their n-grams each time, and never kept.

        A caller that has the words' `rows` can pass them, which spares looking each up again.
        """
        rows = self.rows(words) if rows is None else rows
        listed = self.in_table(rows)
        vectors = self.table[np.where(listed, rows, 0)]
        if not listed.all():
            others = np.flatnonzero(~listed)
            vectors[others] = self._compose([words[index] for index in others.tolist()], rows[others])
        return vectors

    def _compose(self, words: Sequence[str], rows: Longs) -> Floats:
        file = self._file
        buckets, offsets = ngram_buckets(words, file.min_n, file.max_n, file.buckets)
        vectors = average_rows(file.matrix, rows, buckets + len(file.words), offsets)
        vectors[~(np.isfinite(vectors).all(axis=1) & ((rows >= 0) | self._plausible(words)))] = 0
        return unit_rows(vectors) if self.unit else vectors

    def _plausible(self, words: Sequence[str]) -> Flags:
        trigrams, offsets = _trigrams(words)
        attested = np.diff(np.append(0, np.cumsum(self._attested[trigrams]))[offsets])
        # Numbers and codes such as "mh370" are spelled like no word, yet name things.
        codes = np.array([word.isascii() and not word.isalpha() for word in words], np.bool_)
        return codes | (attested >= _LEAST_ATTESTED * np.diff(offsets))


def _trigrams(words: Sequence[str]) -> tuple[Longs, Longs]:
    return ngram_buckets(words, 3, 3, _TRIGRAM_BUCKETS)


def _fingerprint(file: FastTextFile, unit: bool) -> str:
    digest = hashlib.sha256(repr((file.matrix.shape, file.min_n, file.max_n, unit)).encode())
    digest.update("\0".join(file.words).encode())
    digest.update(file.counts.tobytes())
    # Evenly spaced rows tell two models apart without reading gigabytes.
    digest.update(file.matrix[:: max(len(file.matrix) // _FINGERPRINT_ROWS, 1)].tobytes())
    return digest.hexdigest()[:16]
