"""Ways to score a post against an article, to set beside the fitted score. Higher is nearer."""

import functools
from collections import Counter
from collections.abc import Callable

import numpy as np
import scipy.special

from newsecho.batches.kinds import EmbeddedPosts
from newsecho.core.arrays import Doubles, Floats, Longs, nonzero_rows
from newsecho.retrieval.queries import Queries, mean_vectors
from newsecho.scoring.bounds import complete_features
from newsecho.scoring.candidates import Candidates
from newsecho.scoring.clouds import compare, post_cloud
from newsecho.scoring.feature_table import BM25, COSINE, WMD
from newsecho.scoring.features import describe
from newsecho.text.idf import blended_idf, general_idf
from newsecho.text.terms import term_of
from newsecho.transport.pot import pot
from newsecho.transport.solver import Problem, solve, word_costs
from newsecho.window.window import Window

_SINKHORN_REGULARISATION = 0.1
# Dirichlet smoothing for KL, which is infinite without any: the article is padded with this many general words.
_SMOOTHING_WORDS = 300


class Rankers:
    """`texts` has each article's words, by slot."""

    def __init__(self, window: Window, batch: EmbeddedPosts, queries: Queries, texts: dict[int, list[str]]) -> None:
        self._window, self._batch, self._queries, self._texts = window, batch, queries, texts
        # Pairs are taken article by article, so only the current one is worth keeping.
        self._whole = functools.lru_cache(1)(self._embed_whole)
        self._terms = functools.lru_cache(1)(lambda slot: Counter(map(term_of, texts[slot])))

    def score(self, name: str, posts: Longs, slots: Longs) -> Doubles:
        """The named ranker's score for each post against the article in the matching place of `slots`."""
        if name in ("rwmd", "cosine", "bm25"):
            means, own = mean_vectors(self._queries, posts), slots[:, None].copy()
            pairs = Candidates(posts, own, describe(self._window.arrays(), self._queries, posts, own, means))
            features = complete_features(self._window, self._queries, pairs, True) if name == "rwmd" else pairs.features
            column, sign = {"rwmd": (WMD, -1), "cosine": (COSINE, 1), "bm25": (BM25, 1)}[name]
            return sign * features[:, 0, column].astype(np.float64)
        distance, scores = self._distance(name), np.empty(len(posts))
        for pair in np.argsort(slots, kind="stable").tolist():
            scores[pair] = -distance(int(posts[pair]), int(slots[pair]))
        return scores

    def _distance(self, name: str) -> Callable[[int, int], float]:
        distances: dict[str, Callable[[int, int], float]] = {
            "wmd-tf": lambda post, slot: solve(*self._to_lead(post, slot, False))[0],
            "wmd-idf": lambda post, slot: solve(*self._to_lead(post, slot, True))[0],
            "wmd-tf-whole": lambda post, slot: solve(*self._to_whole(post, slot, False))[0],
            "wmd-idf-whole": lambda post, slot: solve(*self._to_whole(post, slot, True))[0],
            "sinkhorn": self._sinkhorn,
            "kl": self._kullback_leibler,
            "js": self._jensen_shannon,
        }
        return distances[name]

    def _to_lead(self, post: int, slot: int, by_idf: bool) -> Problem:
        cloud = post_cloud(self._queries, post, by_idf)
        _, weights, costs = compare(self._window.arrays(), cloud, slot, by_idf)
        return cloud.weights, weights, costs

    def _to_whole(self, post: int, slot: int, by_idf: bool) -> Problem:
        cloud = post_cloud(self._queries, post, by_idf)
        counts, idf, vectors = self._whole(slot)
        weights = counts * idf if by_idf else counts
        return cloud.weights, weights / weights.sum(), word_costs(cloud.vectors, vectors)

    def _embed_whole(self, slot: int) -> tuple[Doubles, Doubles, Floats]:
        model, arrays, counts = self._window.model, self._window.arrays(), Counter(self._texts[slot])
        words = list(counts)
        stories = arrays.terms.story_counts[self._window.terms.vocabulary.find(list(map(term_of, words)))]
        general = general_idf(model.surprisal(model.rows(words)))
        idf = np.array([blended_idf(*word, arrays.story_count) for word in zip(general, stories, strict=True)])
        vectors = model.vectors(words)
        known = nonzero_rows(vectors)
        return np.array(list(counts.values()), np.float64)[known], idf[known], vectors[known]

    def _sinkhorn(self, post: int, slot: int) -> float:
        left, right, costs = self._to_lead(post, slot, True)
        plan = pot().bregman.sinkhorn_knopp(
            left, right, costs.astype(np.float64), _SINKHORN_REGULARISATION, stopThr=1e-4
        )
        return float((plan * costs).sum())

    def _shares(self, post: int, slot: int) -> tuple[Doubles, Doubles, Doubles]:
        """For each of the post's terms: its share of the post, its count in the article, its general frequency."""
        batch, model = self._batch, self._window.model
        tokens = batch.tokens[batch.offsets[post] : batch.offsets[post + 1]].tolist()
        counts, words = Counter(batch.terms[token] for token in tokens), {batch.terms[token]: token for token in tokens}
        general = np.exp(-model.surprisal(model.rows([batch.words[words[term]] for term in counts])), dtype=np.float64)
        article = np.array([self._terms(slot)[term] for term in counts], np.float64)
        return np.array(list(counts.values())) / len(tokens), article, general

    def _kullback_leibler(self, post: int, slot: int) -> float:
        own, counts, general = self._shares(post, slot)
        smoothed = (counts + _SMOOTHING_WORDS * general) / (len(self._texts[slot]) + _SMOOTHING_WORDS)
        return float(scipy.special.rel_entr(own, smoothed).sum())

    def _jensen_shannon(self, post: int, slot: int) -> float:
        own, counts, _ = self._shares(post, slot)
        shared = counts / len(self._texts[slot])
        middle = (own + shared) / 2
        # Each of the article's other terms is half of the middle distribution.
        others = (1 - shared.sum()) * np.log(2)
        return (
            float(scipy.special.rel_entr(own, middle).sum() + scipy.special.rel_entr(shared, middle).sum() + others) / 2
        )
