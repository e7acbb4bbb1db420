"""Accuracy on labelled streams, each scored with weights fitted on the others, beside the rivals.

    python -m benchmarks.quality DATA [--rivals] [--ablation] [--verify] [--false-alarms] [--recall]

DATA holds streams/ and load/.
"""

import argparse
import random
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import rivals
from benchmarks.brute_force import nearest_by_wmd
from newsecho import Article, Matcher, Post
from newsecho.formats.reading import read_file
from newsecho.offline.evaluation.examples import Examples, draw_examples
from newsecho.offline.evaluation.fitting import fit_calibration, fit_score
from newsecho.offline.evaluation.labelled import Labelled, load_labelled
from newsecho.offline.evaluation.report import judge_best
from newsecho.offline.evaluation.runs import Run
from newsecho.offline.settings import EvaluationOptions
from newsecho.scoring.calibration import Ranking
from newsecho.scoring.feature_table import FEATURES, GROUPS
from newsecho.stages.setup import Setup
from newsecho.vectors.encoder import MINILM, TorchEncoder

ENGLISH = ("signal", "events", "factchecks")
STREAMS = (*ENGLISH, "claims-pt")
_OPTIONS = EvaluationOptions()


def set_aside(stream: Labelled) -> Labelled:
    """A third of the stories, by a hash of each post's article, and a third of the posts that have none."""

    def is_aside(post: Post) -> bool:
        grades = stream.grades.get(post.id)
        key = max(grades, key=lambda article: (grades[article], article)) if grades else post.id
        return zlib.crc32(key.encode()) % 3 == 0

    posts = [post for post in stream.posts if is_aside(post)]
    return replace(stream, posts=posts, grades={post.id: stream.grades.get(post.id, {}) for post in posts})


def run_matcher(setup: Setup, news: Iterable[Article], posts: Iterable[Post]) -> Run:
    matcher = Matcher(setup)
    matcher.add_news(news)
    return {match.post_id: {match.article_id: match.score} for match in matcher.match(posts)}


def print_precisions(name: str, runs: dict[str, Run], streams: dict[str, Labelled], *, aside: bool = False) -> None:
    figures = {
        key: judge_best(run, set_aside(streams[key]) if aside else streams[key], _OPTIONS).curve.average_precision
        for key, run in runs.items()
    }
    cells = [*(figures[key] for key in ENGLISH), np.mean([figures[key] for key in ENGLISH]), figures["claims-pt"]]
    print(f"| {name}{', stories set aside' if aside else ''} | " + " | ".join(f"{cell:.3f}" for cell in cells) + " |")


def print_threshold(name: str, runs: dict[str, Run], streams: dict[str, Labelled]) -> None:
    """For runs that are already cut at the threshold."""
    right = matched = with_article = alarms = chatter = 0
    for key in ENGLISH:
        relevant = streams[key].relevant()
        right += sum(next(iter(best)) in relevant.get(post, ()) for post, best in runs[key].items())
        matched, with_article = matched + len(runs[key]), with_article + len(relevant)
        ids = {post.id for post in _chatter(streams[key])}
        alarms, chatter = alarms + len(ids & runs[key].keys()), chatter + len(ids)
    print(f"{name}: precision {right / matched:.3f}, recall {right / with_article:.3f}, chatter {alarms / chatter:.2%}")


def _chatter(stream: Labelled) -> list[Post]:
    return [post for post in stream.posts if post.id.startswith(_OPTIONS.chatter_prefix)]


def _others(examples: dict[str, list[Examples]], key: str) -> list[Examples]:
    return [one for other, drawn in examples.items() if other != key for one in drawn]


def fitted(shipped: Setup, streams: dict[str, Labelled], examples: dict[str, list[Examples]], verify: bool) -> None:
    encoder = MINILM if verify else None
    setups = {
        key: replace(shipped, calibration=fit_calibration(_others(examples, key), shipped, encoder=encoder))
        for key in streams
    }
    variants = {"newsecho": {}, "newsecho --rank wmd": {"rank": "wmd"}} | (
        {"newsecho --verify": {"verify": True}} if verify else {}
    )
    cut = {}
    for name, settings in variants.items():
        runs = {
            key: run_matcher(setups[key].with_settings(min_score=0, **settings), stream.news, stream.posts)
            for key, stream in streams.items()
        }
        print_precisions(name, runs, streams)
        print_precisions(name, runs, streams, aside=True)
        thresholds = {key: setups[key].with_settings(**settings).threshold for key in streams}
        cut[f"{name}, weights and threshold fitted on the other streams"] = {
            key: {post: best for post, best in run.items() if max(best.values()) >= thresholds[key]}
            for key, run in runs.items()
        }
    cut["newsecho as shipped"] = {key: run_matcher(shipped, streams[key].news, streams[key].posts) for key in ENGLISH}
    for name, runs in cut.items():
        print_threshold(name, runs, streams)


def ablation(streams: dict[str, Labelled], examples: dict[str, list[Examples]]) -> None:
    """The score alone, with no ceiling, refitted without each group of features."""
    left_out = {"nothing": (), "exact WMD": ("wmd",)} | {
        group: GROUPS[group] for group in ("transport", "lexical", "margins")
    }
    left_out["all word vectors"] = (
        *GROUPS["transport"],
        *GROUPS["vectors"],
        *(name for name in FEATURES if "cosine" in name or name == "overlap_margin" or name == "small_overlap"),
    )
    left_out["lexical"] += tuple(name for name in FEATURES if "bm25" in name or name == "small_share")
    for name, absent in left_out.items():
        runs = {}
        for key in streams:
            ranking = Ranking(fit_score(_others(examples, key), [one for one in FEATURES if one not in absent]), 0)
            whole = examples[key][0]
            rows = zip(whole.posts, whole.articles, whole.odds(ranking), strict=True)
            runs[key] = {post.id: {articles[odds.argmax()].id: odds.max()} for post, articles, odds in rows}
        print_precisions(f"without {name}", runs, streams)


def compare_rivals(streams: dict[str, Labelled]) -> None:
    runs: dict[str, dict[str, Run]] = {}
    for key, stream in streams.items():
        is_english = key in ENGLISH
        bm25 = rivals.Bm25(stream.news, "english" if is_english else "portuguese")
        transformer = rivals.Transformer(stream.news, None if is_english else TorchEncoder().encode)
        for name, rival in {"BM25": bm25, "MiniLM": transformer, "Hybrid": rivals.Hybrid(bm25, transformer)}.items():
            best = zip(stream.posts, *rival([post.text for post in stream.posts]), strict=True)
            runs.setdefault(name, {})[key] = {post.id: {stream.news[place].id: score} for post, place, score in best}
    for name, of_rival in runs.items():
        print_precisions(name, of_rival, streams)
    print_precisions("Hybrid", runs["Hybrid"], streams, aside=True)


def false_alarms(shipped: Setup, streams: dict[str, Labelled], load: Path) -> None:
    """Chatter matched, and posts about the held articles found, by the size of the window."""
    draw = random.Random(1)
    for size, repeats in ((1, 30), (50, 5)):
        alarms, found = [], []
        for stream in (streams[key] for key in ENGLISH):
            own = {post: max(grades, key=grades.__getitem__) for post, grades in stream.grades.items()}
            discussed = [article for article in stream.news if article.id in set(own.values())]
            for _ in range(repeats):
                news = draw.sample(discussed, max(size // 5, 1)) + draw.sample(stream.news, size - max(size // 5, 1))
                about = [post for post in stream.posts if own.get(post.id) in {article.id for article in news}]
                run = run_matcher(shipped, news, about + _chatter(stream))
                alarms += [post.id in run for post in _chatter(stream)]
                found += [post.id in run and next(iter(run[post.id])) in stream.grades[post.id] for post in about]
        print(f"{size} articles: chatter {np.mean(alarms):.2%}, recall {np.mean(found):.3f}")
    chatter = list({post.id: post for key in ENGLISH for post in _chatter(streams[key])}.values())
    windows = {"factchecks": streams["factchecks"].news, "load": list(read_file(load / "news.jsonl.gz", Article))}
    for name, news in windows.items():
        print(f"{len(news):,} articles ({name}): chatter {len(run_matcher(shipped, news, chatter)) / len(chatter):.2%}")


def prefilter_recall(shipped: Setup, streams: Sequence[Labelled], examples: dict[str, list[Examples]]) -> None:
    """How often the candidates hold a right article, and the article that brute force would put first."""
    for stream in streams:
        whole, relevant = examples[stream.name][0], stream.relevant()
        held = {
            post.id: {one.id for one in articles} for post, articles in zip(whole.posts, whole.articles, strict=True)
        }
        posts = random.Random(0).sample([post for post in whole.posts if post.id in relevant], 200)
        nearest = dict(zip((post.id for post in posts), nearest_by_wmd(shipped, stream.news, posts), strict=True))
        right = [post for post, story in nearest.items() if story & relevant[post]]
        print(
            f"{stream.name}: a right article {(whole.grades > 0).any(axis=1).sum() / len(relevant):.3f}; "
            f"nearest by WMD {np.mean([bool(story & held[post]) for post, story in nearest.items()]):.3f}; "
            f"where that is right {np.mean([bool(nearest[post] & held[post]) for post in right]):.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for flag in ("rivals", "ablation", "verify", "false-alarms", "recall"):
        parser.add_argument(f"--{flag}", action="store_true")
    arguments = parser.parse_args()
    shipped = Setup.load()
    streams = {key: load_labelled(arguments.data / "streams" / key) for key in STREAMS}
    examples = {key: draw_examples(stream, shipped) for key, stream in streams.items()}
    print("| | signal | events | factchecks | mean | claims-pt |")
    if arguments.rivals:
        compare_rivals(streams)
    if arguments.ablation:
        ablation(streams, examples)
    fitted(shipped, streams, examples, arguments.verify)
    if arguments.false_alarms:
        false_alarms(shipped, streams, arguments.data / "load")
    if arguments.recall:
        prefilter_recall(shipped, list(streams.values()), examples)


if __name__ == "__main__":
    main()
