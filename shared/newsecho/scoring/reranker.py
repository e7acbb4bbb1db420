"""Revising the scores of a batch's posts with a slower model: a sentence encoder, for the posts in doubt."""

import functools
import html
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from newsecho.core.arrays import Doubles, Floats
from newsecho.core.records import Article
from newsecho.core.settings import VERIFIED_PAIRS
from newsecho.scoring.calibration import Linear, log_odds
from newsecho.scoring.feature_table import RERANK_FEATURES
from newsecho.text.links import LINK
from newsecho.text.outlets import headline_of
from newsecho.vectors.encoder import Encoder, OnnxEncoder

# Pairs that score between these are in doubt.
_HOPELESS, _SURE = log_odds(0.02), log_odds(0.9)
# Dissent is how far the cosine falls short of this, at which two texts plainly agree.
_AGREEMENT = 0.65
# What the encoder usually says of a hopeless pair.
_ASSUMED_DISSENT = 0.45
_MAX_TOKENS = 128
_MAX_CHARACTERS = 700
_CACHED_TEXTS = 20_000


class RankedPost(NamedTuple):
    """A post's text, and its one or more best articles with their log-odds, best first."""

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
        """An answer for each post of a batch, which must not depend on the other posts."""


def pairs_in_doubt(odds: Sequence[float]) -> int:
    """How many of a post's pairs, best first, go to the encoder."""
    return 0 if odds[0] >= _SURE else sum(one >= _HOPELESS for one in odds[:VERIFIED_PAIRS])


def load_rerank_encoder(repository: str) -> Encoder:
    """The encoder that a calibration names, set up as it is for both fitting and matching."""
    return OnnxEncoder(repository, max_tokens=_MAX_TOKENS, threads=1)


class EncoderFeatures:
    """Computes `RERANK_FEATURES`, for fitting and for matching. It remembers the vectors of recent texts."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._vector = functools.lru_cache(_CACHED_TEXTS)(self._encode)

    def describe(self, posts: Sequence[RankedPost]) -> list[Doubles]:
        """For each post, an array of its articles × `RERANK_FEATURES`."""
        columns = ({"log_odds": post.log_odds, "dissent": self._dissent(post)} for post in posts)
        return [np.column_stack([by_name[name] for name in RERANK_FEATURES]) for by_name in columns]

    def _dissent(self, post: RankedPost) -> list[float]:
        dissent = [0.0 if post.log_odds[0] >= _SURE else _ASSUMED_DISSENT] * len(post.articles)
        for place, article in enumerate(post.articles[: pairs_in_doubt(post.log_odds)]):
            own = self._vector(LINK.sub("", html.unescape(post.text[:_MAX_CHARACTERS])))
            opening = self._vector(f"{headline_of(article)}. {article.text}"[:_MAX_CHARACTERS])
            dissent[place] = max(_AGREEMENT - float(own @ opening), 0.0)
        return dissent

    def _encode(self, text: str) -> Floats:
        # One at a time: 8-bit activations are scaled by batch, so neighbours would change a post's score.
        return self._encoder.encode([text])[0]


class EncoderReranker:
    """The `Reranker` of `--verify`. `model` weighs `RERANK_FEATURES`; only posts in doubt are encoded."""

    def __init__(self, model: Linear, encoder: Encoder) -> None:
        self._model, self._features = model, EncoderFeatures(encoder)

    def rerank(self, posts: Sequence[RankedPost]) -> list[Reranked]:
        """Each post's revised log-odds."""
        return [
            Reranked(self._model.log_odds(features, RERANK_FEATURES).tolist(), pairs_in_doubt(post.log_odds) > 0)
            for post, features in zip(posts, self._features.describe(posts), strict=True)
        ]
