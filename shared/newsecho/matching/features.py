"""What the score knows of a post and a candidate. Provisional."""

import numpy as np

from newsecho.arrays import Doubles, Floats, Longs, kernel
from newsecho.matching.queries import Queries, distinct_words, dot, vector_of
from newsecho.matching.retrieval import K1, B
from newsecho.rarity import blended_idf
from newsecho.transport import fill_costs, nearest_costs
from newsecho.window.leads import ONE_MORE, WORD_SHIFT
from newsecho.window.ragged import row_of
from newsecho.window.term_index import TITLE_BOOST
from newsecho.window.window import WindowArrays

FEATURES = ("wmd", "rwmd_post", "rwmd_lead", "bm25", "cosine", "bm25_margin", "cosine_margin", "post_mass")
WMD = 0


@kernel
def post_cloud(queries: Queries, post: int, by_idf: bool) -> tuple[Longs, Doubles]:
    words, counts = distinct_words(queries, post)
    known = queries.words.rows[words] >= 0
    words, weights = words[known], counts[known].astype(np.float64)
    if by_idf:
        weights *= queries.words.idf[words]
    return words, weights / weights.sum()


@kernel
def lead_cloud(window: WindowArrays, slot: int, by_idf: bool) -> tuple[Longs, Doubles]:
    entries = row_of(window.leads.entries, slot)
    words, weights = np.empty(len(entries), np.int64), np.empty(len(entries))
    for place, entry in enumerate(entries):
        word = words[place] = entry >> WORD_SHIFT
        weights[place] = (entry & (1 << WORD_SHIFT) - 1) // ONE_MORE
        if by_idf:
            stories = window.terms.story_counts[window.leads.terms[word]]
            weights[place] *= blended_idf(window.leads.general_idf[word], stories, window.story_count)
    return words, weights / weights.sum()


@kernel
def pair_costs(window: WindowArrays, queries: Queries, words: Longs, lead: Longs) -> Floats:
    vectors = np.empty((len(words), queries.table.shape[1]), np.float32)
    for place, word in enumerate(words):
        vectors[place] = vector_of(queries, word)
    costs = np.empty((len(words), len(lead)), np.float32)
    fill_costs(costs, vectors, np.arange(len(words)), window.leads.vectors, lead)
    return costs


@kernel
def describe(window: WindowArrays, queries: Queries, posts: Longs, slots: Longs, means: Floats, by_idf: bool) -> Floats:
    features = np.zeros((len(posts), slots.shape[1], 8), np.float32)
    for place, post in enumerate(posts):
        words, weights = post_cloud(queries, post, by_idf)
        for column, slot in enumerate(slots[place]):
            if slot < 0:
                continue
            row = features[place, column]
            lead, lead_weights = lead_cloud(window, slot, by_idf)
            a, b = nearest_costs(pair_costs(window, queries, words, lead))
            row[1], row[2] = (a * weights).sum(), (b * lead_weights).sum()
            row[0] = max(row[1], row[2])
            sequence = row_of(window.terms.sequences, slot)
            for word in distinct_words(queries, post)[0]:
                hits = sequence == queries.words.terms[word]
                tf = hits.sum() + (TITLE_BOOST - 1) * hits[: window.terms.title_lengths[slot]].sum()
                row[3] += (
                    queries.words.idf[word]
                    * tf
                    * (K1 + 1)
                    / (tf + K1 * (1 - B + B * len(sequence) / window.mean_length))
                )
            row[3] = np.log1p(row[3])
            row[4] = dot(means[place], window.leads.means[slot])
            row[7] = np.log1p(queries.words.idf[words].sum())
        for column in range(slots.shape[1]):
            for source, floor in ((3, 2.5), (4, 0.3)):
                rival = floor
                for other in range(slots.shape[1]):
                    if other != column:
                        rival = max(rival, features[place, other, source])
                features[place, column, source + 2] = features[place, column, source] - rival
    return features
