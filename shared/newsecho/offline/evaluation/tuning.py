"""Tuning a calibration to a user's labels, starting from the shipped one, and only if that proves better."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from newsecho.core.errors import InputError
from newsecho.offline.evaluation.examples import Examples
from newsecho.offline.evaluation.fitting import LEAST_LABELLED, refit_score, rounded, verification_at
from newsecho.offline.evaluation.outcomes import Outcomes, joined, outcomes_of
from newsecho.scoring.calibration import Calibration, Linear, Ranking, log_odds
from newsecho.scoring.reranker import reranker_of
from newsecho.scoring.sentence_cosines import SentenceCosines
from newsecho.stages.setup import Setup

FOLDS = 5
# A point of precision under the target costs as much as this many points of recall.
_SHORTFALL_COST = 5
# Smaller gains are chance, on a few hundred labels.
_LEAST_GAIN = 0.01
# A few marked matches look like misses here, since the marks keep no link cards.
_LEAST_MISSES = 0.15


class Figures(NamedTuple):
    """How a calibration does on labelled posts. Precision and recall are at its threshold."""

    average_precision: float
    precision: float
    recall: float

    def merit(self, target: float) -> float:
        """One number to compare by, given the precision that is wanted."""
        return self.average_precision + self.recall - _SHORTFALL_COST * max(target - self.precision, 0)


class Tuned(NamedTuple):
    """The shipped calibration's figures, those of two ways to tune it, and the better way's result if it gains."""

    shipped: Figures
    # Cross-validated: each post is scored by a calibration that was tuned without it.
    threshold_moved: Figures
    weights_refitted: Figures
    calibration: Calibration | None


def tune(examples: Sequence[Examples], setup: Setup, precision: float, cosines: SentenceCosines | None) -> Tuned:
    """With no `cosines`, the result is for `--no-verify`. Raises InputError if there are too few labels."""
    if (right := sum(int((one.grades > 0).any(axis=1).sum()) for one in examples)) < LEAST_LABELLED:
        raise InputError(
            f"Tuning needs at least {LEAST_LABELLED} posts whose article is among their candidates, and these labels "
            f"have {right}. If the posts are dated far from their articles, give --window none."
        )
    tuner = _Tuner(examples, setup, precision, cosines)
    shipped = tuner.cross_validate(lambda _: tuner.shipped)
    moved, refitted = (tuner.cross_validate(partial(tuner.fit, refit=refit)) for refit in (False, True))
    refit = refitted.merit(precision) > moved.merit(precision) and refitted.average_precision > moved.average_precision
    gains = (refitted if refit else moved).merit(precision) > shipped.merit(precision) + _LEAST_GAIN
    return Tuned(shipped, moved, refitted, tuner.fit(examples, refit=refit) if gains else None)


class _Tuner:
    def __init__(
        self, examples: Sequence[Examples], setup: Setup, precision: float, cosines: SentenceCosines | None
    ) -> None:
        self._examples, self._precision, self._cosines = examples, precision, cosines
        verification = setup.calibration.verification if cosines else None
        self.shipped = replace(
            setup.calibration, model=setup.model.fingerprint, model_name=setup.model.name, verification=verification
        )
        # Marks on what was matched say nothing of the posts under the threshold, so they cannot let more through.
        outcomes = self._cut_outcomes(examples, self.shipped)
        misses = np.count_nonzero(~outcomes.right & (outcomes.odds < 0))
        self._may_loosen = misses >= max(LEAST_LABELLED, _LEAST_MISSES * len(outcomes.odds))

    def _cut_outcomes(self, examples: Sequence[Examples], calibration: Calibration) -> Outcomes:
        """With the log-odds counted from the calibration's threshold."""
        outcomes = self._outcomes(examples, calibration)
        return outcomes._replace(odds=outcomes.odds - log_odds(calibration.score.threshold))

    def cross_validate(self, fit: Callable[[Sequence[Examples]], Calibration]) -> Figures:
        """Posts with one best candidate share a fold, since they tend to be right or wrong together."""
        folds = [
            np.array([zlib.crc32(best[0].id.encode(errors="replace")) % FOLDS for best in one.articles], np.int64)
            for one in self._examples
        ]
        parts = []
        for fold in range(FOLDS):
            seen = [one.only(of_rows != fold) for one, of_rows in zip(self._examples, folds, strict=True)]
            unseen = [one.only(of_rows == fold) for one, of_rows in zip(self._examples, folds, strict=True)]
            has_labels = any((one.grades > 0).any() for one in seen)
            parts.append(self._cut_outcomes(unseen, fit(seen) if has_labels else self.shipped))
        # Each fold has its own scale, so their rankings are not pooled.
        precisions, weights = zip(
            *((one.curve.average_precision, one.posts_with_article) for one in parts), strict=True
        )
        return Figures(float(np.average(precisions, weights=weights)), *joined(parts).at(0.5))

    def fit(self, examples: Sequence[Examples], *, refit: bool) -> Calibration:
        score, wmd = (
            self._with_threshold(examples, self._refitted(examples, ranking) if refit else ranking)
            for ranking in (self.shipped.score, self.shipped.wmd)
        )
        tuned = replace(self.shipped, score=score, wmd=wmd)
        if not (verification := tuned.verification):
            return tuned
        own = self._threshold(self._outcomes(examples, tuned), verification.revised.threshold)
        return replace(
            tuned, verification=verification_at(verification.encoder, verification.revised.model, own, score)
        )

    def _refitted(self, examples: Sequence[Examples], ranking: Ranking) -> Ranking:
        model = refit_score(examples, ranking.model)
        before, after = (outcomes_of(examples, Ranking(one, 0)).odds for one in (ranking.model, model))
        rise = float(np.median(after - before))
        if not self._may_loosen:
            return replace(ranking, model=_raised(model, -rise))
        return Ranking(model, ranking.threshold, ranking.ceiling and _raised(ranking.ceiling, rise))

    def _with_threshold(self, examples: Sequence[Examples], ranking: Ranking) -> Ranking:
        return ranking.at(self._threshold(outcomes_of(examples, ranking), ranking.threshold))

    def _threshold(self, outcomes: Outcomes, shipped: float) -> float:
        found = outcomes.threshold_for(self._precision)
        if found is None or not 0 < found < 1:
            return shipped
        return found if self._may_loosen else max(found, shipped)

    def _outcomes(self, examples: Sequence[Examples], calibration: Calibration) -> Outcomes:
        return outcomes_of(examples, calibration.score, reranker_of(calibration, self._cosines))


def _raised(model: Linear, rise: float) -> Linear:
    return rounded(Linear(model.intercept + rise, model.weights))
