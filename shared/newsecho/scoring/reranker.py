"""A second opinion, from a sentence encoder, on the posts that the score leaves in doubt."""

import functools
import html
from collections.abc import Sequence

import numpy as np

from newsecho.batches.kinds import Tally
from newsecho.core.arrays import Doubles, Floats
from newsecho.core.records import Article
from newsecho.core.settings import VERIFIED_PAIRS
from newsecho.scoring.best_pairs import Scored, ranked
from newsecho.scoring.calibration import Verification, log_odds
from newsecho.text.links import LINK
from newsecho.vectors.encoder import OnnxEncoder

VERIFY_FEATURES = ("log_odds", "dissent")
# Pairs that score between these are in doubt.
_HOPELESS, _SURE = log_odds(0.02), log_odds(0.9)
# Dissent is how far the cosine falls short of this, at which two texts plainly agree.
_AGREEMENT = 0.65
# What the encoder usually says of a hopeless pair.
_ASSUMED_DISSENT = 0.45
_MAX_TOKENS = 128
_MAX_CHARACTERS = 700
_CACHED_TEXTS = 20_000


def in_doubt(odds: Sequence[float]) -> int:
    """How many of a post's pairs, best first, go to the encoder."""
    return 0 if odds[0] >= _SURE else sum(one >= _HOPELESS for one in odds[:VERIFIED_PAIRS])


class SecondOpinion:
    def __init__(self, repository: str) -> None:
        self._encoder = OnnxEncoder(repository, max_tokens=_MAX_TOKENS, threads=1)
        self._vector = functools.lru_cache(_CACHED_TEXTS)(self._encode)

    def __call__(self, text: str, articles: Sequence[Article], odds: Sequence[float]) -> Doubles:
        """`VERIFY_FEATURES` for a post's pairs, best first."""
        dissent = np.full(len(odds), 0 if odds[0] >= _SURE else _ASSUMED_DISSENT, np.float64)
        for place, article in enumerate(articles[: in_doubt(odds)]):
            post = self._vector(LINK.sub("", html.unescape(text[:_MAX_CHARACTERS])))
            opening = self._vector(f"{article.title}. {article.text}"[:_MAX_CHARACTERS])
            dissent[place] = max(_AGREEMENT - float(post @ opening), 0)
        return np.column_stack([odds, dissent])

    def _encode(self, text: str) -> Floats:
        # One at a time: 8-bit activations are scaled by batch, so neighbours would change a post's score.
        return self._encoder([text])[0]


class Verifier:
    def __init__(self, verification: Verification) -> None:
        self._second_opinion = SecondOpinion(verification.encoder)
        self._model = verification.revised.model

    def __call__(self, text: str, best: list[Scored], tally: Tally) -> list[Scored]:
        odds = [one.log_odds for one in best]
        tally.verified += in_doubt(odds) > 0
        revised = self._model(self._second_opinion(text, [one.article for one in best], odds), VERIFY_FEATURES)
        return ranked([one._replace(log_odds=new) for one, new in zip(best, revised.tolist(), strict=True)])
