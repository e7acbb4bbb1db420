"""The part of a model that is searched: its commonest words and their unit vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from newsecho.core.arrays import Floats, unit_rows
from newsecho.vectors.model import Model

COMMONEST_WORDS = 200_000


@dataclass(frozen=True)
class Space:
    """Words come commonest first."""

    words: list[str]
    vectors: Floats
    fingerprint: str = ""

    @classmethod
    def of(cls, model: Model, size: int = COMMONEST_WORDS) -> Self:
        """Words that have no vector are left out."""
        vectors = model.vectors(model.words[:size])
        usable = np.flatnonzero(vectors.any(axis=1))
        return cls([model.words[row] for row in usable.tolist()], unit_rows(vectors[usable]), model.fingerprint)

    @property
    def dim(self) -> int:
        """The number of axes."""
        return int(self.vectors.shape[1])

    def commonest(self, size: int) -> Self:
        """The space of its first `size` words."""
        return type(self)(self.words[:size], self.vectors[:size], self.fingerprint)

    def rows_ignoring_case(self) -> dict[str, int]:
        """By lower-case spelling. Of `Paris` and `paris`, the commoner is taken."""
        return {self.words[row].lower(): row for row in reversed(range(len(self.words)))}
