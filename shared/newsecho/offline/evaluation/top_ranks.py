"""Scoring only as much of a ranking as the measures read."""

import bisect
import math
from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

# Bounds, and the scores as the measures compare them, are rounded to single precision.
_ROUNDING = 1e-4


class Scores(NamedTuple):
    """The most that each pair may score, and what works out one pair's score. Without that, the bounds are exact."""

    bounds: list[float]
    exact: Callable[[int], float] | None = None


def top_ranks(scores: Scores, pairs: Iterable[int], relevant: Set[int], depth: int) -> dict[int, float]:
    """The exact scores of some of one ranking's pairs.

    They are enough to give the best pair, and each relevant one within `depth`, the rank that it has among all.
    """
    bounds, exact = scores
    if exact is None:
        return {pair: bounds[pair] for pair in pairs}
    found, rising = dict[int, float](), list[float]()
    unscored, last_relevant, floor = len(relevant), math.inf, -math.inf
    for pair in sorted(pairs, key=bounds.__getitem__, reverse=True):
        if bounds[pair] < floor - _ROUNDING:
            break
        found[pair] = score = exact(pair)
        bisect.insort(rising, score)
        if pair in relevant:
            unscored, last_relevant = unscored - 1, min(last_relevant, score)
        if len(rising) >= depth:
            floor = rising[-depth]
        if not unscored:
            floor = max(floor, min(last_relevant, rising[-1]))
    return found
