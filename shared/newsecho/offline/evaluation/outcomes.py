"""What the matcher would make of labelled examples under given weights, without running it again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Doubles, Flags
from newsecho.offline.evaluation.curves import Curve, precision_recall
from newsecho.offline.evaluation.examples import Examples
from newsecho.scoring.calibration import Ranking, log_odds, probability
from newsecho.scoring.reranker import Reranker


class Outcomes(NamedTuple):
    """For each post: the log-odds of its top candidate, whether that is right, and the post's weight."""

    odds: Doubles
    right: Flags
    weights: Doubles
    posts_with_article: float

    @property
    def curve(self) -> Curve:
        """Precision and recall at every cut."""
        return precision_recall(self.odds, self.right, self.posts_with_article, self.weights)

    def threshold_for(self, precision: float) -> float | None:
        """The lowest probability that gives that precision, if any does."""
        curve = self.curve
        cut = curve.cut_for(precision)
        # Midway to the next score, so that rounding cannot move the cut.
        return None if cut is None else round(probability(float(curve.scores[cut : cut + 2].mean())), 6)

    def at(self, threshold: float) -> tuple[float, float]:
        """Precision and recall at that probability. With nothing matched, both are 0."""
        matched = self.weights * (self.odds >= log_odds(threshold))
        hits = float(matched @ self.right)
        return hits / (matched.sum() or 1), hits / (self.posts_with_article or 1)


def outcomes_of(examples: Sequence[Examples], ranking: Ranking, reranker: Reranker | None = None) -> Outcomes:
    """Over the whole windows among the examples."""
    return joined([_outcomes(one, ranking, reranker) for one in examples if one.is_whole])


def joined(parts: Sequence[Outcomes]) -> Outcomes:
    """The parts' posts together."""
    odds, right, weights, counts = zip(*parts, strict=True)
    return Outcomes(np.concatenate(odds), np.concatenate(right), np.concatenate(weights), sum(counts))


def _outcomes(examples: Examples, ranking: Ranking, reranker: Reranker | None) -> Outcomes:
    odds, grades = examples.odds(ranking), examples.grades
    if reranker and len(odds):
        posts, by_rank = zip(*examples.ranked(ranking), strict=True)
        odds, grades = np.full(odds.shape, -np.inf), np.array(by_rank)
        for row, answer in enumerate(reranker.rerank(posts)):
            odds[row, : len(answer.log_odds)] = answer.log_odds
    right = grades[np.arange(len(odds)), odds.argmax(axis=1)] > 0
    weight = examples.weight
    return Outcomes(odds.max(axis=1), right, np.full(len(odds), weight), weight * examples.posts_with_article)
