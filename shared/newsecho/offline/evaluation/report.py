"""The figures of an evaluation."""

from dataclasses import dataclass

import numpy as np

from newsecho.core.arrays import Doubles, Flags
from newsecho.core.errors import InputError
from newsecho.core.iteration import Progress, silent
from newsecho.offline.evaluation.curves import Curve, precision_recall
from newsecho.offline.evaluation.labelled import Labelled
from newsecho.offline.evaluation.measures import mean_measures
from newsecho.offline.evaluation.runs import Run, Runs, Workers
from newsecho.offline.settings import EvaluationOptions
from newsecho.stages.setup import Setup

_HIGH_PRECISION = 0.9


@dataclass(frozen=True)
class Result:
    """What one ranker achieved on a labelled folder."""

    # None where there is nothing to count, such as chatter in a folder that has none.
    figures: dict[str, float | None]
    curve: Curve
    # Each post's best score, and whether its article is right.
    scores: Doubles
    right: Flags


def evaluate(
    stream: Labelled, setup: Setup, options: EvaluationOptions, progress: Progress = silent, workers: Workers = map
) -> dict[str, Result]:
    """The fitted score is cut at its threshold. Other rankers have none, and are cut at 90% precision.

    `workers` does the parts of the work, as `map` would, and may use several processes.
    """
    relevant = stream.relevant(options.least_grade)
    if not relevant:
        raise InputError(f"{stream.name}: no pair has a grade of {options.least_grade} or more.")
    runs = Runs(stream, setup, options)
    for_posts, for_articles = runs.all(progress, workers)
    results = {}
    for ranker in options.rankers:
        result = judge_best(for_posts[ranker], stream, options, setup.threshold if ranker == "score" else None)
        result.figures.update(mean_measures(for_posts[ranker], relevant, "hit_at_1", "mrr"))
        result.figures.update(mean_measures(for_articles[ranker], runs.posts_about, "p_at_5", "p_at_10"))
        results[ranker] = result
    return results


def judge_best(run: Run, stream: Labelled, options: EvaluationOptions, threshold: float | None = None) -> Result:
    """The figures that count each post once, by its best article."""
    relevant, has_article = stream.relevant(options.least_grade), stream.relevant()
    posts = [post.id for post in stream.posts if run.get(post.id)]
    best = [min(run[post].items(), key=lambda pair: (-pair[1], pair[0])) for post in posts]
    scores = np.array([score for _, score in best])
    right = np.array([article in relevant.get(post, ()) for post, (article, _) in zip(posts, best, strict=True)], bool)
    curve = precision_recall(scores, right, len(relevant))
    if threshold is None:
        cut = curve.cut_for(_HIGH_PRECISION)
        threshold = np.inf if cut is None else float(curve.scores[cut])
    accepted = scores >= threshold
    matched = {post for post, is_accepted in zip(posts, accepted, strict=True) if is_accepted}
    orphans = {post.id for post in stream.posts if post.id not in has_article}
    chatter = {post for post in orphans if post.startswith(options.chatter_prefix)}
    figures = {
        "average_precision": curve.average_precision,
        "recall_at_90_precision": curve.recall_at(_HIGH_PRECISION),
        "precision": _share(int(right[accepted].sum()), len(matched)),
        "recall": _share(int(right[accepted].sum()), len(relevant)),
        "false_alarms_chatter": _share(len(matched & chatter), len(chatter)),
        "false_alarms_news_like": _share(len(matched & orphans - chatter), len(orphans - chatter)),
    }
    return Result(figures, curve, scores, right)


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
