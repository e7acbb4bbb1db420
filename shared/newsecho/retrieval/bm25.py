"""Candidates by BM25, on the inverted index."""

import numpy as np

from newsecho.core.arrays import Bytes, Floats, Ints, Longs, hot_kernel, inlined, kernel
from newsecho.retrieval.queries import Queries, tokens_of
from newsecho.retrieval.top_stories import clear_ineligible, make_totals, select
from newsecho.window.ragged import row_of
from newsecho.window.term_index import COUNT_BITS, COUNT_MASK, TITLE_BOOST
from newsecho.window.window import WindowArrays, is_eligible

K1, B = 1.2, 0.75
# What BM25 gives a term of IDF 1, however often the article has it.
MOST_IMPACT = K1 + 1
# An article counts as at most this many times the mean length, or a window of summaries would bury the full texts.
_LONGEST = 3.0
# Scores are summed as whole numbers, so they do not depend on which terms a batch lays out densely.
_IMPACT_STEPS, _IDF_STEPS = 255, 64
_STEP = MOST_IMPACT / (_IMPACT_STEPS * _IDF_STEPS)
# Adding a byte for every slot is as quick as following postings to one slot in this many.
_DENSE_FROM = 32
_DENSE_BYTES = 1 << 25


@inlined
def saturation(window: WindowArrays, slot: int) -> np.float32:
    """The count at which a term earns half of what it can."""
    length = min(window.terms.sequences.lengths[slot] / window.mean_length, _LONGEST)
    return np.float32(K1 * (1 - B + B * length))


@inlined
def term_impact(count: float | np.float32, half_at: np.float32, most: float | np.float32) -> np.floating:
    """BM25's worth of a term that the article has `count` times, from 0 towards `most`. `half_at` is `saturation`."""
    return most * count / (count + half_at)


@inlined
def _impact(posting: int, saturations: Floats) -> np.uint8:
    count, half_at = np.float32(posting & COUNT_MASK), saturations[np.uint32(posting) >> COUNT_BITS]
    return np.uint8(term_impact(count, half_at, np.float32(_IMPACT_STEPS)))


@inlined
def _weight(queries: Queries, tokens: Ints, position: int) -> np.int16:
    """The IDF of a post's token in whole steps, or 0 if the window lacks its term or an earlier token has it."""
    terms, word = queries.words.terms, tokens[position]
    is_new = terms[word] >= 0
    for earlier in tokens[:position]:
        is_new &= terms[earlier] != terms[word]
    return np.int16(queries.words.idf[word] * _IDF_STEPS * is_new)


@kernel
def saturations_of(window: WindowArrays) -> Floats:
    """`saturation` for every slot."""
    saturations = np.empty(window.slot_count, np.float32)
    for slot in range(window.slot_count):
        saturations[slot] = saturation(window, slot)
    return saturations


@kernel
def by_terms(window: WindowArrays, queries: Queries, posts: Longs, count: int) -> tuple[Longs, Floats]:
    """Each post's `count` best eligible stories, and their scores."""
    best, scores = np.full((len(posts), count), -1, np.int64), np.zeros((len(posts), count), np.float32)
    saturations = saturations_of(window)
    totals, peaks = make_totals(window.slot_count)
    dense_row, dense = _lay_out_common_terms(window, queries, posts, saturations, len(totals))
    for place, post in enumerate(posts):
        accumulate(window, queries, post, saturations, dense_row, dense, totals)
        if queries.eligible[post] < window.article_count:
            clear_ineligible(window.slots, queries.earliest[post], queries.latest[post], totals[: window.slot_count])
        select(window.slots, totals, peaks, best[place], scores[place])
    return best, scores * np.float32(_STEP)


@kernel
def against_slots(window: WindowArrays, queries: Queries, posts: Longs, slots: Longs) -> Floats:
    """Slots × posts: each pair's score, or NaN where the article is not eligible."""
    scores, saturations = np.empty((len(slots), len(posts)), np.float32), saturations_of(window)
    totals, _ = make_totals(window.slot_count)
    dense_row, dense = _lay_out_common_terms(window, queries, posts, saturations, len(totals))
    for column, post in enumerate(posts):
        accumulate(window, queries, post, saturations, dense_row, dense, totals)
        for row, slot in enumerate(slots):
            is_in_window = is_eligible(window.slots, slot, queries.earliest[post], queries.latest[post])
            scores[row, column] = totals[slot] * _STEP if is_in_window else np.nan
    return scores


@kernel
def _lay_out_common_terms(
    window: WindowArrays, queries: Queries, posts: Longs, saturations: Floats, width: int
) -> tuple[Longs, Bytes]:
    """Most postings followed are those of a few common words. Each gets a row with a byte for every slot."""
    terms = queries.words.terms
    uses = np.zeros(len(terms), np.int64)
    for post in posts:
        for word in tokens_of(queries, post):
            uses[word] += 1
    dense_row, rows = np.full(len(terms), -1, np.int64), 0
    for word, term in enumerate(terms):
        pays = term >= 0 and (uses[word] - 1) * (window.terms.postings.lengths[term] * _DENSE_FROM - width) > 4 * width
        if pays and uses[word] > 1 and (rows + 1) * width <= _DENSE_BYTES:
            dense_row[word] = rows
            rows += 1
    dense = np.zeros((rows, width), np.uint8)
    for word, row in enumerate(dense_row):
        if row >= 0:
            for posting in row_of(window.terms.postings, terms[word]):
                dense[row, np.uint32(posting) >> COUNT_BITS] = _impact(posting, saturations)
    return dense_row, dense


@hot_kernel
def accumulate(
    window: WindowArrays, queries: Queries, post: int, saturations: Floats, dense_row: Longs, dense: Bytes, totals: Ints
) -> None:
    """Set `totals` to each slot's BM25 for the post, in whole steps. A word's `dense_row` is -1 if it has none."""
    for slot in range(len(totals)):
        totals[slot] = 0
    tokens, terms = tokens_of(queries, post), queries.words.terms
    for position, word in enumerate(tokens):
        weight = _weight(queries, tokens, position)
        if not weight:
            continue
        if dense_row[word] >= 0:
            impacts = dense[dense_row[word]]
            for slot in range(len(totals)):
                totals[slot] += weight * impacts[slot]
        else:
            for posting in row_of(window.terms.postings, terms[word]):
                totals[np.uint32(posting) >> COUNT_BITS] += weight * _impact(posting, saturations)


@hot_kernel
def accumulate_slots(
    window: WindowArrays, queries: Queries, post: int, saturations: Floats, slots: Ints, counts: Ints, totals: Ints
) -> None:
    """`accumulate` for a few slots alone, by reading their articles. `counts` is room for a number for each term."""
    tokens, terms = tokens_of(queries, post), queries.words.terms
    for slot in slots:
        # Only the counts of the post's terms are read, so the others may hold anything.
        for word in tokens:
            counts[max(terms[word], 0)] = 0
        sequence, total = row_of(window.terms.sequences, slot), 0
        for term in sequence:
            counts[np.uint32(term)] += 1
        for term in sequence[: window.terms.title_lengths[slot]]:
            counts[np.uint32(term)] += TITLE_BOOST - 1
        for position, word in enumerate(tokens):
            if terms[word] >= 0 and counts[terms[word]]:
                posting = slot << COUNT_BITS | min(counts[terms[word]], COUNT_MASK)
                total += _weight(queries, tokens, position) * _impact(posting, saturations)
        totals[slot] = total
