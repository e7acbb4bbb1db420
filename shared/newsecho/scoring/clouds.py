"""Posts and leads as weighted words, and the distances between them."""

from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Doubles, Floats, Longs, kernel
from newsecho.retrieval.queries import Queries, distinct_words, vector_of
from newsecho.text.idf import blended_idf
from newsecho.transport.solver import fill_costs
from newsecho.window.leads import WORD_SHIFT
from newsecho.window.ragged import row_of
from newsecho.window.window import WindowArrays


class PostCloud(NamedTuple):
    """The post's distinct words that have a vector."""

    words: Longs
    weights: Doubles
    vectors: Floats


@kernel
def post_cloud(queries: Queries, post: int, by_idf: bool) -> PostCloud:
    """The post as words weighed by their counts and, if `by_idf`, their IDF."""
    words, counts = distinct_words(queries, post)
    weights, vectors = np.empty(len(words)), np.empty((len(words), queries.table.shape[1]), np.float32)
    known = 0
    for place, word in enumerate(words):
        if queries.words.rows[word] >= 0:
            words[known], weights[known] = word, counts[place] * (queries.words.idf[word] if by_idf else 1.0)
            vector = vector_of(queries, word)
            for axis in range(len(vector)):
                vectors[known, axis] = vector[axis]
            known += 1
    return PostCloud(words[:known], _normalised(weights[:known]), vectors[:known])


@kernel
def compare(window: WindowArrays, post: PostCloud, slot: int, by_idf: bool) -> tuple[Longs, Doubles, Floats]:
    """The lead's words and weights, and the costs from the post's words to them."""
    entries = row_of(window.leads.entries, slot)
    words, weights = np.empty(len(entries), np.int64), np.empty(len(entries))
    for place, entry in enumerate(entries):
        word = words[place] = entry >> WORD_SHIFT
        weights[place] = entry & (1 << WORD_SHIFT) - 1
        if by_idf:
            stories = window.terms.story_counts[window.leads.terms[word]]
            weights[place] *= blended_idf(window.leads.general_idf[word], stories, window.story_count)
    costs = np.empty((len(post.words), len(words)), np.float32)
    fill_costs(costs, post.vectors, window.leads.vectors, words)
    return words, _normalised(weights), costs


@kernel
def _normalised(weights: Doubles) -> Doubles:
    total = weights.sum()
    for place in range(len(weights)):
        weights[place] /= total
    return weights
