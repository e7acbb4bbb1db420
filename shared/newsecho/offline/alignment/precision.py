"""Judging a mapping by word pairs that it was not fitted on."""

import zlib
from dataclasses import dataclass

import numpy as np

from newsecho.alignment.mapping import Mapping
from newsecho.alignment.neighbours import csls_nearest, nearest
from newsecho.alignment.space import Space
from newsecho.core.arrays import Longs

TESTED_WORDS = 6500
_HELD_OUT_ONE_IN = 5
# Where the pairs hold few common words, rarer ones make up this number.
_FEWEST_TO_CHOOSE_FROM = 1000


@dataclass(frozen=True)
class Precision:
    """The share of `words` source words whose best target is one of their translations."""

    words: int
    csls: float
    cosine: float


def hold_out(pairs: Longs, source: Space) -> tuple[Longs, Longs]:
    """Pairs to fit on, and pairs to test on: those of a fifth of the 6,500 commonest source words.

    A word's spelling alone decides its side, so a later fit never trains on what an earlier one is tested on.
    """
    rows = np.unique(pairs[:, 0])
    common = rows[: max(np.count_nonzero(rows < TESTED_WORDS), _FEWEST_TO_CHOOSE_FROM)].tolist()
    chosen = [row for row in common if zlib.crc32(source.words[row].lower().encode()) % _HELD_OUT_ONE_IN == 0]
    is_held_out = np.isin(pairs[:, 0], chosen)
    return pairs[~is_held_out], pairs[is_held_out]


def precision_at_1(mapping: Mapping, source: Space, target: Space, pairs: Longs) -> Precision:
    """Every word of the target space is a candidate."""
    mapped = mapping.apply(source.vectors)
    rows = np.unique(pairs[:, 0])
    spellings = [word.lower() for word in target.words]
    right = {(row, spellings[translation]) for row, translation in pairs.tolist()}

    def share_right(found: Longs) -> float:
        answers = zip(rows.tolist(), found.tolist(), strict=True)
        return sum((row, spellings[answer]) in right for row, answer in answers) / len(rows)

    return Precision(
        words=len(rows),
        csls=share_right(csls_nearest(mapped[rows], mapped, target.vectors)),
        cosine=share_right(nearest(mapped[rows], target.vectors, 1)[1][:, 0]),
    )
