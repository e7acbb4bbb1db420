"""What is known of a post before any word distances are taken: enough to reject most posts early."""

import numpy as np

from newsecho.core.arrays import Floats, Longs
from newsecho.retrieval.queries import Queries
from newsecho.scoring.features import FEATURES, SMALLNESS, describe
from newsecho.window.window import WindowArrays

_LEADING = 3
_OF_PAIRS = (
    *("cosine", "overlap", "bm25", "bm25_share", "repetition", "lead_overlap", "title_overlap", "phrases"),
    *("bm25_by_phrase", "topicality", "smallness", "small_overlap", "small_share", "wordiness", "wordy_share"),
)
_COLUMNS = [FEATURES.index(name) for name in _OF_PAIRS]
QUICK_FEATURES = (*_OF_PAIRS, "margin_over_next", "margin_over_rest", "small_margin")


def quick_features(
    window: WindowArrays, queries: Queries, posts: Longs, means: Floats, slots: Longs, scores: Floats
) -> Floats:
    """The highest value of each feature among the post's leading articles by BM25, and the first one's margins."""
    leading = np.ascontiguousarray(slots[:, :_LEADING])
    pairs = describe(window, queries, posts, leading, means)
    highest = np.maximum.reduce(
        [np.where(leading[:, [place]] >= 0, pairs[:, place], pairs[:, 0]) for place in range(_LEADING)]
    )
    best, logs = np.log1p(scores[:, 0]), np.log1p(scores[:, 1:])
    over_rest = best - logs.mean(axis=1)
    return np.column_stack([highest[:, _COLUMNS], best - logs[:, 0], over_rest, over_rest * highest[:, SMALLNESS]])
