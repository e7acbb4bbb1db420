"""Ways to score a post against an article: the fitted score, and others to set beside it. Higher is nearer."""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.special

from newsecho.batches.kinds import passage_of
from newsecho.core.arrays import Doubles, Floats, Longs, nonzero_rows
from newsecho.offline.evaluation.top_ranks import Scores
from newsecho.scoring.calibration import log_odds, probability
from newsecho.scoring.clouds import compare, post_cloud
from newsecho.scoring.feature_table import BM25, COSINE, FEATURES, WMD
from newsecho.scoring.reranker import RankedPost, reranker_of
from newsecho.stages.search import FirstPass
from newsecho.stages.setup import Setup
from newsecho.text.idf import blended_idf, general_idf
from newsecho.text.terms import term_of
from newsecho.transport.pot import pot
from newsecho.transport.solver import Problem, solve, word_costs

_SINKHORN_REGULARISATION = 0.1
# Dirichlet smoothing for KL, which is infinite without any: the article is padded with this many general words.
_SMOOTHING_WORDS = 300
# The steps to which a bound on reranked log-odds is rounded up. Further out, a probability is too near 0 or 1.
_REVISED = np.arange(-25, 25, 0.1)


class Rankers:
    """`texts` has each article's words, by slot."""

    def __init__(self, setup: Setup, first_pass: FirstPass, texts: dict[int, list[str]]) -> None:
        self._setup, self._first_pass, self._texts = setup, first_pass, texts
        self._window, self._batch, self._queries = first_pass.window, first_pass.batch, first_pass.queries
        # Pairs are taken post by post or article by article, so only the current one is worth keeping.
        self._cloud = functools.lru_cache(1)(functools.partial(post_cloud, self._queries))
        self._whole = functools.lru_cache(1)(self._embed_whole)
        self._terms = functools.lru_cache(1)(lambda slot: Counter(map(term_of, texts[slot])))

    def score(self, name: str, rows: Longs, slots: Longs) -> Scores:
        """A plain ranker's scores of the first pass's texts in `rows`, each against its article in `slots`."""
        first_pass = self._first_pass
        pairs = list(zip(first_pass.texts[rows].tolist(), slots.tolist(), strict=True))
        if name in ("cosine", "bm25"):
            return Scores(first_pass.features(rows, slots, None)[:, COSINE if name == "cosine" else BM25].tolist())
        if name in ("rwmd", "wmd-idf", "wmd-tf"):
            by_idf = name != "wmd-tf"
            relaxed = (-first_pass.features(rows, slots, by_idf)[:, WMD]).tolist()
            if name == "rwmd":
                return Scores(relaxed)
            return Scores(relaxed, lambda pair: -solve(*self._to_lead(*pairs[pair], by_idf))[0])
        distance, scores = self._distance(name), [0.0] * len(pairs)
        for pair in np.argsort(slots, kind="stable").tolist():
            scores[pair] = -distance(*pairs[pair])
        return Scores(scores)

    def fitted(self, rows: Longs, slots: Longs, alone: Floats) -> Scores:
        """The log-odds that the matcher gives each text with that article as its only candidate.

        `alone` has the pairs' features were there no other article.
        """
        setup, first_pass, model = self._setup, self._first_pass, self._first_pass.model
        pairs = list(zip(first_pass.texts[rows].tolist(), slots.tolist(), strict=True))
        # Rivals change only the margins, so the word distances, which cost the most, need not be taken again.
        features = alone + (
            first_pass.features(rows, slots, None, rivals=True) - first_pass.features(rows, slots, None)
        )
        reranker = reranker_of(setup.calibration, setup.sentence_cosines())
        passages = [passage_of(self._batch, text) for text, _ in pairs]
        relaxed = model.log_odds(features, FEATURES)

        def exact(pair: int) -> float:
            wmd, _ = solve(*self._to_lead(*pairs[pair], first_pass.by_idf))
            odds = float(relaxed[pair]) + model.weights["wmd"] * max(wmd - float(features[pair, WMD]), 0)
            if reranker:
                post = RankedPost(passages[pair].text, [self._window[pairs[pair][1]].article], [odds])
                odds = reranker.rerank([post])[0].log_odds[0]
            return odds - passages[pair].discount

        most = np.append(_REVISED, np.inf)[self._gates.searchsorted(relaxed, "right")] if reranker else relaxed
        return Scores((most - [one.discount for one in passages]).tolist(), exact)

    @functools.cached_property
    def _gates(self) -> Doubles:
        """For each of `_REVISED`, the least log-odds from which the reranker may raise a pair to it."""
        calibration, settings = self._setup.calibration, self._setup.settings
        rankings = (calibration.ranking(replace(settings, min_score=probability(odds))) for odds in _REVISED.tolist())
        return np.array([log_odds(ranking.threshold) for ranking in rankings])

    def _distance(self, name: str) -> Callable[[int, int], float]:
        distances: dict[str, Callable[[int, int], float]] = {
            "wmd-tf-whole": lambda post, slot: solve(*self._to_whole(post, slot, False))[0],
            "wmd-idf-whole": lambda post, slot: solve(*self._to_whole(post, slot, True))[0],
            "sinkhorn": self._sinkhorn,
            "kl": self._kullback_leibler,
            "js": self._jensen_shannon,
        }
        return distances[name]

    def _to_lead(self, post: int, slot: int, by_idf: bool) -> Problem:
        cloud = self._cloud(post, by_idf)
        _, weights, costs = compare(self._window.arrays(), cloud, slot, by_idf)
        return cloud.weights, weights, costs

    def _to_whole(self, post: int, slot: int, by_idf: bool) -> Problem:
        cloud = self._cloud(post, by_idf)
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
