"""The labelled streams as the accuracy benchmarks use them: whole, and with the articles cut as feeds cut them."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from newsecho import Article, Match, Matcher, Post
from newsecho.offline.evaluation import variations
from newsecho.offline.evaluation.labelled import Labelled, load_labelled
from newsecho.offline.evaluation.report import Result, judge_best
from newsecho.offline.evaluation.runs import Run
from newsecho.offline.settings import EvaluationOptions
from newsecho.stages.setup import Setup

ENGLISH = ("signal", "events", "factchecks", "crowded", "lookalikes", "reactions")
STREAMS = (*ENGLISH, "claims-pt")
SUMMARIES, HEADLINES = ("signal summaries", "events summaries"), ("signal headlines", "events headlines")
# Half of the reactions cannot be placed from their text, so recall there says little of a threshold.
AT_THRESHOLD = (*ENGLISH[:-1], *SUMMARIES)
_COLUMNS = (*ENGLISH, "mean", "claims-pt", *SUMMARIES, *HEADLINES)
_OPTIONS = EvaluationOptions()


def load_streams(data: Path) -> dict[str, Labelled]:
    """By the name of its column. A cut stream's own `name` stays that of the whole."""
    streams = {key: load_labelled(data / "streams" / key) for key in STREAMS}
    for keys, cut in (SUMMARIES, variations.summaries), (HEADLINES, variations.headlines):
        streams |= {key: cut(streams[key.split()[0]]) for key in keys}
    return streams


def matcher_of(setup: Setup, news: Iterable[Article]) -> Matcher:
    matcher = Matcher(setup)
    matcher.add_news(news)
    return matcher


def run_matcher(setup: Setup, news: Iterable[Article], posts: Iterable[Post]) -> Run:
    matches = (one for one in matcher_of(setup, news).match(posts) if isinstance(one, Match))
    return {match.post_id: {match.article_id: match.score} for match in matches}


def chatter_of(stream: Labelled) -> list[Post]:
    return [post for post in stream.posts if post.id.startswith(_OPTIONS.chatter_prefix)]


def judged(run: Run, stream: Labelled, threshold: float | None = None) -> Result:
    return judge_best(run, stream, _OPTIONS, threshold)


def print_header() -> None:
    print(f"| | {' | '.join(_COLUMNS)} | lookalikes, recall at 90% |")


def print_precisions(name: str, results: dict[str, Result]) -> None:
    figures = {key: result.curve.average_precision for key, result in results.items()}
    figures["mean"] = np.mean([figures[key] for key in ENGLISH])
    cells = [*map(figures.__getitem__, _COLUMNS), results["lookalikes"].figures["recall_at_90_precision"]]
    print(f"| {name} | " + " | ".join(f"{cell:.3f}" for cell in cells) + " |", flush=True)


def print_threshold(name: str, results: dict[str, Result]) -> None:
    measures = ("precision", "recall", "false_alarms_chatter")
    table = {key: [result.figures[measure] or 0 for measure in measures] for key, result in results.items()}
    table["mean"] = np.mean([table[key] for key in AT_THRESHOLD], axis=0)
    print(f"{name}: precision, recall and chatter at the threshold")
    for key, (precision, recall, chatter) in table.items():
        print(f"| {key} | {precision:.3f} | {recall:.3f} | {chatter:.2%} |", flush=True)
