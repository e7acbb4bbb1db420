"""Candidates by mean vector, with FAISS."""

from collections.abc import Iterator

import numpy as np

from newsecho.arrays import Flags, Floats, Ints, Longs, kernel
from newsecho.matching.best_stories import offer
from newsecho.matching.queries import Queries, dot
from newsecho.window.sketches import MOST_BY_HEAP
from newsecho.window.window import Slots, Window, WindowArrays, is_eligible

# The stories nearest by sketch are compared by their true means.
_SKETCH_POOL = 24
# Posts this close in time, as a share of the span of eligibility, are searched together.
_GROUP_SPREAD = 0.25
# Bounds the memory of a search that thousands of copies have widened.
_PAIRS_AT_ONCE = 1 << 18


def by_means(window: Window, queries: Queries, posts: Longs, means: Floats, count: int) -> Longs:
    arrays = window.arrays()
    best = np.full((len(posts), count), -1, np.int64)
    codes = window.sketches.encode(means)
    pool = max(_SKETCH_POOL, count)
    for pending, among in _time_groups(arrays.slots, queries, posts):
        # Copies and ineligible articles can fill a result, so the search widens until the pool is certain.
        width = pool + pool // 3
        while len(pending) and len(among):
            whole, step, certain = width >= len(among), max(_PAIRS_AT_ONCE // width, 1), []
            for start in range(0, len(pending), step):
                some = pending[start : start + step]
                distances, slots = window.sketches.nearest(codes[some], width, among)
                certain.append(_rerank(arrays, queries, posts, means, some, distances, slots, pool, whole, best))
            pending = pending[~np.concatenate(certain)]
            width = 4 * width if width <= MOST_BY_HEAP else len(among)
    return best


def _time_groups(slots: Slots, queries: Queries, posts: Longs) -> Iterator[tuple[Longs, Longs]]:
    """Places of posts that are close in time, with the slots that any of them may match."""
    earliest, latest = queries.earliest[posts], queries.latest[posts]
    periods = np.nan_to_num(np.floor(earliest / ((latest - earliest) * _GROUP_SPREAD)), nan=np.inf)
    order = np.argsort(periods, kind="stable")
    for group in np.split(order, np.flatnonzero(periods[order][1:] != periods[order][:-1]) + 1):
        if len(group):
            yield group, _eligible_slots(slots, earliest[group].min(), latest[group].max())


@kernel
def _eligible_slots(slots: Slots, earliest: float, latest: float) -> Longs:
    found, count = np.empty(len(slots.live), np.int64), 0
    for slot in range(len(found)):
        found[count] = slot
        count += is_eligible(slots, slot, earliest, latest)
    return found[:count]


@kernel
def _rerank(
    window: WindowArrays,
    queries: Queries,
    posts: Longs,
    means: Floats,
    places: Longs,
    distances: Ints,
    nearest: Longs,
    pool: int,
    whole: bool,
    best: Longs,
) -> Flags:
    """Fill `best` for the posts whose pool is certain, and say which those are.

    The pool is the eligible articles strictly nearer than the first of story number `pool` + 1.
    Cutting there leaves nothing to the order in which FAISS returns ties.
    """
    certain = np.zeros(len(places), np.bool_)
    last_row = np.full(len(window.slots.live), -1, np.int32)
    for row, place in enumerate(places):
        earliest, latest = queries.earliest[posts[place]], queries.latest[posts[place]]
        stories, cut = 0, np.iinfo(np.int32).max
        for column, slot in enumerate(nearest[row]):
            if is_eligible(window.slots, slot, earliest, latest) and last_row[window.slots.stories[slot]] != row:
                last_row[window.slots.stories[slot]] = row
                stories += 1
                if stories > pool:
                    cut = distances[row, column]
                    break
        certain[row] = whole or stories > pool
        if certain[row]:
            scores = np.zeros(best.shape[1], np.float32)
            for column, slot in enumerate(nearest[row]):
                if distances[row, column] < cut and is_eligible(window.slots, slot, earliest, latest):
                    offer(window.slots, best[place], scores, slot, dot(means[place], window.leads.means[slot]))
    return certain
