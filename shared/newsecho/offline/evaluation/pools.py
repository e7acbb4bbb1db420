"""For each article, the posts to rank for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from newsecho.batches.kinds import EmbeddedPosts, passage_of
from newsecho.core.arrays import Floats, Longs
from newsecho.core.iteration import batched
from newsecho.retrieval.bm25 import against_slots
from newsecho.scoring.candidates import COSINE_WORTH
from newsecho.stages.search import FirstPass
from newsecho.stages.setup import Setup
from newsecho.text.passages import Passage
from newsecho.window.window import Window

# So many times the pool's size are weighed in full, of the texts that are nearest by BM25 and cosine.
_SHORTLISTED = 4
# Bounds the memory of the rough scores.
_PAIRS_AT_ONCE = 1 << 22


class Pool(NamedTuple):
    """Places of posts, the most promising first, and the text of each that is nearest to the article."""

    posts: Longs
    passages: list[Passage]


def draw_pools(
    setup: Setup, window: Window, batch: EmbeddedPosts, slots: Sequence[int], size: int, judged: Mapping[int, list[int]]
) -> Iterator[Pool]:
    """Each slot's pool: the posts that `judged` has for it, or else the `size` most promising of all."""
    first_pass = FirstPass(setup, window, batch)
    owners = first_pass.batch.owners
    for slot, rough in zip(slots, _rough_scores(first_pass, window, slots), strict=True):
        if slot in judged:
            rows = np.flatnonzero(np.isin(owners[first_pass.texts], judged[slot]))
        else:
            rows = _shortlist(rough, owners[first_pass.texts], size)
        texts, odds = first_pass.log_odds(slot, rows)
        texts = texts[np.argsort(-odds, kind="stable")]
        texts = texts[np.sort(np.unique(owners[texts], return_index=True)[1])]
        texts = texts[np.isin(owners[texts], judged[slot])] if slot in judged else texts[:size]
        yield Pool(owners[texts], [passage_of(first_pass.batch, text) for text in texts.tolist()])


def _rough_scores(first_pass: FirstPass, window: Window, slots: Sequence[int]) -> Iterator[Floats]:
    """For each slot, a score for each of the pass's texts. NaN, for one that is not eligible, sorts last."""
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
