"""What a refresh publishes: a matrix, and the meanings that it gave to words which the news model lacks."""

from collections.abc import Sequence
from datetime import datetime
from itertools import repeat
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from newsecho.alignment.matrix_file import (
    Alignment,
    decode_alignment,
    encode_alignment,
    read_stored,
    seal,
    stored_numbers,
    unseal,
)
from newsecho.core.arrays import Floats
from newsecho.core.errors import ModelError
from newsecho.core.records import stable_id
from newsecho.lexicon.translations import Translations
from newsecho.vectors.model import Model


class _Record(msgspec.Struct, frozen=True):
    alignment: bytes
    meanings: dict[str, str]
    # Little-endian float32, a row for each meaning.
    vectors: bytes
    anchors: dict[str, bool]


class Lexicon:
    """`meanings` has the news model's word for each new one, and `vectors` the new words' own, already mapped.

    `anchors` has the words that the matrix was tested on, and whether it found each. A later matrix belongs to
    another post space, so only their answers can be compared.
    """

    def __init__(
        self, news: Model, alignment: Alignment, meanings: dict[str, str], vectors: Floats, anchors: dict[str, bool]
    ) -> None:
        self.alignment, self.meanings, self.anchors = alignment, meanings, anchors
        self.version = stable_id(alignment.version, *meanings, *meanings.values())[:16]
        self._news, self._vectors = news, vectors
        self._numbers = {word: number for number, word in enumerate(meanings)}
        self._rows = news.rows(list(meanings.values()))

    @property
    def created_at(self) -> datetime | None:
        """When the refresh made it."""
        return self.alignment.created_at

    @property
    def anchors_found(self) -> float:
        """The share of the tested words that the matrix found."""
        return sum(self.anchors.values()) / max(len(self.anchors), 1)

    def read(self, words: Sequence[str]) -> Translations:
        """The meanings of those words that have one."""
        numbers = np.fromiter(map(self._numbers.get, words, repeat(-1)), np.int64, len(words))
        places = np.flatnonzero(numbers >= 0)
        return Translations.as_words(places, self._news, self._rows[numbers[places]], self._vectors[numbers[places]])

    def encode(self) -> bytes:
        """The bytes of a lexicon file."""
        vectors = self._vectors.astype("<f4").tobytes()
        record = _Record(encode_alignment(self.alignment), self.meanings, vectors, self.anchors)
        return seal(msgspec.msgpack.encode(record), "lexicon")

    @classmethod
    def load(cls, path: Path, news: Model) -> Self:
        """Refuses a damaged file, and one made for another model."""
        try:
            body = unseal(read_stored(path, "lexicon"), "lexicon", str(path), "align refresh")
            record = msgspec.msgpack.decode(body, type=_Record)
            alignment = decode_alignment(record.alignment, str(path))
            _check_target(alignment, news, path)
            vectors = stored_numbers(record.vectors, len(record.meanings), news.dim)
        except ValueError as error:
            raise ModelError(f"{path}: the lexicon is cut short or damaged ({error}).") from error
        return cls(news, alignment, record.meanings, vectors, record.anchors)


def _check_target(alignment: Alignment, news: Model, path: Path) -> None:
    dim = alignment.mapping.matrix.shape[1]
    if (dim, alignment.target_fingerprint) != (news.dim, news.fingerprint):
        raise ModelError(
            f"{path}: made for the model {alignment.target_fingerprint} of {dim} dimensions, "
            f"but {news.name} is {news.fingerprint}, of {news.dim}."
        )
