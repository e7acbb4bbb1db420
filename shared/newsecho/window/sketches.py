"""Mean vectors as bit strings, searched by Hamming distance with FAISS.

Signs need no training and distances are whole numbers, so an answer depends neither on what the window once
held nor on the size of the batch. A slot is overwritten in place, so nothing is ever removed from an index.
"""

import faiss
import numpy as np

from newsecho.core.arrays import Bytes, Floats, Ints, Longs, grown

# FAISS has its quickest loops for codes of 32 bytes.
BITS = 256


class Sketches:
    """A bit string for each slot: the signs of its mean vector."""

    def __init__(self, dim: int) -> None:
        self._codes = np.zeros((0, BITS // 8), np.uint8)
        self._count = 0
        self._axes = np.arange(BITS) % dim

    def add(self, slots: Longs, means: Floats, slot_count: int) -> None:
        """Write each mean's code to its slot. `slot_count` is how many slots there are."""
        self._codes = grown(self._codes, slot_count)
        self._codes[slots] = self.encode(means)
        self._count = slot_count

    def encode(self, means: Floats) -> Bytes:
        """The means' codes, of shape (means, `BITS` / 8)."""
        return np.ascontiguousarray(np.packbits((means > 0)[:, self._axes], axis=1))

    def distances(self, codes: Bytes) -> Ints:
        """From each code to every slot, free ones too.

        This is several times quicker than FAISS's top-k search, which knows neither stories nor eligibility.
        """
        distances = np.empty((len(codes), self._count), np.int32)
        own, held, out = faiss.swig_ptr(codes), faiss.swig_ptr(self._codes), faiss.swig_ptr(distances)
        faiss.hammings(own, held, len(codes), self._count, BITS // 8, out)  # type: ignore[attr-defined]
        return distances
