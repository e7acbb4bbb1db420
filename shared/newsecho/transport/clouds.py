"""Pairs of word clouds, laid end to end so that a batch is a few arrays, and the moves that explain each."""

from collections.abc import Mapping
from itertools import pairwise

import msgspec
import numpy as np

from newsecho.core.arrays import Doubles, Floats, Ints, Longs, kernel
from newsecho.core.records import WordPair
from newsecho.transport.solver import Problem

# Flows below this are the solver's rounding.
_LEAST_MASS = 1e-9


class Clouds(msgspec.Struct):
    """Cloud `i` is `words[offsets[i]:offsets[i + 1]]`, as places in `names`, with weights that sum to 1."""

    names: list[str]
    words: Ints
    offsets: Longs
    weights: Doubles


class CloudPairs(msgspec.Struct):
    """Pair `i` is cloud `i` of each side, with the costs between their words."""

    left: Clouds
    right: Clouds
    # From each word on the left to each on the right. Pair `i` has `costs[cells[i]:cells[i + 1]]`.
    costs: Floats
    cells: Longs

    def problem(self, pair: int) -> Problem:
        """The pair's weights and costs, as views, for `solve` and `relax`."""
        left = self.left.weights[self.left.offsets[pair] : self.left.offsets[pair + 1]]
        right = self.right.weights[self.right.offsets[pair] : self.right.offsets[pair + 1]]
        return left, right, self.costs[self.cells[pair] : self.cells[pair + 1]].reshape(len(left), len(right))

    def explain(
        self, plans: Mapping[int, Doubles], limit: int | None = None, costliest: float = np.inf
    ) -> dict[int, tuple[WordPair, ...]]:
        """For each pair's plan, the moves that cost at most `costliest` (or else its cheapest), the heaviest first."""
        if not plans:
            return {}
        pairs, flows = np.fromiter(plans, np.int64), np.concatenate(list(plans.values()), axis=None)
        cells, masses, offsets = _heaviest(self.costs, self.cells, pairs, flows, limit or len(flows), costliest)
        owners = np.repeat(pairs, np.diff(offsets))
        left, right = self.left, self.right
        rows, columns = np.divmod(cells - self.cells[owners], right.offsets[owners + 1] - right.offsets[owners])
        moves = tuple(
            map(
                WordPair,
                map(left.names.__getitem__, left.words[left.offsets[owners] + rows].tolist()),
                map(right.names.__getitem__, right.words[right.offsets[owners] + columns].tolist()),
                masses.round(8).tolist(),
                self.costs[cells].astype(np.float64).round(6).tolist(),
            )
        )
        return {pair: moves[start:end] for pair, (start, end) in zip(plans, pairwise(offsets.tolist()), strict=True)}


@kernel
def _heaviest(
    costs: Floats, cells: Longs, pairs: Longs, flows: Doubles, limit: int, costliest: float
) -> tuple[Longs, Doubles, Longs]:
    """The chosen moves' places in `costs`, their masses, and where each pair's moves start."""
    room = np.count_nonzero(flows)
    chosen, masses, offsets = np.empty(room, np.int64), np.empty(room), np.zeros(len(pairs) + 1, np.int64)
    read = 0
    for row, pair in enumerate(pairs):
        own_costs = costs[cells[pair] : cells[pair + 1]]
        plan, cheapest = flows[read : read + len(own_costs)], np.inf
        read += len(plan)
        for cell, mass in enumerate(plan):
            if mass > _LEAST_MASS:
                cheapest = min(cheapest, own_costs[cell])
        first = end = offsets[row]
        for cell, mass in enumerate(plan):
            if mass > _LEAST_MASS and own_costs[cell] <= max(costliest, cheapest):
                place = end
                while place > first and masses[place - 1] < mass:
                    chosen[place], masses[place] = chosen[place - 1], masses[place - 1]
                    place -= 1
                chosen[place], masses[place] = cells[pair] + cell, mass
                end += 1
        offsets[row + 1] = min(end, first + limit)
    return chosen[: offsets[-1]], masses[: offsets[-1]], offsets
