"""Word Mover's Distance and its relaxed lower bound.

WMD(a, b) = min over plans T >= 0 of sum(T * costs), where T's rows sum to a and its columns to b.
"""

import math
from typing import NamedTuple

import numpy as np
from ot.lp.emd_wrap import emd_c

from newsecho.arrays import Doubles, Floats, Longs, hot_kernel, kernel
from newsecho.errors import SolveError
from newsecho.records import WordPair

MAX_STEPS = 1_000_000
_OPTIMAL = 1
# Flows below this are the solver's rounding.
_LEAST_MASS = 1e-9


class Cloud(NamedTuple):
    """Distinct words, and weights that sum to 1."""

    words: list[str]
    weights: Doubles


@hot_kernel
def fill_costs(costs: Floats, left: Floats, right: Floats, right_rows: Longs) -> None:
    """Euclidean distances to chosen rows on the right. Taken from differences, so a word is exactly 0 from itself."""
    last_left, last_right = len(left) - 1, len(right_rows) - 1
    # Two rows by two halves the loads. At an odd end a row is simply done twice.
    for j in range(0, len(right_rows), 2):
        next_j = min(j + 1, last_right)
        c, d = right[right_rows[j]], right[right_rows[next_j]]
        for i in range(0, len(left), 2):
            next_i = min(i + 1, last_left)
            a, b = left[i], left[next_i]
            ac = ad = bc = bd = np.float32(0)
            for axis in range(len(a)):
                ac += (a[axis] - c[axis]) * (a[axis] - c[axis])
                ad += (a[axis] - d[axis]) * (a[axis] - d[axis])
                bc += (b[axis] - c[axis]) * (b[axis] - c[axis])
                bd += (b[axis] - d[axis]) * (b[axis] - d[axis])
            costs[i, j], costs[i, next_j] = np.sqrt(ac), np.sqrt(ad)
            costs[next_i, j], costs[next_i, next_j] = np.sqrt(bc), np.sqrt(bd)


def word_costs(left: Floats, right: Floats) -> Floats:
    costs = np.empty((len(left), len(right)), np.float32)
    fill_costs(costs, left, right, np.arange(len(right)))
    return costs


@kernel
def nearest_costs(costs: Floats) -> tuple[Floats, Floats]:
    """Each word's cost to its nearest partner on the other side."""
    left = np.full(costs.shape[0], np.inf, np.float32)
    right = np.full(costs.shape[1], np.inf, np.float32)
    for i in range(len(left)):
        for j in range(len(right)):
            left[i] = min(left[i], costs[i, j])
            right[j] = min(right[j], costs[i, j])
    return left, right


def relaxed_wmd(left: Doubles, right: Doubles, costs: Floats) -> float:
    """RWMD: each word goes wholly to its nearest partner. The costlier direction is a lower bound on WMD."""
    from_left, from_right = nearest_costs(costs)
    return max(float(left @ from_left), float(right @ from_right))


def solve(left: Doubles, right: Doubles, costs: Floats) -> tuple[float, Doubles]:
    """WMD and its plan. Raises SolveError where POT would warn and return a number, often 0."""
    # POT's compiled solver is called directly: `ot.emd` spends longer on its checks than a solve takes.
    left, right = np.array(left, np.float64), np.array(right, np.float64)
    plan, wmd, _, _, outcome = emd_c(left, right, costs.astype(np.float64), MAX_STEPS, 1)
    if outcome != _OPTIMAL or not math.isfinite(wmd) or not abs(_mass(plan) - 1) < 1e-6:
        raise SolveError(f"The transport solver found no optimum for {len(left)} by {len(right)} words.")
    return wmd, plan


@hot_kernel
def _mass(plan: Doubles) -> float:
    return plan.sum()


def heaviest_pairs(
    left: Cloud, right: Cloud, costs: Floats, plan: Doubles, limit: int | None = None, costliest: float = np.inf
) -> tuple[WordPair, ...]:
    """The plan's moves that cost at most `costliest` (or else its cheapest), the heaviest first."""
    moves = _moves(costs, plan, costliest)[:limit].tolist()
    return tuple([WordPair(left.words[int(i)], right.words[int(j)], mass, cost) for i, j, mass, cost in moves])


@kernel
def _moves(costs: Floats, plan: Doubles, costliest: float) -> Doubles:
    """Rows of left word, right word, mass and cost."""
    cells = [(i, j) for i in range(plan.shape[0]) for j in range(plan.shape[1]) if plan[i, j] > _LEAST_MASS]
    cheapest = np.inf
    for cell in cells:
        cheapest = min(cheapest, costs[cell])
    moves, count = np.empty((len(cells), 4)), 0
    for i, j in cells:
        if costs[i, j] <= max(costliest, cheapest):
            place = count
            while place and moves[place - 1, 2] < plan[i, j]:
                for column in range(4):
                    moves[place, column] = moves[place - 1, column]
                place -= 1
            moves[place, 0], moves[place, 1] = i, j
            moves[place, 2], moves[place, 3] = np.rint(plan[i, j] * 1e8) / 1e8, np.rint(costs[i, j] * 1e6) / 1e6
            count += 1
    return moves[:count]
