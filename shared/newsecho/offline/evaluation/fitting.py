"""Fitting a calibration: the score, its ceiling, its threshold and verification."""

from collections.abc import Iterator, Sequence

import numpy as np

from newsecho.core.arrays import Doubles, Flags, Longs
from newsecho.core.errors import InputError
from newsecho.core.settings import VERIFIED_PAIRS
from newsecho.offline.evaluation.curves import precision_recall
from newsecho.offline.evaluation.examples import Examples
from newsecho.offline.evaluation.logistic import fit_logistic
from newsecho.scoring.calibration import Calibration, Linear, Ranking, Verification, log_odds, probability
from newsecho.scoring.feature_table import FEATURES, ONE_NAME, QUICK_FEATURES, RERANK_FEATURES
from newsecho.scoring.reranker import EncoderFeatures, RankedPost, load_rerank_encoder, pairs_in_doubt
from newsecho.stages.setup import Setup

DEFAULT_PRECISION = 0.9
LEAST_LABELLED = 20
# Below 0, so that RWMD bounds the score.
_WMD_AT_MOST = -0.5
# Most labelled streams have one report of each event, and so cannot show what the others add.
_POOLED_AT_LEAST = 0.5
# Set, not fitted: labelled collections have too few such posts.
_ONE_NAME_WEIGHT = -12.0
# The ceiling overrules this share of the full model's matches: those with the least evidence in plain words.
_OVERRULED = 0.02
# Flatter than the score, so that under the threshold it seldom binds and leaves the order of posts alone.
_CEILING_SLOPE = 0.3
_LEAST_FOR_A_CEILING = 300
_CONTENDERS = 3
_MORE_MISSES = "Add posts that are about no article, or mark the matches of a run with --min-score 0.05."


def fit_calibration(
    examples: Sequence[Examples], setup: Setup, precision: float = DEFAULT_PRECISION, encoder: str | None = None
) -> Calibration:
    """Thresholds are the lowest that give `precision` on the whole windows, pooled."""
    _check_enough(examples)
    _check_unselected(examples, setup.calibration.score)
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
    """The score, its ceiling and its threshold. Raises InputError if the labels do not show where to cut."""
    ranking = Ranking(fit_score(examples), 0)
    odds, right = _best_odds(examples, ranking)
    threshold = _threshold(examples, (odds, right), precision)
    if threshold is None:
        raise InputError(f"No threshold gives a precision of {precision} on these labels. Ask for less.")
    if right.mean() >= precision:
        raise InputError(
            f"Matching every labelled post gives a precision of {right.mean():.2f}, so the labels do not show where "
            f"to cut for {precision}. {_MORE_MISSES}"
        )
    ranking = Ranking(ranking.model, threshold, _fit_ceiling(examples, ranking.at(threshold)))
    return ranking.at(_threshold(examples, _best_odds(examples, ranking), precision))


def fit_score(examples: Sequence[Examples], names: Sequence[str] = FEATURES) -> Linear:
    """Weights that pick a post's best-graded article, rescaled to the chance that its top candidate is right."""
    names = [name for name in names if name != "one_name"]
    masks = [(one.grades >= 0) & (one.features[:, :, ONE_NAME] == 0) for one in examples]
    rough = _fit_pairs(examples, masks, names)
    # Only a post's leading candidates are ever matched, so the weights should not be spent on ordering the rest.
    rough_odds = [
        np.where(mask, rough.log_odds(one.features, FEATURES), -np.inf)
        for one, mask in zip(examples, masks, strict=True)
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
    """Of the posts' top candidates at the ranking's threshold, over the whole windows."""
    odds, right = _best_odds(examples, ranking)
    accepted = right[odds >= log_odds(ranking.threshold)]
    return accepted.sum() / max(len(accepted), 1), accepted.sum() / max(_posts_with_article(examples), 1)


def _posts_with_article(examples: Sequence[Examples]) -> int:
    return sum(one.posts_with_article for one in examples if one.is_whole)


def _fit_pairs(examples: Sequence[Examples], masks: Sequence[Flags], names: Sequence[str]) -> Linear:
    chosen = list(zip(examples, masks, strict=True))
    values = np.concatenate([one.features[mask] for one, mask in chosen])[:, [FEATURES.index(name) for name in names]]
    # A story brings only some of its articles, so the best-graded among the candidates is right.
    labels = np.concatenate(
        [(one.grades >= one.grades.max(axis=1, initial=1, keepdims=True))[mask] for one, mask in chosen]
    )
    return fit_logistic(values, labels, names, {"wmd": _WMD_AT_MOST}, {"pooled": _POOLED_AT_LEAST})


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


def _check_unselected(examples: Sequence[Examples], current: Ranking) -> None:
    """Labels given only to what was matched say nothing of chatter, and a score fitted on them lets it through."""
    odds, right = _best_odds(examples, current)
    if (misses := np.count_nonzero(~right & (odds < log_odds(current.threshold)))) < LEAST_LABELLED:
        raise InputError(
            f"Fitting needs at least {LEAST_LABELLED} posts that are rightly left unmatched now, and these labels "
            f"have {misses}. {_MORE_MISSES}"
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
    cut = float(np.quantile(fitted.log_odds(values[passes], QUICK_FEATURES), _OVERRULED))
    weights = {name: weight * _CEILING_SLOPE for name, weight in fitted.weights.items()}
    return _rounded(Linear(threshold + (fitted.intercept - cut) * _CEILING_SLOPE, weights))


def _fit_verification(examples: Sequence[Examples], score: Ranking, precision: float, encoder: str) -> Verification:
    posts, grades, best_grades = zip(*_ranked_posts(examples, score), strict=True)
    features = EncoderFeatures(load_rerank_encoder(encoder)).describe(posts)
    values, labels = [], []
    for post, own, graded, best_grade in zip(posts, features, grades, best_grades, strict=True):
        # An article that is right, but not the post's best, teaches neither way.
        clear = [place for place in range(pairs_in_doubt(post.log_odds)) if graded[place] in (0, best_grade)]
        values += list(own[clear])
        labels += list(graded[clear] > 0)
    if min(sum(labels), len(labels) - sum(labels)) < LEAST_LABELLED:
        raise InputError(f"Fitting --verify needs {LEAST_LABELLED} right and as many wrong pairs in doubt. Label more.")
    # The score's odds are turned round, so that an upper limit keeps their weight positive.
    signs = [-1 if name == "log_odds" else 1 for name in RERANK_FEATURES]
    fitted = fit_logistic(np.array(values) * signs, np.array(labels), RERANK_FEATURES, {"log_odds": -0.1, "dissent": 0})
    revised = _rounded(Linear(fitted.intercept, fitted.weights | {"log_odds": -fitted.weights["log_odds"]}))
    odds = [revised.log_odds(own, RERANK_FEATURES) for own in features]
    right = [graded[own.argmax()] > 0 for own, graded in zip(odds, grades, strict=True)]
    threshold = _threshold(examples, (np.array([own.max() for own in odds]), np.array(right)), precision)
    return Verification(encoder, Ranking(revised, threshold or 1.0))


def _ranked_posts(examples: Sequence[Examples], score: Ranking) -> Iterator[tuple[RankedPost, Longs, int]]:
    """Each post of the whole windows as the reranker gets it, its articles' grades, and the best that it has."""
    for one in (one for one in examples if one.is_whole):
        for row, odds in enumerate(one.odds(score)):
            columns = np.argsort(-odds)[: min(VERIFIED_PAIRS, len(one.articles[row]))]
            articles = [one.articles[row][column] for column in columns]
            post = RankedPost(one.posts[row].text, articles, odds[columns].tolist())
            yield post, one.grades[row, columns], one.best_grades[row]


def _rounded(model: Linear) -> Linear:
    return Linear(round(model.intercept, 4), {name: round(weight, 4) for name, weight in model.weights.items()})
