"""A batch of posts, weighed against the window, as kernels read it."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np

from newsecho.batches.kinds import EmbeddedPosts
from newsecho.core.arrays import Bytes, Doubles, Floats, Ints, Longs, hot_kernel, inlined, kernel
from newsecho.core.records import epoch_seconds, last_moment
from newsecho.core.settings import eligible_ages
from newsecho.text.idf import blended_idf
from newsecho.window.names import roots_of
from newsecho.window.window import Window

# A post of this many distinct words or fewer is a greeting or a bare name, more often than not.
SHORT_POST = 2


class Words(NamedTuple):
    """For each distinct word of the batch."""

    # The term's number in the window, or -1.
    terms: Longs
    idf: Floats
    general_idf: Floats
    rows: Longs
    roots: Longs


class Queries(NamedTuple):
    """A batch's texts, each searched as a post. Tokens, cases, offsets and vectors are as in `EmbeddedPosts`."""

    tokens: Ints
    cases: Bytes
    offsets: Longs
    words: Words
    table: Floats
    composed: Floats
    # The span in which an article must have been published, for each post. NaN sets no limit.
    earliest: Doubles
    latest: Doubles
    # How many articles are too old for it, and how many are eligible. Together they say which are.
    too_old: Longs
    eligible: Longs


def make_queries(batch: EmbeddedPosts, window: Window, span: timedelta | None) -> Queries:
    """Weigh the batch's words against the window. `span` is how long an article can be matched; None is always."""
    arrays = window.arrays()
    terms = window.terms.vocabulary.find(batch.terms)
    idf = _weigh(terms, batch.general_idf, arrays.terms.story_counts, arrays.story_count)
    earliest = latest = np.full(len(batch.posts), np.nan)
    if span is not None:
        times = np.array([epoch_seconds(time) if (time := post.time) else np.nan for post in batch.posts], np.float64)
        youngest, oldest = eligible_ages(span)
        earliest, latest = times - oldest, times - youngest
        for place, post in enumerate(batch.posts):
            if post.created_until:
                latest[place] = last_moment(post) - youngest
    owners = batch.owners
    earliest, latest = earliest[owners], latest[owners]
    return Queries(
        batch.tokens,
        batch.cases,
        batch.offsets,
        Words(terms, idf, batch.general_idf, batch.rows, roots_of(batch.terms)),
        window.model.table,
        batch.composed,
        earliest,
        latest,
        *window.eligible(earliest, latest),
    )


@kernel
def _weigh(terms: Longs, general: Floats, story_counts: Longs, story_count: int) -> Floats:
    idf = np.empty(len(terms), np.float32)
    for word, term in enumerate(terms):
        idf[word] = blended_idf(general[word], story_counts[term] if term >= 0 else 0, story_count)
    return idf


@inlined
def tokens_of(queries: Queries, post: int) -> Ints:
    """The post's words in order, as places among the batch's."""
    return queries.tokens[queries.offsets[post] : queries.offsets[post + 1]]


@inlined
def cases_of(queries: Queries, post: int) -> Bytes:
    """How each of the post's tokens was written."""
    return queries.cases[queries.offsets[post] : queries.offsets[post + 1]]


@inlined
def vector_of(queries: Queries, word: int) -> Floats:
    """The vector of a word that has one."""
    row = queries.words.rows[word]
    return queries.table[row] if row < len(queries.table) else queries.composed[row - len(queries.table)]


@kernel
def distinct_words(queries: Queries, post: int) -> tuple[Longs, Longs]:
    """The post's words in order of first use, and their counts."""
    tokens = tokens_of(queries, post)
    words, counts = np.empty(len(tokens), np.int64), np.zeros(len(tokens), np.int64)
    found = 0
    for token in tokens:
        place = 0
        while place < found and words[place] != token:
            place += 1
        words[place] = token
        counts[place] += 1
        found = max(found, place + 1)
    return words[:found], counts[:found]


@kernel
def mean_vectors(queries: Queries, posts: Longs) -> Floats:
    """The posts' IDF-weighted means, of length 1."""
    means = np.zeros((len(posts), queries.table.shape[1]), np.float32)
    for place, post in enumerate(posts):
        mean = means[place]
        for word in distinct_words(queries, post)[0]:
            if queries.words.rows[word] >= 0:
                weight, vector = queries.words.idf[word], vector_of(queries, word)
                for axis in range(len(mean)):
                    mean[axis] += weight * vector[axis]
        mean /= max(np.sqrt(dot(mean, mean)), np.float32(1e-9))
    return means


@hot_kernel
def dot(one: Floats, other: Floats | Doubles) -> np.floating:
    """The dot product, with no call to BLAS and no array made."""
    total: np.floating = np.float32(0)
    for axis in range(len(one)):
        total += one[axis] * other[axis]
    return total
