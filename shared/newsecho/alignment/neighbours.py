"""Nearest neighbours by cosine, and by CSLS (Conneau et al. 2017).

CSLS(x, y) = 2·cos(x, y) − r(x) − r(y), where r is a word's mean cosine to its ten nearest words of the other
space. That marks down hubs, which are near to everything. All vectors here are unit rows in one space.
"""

from collections.abc import Callable

import faiss
import numpy as np

from newsecho.core.arrays import Floats, Longs

_NEIGHBOURHOOD = 10
_BOUNDING_WORDS = 4000


def nearest(queries: Floats, base: Floats, count: int) -> tuple[Floats, Longs]:
    """For each query, the largest inner products with `base`, best first, and their rows."""
    count = min(count, len(base))
    if not len(queries):
        # With several threads and a large base, FAISS would divide by zero and end the process.
        return np.empty((0, count), np.float32), np.empty((0, count), np.int64)
    products, rows = faiss.knn(queries, base, count, metric=faiss.METRIC_INNER_PRODUCT)
    return products, rows


def hubness(vectors: Floats, other_space: Floats) -> Floats:
    """The r of CSLS."""
    mean: Floats = nearest(vectors, other_space, _NEIGHBOURHOOD)[0].mean(axis=1)
    return mean


def csls_nearest(queries: Floats, sources: Floats, targets: Floats) -> Longs:
    """The row of each query's best target, exactly. `sources` is the whole space that queries come from.

    Finding r for every target would take sources × targets products. The r against a few sources is a lower
    bound, and the true r is worked out only for targets that would win with their bound.
    """
    penalised = _with_column(targets, hubness(targets, sources[:_BOUNDING_WORDS]))
    is_exact = np.full(len(targets), len(sources) <= _BOUNDING_WORDS)
    asking = _with_column(queries, np.float32(-0.5))
    best = np.empty(len(queries), np.int64)
    pending, width = np.arange(len(queries)), 1
    while len(pending):
        leaders = nearest(asking[pending], penalised, width)[1]
        best[pending] = leaders[:, 0]
        unsettled = ~is_exact[leaders[:, 0]]
        pending, width = pending[unsettled], 2 * width
        bounded = np.unique(leaders[unsettled])
        bounded = bounded[~is_exact[bounded]]
        penalised[bounded, -1] = hubness(targets[bounded], sources)
        is_exact[bounded] = True
    return best


def nearest_less_penalty(targets: Floats, penalties: Floats) -> Callable[[Floats], Longs]:
    """A search for each query's best target, by twice the cosine less the target's penalty."""
    penalised = _with_column(targets, penalties)
    return lambda queries: nearest(_with_column(queries, np.float32(-0.5)), penalised, 1)[1][:, 0]


def mutual_pairs(sources: Floats, targets: Floats) -> Longs:
    """The (source row, target row) pairs in which each is the other's best by CSLS."""
    forward, backward = (
        nearest_less_penalty(base, hubness(base, queries))(queries)
        for queries, base in ((sources, targets), (targets, sources))
    )
    rows = np.flatnonzero(backward[forward] == np.arange(len(sources)))
    return np.column_stack([rows, forward[rows]])


def _with_column(vectors: Floats, column: Floats | np.float32) -> Floats:
    """[x, −½] · [y, r(y)] ranks targets as CSLS does, so a plain search finds the best."""
    return np.column_stack([vectors, np.broadcast_to(column, len(vectors))])
