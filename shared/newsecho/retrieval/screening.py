"""Which posts of a batch need a search: not those that cannot be compared, nor repeats of an earlier one."""

import numpy as np

from newsecho.batches.kinds import Reason
from newsecho.core.arrays import Bytes, Flags, Longs, hot_kernel, kernel
from newsecho.retrieval.queries import SHORT_POST, Queries, cases_of, distinct_words, tokens_of

_HASH_FACTOR = 1_000_003


@kernel
def screen(queries: Queries) -> tuple[Bytes, Flags]:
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


def comparable_posts(queries: Queries) -> Longs:
    """The places of the posts that have enough known words, and an eligible article."""
    return np.flatnonzero(screen(queries)[1])


@kernel
def find_originals(queries: Queries, among: Flags) -> Longs:
    """For each post, the first with the same words, cases and eligible articles, or else itself."""
    originals, posts = np.arange(len(among)), np.flatnonzero(among)
    hashes = queries.too_old[posts] * _HASH_FACTOR + queries.eligible[posts]
    for place in range(len(posts)):
        for token in tokens_of(queries, posts[place]):
            hashes[place] = hashes[place] * _HASH_FACTOR + token + 1
    posts = posts[np.argsort(hashes, kind="mergesort")]
    for place in range(1, len(posts)):
        if _is_repeat(queries, posts[place], posts[place - 1]):
            originals[posts[place]] = originals[posts[place - 1]]
    return originals


@hot_kernel
def _is_repeat(queries: Queries, post: int, other: int) -> bool:
    tokens, others = tokens_of(queries, post), tokens_of(queries, other)
    cases, other_cases = cases_of(queries, post), cases_of(queries, other)
    same = queries.too_old[post] == queries.too_old[other] and queries.eligible[post] == queries.eligible[other]
    same &= len(tokens) == len(others)
    for place in range(len(tokens) if same else 0):
        same &= tokens[place] == others[place]
        same &= cases[place] == other_cases[place]
    return bool(same)
