"""Word Mover's Distance and its relaxed lower bound.

WMD(a, b) = min over plans T >= 0 of sum(T * costs), where T's rows sum to a and its columns to b.
"""

import math
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Doubles, Floats, Longs, hot_kernel, kernel
from newsecho.core.errors import SolveError
from newsecho.transport.pot import pot

MAX_STEPS = 1_000_000
_OPTIMAL = 1

# Two clouds' weights, and the costs from each word of the first to each of the second.
Problem = tuple[Doubles, Doubles, Floats]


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
    """The distance from each vector on the left to each on the right."""
    costs = np.empty((len(left), len(right)), np.float32)
    fill_costs(costs, left, right, np.arange(len(right)))
    return costs


class Relaxed(NamedTuple):
    """The transport problem with each word sent wholly to its nearest partner."""

    # The costlier direction, which is a lower bound on WMD: no plan moves a word for less than its cheapest move.
    rwmd: float
    from_left: float
    from_right: float
    # The cost of each move from the left.
    nearest: Floats


@kernel
def relax(left: Doubles, right: Doubles, costs: Floats) -> Relaxed:
    """RWMD and its parts, for two clouds' weights and their left × right costs."""
    of_left = np.full(len(left), np.inf, np.float32)
    of_right = np.full(len(right), np.inf, np.float32)
    from_left = from_right = 0.0
    for i in range(len(left)):
        for j in range(len(right)):
            of_left[i] = min(of_left[i], costs[i, j])
            of_right[j] = min(of_right[j], costs[i, j])
        from_left += left[i] * of_left[i]
    for j in range(len(right)):
        from_right += right[j] * of_right[j]
    return Relaxed(max(from_left, from_right), from_left, from_right, of_left)


def solve(left: Doubles, right: Doubles, costs: Floats) -> tuple[float, Doubles]:
    """WMD and its plan. Raises SolveError where POT would warn and return a number, often 0."""
    # POT's compiled solver is called directly: `ot.emd` spends longer on its checks than a solve takes.
    left, right = np.asarray(left, np.float64, "C"), np.asarray(right, np.float64, "C")
    plan, wmd, _, _, outcome = pot().lp.emd_wrap.emd_c(left, right, costs.astype(np.float64), MAX_STEPS, 1)
    if outcome != _OPTIMAL or not math.isfinite(wmd) or not abs(_mass(plan) - 1) < 1e-6:
        raise SolveError(f"The transport solver found no optimum for {len(left)} by {len(right)} words.")
    return wmd, plan


@hot_kernel
def _mass(plan: Doubles) -> float:
    return plan.sum()
