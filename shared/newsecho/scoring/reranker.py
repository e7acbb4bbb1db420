"""Revising the scores of a batch's posts with a slower model: a sentence encoder, for the posts in doubt."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from newsecho.core.records import Article
from newsecho.scoring.calibration import GATE, SURPRISE, Calibration, Linear, log_odds, usual_cosine
from newsecho.scoring.sentence_cosines import SentenceCosines

# A pair is in doubt between these log-odds. Reading surer ones measured no better.
_HOPELESS, _SURE = log_odds(GATE), log_odds(0.8)
# Under a calibration with a high threshold, doubt lasts until this far above it.
_SURE_ABOVE = 1.7
_MOST_READ = 3


class RankedPost(NamedTuple):
    """A text of a post, and its one or more best articles with their log-odds, best first."""

    text: str
    articles: Sequence[Article]
    log_odds: Sequence[float]


class Reranked(NamedTuple):
    """A post's new log-odds, in the order of its articles, and whether the slower model had to read the post."""

    log_odds: list[float]
    verified: bool


class Reranker(Protocol):
    """What the `score` stage needs of a slower model."""

    def rerank(self, posts: Sequence[RankedPost]) -> list[Reranked]:
        """An answer for each post of a batch, which must not depend on the other posts.

        No pair may rise by more than `Verification.gate` allows for, since the earlier stages drop pairs by it.
        """


class EncoderReranker:
    """Weighs a pair's log-odds and its encoder cosine by `model`. A pair that is not read has the usual cosine.

    A pair in a language that the encoder cannot read keeps its log-odds. `threshold` is the calibration's own.
    """

    def __init__(self, model: Linear, cosines: SentenceCosines, threshold: float = 0.0) -> None:
        self._sure = max(_SURE, log_odds(threshold) + _SURE_ABOVE)
        self._cosines, self._intercept = cosines, model.intercept
        self._odds_weight = model.weights["log_odds"]
        self._cosine_weight = model.weights.get("encoder_cosine", 0.0)

    def rerank(self, posts: Sequence[RankedPost]) -> list[Reranked]:
        """Each post's revised log-odds."""
        return list(map(self._rerank, posts))

    def _rerank(self, post: RankedPost) -> Reranked:
        if not self._cosines.can_read(post.text):
            return Reranked(list(post.log_odds), False)
        revised, best, verified = list[float](), -math.inf, False
        may_read = _MOST_READ if post.log_odds[0] < self._sure else 0
        for place, (article, odds) in enumerate(zip(post.articles, post.log_odds, strict=True)):
            cosine, is_readable = usual_cosine(odds), self._cosines.can_read_article(article)
            if is_readable and odds < _HOPELESS:
                odds = min(self._revised(odds, cosine), odds)
            elif is_readable:
                if place < may_read and self._revised(odds, cosine + SURPRISE) > best:
                    cosine, verified = min(self._cosines.between(post.text, article), cosine + SURPRISE), True
                odds = self._revised(odds, cosine)
            revised.append(odds)
            best = max(best, odds)
        return Reranked(revised, verified)

    def _revised(self, odds: float, cosine: float) -> float:
        return self._intercept + self._odds_weight * odds + self._cosine_weight * cosine


def reranker_of(calibration: Calibration, cosines: SentenceCosines | None) -> EncoderReranker | None:
    """The calibration's reranker. None if it was fitted without an encoder, or none is given."""
    if not (calibration.verification and cosines):
        return None
    revised = calibration.verification.revised
    return EncoderReranker(revised.model, cosines, revised.threshold)
