"""Within one story: which other articles fit a post, and how nearly as well."""

import numpy as np

from newsecho.core.arrays import Flags, Floats, Ints, Longs, hot_kernel, kernel
from newsecho.retrieval.bm25 import accumulate, accumulate_slots, saturations_of
from newsecho.retrieval.queries import Queries, tokens_of
from newsecho.window.ragged import row_of
from newsecho.window.window import WindowArrays, is_eligible

# A post cannot tell two reports apart if the lesser has this share of the other's BM25.
_AS_GOOD = 0.85


def best_siblings(window: WindowArrays, queries: Queries, posts: Longs, slots: Longs, count: int) -> Longs:
    """Posts × `count`: the best other eligible articles of each slot's story by BM25, padded with -1.

    Of articles with the same score and length, which are copies as a rule, only the first is taken.
    """
    return _compare_siblings(window, queries, posts, slots, count)[0]


def are_ambiguous(window: WindowArrays, queries: Queries, posts: Longs, slots: Longs) -> Flags:
    """For each post and slot, whether another eligible article of the story fits the post about as well."""
    return _compare_siblings(window, queries, posts, slots, 1)[1] >= _AS_GOOD


@kernel
def _compare_siblings(
    window: WindowArrays, queries: Queries, posts: Longs, slots: Longs, count: int
) -> tuple[Longs, Floats]:
    """The siblings, and the best one's BM25 as a share of the slot's own: infinite if that is 0, and 0 with none."""
    best, shares = np.full((len(posts), count), -1, np.int64), np.zeros(len(posts), np.float32)
    stories, members = window.slots.stories, window.terms.story_slots
    rows = [row for row, slot in enumerate(slots) if slot >= 0 and members.lengths[stories[slot]] > 1]
    if not rows:
        return best, shares
    saturations, totals = saturations_of(window), np.empty(window.slot_count, np.int32)
    no_rows, no_dense = np.full(len(queries.words.terms), -1, np.int64), np.empty((0, 0), np.uint8)
    counts, scored_post = np.empty(len(window.terms.story_counts), np.int32), -1
    for row in rows:
        post, own, most = posts[row], slots[row], -1
        story = row_of(members, stories[own])
        if post != scored_post:
            if _is_quicker_to_read(window, queries, post, story):
                accumulate_slots(window, queries, post, saturations, story, counts, totals)
            else:
                accumulate(window, queries, post, saturations, no_rows, no_dense, totals)
                scored_post = post
        for slot in story:
            if slot != own and is_eligible(window.slots, slot, queries.earliest[post], queries.latest[post]):
                most = max(most, totals[slot])
                if totals[slot] and window.leads.entries.lengths[slot] and not _is_copy(window, totals, slot, own):
                    _offer(window, totals, best[row], slot)
        if most >= 0:
            shares[row] = most / totals[own] if totals[own] else np.inf
    return best, shares


@hot_kernel
def _is_quicker_to_read(window: WindowArrays, queries: Queries, post: int, story: Ints) -> bool:
    """Whether the story has fewer words than the post's terms have postings. The totals are the same either way."""
    spared = 0
    for word in tokens_of(queries, post):
        if queries.words.terms[word] >= 0:
            spared += window.terms.postings.lengths[queries.words.terms[word]]
    for slot in story:
        spared -= window.terms.sequences.lengths[slot]
    return spared > 0


@hot_kernel
def _is_copy(window: WindowArrays, totals: Ints, slot: int, other: int) -> bool:
    lengths = window.terms.sequences.lengths
    return bool(totals[slot] == totals[other] and lengths[slot] == lengths[other])


@hot_kernel
def _offer(window: WindowArrays, totals: Ints, best: Longs, slot: int) -> None:
    """Keep the best by total, then the shortest, and of copies the lowest id."""
    lengths, ranks = window.terms.sequences.lengths, window.slots.ranks
    for place, held in enumerate(best):
        if held >= 0 and _is_copy(window, totals, slot, held):
            best[place] = slot if ranks[slot] < ranks[held] else held
            return
    for place, held in enumerate(best):
        if slot >= 0 and (held < 0 or (totals[slot], -lengths[slot]) > (totals[held], -lengths[held])):
            best[place], slot = slot, held
