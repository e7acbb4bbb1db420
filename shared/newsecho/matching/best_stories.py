"""Keeping a post's best articles: one for each story, ties broken by article id, best first, padded with -1."""

import numpy as np

from newsecho.arrays import Floats, Longs, hot_kernel
from newsecho.window.window import Slots


@hot_kernel
def offer(slots: Slots, best: Longs, scores: Floats, slot: int, score: np.float32) -> None:
    """Put the slot among the best, if it beats the last of them and the other articles of its story."""
    place = len(best) - 1
    for held in range(len(best)):
        if best[held] < 0 or slots.stories[best[held]] == slots.stories[slot]:
            place = held
            break
    if not _beats(slots, slot, score, best[place], scores[place]):
        return
    while place and _beats(slots, slot, score, best[place - 1], scores[place - 1]):
        best[place], scores[place] = best[place - 1], scores[place - 1]
        place -= 1
    best[place], scores[place] = slot, score


@hot_kernel
def _beats(slots: Slots, slot: int, score: np.float32, other: int, other_score: np.float32) -> bool:
    return bool(other < 0 or score > other_score or (score == other_score and slots.ranks[slot] < slots.ranks[other]))
