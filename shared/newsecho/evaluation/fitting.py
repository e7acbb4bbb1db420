"""Fitting a calibration: the score, its ceiling, its threshold and verification."""

from collections.abc import Sequence

import numpy as np

from newsecho.arrays import Doubles, Flags
from newsecho.errors import InputError
from newsecho.evaluation.curves import precision_recall
from newsecho.evaluation.examples import Examples
from newsecho.evaluation.logistic import fit_logistic
from newsecho.matching.calibration import Calibration, Linear, Ranking, Verification, log_odds, probability
from newsecho.matching.features import FEATURES, ONE_NAME
from newsecho.matching.quick_features import QUICK_FEATURES
from newsecho.matching.setup import Setup
from newsecho.matching.verify import VERIFIED_PAIRS, VERIFY_FEATURES, SentenceCosines

DEFAULT_PRECISION = 0.9
LEAST_LABELLED = 20
# Below 0, so that RWMD bounds the score.
_WMD_AT_MOST = -0.5
# Set, not fitted: labelled collections have too few such posts.
_ONE_NAME_WEIGHT = -12.0
# The ceiling overrules this share of the full model's matches: those with the least evidence in plain words.
_OVERRULED = 0.02
# Flatter than the score, so that under the threshold it seldom binds and leaves the order of posts alone.
_CEILING_SLOPE = 0.3
_LEAST_FOR_A_CEILING = 300
_CONTENDERS = 2
_DOUBT, _SURE = 0.06, 0.97


def fit_calibration(
    examples: Sequence[Examples], setup: Setup, precision: float = DEFAULT_PRECISION, encoder: str | None = None
) -> Calibration:
    """Thresholds are the lowest that give `precision` on the whole windows, pooled."""
    _check_enough(examples)
    score, wmd = fit_ranking(examples, precision), Ranking(fit_score(examples, ("wmd",)), 1.0)
    return Calibration(
        model=setup.model.fingerprint,
        model_name=setup.model.name,
        unit_vectors=setup.model.unit,
        weights=setup.settings.weights,
        score=score,
        wmd=wmd.at(_threshold(examples, _best_odds(examples, wmd), precision)),
        verification=_fit_verification(examples, score, precision, encoder) if encoder else None,
    )


def fit_ranking(examples: Sequence[Examples], precision: float) -> Ranking:
    ranking = Ranking(fit_score(examples), 0)
    threshold = _threshold(examples, _best_odds(examples, ranking), precision)
    if threshold is None:
        raise InputError(f"No threshold gives a precision of {precision} on these labels. Ask for less.")
    ranking = Ranking(ranking.model, threshold, _fit_ceiling(examples, ranking.at(threshold)))
    return ranking.at(_threshold(examples, _best_odds(examples, ranking), precision))


def fit_score(examples: Sequence[Examples], names: Sequence[str] = FEATURES) -> Linear:
    """Weights that pick a post's best-graded article, rescaled to the chance that its top candidate is right."""
    names = [name for name in names if name != "one_name"]
    masks = [(one.grades >= 0) & (one.features[:, :, ONE_NAME] == 0) for one in examples]
    rough = _fit_pairs(examples, masks, names)
    # Only a post's leading candidates are ever matched, so the weights should not be spent on ordering the rest.
    rough_odds = [
        np.where(mask, rough(one.features, FEATURES), -np.inf) for one, mask in zip(examples, masks, strict=True)
    ]
    leading = [(odds >= np.sort(odds)[:, -_CONTENDERS, None]) & np.isfinite(odds) for odds in rough_odds]
    fitted = _fit_pairs(examples, leading, names)
    guarded = Linear(fitted.intercept, fitted.weights | {"one_name": _ONE_NAME_WEIGHT})
    odds, right = _best_odds(examples, Ranking(guarded, 0))
    plain = odds > _ONE_NAME_WEIGHT
    # Fitted on minus the odds, so that the limit keeps their order.
    rescaling = fit_logistic(-odds[plain, None], right[plain], ["odds"], {"odds": -0.1})
    slope = -rescaling.weights["odds"]
    weights = {name: slope * weight for name, weight in fitted.weights.items()} | {"one_name": _ONE_NAME_WEIGHT}
    return _rounded(Linear(rescaling.intercept + slope * fitted.intercept, weights))


def precision_and_recall(examples: Sequence[Examples], ranking: Ranking) -> tuple[float, float]:
    odds, right = _best_odds(examples, ranking)
    accepted = right[odds >= log_odds(ranking.threshold)]
    return accepted.sum() / max(len(accepted), 1), accepted.sum() / max(_posts_with_article(examples), 1)


def _posts_with_article(examples: Sequence[Examples]) -> int:
    return sum(one.posts_with_article for one in examples if one.is_whole)


def _fit_pairs(examples: Sequence[Examples], masks: Sequence[Flags], names: Sequence[str]) -> Linear:
    chosen = list(zip(examples, masks, strict=True))
    values = np.concatenate([one.features[mask] for one, mask in chosen])[:, [FEATURES.index(name) for name in names]]
    labels = np.concatenate([(one.grades >= np.maximum(one.best_grades, 1)[:, None])[mask] for one, mask in chosen])
    return fit_logistic(values, labels, names, {"wmd": _WMD_AT_MOST})


def _check_enough(examples: Sequence[Examples]) -> None:
    whole = [one for one in examples if one.is_whole]
    right = sum(int((one.grades > 0).any(axis=1).sum()) for one in whole)
    wrong = sum(int((one.best_grades <= 0).sum()) for one in whole)
    if min(right, wrong) < LEAST_LABELLED:
        raise InputError(
            f"Fitting needs at least {LEAST_LABELLED} posts whose article is among their candidates and as many "
            f"with no article; these labels have {right} and {wrong}. If the posts are dated far from their "
            "articles, give --window none."
        )


def _best_odds(examples: Sequence[Examples], ranking: Ranking) -> tuple[Doubles, Flags]:
    """The log-odds of each post's top candidate and whether it is right, over the whole windows."""
    scored = [(one.odds(ranking), one.grades) for one in examples if one.is_whole]
    odds, grades = (np.concatenate(part) for part in zip(*scored, strict=True))
    return odds.max(axis=1), grades[np.arange(len(odds)), odds.argmax(axis=1)] > 0


def _threshold(examples: Sequence[Examples], best: tuple[Doubles, Flags], precision: float) -> float | None:
    curve = precision_recall(*best, _posts_with_article(examples))
    cut = curve.cut_for(precision)
    if cut is None:
        return None
    # Midway to the next score, so that rounding cannot move the cut.
    return round(probability(float(curve.scores[cut : cut + 2].mean())), 6)


def _fit_ceiling(examples: Sequence[Examples], ranking: Ranking) -> Linear | None:
    """Predict from the quick features which posts will match, and put nearly all of those above the threshold."""
    threshold = log_odds(ranking.threshold)
    passes = np.concatenate([one.odds(ranking).max(axis=1) for one in examples]) >= threshold
    if min(passes.sum(), (~passes).sum()) < _LEAST_FOR_A_CEILING:
        return None
    values = np.concatenate([one.quick_features for one in examples])
    fitted = fit_logistic(values, passes, QUICK_FEATURES)
    cut = float(np.quantile(fitted(values[passes], QUICK_FEATURES), _OVERRULED))
    weights = {name: weight * _CEILING_SLOPE for name, weight in fitted.weights.items()}
    return _rounded(Linear(threshold + (fitted.intercept - cut) * _CEILING_SLOPE, weights))


def _fit_verification(examples: Sequence[Examples], score: Ranking, precision: float, encoder: str) -> Verification:
    cosines = SentenceCosines(encoder)
    best_odds, best_right = _best_odds(examples, score)
    whole = [one for one in examples if one.is_whole]
    rows = [row for one in whole for row in zip(one.posts, one.articles, one.odds(score), one.grades, strict=True)]
    doubted: dict[int, tuple[Doubles, Flags]] = {}
    for place in np.flatnonzero((best_odds >= log_odds(_DOUBT)) & (best_odds < log_odds(_SURE))).tolist():
        post, articles, odds, grades = rows[place]
        columns = [column for column in np.argsort(-odds)[:VERIFIED_PAIRS] if odds[column] >= log_odds(_DOUBT)]
        features = cosines.features(post.text, [articles[column] for column in columns], odds[columns].tolist())
        doubted[place] = features, grades[columns] > 0
    if len(doubted) < LEAST_LABELLED:
        raise InputError(f"Fitting --verify needs {LEAST_LABELLED} posts in doubt; these labels have {len(doubted)}.")
    values, labels = (np.concatenate(part) for part in zip(*doubted.values(), strict=True))
    revised = _rounded(fit_logistic(values, labels, VERIFY_FEATURES))
    for place, (features, right) in doubted.items():
        odds = revised(features, VERIFY_FEATURES)
        best_odds[place], best_right[place] = odds.max(), right[odds.argmax()]
    threshold = _threshold(examples, (best_odds, best_right), precision) or 1.0
    return Verification(encoder, _DOUBT, _SURE, Ranking(revised, threshold))


def _rounded(model: Linear) -> Linear:
    return Linear(round(model.intercept, 4), {name: round(weight, 4) for name, weight in model.weights.items()})
