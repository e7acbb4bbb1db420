"""Grouping articles into stories: B-cubed on labelled sets, false merges, coverage, the fit of the weights, and speed.

    python -m benchmarks.stories DATA [--fit] [--held-out FOLDER] [--speed]

DATA holds grouping/, streams/ and load/. `--fit` prints weights for `JOIN_WEIGHTS`. `--held-out` groups each set
with weights fitted without it, and writes the stories to that folder.
"""

import argparse
import json
import random
import re
import time
import tracemalloc
from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.workloads import Workloads
from newsecho import Article, Matcher, read_file
from newsecho.core.arrays import Doubles, Longs, kernel
from newsecho.core.iteration import batched
from newsecho.core.records import epoch_seconds
from newsecho.formats.entry_reader import ARTICLES_A_BATCH
from newsecho.offline.evaluation.grouping import BCubed, b_cubed, load_events
from newsecho.offline.evaluation.labelled import load_labelled
from newsecho.window.indexer import Indexer, logged_profiles
from newsecho.window.joining import JOIN_WEIGHTS, choose
from newsecho.window.ragged import Ragged
from newsecho.window.stories import Stories
from newsecho.window.story_index import STORY, StoryIndex, enter, write
from newsecho.window.vocabulary import Vocabulary

SETS = ("uci", "allsides", "ecb", "basil", "cstnews")
# Where the search starts, with each weight's sign and first step. It is one cut on the cosine, and no more.
_START = {"intercept": -0.55, "centroid": 1.0, "dated": JOIN_WEIGHTS["dated"], "gap": JOIN_WEIGHTS["gap"]}
# Few labelled events look alike, so the fit would drop what keeps them apart.
_LEAST_STEPS = {"other_names": 2}
_STEPS = {
    "beyond_names": 0.06,
    "distinctive": 0.1,
    "evidence": 0.025,
    "size": 0.012,
    "crowding": -0.1,
    "other_names": -0.06,
    "other_subjects": -0.04,
    "other_numbers": -0.4,
}
# Typical values for a pair in doubt. The intercept makes up for them, so that a step does not move the cut as well.
_TYPICAL = {
    "beyond_names": 0.4,
    "distinctive": 0.45,
    "evidence": 2.7,
    "size": 0.8,
    "crowding": 0.2,
    "other_names": 0.1,
    "other_subjects": 0.1,
    "other_numbers": 0.01,
}
_ORDERS = 8
_GENERATIONS, _PAIRS, _PARENTS = 36, 7, np.array([0.5, 0.4, 0.25, 0.15])


class Sample(NamedTuple):
    """Articles in order of arrival, their events, their say in the fit, and the set that they were made from."""

    news: list[Article]
    events: list[str]
    worth: float
    source: str


def as_summary(article: Article) -> Article:
    return replace(article, text=re.split(r"(?<=[.!?]) ", article.text)[0][:300])


def load_samples(data: Path) -> dict[str, Sample]:
    """The labelled sets, two of them also as summaries and as headlines, and articles that are each their own event."""
    samples = {}
    for name in SETS:
        news, events = load_events(data / "grouping" / name)
        samples[name] = Sample(news, [events[one.id] for one in news], 0.5 if len(news) < 100 else 1, name)
    for name in ("allsides", "basil"):
        news = samples[name].news
        samples[f"{name}, summaries"] = samples[name]._replace(news=list(map(as_summary, news)), worth=0.5)
        bare = [replace(one, text="") for one in news]
        samples[f"{name}, headlines"] = samples[name]._replace(news=bare, worth=0.25)
    checks = list(read_file(data / "streams/factchecks/news.jsonl.gz", Article))[:4000]
    archive = [one for one in read_file(data / "streams/signal/news.jsonl.gz", Article) if one.id.startswith("d-")]
    claims = list(read_file(data / "streams/claims-pt/news.jsonl.gz", Article))
    for name, news in {"fact checks": checks, "claims": claims, "unrelated": archive[:1000]}.items():
        samples[name] = Sample(news, [one.id for one in news], 0.35, name)
    # Or else the fit would see unrelated articles only in large windows, and events only in small ones.
    unrelated = [(one, "") for one in archive[-1500:]]
    for name in ("ecb", "basil"):
        mixed = [*zip(samples[name].news, samples[name].events, strict=True), *unrelated]
        random.Random(0).shuffle(mixed)
        samples[f"{name}, among unrelated"] = _sample_of(mixed, 0.4, name)
    # A running event is one story or many as its first reports fall, so it comes in several orders, to a full window.
    stream = load_labelled(data / "streams/events")
    event_of = {article: min(articles) for articles in stream.relevant().values() for article in articles}
    running = [(article, event_of[article.id]) for article in stream.news if article.id in event_of]
    for order in range(_ORDERS):
        shuffled = random.Random(order).sample(running, len(running))
        samples[f"events after unrelated, order {order + 1}"] = _sample_of(
            unrelated + shuffled, 0.5 / _ORDERS, "events"
        )
    return samples


def _sample_of(labelled: Sequence[tuple[Article, str]], worth: float, source: str) -> Sample:
    news, events = map(list, zip(*labelled, strict=True))
    return Sample(news, events, worth, source)


def judged(events: Sequence[str], stories: Sequence[Hashable]) -> BCubed:
    """B-cubed over the articles that have an event."""
    return b_cubed(list(filter(None, events)), list(compress(stories, events)))


class Replay:
    """Groups one sample as `Indexer` does, under any weights, without reading its articles again."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        vocabulary, postings, slots = Vocabulary(), Ragged(), np.arange(len(sample.news))
        (names, uses, offsets), columns, checks = logged_profiles(Indexer().index(sample.news))
        terms, _ = vocabulary.acquire(names, uses)
        postings.reserve(terms, len(vocabulary))
        self._index = StoryIndex.empty(postings.rows).with_room(len(slots), len(slots), postings.rows)
        write(self._index, slots, slots, terms, offsets, columns, checks)
        self._index.articles["time"][slots] = [epoch_seconds(article.published) for article in sample.news]

    def stories(self, weights: Mapping[str, float]) -> Longs:
        self._index.postings.lengths[:] = self._index.sizes[:] = 0
        self._index.stories[:] = np.zeros(1, STORY)
        ordered = np.array([weights.get(name, 0.0) for name in JOIN_WEIGHTS])
        return _replay(self._index, len(self.sample.news), ordered)

    def score(self, weights: Mapping[str, float]) -> BCubed:
        return judged(self.sample.events, self.stories(weights).tolist())


@kernel
def _replay(index: StoryIndex, article_count: int, weights: Doubles) -> Longs:
    stories, count = np.empty(article_count, np.int64), 0
    for slot in range(len(stories)):
        story, shapes = choose(index, slot, count, weights)
        if story < 0:
            story, count = count, count + 1
            index.stories[story].hash, index.opened[0][story] = story, index.articles[slot].time
        if shapes:
            enter(index, slot, story)
        stories[slot] = story
    return stories


def fit(replays: Sequence[Replay]) -> dict[str, float]:
    """An evolution strategy on B-cubed itself. Fitting each choice alone does far worse: early ones shape the rest."""
    draw, point = np.random.default_rng(0), np.zeros(len(_STEPS) + 1)

    def weights_at(point: Doubles) -> dict[str, float]:
        moved = {
            name: step * (max(steps, 0) + _LEAST_STEPS.get(name, 0))
            for (name, step), steps in zip(_STEPS.items(), point[1:], strict=True)
        }
        shift = 0.02 * point[0] - sum(weight * _TYPICAL[name] for name, weight in moved.items())
        return {name: round(float(weight), 3) for name, weight in (_START | moved).items()} | {
            "intercept": round(float(_START["intercept"] + shift), 3)
        }

    points = []
    for generation in range(_GENERATIONS):
        moves = draw.normal(size=(_PAIRS, len(point))) * 0.97**generation
        moves = np.concatenate([moves, -moves])
        gains = [sum(one.sample.worth * one.score(weights_at(point + move)).f1 for one in replays) for move in moves]
        point += _PARENTS @ moves[np.argsort(gains)[::-1][: len(_PARENTS)]]
        point[1:] = np.maximum(point[1:], 0)
        points.append(point.copy())
    # The measure moves in jumps, so one point may owe its place to a few articles.
    return weights_at(np.mean(points[_GENERATIONS // 2 :], axis=0))


def print_scores(title: str, scores: Mapping[str, BCubed]) -> None:
    print(f"{title}: mean F1 {np.mean([scores[name].f1 for name in SETS]):.3f}")
    for name, score in scores.items():
        print(f"| {name} | {score.f1:.3f} | {score.precision:.3f} | {score.recall:.3f} |", flush=True)


def held_out(replays: Mapping[str, Replay], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    scores = {}
    for name in SETS:
        weights = fit([one for one in replays.values() if one.sample.source != name])
        print(f"Without {name}: {weights}", flush=True)
        scores |= {key: one.score(weights) for key, one in replays.items() if one.sample.source == name}
        pairs = zip(replays[name].sample.news, replays[name].stories(weights).tolist(), strict=True)
        lines = [json.dumps({"article_id": article.id, "story_id": str(story)}) + "\n" for article, story in pairs]
        (folder / f"{name}.jsonl").write_text("".join(lines))
    print_scores("Each set with weights fitted without it", scores)


def false_merges(data: Path) -> None:
    """Of the articles that were added to the streams as unrelated, and of the fact checks, those that join a story."""
    for name in ("signal", "events", "crowded", "lookalikes", "factchecks", "claims-pt"):
        entries = Indexer().index(read_file(data / "streams" / name / "news.jsonl.gz", Article))
        unrelated = [one for one in entries if one.id.startswith("d-")] or entries
        labelled = {one.story_id for one in entries} if unrelated is not entries else set()
        labelled &= {one.story_id for one in entries if not one.id.startswith("d-")}
        joined = 1 - len({one.story_id for one in unrelated}) / len(unrelated)
        mixed = sum(one.story_id in labelled for one in unrelated)
        print(f"{name}: {joined:.1%} of {len(unrelated):,} join another, and {mixed} share a labelled article's story")


def coverage(data: Path) -> None:
    """Recall on `crowded` at the default threshold, as each event is cut to fewer articles."""
    stream = load_labelled(data / "streams/crowded")
    relevant = stream.relevant()
    events = {frozenset(articles) for articles in relevant.values()}
    for most in (1, 5, 40):
        dropped = {article for event in events for article in sorted(event)[most:]}
        matcher = Matcher()
        matcher.add_news(article for article in stream.news if article.id not in dropped)
        right = [match.article_id in relevant.get(match.post_id, ()) for match in matcher.match(stream.posts)]
        print(
            f"Up to {most} articles an event: recall {sum(right) / len(relevant):.3f}, precision {np.mean(right):.3f}"
        )


def speed(data: Path) -> None:
    workloads = Workloads(data, Path())
    for news in (workloads.news, workloads.pieces()):
        entries = Indexer().index(news)
        for is_traced in (False, True):
            stories, start = Stories(), time.process_time()
            if is_traced:
                tracemalloc.start()
            for batch in batched(entries, ARTICLES_A_BATCH):
                articles = [entry.article for entry in batch]
                for article, slot in zip(articles, stories.admit(articles, logged_profiles(batch)), strict=True):
                    stories.assign(article, slot, False)
            spent = time.process_time() - start
            cost = (
                f"{tracemalloc.get_traced_memory()[0] / 1e6:.0f} MB"
                if is_traced
                else f"{spent / len(news) * 1e3:.2f} ms"
            )
            print(f"{len(news):,} articles: {cost}{'' if is_traced else ' of CPU an article'}", flush=True)
            tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--held-out", type=Path, metavar="FOLDER")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    samples = load_samples(arguments.data)
    grouped = {name: [entry.story_id for entry in Indexer().index(one.news)] for name, one in samples.items()}
    print_scores("As shipped", {name: judged(one.events, grouped[name]) for name, one in samples.items()})
    false_merges(arguments.data)
    coverage(arguments.data)
    if arguments.fit or arguments.held_out:
        replays = {name: Replay(sample) for name, sample in samples.items()}
        if arguments.fit:
            print(fit(list(replays.values())))
        if arguments.held_out:
            held_out(replays, arguments.held_out)
    if arguments.speed:
        speed(arguments.data)


if __name__ == "__main__":
    main()
