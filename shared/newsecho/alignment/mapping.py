"""A map from the source space (posts) into the target space (news)."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from newsecho.core.arrays import Floats, unit_rows


@dataclass(frozen=True, eq=False)
class Centre:
    """Where a space's unit vectors lie: their mean, and their mean distance from it."""

    mean: Floats
    radius: float

    @classmethod
    def of(cls, vectors: Floats, *, centring: bool = True) -> Self:
        """Without centring, the origin."""
        if not centring:
            return cls(np.zeros(vectors.shape[1], np.float32), 1.0)
        mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        return cls(mean, float(np.linalg.norm(vectors - mean, axis=1).mean()))

    def remove(self, vectors: Floats) -> Floats:
        """The vectors as seen from the centre, at length 1."""
        return unit_rows(vectors - self.mean)


@dataclass(frozen=True, eq=False)
class Mapping:
    """An orthogonal matrix, source dimension × target dimension, between two centred spaces."""

    matrix: Floats
    source_centre: Centre
    target_centre: Centre

    def apply(self, vectors: Floats) -> Floats:
        """Source vectors as unit vectors that compare with the target model's own. Zero rows stay zero."""
        source, target = self.source_centre, self.target_centre
        offsets = unit_rows(vectors) - source.mean
        # Telling words lie far from their space's centre and vague ones near it, so that distance is kept.
        lengths = np.linalg.norm(offsets, axis=1, keepdims=True) * np.float32(target.radius / source.radius)
        mapped = unit_rows(lengths * unit_rows(offsets @ self.matrix) + target.mean)
        mapped[~vectors.any(axis=1)] = 0
        return mapped

    @cached_property
    def digest(self) -> str:
        """A hash of the matrix and both centres."""
        source, target = self.source_centre, self.target_centre
        parts = (self.matrix, source.mean, source.radius, target.mean, target.radius)
        return hashlib.sha256(b"".join(np.asarray(part, "<f4").tobytes() for part in parts)).hexdigest()
