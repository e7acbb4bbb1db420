"""A second opinion, from a sentence encoder, on the posts that the score leaves in doubt."""

import functools
import html

import numpy as np

from newsecho.arrays import Doubles, Floats
from newsecho.matching.best_pairs import Scored, ranked
from newsecho.matching.calibration import Verification, log_odds
from newsecho.records import Article
from newsecho.text.links import LINK
from newsecho.vectors.encoder import OnnxEncoder

VERIFIED_PAIRS = 3
VERIFY_FEATURES = ("log_odds", "cosine", "cosine_shortfall")
_MAX_TOKENS = 80
_MAX_CHARACTERS = 700
_CACHED_TEXTS = 20_000


class SentenceCosines:
    def __init__(self, repository: str) -> None:
        self._encoder = OnnxEncoder(repository, max_tokens=_MAX_TOKENS, threads=1)
        self._vector = functools.lru_cache(_CACHED_TEXTS)(self._encode)

    def features(self, text: str, articles: list[Article], odds: list[float]) -> Doubles:
        post = self._vector(LINK.sub("", html.unescape(text[:_MAX_CHARACTERS])))
        cosines = np.array([post @ self._vector(f"{one.title}. {one.text}"[:_MAX_CHARACTERS]) for one in articles])
        return np.column_stack([odds, cosines, cosines - cosines.max()])

    def _encode(self, text: str) -> Floats:
        # One at a time: 8-bit activations are scaled by batch, so neighbours would change a post's score.
        return self._encoder([text])[0]


class Verifier:
    def __init__(self, verification: Verification) -> None:
        self._cosines = SentenceCosines(verification.encoder)
        self._model = verification.revised.model
        self._lowest, self._sure = log_odds(verification.doubt), log_odds(verification.sure)

    def doubts(self, best: list[Scored]) -> bool:
        return bool(best) and self._lowest <= best[0].log_odds < self._sure

    def revise(self, text: str, best: list[Scored]) -> list[Scored]:
        doubted = [one for one in best[:VERIFIED_PAIRS] if one.log_odds >= self._lowest]
        articles, odds = [one.candidate.article for one in doubted], [one.log_odds for one in doubted]
        revised = self._model(self._cosines.features(text, articles, odds), VERIFY_FEATURES).tolist()
        verified = [one._replace(log_odds=new) for one, new in zip(doubted, revised, strict=True)]
        # The rest were never looked at, so they may not overtake those that were.
        rest = [one._replace(log_odds=min(one.log_odds, *revised) - 1e-6) for one in best[len(doubted) :]]
        return ranked(verified) + rest
