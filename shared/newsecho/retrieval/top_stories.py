"""Keeping a post's best articles: one for each story, ties broken by article id, best first, padded with -1."""

import numpy as np

from newsecho.core.arrays import Floats, Ints, Longs, hot_kernel, kernel
from newsecho.window.window import Slots, is_eligible

_BLOCK = 128


@kernel
def make_totals(slot_count: int) -> tuple[Ints, Ints]:
    """Room for `select`: a whole-number score for each slot, where 0 is no candidate, and the peak of each block."""
    blocks = -(-slot_count // _BLOCK)
    return np.zeros(blocks * _BLOCK, np.int32), np.zeros(blocks, np.int32)


@hot_kernel
def clear_ineligible(slots: Slots, earliest: float, latest: float, totals: Ints) -> None:
    """Zero the totals of free slots, and of articles published outside that span."""
    for slot in range(len(totals)):
        totals[slot] *= is_eligible(slots, slot, earliest, latest)


@hot_kernel
def select(slots: Slots, totals: Ints, peaks: Ints, best: Longs, scores: Floats) -> None:
    """Take articles from the top down, keeping each block's peak so that few totals are read twice."""
    for block in range(len(peaks)):
        peaks[block] = _peak(totals[block * _BLOCK : (block + 1) * _BLOCK])
    while True:
        top = _peak(peaks)
        if top == 0 or np.float32(top) < scores[-1]:
            return
        for block in range(len(peaks)):
            if peaks[block] == top:
                part = totals[block * _BLOCK : (block + 1) * _BLOCK]
                for place in range(_BLOCK):
                    if part[place] == top:
                        offer(slots, best, scores, block * _BLOCK + place, np.float32(top))
                        part[place] = 0
                peaks[block] = _peak(part)


@hot_kernel
def _peak(values: Ints) -> np.int32:
    peak = np.int32(0)
    for place in range(len(values)):
        peak = max(peak, values[place])
    return peak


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
