"""Finding each post's candidates: by BM25 on the inverted index, and by mean vector with FAISS.

Both give at most one article a story, test eligibility before they cut, and break ties by article id.
A row of candidates is best first, and padded with -1.
"""

from collections.abc import Iterator

import numpy as np

from newsecho.arrays import Flags, Floats, Ints, Longs, hot_kernel, kernel
from newsecho.matching.queries import Queries, dot, tokens_of
from newsecho.window.ragged import row_of
from newsecho.window.term_index import COUNT_BITS, COUNT_MASK
from newsecho.window.window import Slots, Window, WindowArrays, is_eligible

K1, B = 1.2, 0.75
# The stories nearest by sketch are compared by their true means.
_SKETCH_POOL = 24
# Posts this close in time, as a share of the span of eligibility, are searched together.
_GROUP_SPREAD = 0.25


@hot_kernel
def offer(slots: Slots, best: Longs, scores: Floats, slot: int, score: np.float32) -> None:
    """Put the slot among the best, if it beats the last of them and the other articles of its story."""
    place = len(best) - 1
    for held in range(len(best)):
        if best[held] < 0 or slots.stories[best[held]] == slots.stories[slot]:
            place = held
            break
    if not _beats(slots, slot, score, best[place], scores[place]):
        return
    while place and _beats(slots, slot, score, best[place - 1], scores[place - 1]):
        best[place], scores[place] = best[place - 1], scores[place - 1]
        place -= 1
    best[place], scores[place] = slot, score


@hot_kernel
def _beats(slots: Slots, slot: int, score: np.float32, other: int, other_score: np.float32) -> bool:
    return bool(other < 0 or score > other_score or (score == other_score and slots.ranks[slot] < slots.ranks[other]))


@kernel
def by_terms(window: WindowArrays, queries: Queries, posts: Longs, count: int) -> tuple[Longs, Floats]:
    best, scores = np.full((len(posts), count), -1, np.int64), np.zeros((len(posts), count), np.float32)
    lengths = window.terms.sequences.lengths
    saturation = (K1 * (1 - B + B * lengths / window.mean_length)).astype(np.float32)
    totals = np.zeros(len(lengths), np.float32)
    last_post = np.full(len(window.terms.story_counts), -1, np.int32)
    for place, post in enumerate(posts):
        for word in tokens_of(queries, post):
            term = queries.words.terms[word]
            if term < 0 or last_post[term] == post:
                continue
            last_post[term] = post
            weight = queries.words.idf[word] * np.float32(K1 + 1)
            for posting in row_of(window.terms.postings, term):
                slot, tf = posting >> COUNT_BITS, np.float32(posting & COUNT_MASK)
                totals[slot] += weight * tf / (tf + saturation[slot])
        least = np.float32(1e-9)
        for slot in range(len(totals)):
            if totals[slot] >= least and is_eligible(window.slots, slot, queries.earliest[post], queries.latest[post]):
                offer(window.slots, best[place], scores[place], slot, totals[slot])
                least = max(least, scores[place, -1])
        totals[:] = 0
    return best, scores


def by_means(window: Window, queries: Queries, posts: Longs, means: Floats, count: int) -> Longs:
    arrays = window.arrays()
    best = np.full((len(posts), count), -1, np.int64)
    codes = window.sketches.encode(means)
    pool = max(_SKETCH_POOL, count)
    for pending, among in _time_groups(arrays.slots, queries, posts):
        # Copies and ineligible articles can fill a result, so the search widens until the pool is certain.
        width = pool + pool // 3
        while len(pending) and len(among):
            distances, slots = window.sketches.nearest(codes[pending], width, among)
            whole = width >= len(among)
            pending = pending[~_rerank(arrays, queries, posts, means, pending, distances, slots, pool, whole, best)]
            width *= 4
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
    return np.array([slot for slot in range(len(slots.live)) if is_eligible(slots, slot, earliest, latest)])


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
