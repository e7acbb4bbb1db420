"""Fitting a calibration from scratch: the score, its ceiling, its threshold and verification."""

from collections.abc import Sequence

import numpy as np

from newsecho.core.arrays import Flags
from newsecho.core.errors import InputError
from newsecho.offline.evaluation.examples import Examples
from newsecho.offline.evaluation.logistic import Rows, fit_logistic
from newsecho.offline.evaluation.outcomes import Outcomes, joined, outcomes_of
from newsecho.scoring.calibration import USUAL_COSINE, Calibration, Linear, Ranking, Verification, log_odds
from newsecho.scoring.feature_table import BARE_NAME, FEATURES, GROUPS, QUICK_FEATURES
from newsecho.scoring.reranker import EncoderReranker
from newsecho.scoring.sentence_cosines import SentenceCosines
from newsecho.stages.setup import Setup

DEFAULT_PRECISION = 0.9
LEAST_LABELLED = 20
# The score can tell what a name and one more word mean. WMD alone cannot, and keeps the stricter guard.
SCORE_FEATURES = tuple(name for name in FEATURES if name != "one_name")
_UP, _DOWN = (0.0, np.inf), (-np.inf, 0.0)
# Where a feature has a plain meaning its weight's sign is known, and holding to that carries over to other streams.
_LIMITS = {
    **dict.fromkeys([*GROUPS["transport"], *GROUPS["conflicts"]], _DOWN),
    **dict.fromkeys([*GROUPS["names"], "rarest"], _UP),
    # Below 0, so that RWMD bounds the score.
    "wmd": (-np.inf, -0.5),
    # Most labelled streams have one report of each event, and so cannot show what the others add.
    "pooled": (0.5, np.inf),
    # A likelihood undervalues the margins: it is not hurt by a wrong article as much as a ranking is.
    "overlap_margin": (1.0, np.inf),
    "cosine_margin": (3.5, np.inf),
    "phrases": (0.8, np.inf),
    # Across languages, BM25 must outweigh the other features to rank as well as it does alone.
    "crossed_bm25": (10.0, np.inf),
}
# Set, not fitted. Labelled collections have too few posts of one name. And some count a post as right if it is about
# an event of the same kind, such as another town's missing person.
_SET_WEIGHTS = {"one_name": -12.0, "bare_name": -12.0, "swapped_names": -15.0}
# What a unit of the encoder's cosine may be worth, in log-odds of the score.
_COSINE_WORTHS = (4.0, 7.0, 10.0, 13.0)
# In posts' worth of evidence, for each standard deviation that a weight strays.
_PENALTY = 100.0
# A post that was made for the fit weighs this much beside a real one.
_VARIED_WORTH = 0.3
# Only a post's leading candidates are ever matched, so the weights should not be spent on ordering the rest.
_CONTENDERS, _LEAST_ODDS = 2, -6.0
# The ceiling overrules this share of the full model's matches: those with the least evidence in plain words.
_OVERRULED = 0.02
# Flatter than the score, so that under the threshold it seldom binds and leaves the order of posts alone.
_CEILING_SLOPE = 0.3
_LEAST_FOR_A_CEILING = 300


def fit_calibration(
    examples: Sequence[Examples],
    setup: Setup,
    precision: float = DEFAULT_PRECISION,
    cosines: SentenceCosines | None = None,
) -> Calibration:
    """Thresholds are the lowest that give `precision` on the whole windows. Given `cosines`, it can verify too."""
    _check_enough(examples)
    score, wmd = fit_ranking(examples, precision), Ranking(fit_score(examples, ("wmd", "one_name")), 1.0)
    return Calibration(
        model=setup.model.fingerprint,
        model_name=setup.model.name,
        unit_vectors=setup.model.unit,
        weights=setup.settings.weights,
        score=score,
        wmd=wmd.at(outcomes_of(examples, wmd).threshold_for(precision)),
        verification=_fit_verification(examples, score, precision, cosines) if cosines else None,
    )


def fit_ranking(examples: Sequence[Examples], precision: float) -> Ranking:
    """The score, its ceiling and its threshold. Raises InputError if the labels do not show where to cut."""
    ranking = Ranking(fit_score(examples), 0)
    outcomes = outcomes_of(examples, ranking)
    threshold = outcomes.threshold_for(precision)
    if threshold is None:
        raise InputError(f"No threshold gives a precision of {precision} on these labels. Ask for less.")
    if outcomes.right.mean() >= precision:
        raise InputError(
            f"Matching every labelled post gives a precision of {outcomes.right.mean():.2f}, so the labels do not show "
            f"where to cut for {precision}. Add posts that are about no article."
        )
    ranking = Ranking(ranking.model, threshold, _fit_ceiling(examples, ranking.at(threshold)))
    return ranking.at(outcomes_of(examples, ranking).threshold_for(precision))


def fit_score(examples: Sequence[Examples], names: Sequence[str] = SCORE_FEATURES) -> Linear:
    """Weights that pick a post's best-graded article, rescaled to the chance that its top candidate is right."""
    guards = {name: weight for name, weight in _SET_WEIGHTS.items() if name in names}
    fitted = _fit_pairs(examples, _fit_pairs(examples, None, names), names)
    intercept, slope = _rescaling(outcomes_of(examples, Ranking(Linear(fitted.intercept, fitted.weights | guards), 0)))
    weights = {name: slope * weight for name, weight in fitted.weights.items()} | guards
    return rounded(Linear(intercept + slope * fitted.intercept, weights))


def refit_score(examples: Sequence[Examples], prior: Linear) -> Linear:
    """The prior's weights, moved as far as the labels bear out."""
    fitted = _fit_pairs(examples, prior, list(prior.weights), prior)
    return rounded(Linear(fitted.intercept, prior.weights | fitted.weights))


def verification_at(encoder: str, revision: Linear, own_threshold: float, score: Ranking) -> Verification:
    """The revision, shifted to be cut at the score's threshold, so that a post that it cannot read loses nothing."""
    shift = log_odds(score.threshold) - log_odds(own_threshold)
    return Verification(
        encoder, Ranking(rounded(Linear(revision.intercept + shift, revision.weights)), score.threshold)
    )


def rounded(model: Linear) -> Linear:
    """As a file has it."""
    return Linear(round(model.intercept, 4), {name: round(weight, 4) for name, weight in model.weights.items()})


def _fit_pairs(
    examples: Sequence[Examples], rough: Linear | None, names: Sequence[str], prior: Linear | None = None
) -> Linear:
    """On the pairs that lead by the rough model. Each stream has its own intercept, as each has its own base rate."""
    # A feature that the labels never show, as translation with a model of one language, is left out.
    shown = np.any([one.features.any(axis=(0, 1)) for one in examples], axis=0)
    names = [name for name in names if name not in _SET_WEIGHTS and shown[FEATURES.index(name)]]
    columns, streams = [FEATURES.index(name) for name in names], list(dict.fromkeys(one.stream for one in examples))
    parts = []
    for one in examples:
        chosen = _leading(one, rough)
        # A story brings only some of its articles, so the best-graded among the candidates is right.
        labels = (one.grades >= one.grades.max(axis=1, initial=1, keepdims=True))[chosen]
        weights = np.full(len(labels), one.weight * (1.0 if one.is_whole else _VARIED_WORTH))
        parts.append(
            (one.features[chosen][:, columns], labels, weights, np.full(len(labels), streams.index(one.stream)))
        )
    rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    limits = _LIMITS
    if prior:
        # Rescaling may have taken a shipped weight past its limit.
        limits = {
            name: (min(low, prior.weights.get(name, low)), max(high, prior.weights.get(name, high)))
            for name, (low, high) in limits.items()
        }
    return fit_logistic(rows, names, limits, _PENALTY, prior)


def _leading(examples: Examples, rough: Linear | None) -> Flags:
    plain = (examples.grades >= 0) & (examples.features[:, :, BARE_NAME] == 0)
    if rough is None:
        return plain & (np.arange(plain.shape[1]) == 0)
    odds = np.where(plain, rough.log_odds(examples.features, FEATURES), -np.inf)
    return (odds >= np.sort(odds)[:, -_CONTENDERS, None]) & (odds > _LEAST_ODDS)


def _check_enough(examples: Sequence[Examples]) -> None:
    found = np.concatenate([(one.grades > 0).any(axis=1) for one in examples if one.is_whole])
    if min(found.sum(), (~found).sum()) < LEAST_LABELLED:
        raise InputError(
            f"Fitting from scratch needs at least {LEAST_LABELLED} posts whose article is among their candidates and "
            f"as many others; these labels have {found.sum()} and {(~found).sum()}. If the posts are dated far from "
            "their articles, give --window none."
        )


def _fit_ceiling(examples: Sequence[Examples], ranking: Ranking) -> Linear | None:
    """Predict from the quick features which posts will match, and put nearly all of those above the threshold."""
    threshold = log_odds(ranking.threshold)
    passes = np.concatenate([one.odds(ranking).max(axis=1) for one in examples]) >= threshold
    if min(passes.sum(), (~passes).sum()) < _LEAST_FOR_A_CEILING:
        return None
    values = np.concatenate([one.quick_features for one in examples])
    fitted = fit_logistic(Rows(values, passes, np.ones(len(passes))), QUICK_FEATURES)
    cut = float(np.quantile(fitted.log_odds(values[passes], QUICK_FEATURES), _OVERRULED))
    weights = {name: weight * _CEILING_SLOPE for name, weight in fitted.weights.items()}
    return rounded(Linear(threshold + (fitted.intercept - cut) * _CEILING_SLOPE, weights))


def _fit_verification(
    examples: Sequence[Examples], score: Ranking, precision: float, cosines: SentenceCosines
) -> Verification:
    """The cosine's worth is the one that ranks best. A likelihood would give it half as much."""

    def outcomes(revision: Linear) -> list[Outcomes]:
        reranker = EncoderReranker(revision, cosines, score.threshold)
        return [outcomes_of([one], score, reranker) for one in examples if one.is_whole]

    def revision_of(worth: float, intercept: float = 0.0, slope: float = 1.0) -> Linear:
        weights = {"log_odds": slope, "encoder_cosine": slope * worth}
        return Linear(intercept - slope * worth * USUAL_COSINE, weights)

    tried = {worth: outcomes(revision_of(worth)) for worth in _COSINE_WORTHS}
    worth = max(
        tried, key=lambda worth: sum(one.curve.average_precision * one.posts_with_article for one in tried[worth])
    )
    revision = revision_of(worth, *_rescaling(joined(tried[worth])))
    threshold = joined(outcomes(revision)).threshold_for(precision)
    return verification_at(cosines.repository, revision, threshold or score.threshold, score)


def _rescaling(outcomes: Outcomes) -> tuple[float, float]:
    """The intercept and slope that turn those odds into the chance that a post's top candidate is right."""
    plain = outcomes.odds > _LEAST_ODDS
    rows = Rows(outcomes.odds[plain, None], outcomes.right[plain], outcomes.weights[plain])
    fitted = fit_logistic(rows, ["odds"], {"odds": (0.1, np.inf)})
    return fitted.intercept, fitted.weights["odds"]
