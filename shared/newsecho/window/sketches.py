"""Mean vectors as bit strings, searched by Hamming distance with FAISS.

Signs need no training and distances are whole numbers, so an answer depends neither on what the window once
held nor on the size of the batch. A slot is overwritten in place, so nothing is ever removed from an index.
"""

import faiss
import numpy as np

from newsecho.arrays import Bytes, Floats, Ints, Longs, grown

# FAISS has its quickest loops for codes of 32 bytes.
_BITS = 256
# For more neighbours than this, sorting all is quicker than the heap that FAISS keeps.
MOST_BY_HEAP = 128


class Sketches:
    def __init__(self, dim: int) -> None:
        self._codes = np.zeros((0, _BITS // 8), np.uint8)
        self._count = 0
        self._axes = np.arange(_BITS) % dim

    def add(self, slots: Longs, means: Floats, slot_count: int) -> None:
        self._codes = grown(self._codes, slot_count)
        self._codes[slots] = self.encode(means)
        self._count = slot_count

    def encode(self, means: Floats) -> Bytes:
        return np.packbits((means > 0)[:, self._axes], axis=1)

    def nearest(self, codes: Bytes, count: int, among: Longs) -> tuple[Ints, Longs]:
        """For each code, the distances and slots of the nearest `count` of the slots `among`, nearest first."""
        held = self._codes[: self._count] if len(among) == self._count else self._codes[among]
        if count >= len(among) > MOST_BY_HEAP:
            return _rank_all(codes, held, among)
        # One thread: idle OpenMP workers spin, and cannot be carried into a forked process.
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        # Never more than there are, or FAISS pads with -1.
        distances, places = faiss.knn_hamming(np.ascontiguousarray(codes), held, min(count, len(among)))
        faiss.omp_set_num_threads(threads)
        return distances, among[places]


def _rank_all(codes: Bytes, held: Bytes, among: Longs) -> tuple[Ints, Longs]:
    distances = np.zeros((len(codes), len(held)), np.uint16)
    words = np.ascontiguousarray(codes).view(np.uint64)
    for own, others in zip(words.T, held.view(np.uint64).T.copy(), strict=True):
        distances += np.bitwise_count(own[:, None] ^ others)
    # On 16-bit numbers this is a radix sort, and so linear.
    order = np.argsort(distances, kind="stable")
    return np.take_along_axis(distances, order, axis=1).astype(np.int32), among[order]
