"""Precision and recall over posts, each counted by its best match."""

from dataclasses import dataclass

import numpy as np

from newsecho.core.arrays import Doubles, Flags


@dataclass(frozen=True)
class Curve:
    """A point for each distinct score, from the highest down. Tied scores are one step."""

    scores: Doubles
    precision: Doubles
    recall: Doubles

    @property
    def average_precision(self) -> float:
        """Each step's precision, weighed by the recall that it adds."""
        return float(self.precision @ np.diff(self.recall, prepend=0))

    def cut_for(self, precision: float) -> int | None:
        """The last point that has at least that precision."""
        points = np.flatnonzero(self.precision >= precision)
        return int(points[-1]) if len(points) else None

    def recall_at(self, precision: float) -> float:
        """The most recall at that precision or better, or 0."""
        cut = self.cut_for(precision)
        return 0.0 if cut is None else float(self.recall[cut])


def precision_recall(scores: Doubles, right: Flags, posts_with_article: float, weights: Doubles | None = None) -> Curve:
    """The curve of each post's best score and whether it is right. Recall is out of `posts_with_article`."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf) != 0)
    counted = np.ones(len(order)) if weights is None else weights[order]
    hits = np.cumsum(counted * right[order])[ends]
    return Curve(scores[order][ends], hits / np.cumsum(counted)[ends], hits / (posts_with_article or 1))
