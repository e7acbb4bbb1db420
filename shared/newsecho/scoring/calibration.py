"""The fitted weights that turn features into a probability, and the file that holds them."""

import codecs
import math
import warnings
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Annotated, Self

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from newsecho.core.arrays import Doubles, Floats
from newsecho.core.errors import ModelError
from newsecho.core.settings import Settings, Weighting
from newsecho.scoring.feature_table import FEATURES, FEATURES_VERSION, QUICK_FEATURES, RERANK_FEATURES, redefined_since
from newsecho.vectors.cache import write_atomically
from newsecho.vectors.model import Model

FORMAT_VERSION = 1
# A pair that scores less is not worth the sentence encoder's time, and so is never raised by it.
GATE = 0.02
# The cosine that the encoder usually gives a pair: so much at even odds, rising with the log-odds between two limits.
USUAL_COSINE, _USUAL_RISE, _USUAL_LIMITS = 0.48, 0.045, (0.15, 0.75)
# Few cosines are higher than usual by more than this, and none counts for more. So a pair that would stay under the
# threshold even then need not be read.
SURPRISE = 0.2
# Above even odds a ceiling rises so many times faster, and leaves the order of likely matches to the full score.
_CEILING_RISE = 4


class Linear(msgspec.Struct, frozen=True):
    """Log-odds as a weighted sum. A feature that is not named weighs 0."""

    intercept: float
    weights: dict[str, float]

    def vector(self, features: tuple[str, ...]) -> Doubles:
        """The weights in the order of those features."""
        return np.array([self.weights.get(name, 0.0) for name in features])

    def log_odds(self, values: Floats | Doubles, features: tuple[str, ...]) -> Doubles:
        """For values whose last axis runs over those features."""
        return self.intercept + np.einsum("...f,f->...", values, self.vector(features))


class Ranking(msgspec.Struct, frozen=True):
    """One way to score a pair, and the least probability that counts as a match under it."""

    model: Linear
    threshold: float
    # No pair scores above what this quicker model allows its post, so a post can be rejected by it alone.
    ceiling: Linear | None = None

    def at(self, threshold: float | None) -> "Ranking":
        """The same with another threshold, if one is given."""
        return self if threshold is None else Ranking(self.model, threshold, self.ceiling)

    def ceilings(self, quick_features: Floats) -> Doubles:
        """The most log-odds that each post may get, from an array of posts × `QUICK_FEATURES`."""
        if self.ceiling is None:
            return np.full(len(quick_features), np.inf)
        odds = self.ceiling.log_odds(quick_features, QUICK_FEATURES)
        return np.maximum(odds, _CEILING_RISE * odds)

    def weighed_features(self) -> set[str]:
        """The names that the model or its ceiling weighs."""
        return {*self.model.weights, *(self.ceiling.weights if self.ceiling else ())}


def ceiling_excess(best: float | Doubles, ceiling: float | Doubles) -> Doubles:
    """By how much all of a post's log-odds are lowered, so that the best is at most its ceiling and the order stays."""
    return np.maximum(best - ceiling, 0.0)


def usual_cosine(odds: float) -> float:
    """What the sentence encoder usually gives a pair with those log-odds."""
    return min(max(USUAL_COSINE + _USUAL_RISE * odds, _USUAL_LIMITS[0]), _USUAL_LIMITS[1])


class Verification(msgspec.Struct, frozen=True):
    """How a sentence encoder revises a score: `revised` weighs the score's `log_odds` and the `encoder_cosine`."""

    encoder: str
    revised: Ranking

    def gate(self, threshold: float) -> float:
        """The least score of a pair that may end at the threshold or over it."""
        # The most that a pair can get rises with its log-odds, and is linear between these.
        odds = np.array([-1e3, *((limit - USUAL_COSINE) / _USUAL_RISE for limit in _USUAL_LIMITS), 1e3])
        cosines = np.array(list(map(usual_cosine, odds))) + SURPRISE
        most = self.revised.model.log_odds(np.column_stack([odds, cosines]), RERANK_FEATURES)
        # A pair that the encoder cannot read keeps its score.
        return min(max(probability(float(np.interp(log_odds(threshold), most, odds))), GATE), threshold)


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """All that was fitted for one model. In memory it always weighs the present features; its file says which."""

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
    def load(
        cls, path: Path, model: Model, weights: Weighting, notify: Callable[[str], object] = warnings.warn
    ) -> Self:
        """A user's calibration, which holds only for the model and weights that it was fitted with.

        Where it weighs a feature that has been redefined since, shipped weights take the place of its own, and
        `notify` is told. The file is left as it is. Raises ModelError for a file that cannot be used.
        """
        calibration, version = cls._decode(path.read_bytes().removeprefix(codecs.BOM_UTF8), str(path))
        calibration._check_fit(str(path), model, weights)
        if calibration.model != model.fingerprint:
            raise ModelError(
                f"{path} was fitted with model {calibration.model} ({calibration.model_name}), but this is "
                f"{model.fingerprint} ({model.name}). Use that model, or run `newsecho calibrate` again."
            )
        if version < FEATURES_VERSION:
            calibration = calibration._migrated(version, str(path), model, notify)
        calibration._check_weights(str(path))
        return calibration

    @classmethod
    def shipped(cls, model: Model, weights: Weighting) -> Self:
        """The weights fitted for a built-in model, which goes by name: its bytes vary with the CPU that built it.

        Any other model gets the default model's.
        """
        files = {file.name: file for file in (resources.files(__package__) / "weights").iterdir()}
        file = files.get(f"{model.name}-{weights}.json", files[f"default-{weights}.json"])
        place = "The shipped calibration"
        calibration, version = cls._decode(file.read_bytes(), place)
        if version != FEATURES_VERSION:
            raise ModelError(f"{place} {file.name} has features version {version}, not {FEATURES_VERSION}.")
        calibration._check_fit(place, model, weights)
        calibration._check_weights(place)
        return calibration

    def save(self, path: Path) -> None:
        """Write it as JSON, with the versions of the format and of the features."""
        content = asdict(_Versions(FORMAT_VERSION, FEATURES_VERSION)) | asdict(self)
        text = msgspec.json.format(msgspec.json.encode(content)) + b"\n"
        write_atomically(path, lambda partial: partial.write_bytes(text))

    def ranking(self, settings: Settings) -> Ranking:
        """The ranking that the settings ask for, with the least score at which a pair is still of interest."""
        if not (settings.reranks and self.verification):
            return (self.wmd if settings.rank == "wmd" else self.score).at(settings.min_score)
        return self.score.at(self.verification.gate(self.verification.revised.at(settings.min_score).threshold))

    @classmethod
    def _decode(cls, text: bytes, place: str) -> tuple[Self, int]:
        """The file's content, and the version of the features that it weighs."""
        try:
            versions = msgspec.json.decode(text, type=_Versions)
            if versions.version != FORMAT_VERSION:
                raise ModelError(f"{place} has format {versions.version}; this newsecho reads format {FORMAT_VERSION}.")
            if versions.features_version > FEATURES_VERSION:
                raise ModelError(
                    f"{place} was fitted on features version {versions.features_version}, and this newsecho has "
                    f"{FEATURES_VERSION}. Upgrade newsecho, or run `newsecho calibrate` again."
                )
            return msgspec.json.decode(text, type=cls), versions.features_version
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ModelError(f"{place} is not a calibration file: {error}.") from error

    def _migrated(self, version: int, place: str, model: Model, notify: Callable[[str], object]) -> Self:
        """Each ranking that weighs a redefined feature gives way to the shipped one, at the user's threshold.

        A ranking's weights were fitted together, so none can be kept alone. Its threshold is a probability of being
        right under either set of weights, so that carries over.
        """

        def redefined(ranking: Ranking) -> list[str]:
            return redefined_since(version, ranking.weighed_features())

        names = sorted({name for ranking in self._rankings() for name in redefined(ranking)})
        if not names:
            return self
        cause = f"{place} weighs features that have been redefined since it was fitted ({', '.join(names)})."
        if not model.unit:
            raise ModelError(f"{cause} No shipped weights suit unnormalised vectors. Fit it again.")
        shipped, changes = self.shipped(model, self.weights), dict[str, object]()
        if redefined(self.score):
            changes["score"] = shipped.score.at(self.score.threshold)
        if redefined(self.wmd):
            changes["wmd"] = shipped.wmd.at(self.wmd.threshold)
        # The reranker was fitted on the score's log-odds, so it goes with the score.
        if redefined(self.score) or (self.verification and redefined(self.verification.revised)):
            threshold = (self.verification.revised if self.verification else self.score).threshold
            standard = shipped.verification
            changes["verification"] = standard and replace(standard, revised=standard.revised.at(threshold))
        notify(
            f"{cause} The shipped weights are used in place of those, with this file's thresholds. "
            "Run `newsecho calibrate` again to fit your own."
        )
        return replace(self, **changes)

    def _rankings(self) -> list[Ranking]:
        return [self.score, self.wmd, *([self.verification.revised] if self.verification else [])]

    def _check_fit(self, place: str, model: Model, weights: Weighting) -> None:
        if self.unit_vectors != model.unit:
            kinds = {True: "unit", False: "unnormalised"}
            raise ModelError(
                f"{place} was fitted on {kinds[self.unit_vectors]} vectors, but the model's are {kinds[model.unit]}."
            )
        if self.weights != weights:
            raise ModelError(f"{place} was fitted with --weights {self.weights}, not {weights}.")
        for ranking in self._rankings():
            if not 0 <= ranking.threshold <= 1:
                raise ModelError(f"{place} has the threshold {ranking.threshold}, which is no probability.")

    def _check_weights(self, place: str) -> None:
        revision = self.verification.revised.model.weights if self.verification else None
        if revision is not None and not revision.get("log_odds", 0) > 0 <= revision.get("encoder_cosine", 0):
            raise ModelError(f"{place} must give log_odds a positive weight, and encoder_cosine no negative one.")
        if revision and (unknown := revision.keys() - set(RERANK_FEATURES)):
            raise ModelError(f"{place} has a verifier with unknown features: {', '.join(sorted(unknown))}.")
        for ranking in (self.score, self.wmd):
            if unknown := ranking.model.weights.keys() - set(FEATURES):
                raise ModelError(f"{place} weighs unknown features: {', '.join(sorted(unknown))}.")
            # Otherwise RWMD would not bound the score from above, and skipping a solve could lose a match.
            if ranking.model.weights.get("wmd", 0) >= 0:
                raise ModelError(f"{place} must give wmd a negative weight.")
            if ranking.ceiling and (unknown := ranking.ceiling.weights.keys() - set(QUICK_FEATURES)):
                raise ModelError(f"{place} has a ceiling with unknown features: {', '.join(sorted(unknown))}.")


class _Versions(msgspec.Struct):
    version: int
    features_version: Annotated[int, msgspec.Meta(ge=1)] = 1


def log_odds(probability: float) -> float:
    """The logit, which is infinite at 0 and 1."""
    if probability <= 0 or probability >= 1:
        return math.copysign(math.inf, probability - 0.5)
    return math.log(probability / (1 - probability))


def probability(log_odds: float) -> float:
    """The inverse of `log_odds`."""
    return 1 / (1 + math.exp(min(-log_odds, 700)))
