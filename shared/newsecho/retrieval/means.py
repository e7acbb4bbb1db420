"""Candidates by mean vector, with FAISS."""

import numpy as np

from newsecho.core.arrays import Doubles, Floats, Ints, Longs, kernel
from newsecho.retrieval.queries import Queries, dot
from newsecho.retrieval.top_stories import clear_ineligible, make_totals, offer, select
from newsecho.window.sketches import BITS
from newsecho.window.window import Slots, Window

# The stories nearest by sketch are compared by their true means.
_SKETCH_POOL = 24
# Distances are taken a few posts at a time, so that they are still in the cache when they are read.
_DISTANCES_AT_ONCE = 1 << 18


def by_means(window: Window, queries: Queries, posts: Longs, means: Floats, count: int) -> Longs:
    """Each post's `count` nearest eligible stories."""
    arrays, codes = window.arrays(), window.sketches.encode(means)
    pools = np.full((len(posts), max(_SKETCH_POOL, count)), -1, np.int64)
    earliest, latest = queries.earliest[posts], queries.latest[posts]
    step = _DISTANCES_AT_ONCE // max(arrays.slot_count, 1) + 1
    for start in range(0, len(posts), step):
        some = slice(start, start + step)
        _fill_pools(arrays.slots, window.sketches.distances(codes[some]), earliest[some], latest[some], pools[some])
    return _nearest_in_pools(arrays.slots, arrays.leads.means, means, pools, count)


@kernel
def _fill_pools(slots: Slots, distances: Ints, earliest: Doubles, latest: Doubles, pools: Longs) -> None:
    totals, peaks = make_totals(distances.shape[1])
    for row in range(len(pools)):
        for slot in range(distances.shape[1]):
            totals[slot] = BITS + 1 - distances[row, slot]
        clear_ineligible(slots, earliest[row], latest[row], totals[: distances.shape[1]])
        select(slots, totals, peaks, pools[row], np.zeros(pools.shape[1], np.float32))


@kernel
def _nearest_in_pools(slots: Slots, held_means: Floats, means: Floats, pools: Longs, count: int) -> Longs:
    best, cosines = np.full((len(pools), count), -1, np.int64), np.zeros((len(pools), count), np.float32)
    for row, pool in enumerate(pools):
        for slot in pool:
            if slot >= 0:
                offer(slots, best[row], cosines[row], slot, dot(means[row], held_means[slot]))
    return best
