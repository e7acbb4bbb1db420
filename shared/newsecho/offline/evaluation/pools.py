"""For each article, the posts to rank for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Floats, Longs, offsets_of
from newsecho.core.iteration import batched
from newsecho.retrieval.bm25 import against_slots
from newsecho.scoring.candidates import COSINE_WORTH
from newsecho.scoring.feature_table import FEATURES
from newsecho.stages.search import FirstPass

# So many times the pool's size are weighed in full, of the texts that are nearest by BM25 and cosine.
_SHORTLISTED = 4
# Bounds the memory of the rough scores.
_PAIRS_AT_ONCE = 1 << 22


class Pool(NamedTuple):
    """The places of the posts that link to an article, and a row of the pass's texts for each other post."""

    linking: list[int]
    # A post counts by its one most promising text, since a long message may have a hundred.
    rows: Longs
    # Of each of those texts, were the article the only one.
    features: Floats


def draw_pools(first_pass: FirstPass, slots: Sequence[int], size: int, judged: Mapping[int, list[int]]) -> list[Pool]:
    """Each slot's pool: the posts that `judged` has for it, or else the `size` most promising of all."""
    owners, shortlists = first_pass.batch.owners[first_pass.texts], []
    for slot, rough in zip(slots, _rough_scores(first_pass, slots), strict=True):
        rows = np.flatnonzero(np.isin(owners, judged[slot])) if slot in judged else _shortlist(rough, owners, size)
        shortlists.append(first_pass.eligible(slot, rows))
    all_features = first_pass.features(*as_pairs(shortlists, slots), first_pass.by_idf)
    pools = []
    for slot, rows, features in zip(
        slots, shortlists, np.split(all_features, offsets_of(shortlists)[1:-1]), strict=True
    ):
        linking = first_pass.linking(slot)
        best = np.argsort(-first_pass.model.log_odds(features, FEATURES), kind="stable")
        best = best[np.sort(np.unique(owners[rows[best]], return_index=True)[1])]
        best = best[~np.isin(owners[rows[best]], linking)]
        if slot in judged:
            linking = [post for post in linking if post in judged[slot]]
        else:
            linking, best = linking[:size], best[: max(size - len(linking), 0)]
        pools.append(Pool(linking, rows[best], features[best]))
    return pools


def as_pairs(rows: Sequence[Longs], slots: Sequence[int]) -> tuple[Longs, Longs]:
    """Each slot's rows laid end to end, and the slot of each."""
    return np.concatenate(rows), np.repeat(slots, list(map(len, rows)))


def _rough_scores(first_pass: FirstPass, slots: Sequence[int]) -> Iterator[Floats]:
    """For each slot, a score for each of the pass's texts. NaN, for one that is not eligible, sorts last."""
    window = first_pass.window
    for some in map(np.array, batched(slots, _PAIRS_AT_ONCE // (len(first_pass.texts) + 1) + 1)):
        bm25 = against_slots(window.arrays(), first_pass.queries, first_pass.texts, some)
        yield from np.log1p(bm25) + COSINE_WORTH * window.leads.means[some] @ first_pass.means.T


def _shortlist(rough: Floats, owners: Longs, size: int) -> Longs:
    """The nearest rows, and as many more as it takes for them to be of `size` posts, since a post may have many."""
    count = _SHORTLISTED * size
    while count < len(rough):
        rows = np.argpartition(-rough, count)[:count]
        if len(np.unique(owners[rows])) >= size:
            return np.sort(rows)
        count *= 2
    return np.arange(len(rough))
