"""The fitted weights that turn features into a probability, and the file that holds them."""

import codecs
import math
from importlib import resources
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from newsecho.core.arrays import Doubles, Floats
from newsecho.core.errors import ModelError
from newsecho.core.settings import Settings, Weighting
from newsecho.scoring.features import FEATURES
from newsecho.scoring.quick_features import QUICK_FEATURES
from newsecho.vectors.cache import write_atomically
from newsecho.vectors.model import Model

FORMAT_VERSION = 1


class Linear(msgspec.Struct, frozen=True):
    """Log-odds as a weighted sum. A feature that is not named weighs 0."""

    intercept: float
    weights: dict[str, float]

    def vector(self, features: tuple[str, ...]) -> Doubles:
        return np.array([self.weights.get(name, 0.0) for name in features])

    def __call__(self, values: Floats | Doubles, features: tuple[str, ...]) -> Doubles:
        """For values whose last axis runs over those features."""
        return self.intercept + np.einsum("...f,f->...", values, self.vector(features))


class Ranking(msgspec.Struct, frozen=True):
    """One way to score a pair, and the least probability that counts as a match under it."""

    model: Linear
    threshold: float
    # No pair scores above what this quicker model allows its post, so early rejection loses nothing.
    ceiling: Linear | None = None

    def at(self, threshold: float | None) -> "Ranking":
        return self if threshold is None else Ranking(self.model, threshold, self.ceiling)


class Verification(msgspec.Struct, frozen=True):
    """How a sentence encoder revises a score: `revised` weighs the score's `log_odds` and the encoder's `dissent`."""

    encoder: str
    revised: Ranking

    def least_score(self, threshold: float | None) -> float:
        """Dissent only lowers a score, so a pair under this cannot reach the threshold and need not be verified."""
        model = self.revised.model
        return probability(
            (log_odds(self.revised.at(threshold).threshold) - model.intercept) / model.weights["log_odds"]
        )


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    # The fingerprint and the name of the word vectors that it was fitted with.
    model: str
    model_name: str
    unit_vectors: bool
    weights: Weighting
    score: Ranking
    wmd: Ranking
    verification: Verification | None = None

    @classmethod
    def load(cls, path: Path, model: Model, weights: Weighting) -> Self:
        """A user's calibration, which holds only for the model and weights that it was fitted with."""
        calibration = cls._decode(path.read_bytes().removeprefix(codecs.BOM_UTF8), str(path), model, weights)
        if calibration.model != model.fingerprint:
            raise ModelError(
                f"{path} was fitted with model {calibration.model} ({calibration.model_name}), but this is "
                f"{model.fingerprint} ({model.name}). Use that model, or run `newsecho calibrate` again."
            )
        return calibration

    @classmethod
    def shipped(cls, model: Model, weights: Weighting) -> Self:
        """The weights fitted for a built-in model, which goes by name: its bytes vary with the CPU that built it.

        Any other model gets the default model's.
        """
        files = {file.name: file for file in (resources.files(__package__) / "weights").iterdir()}
        file = files.get(f"{model.name}-{weights}.json", files[f"default-{weights}.json"])
        return cls._decode(file.read_bytes(), "The shipped calibration", model, weights)

    def save(self, path: Path) -> None:
        text = msgspec.json.format(msgspec.json.encode(self)) + b"\n"
        write_atomically(path, lambda partial: partial.write_bytes(text))

    def ranking(self, settings: Settings) -> Ranking:
        """The ranking that the settings ask for, with the least score at which a pair is still of interest."""
        if not settings.verify:
            return (self.wmd if settings.rank == "wmd" else self.score).at(settings.min_score)
        if self.verification is None:
            raise ModelError("This calibration was fitted without --verify. Run `newsecho calibrate --verify`.")
        return self.score.at(self.verification.least_score(settings.min_score))

    @classmethod
    def _decode(cls, text: bytes, place: str, model: Model, weights: Weighting) -> Self:
        try:
            version = msgspec.json.decode(text, type=_Versioned).version
            if version != FORMAT_VERSION:
                raise ModelError(f"{place} has format {version}; this newsecho reads format {FORMAT_VERSION}.")
            calibration = msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise ModelError(f"{place} is not a calibration file: {error}.") from error
        calibration._check(place, model, weights)
        return calibration

    def _check(self, place: str, model: Model, weights: Weighting) -> None:
        if self.unit_vectors != model.unit:
            kinds = {True: "unit", False: "unnormalised"}
            raise ModelError(
                f"{place} was fitted on {kinds[self.unit_vectors]} vectors, but the model's are {kinds[model.unit]}."
            )
        if self.weights != weights:
            raise ModelError(f"{place} was fitted with --weights {self.weights}, not {weights}.")
        revision = self.verification.revised.model.weights if self.verification else None
        if revision is not None and not revision.get("log_odds", 0) > 0 >= revision.get("dissent", 0):
            raise ModelError(f"{place} must give log_odds a positive weight, and dissent none or a negative one.")
        for ranking in (self.score, self.wmd):
            if unknown := ranking.model.weights.keys() - set(FEATURES):
                raise ModelError(f"{place} weighs unknown features: {', '.join(sorted(unknown))}.")
            # Otherwise RWMD would not bound the score from above, and skipping a solve could lose a match.
            if ranking.model.weights.get("wmd", 0) >= 0:
                raise ModelError(f"{place} must give wmd a negative weight.")
            if ranking.ceiling and (unknown := ranking.ceiling.weights.keys() - set(QUICK_FEATURES)):
                raise ModelError(f"{place} has a ceiling with unknown features: {', '.join(sorted(unknown))}.")
        for ranking in (self.score, self.wmd, *([self.verification.revised] if self.verification else [])):
            if not 0 <= ranking.threshold <= 1:
                raise ModelError(f"{place} has the threshold {ranking.threshold}, which is no probability.")


class _Versioned(msgspec.Struct):
    version: int


def log_odds(probability: float) -> float:
    if probability <= 0 or probability >= 1:
        return math.copysign(math.inf, probability - 0.5)
    return math.log(probability / (1 - probability))


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(-log_odds, 700)))
