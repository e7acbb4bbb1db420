"""Counting distinct authors without keeping them: HyperLogLog, with a standard error of 1.6%.

A sketch is a string of 16-bit codes, each a register and its rank. So sketches merge by joining, a small one takes two
bytes an author, and a code is shared by too many accounts to name one.
"""

import math
from collections.abc import Iterable

import numpy as np

from newsecho.core.events import fingerprint

_REGISTERS, _RANKS = 1 << 12, 1 << 4
_CODE = np.dtype("<u2")
# A shorter sketch has few codes to lose.
_COMPACTED_FROM = 1024


def sketch_of(authors: Iterable[str]) -> bytes:
    """A code for each author, in their order."""
    hashes = np.fromiter(map(fingerprint, authors), np.uint64)
    _, length = np.frexp((hashes >> np.uint64(64 - (_RANKS - 2))).astype(np.float32))
    return ((hashes % np.uint64(_REGISTERS)).astype(int) * _RANKS + (_RANKS - 1 - length)).astype(_CODE).tobytes()


def merge(first: bytes, second: bytes) -> bytes:
    """The sketch of the authors of both, in 8 KB at most."""
    joined = first + second
    if len(joined) < _COMPACTED_FROM:
        return joined
    ranks = _ranks(joined)
    used = np.flatnonzero(ranks)
    return (used * _RANKS + ranks[used]).astype(_CODE).tobytes()


def estimate(sketches: Iterable[bytes]) -> int:
    """How many distinct authors the sketches have between them.

    This is Ertl's estimator (arXiv 1702.01284), which is unbiased from one author up. Its correction for full
    registers is left out: that matters only past ten million authors.
    """
    histogram = np.bincount(_ranks(b"".join(sketches)), minlength=_RANKS).tolist()
    if histogram[0] == _REGISTERS:
        return 0
    empty = histogram[0] / _REGISTERS
    sigma = empty + sum(empty ** (2**power) * 2 ** (power - 1) for power in range(1, 20))
    weight = _REGISTERS * sigma + sum(count / 2**rank for rank, count in enumerate(histogram) if rank)
    return round(_REGISTERS**2 / (2 * math.log(2) * weight))


def _ranks(sketch: bytes) -> np.ndarray[tuple[int], np.dtype[np.uint16]]:
    codes = np.frombuffer(sketch, _CODE, len(sketch) // _CODE.itemsize)
    ranks = np.zeros(_REGISTERS, np.uint16)
    np.maximum.at(ranks, codes // _RANKS, codes % _RANKS)
    return ranks
