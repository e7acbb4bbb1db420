"""Each post's candidate articles and their features."""

from typing import NamedTuple

import numpy as np

from newsecho.arrays import Bytes, Doubles, Flags, Floats, Longs, kernel
from newsecho.matching.batches import Reason
from newsecho.matching.by_means import by_means
from newsecho.matching.by_terms import by_terms
from newsecho.matching.calibration import Ranking, log_odds
from newsecho.matching.features import BM25, COSINE, OVERLAP, SHORT_POST, add_distances, describe
from newsecho.matching.queries import Queries, distinct_words, mean_vectors
from newsecho.matching.quick_features import QUICK_FEATURES, quick_features
from newsecho.matching.settings import Settings
from newsecho.window.window import Window, WindowArrays

BY_TERMS, BY_MEANS = 7, 3
# Only the most promising of those can be matched. The others serve as rivals, for margins.
CONTENDERS = 4
_COSINE_WORTH = 5


class Candidates(NamedTuple):
    # For every post of the batch: why it has no match, should it end with none.
    reasons: Bytes
    rejected_early: int
    # The rest have a row for each of these posts.
    posts: Longs
    # One for each story, padded with -1.
    slots: Longs
    features: Floats
    quick_features: Floats
    # The most log-odds that each post may get.
    ceilings: Doubles


def find_candidates(window: Window, queries: Queries, settings: Settings, ranking: Ranking | None = None) -> Candidates:
    """Given a ranking, posts whose ceiling is under its threshold are dropped before the costly part."""
    arrays = window.arrays()
    reasons, comparable = _screen(queries)
    posts = np.flatnonzero(comparable)
    slots, scores = by_terms(arrays, queries, posts, max(BY_TERMS, settings.top))
    means = mean_vectors(queries, posts)
    quick = quick_features(arrays, queries, posts, means, slots, scores[:, :BY_TERMS])
    ceilings = ranking.ceiling(quick, QUICK_FEATURES) if ranking and ranking.ceiling else np.full(len(posts), np.inf)
    hopeful = ceilings >= log_odds(ranking.threshold if ranking else 0)
    posts, means = posts[hopeful], means[hopeful]
    slots = _merge(arrays, slots[hopeful], by_means(window, queries, posts, means, BY_MEANS))
    features = describe(arrays, queries, posts, slots, means)
    count = max(CONTENDERS, settings.top) if settings.rank == "score" else None
    promise = np.where(
        slots >= 0, features[:, :, BM25] + features[:, :, OVERLAP] + _COSINE_WORTH * features[:, :, COSINE], -np.inf
    )
    contenders = (
        np.arange(len(posts))[:, None],
        np.argsort(-promise, axis=1, kind="stable")[:, :count],
    )
    slots, features = slots[contenders], features[contenders]
    add_distances(arrays, queries, posts, slots, features, settings.weights == "idf")
    return Candidates(reasons, len(hopeful) - len(posts), posts, slots, features, quick[hopeful], ceilings[hopeful])


def find_against(window: Window, queries: Queries, settings: Settings, slot: int, *, rivals: bool = True) -> Candidates:
    """One given article as each post's only candidate. Margins are still against its usual ones, if `rivals`."""
    arrays = window.arrays()
    reasons, comparable = _screen(queries)
    published = arrays.slots.published[slot]
    eligible = ~((published < queries.earliest) | (published > queries.latest))
    posts = np.flatnonzero(comparable & eligible & (arrays.leads.entries.lengths[slot] > 0))
    slots = np.full((len(posts), 1), slot)
    means = mean_vectors(queries, posts)
    if rivals:
        slots = _merge(arrays, slots, by_terms(arrays, queries, posts, BY_TERMS)[0])
        slots = _merge(arrays, slots, by_means(window, queries, posts, means, BY_MEANS))
    slots, features = slots[:, :1].copy(), describe(arrays, queries, posts, slots, means)[:, :1].copy()
    add_distances(arrays, queries, posts, slots, features, settings.weights == "idf")
    no_quick, no_ceilings = np.zeros((len(posts), 0), np.float32), np.full(len(posts), np.inf)
    return Candidates(reasons, 0, posts, slots, features, no_quick, no_ceilings)


@kernel
def _screen(queries: Queries) -> tuple[Bytes, Flags]:
    """Why each post would have no match, and whether it can be compared at all."""
    reasons = np.empty(len(queries.eligible), np.uint8)
    comparable = np.empty(len(reasons), np.bool_)
    for post in range(len(reasons)):
        words, known = distinct_words(queries, post)[0], 0
        for word in words:
            known += queries.words.rows[word] >= 0
        comparable[post] = 2 * known >= len(words) > 0 and queries.eligible[post] > 0
        if 2 * known < len(words):
            reasons[post] = Reason.UNKNOWN_WORDS.value
        elif len(words) <= SHORT_POST:
            reasons[post] = Reason.TOO_FEW_WORDS.value
        else:
            reasons[post] = Reason.LOW_SCORE.value if comparable[post] else Reason.NO_CANDIDATE.value
    return reasons, comparable


@kernel
def _merge(window: WindowArrays, first: Longs, second: Longs) -> Longs:
    """Both rows' articles that have a lead, one for each story."""
    merged = np.full((len(first), first.shape[1] + second.shape[1]), -1, np.int64)
    stories = window.slots.stories
    for row in range(len(merged)):
        count = 0
        for found in (first[row], second[row]):
            for slot in found:
                is_new = slot >= 0 and window.leads.entries.lengths[slot] > 0
                for held in merged[row, :count]:
                    is_new &= stories[held] != stories[slot]
                if is_new:
                    merged[row, count] = slot
                    count += 1
    return merged
