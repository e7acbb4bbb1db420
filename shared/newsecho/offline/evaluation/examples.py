"""Labelled candidate pairs to fit on, from whole windows and from small ones."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from newsecho.core.arrays import Doubles, Floats, Longs
from newsecho.core.records import Article, Post
from newsecho.offline.evaluation.labelled import Labelled
from newsecho.retrieval.queries import make_queries
from newsecho.retrieval.screening import comparable_posts
from newsecho.scoring.bounds import compare_pairs
from newsecho.scoring.calibration import Ranking, ceiling_excess
from newsecho.scoring.candidates import find_candidates
from newsecho.scoring.feature_table import FEATURES, WMD
from newsecho.stages.pipeline import Pipeline
from newsecho.stages.setup import Setup
from newsecho.transport.solver import solve
from newsecho.window.log import Entry
from newsecho.window.window import Window

# Articles in a small window, how many of them have posts, and how many such windows are drawn from a folder.
_SMALL_WINDOWS = ((1, 1, 24), (8, 2, 10), (60, 5, 5), (500, 20, 2))
_MOST_POSTS_AN_ARTICLE = 8
_OTHER_POSTS = 250
_RAMBLES, _RAMBLE_LENGTHS = 400, (2, 4, 7, 12, 20)


@dataclass(frozen=True)
class Examples:
    """One window's posts that have candidates, a row each."""

    posts: list[Post]
    # A column for each candidate. Where a post has fewer, the grade is -1.
    articles: list[list[Article]]
    features: Floats
    grades: Longs
    # The highest grade that the post has in this window.
    best_grades: Longs
    quick_features: Floats
    is_whole: bool
    posts_with_article: int

    def odds(self, ranking: Ranking) -> Doubles:
        """Each candidate's log-odds as the matcher would give them, and minus infinity where there is none."""
        odds = np.where(self.grades >= 0, ranking.model.log_odds(self.features, FEATURES), -np.inf)
        return odds - ceiling_excess(odds.max(axis=1), ranking.ceilings(self.quick_features))[:, None]


def draw_examples(stream: Labelled, setup: Setup) -> list[Examples]:
    """The labelled pairs of the whole window, of lengthened posts, and of small windows."""
    entries = sorted(setup.indexer().index(stream.news), key=lambda entry: entry.id)
    posts = sorted(stream.posts, key=lambda post: post.id)
    describe, whole = partial(_describe, stream, setup, Pipeline(setup)), _window_of(entries, setup)
    return [
        describe(whole, posts, is_whole=True),
        describe(whole, _rambles(stream, posts), is_whole=False),
        *(
            describe(_window_of(some, setup), own, is_whole=False)
            for some, own in _small_windows(stream, entries, posts)
        ),
    ]


def _window_of(entries: list[Entry], setup: Setup) -> Window:
    window = Window(setup.model)
    window.apply(entries)
    return window


def _rambles(stream: Labelled, posts: list[Post], count: int = _RAMBLES) -> list[Post]:
    """Posts made long by adding others that have no article. In collections, length alone would tell the label."""
    draw, relevant = random.Random(0), stream.relevant()
    filling = [post.text for post in posts if post.id not in relevant]
    return [
        Post(post.id, " ".join([post.text, *draw.choices(filling, k=draw.choice(_RAMBLE_LENGTHS))]), post.created_at)
        for post in draw.choices(posts, k=count if filling else 0)
    ]


def _small_windows(
    stream: Labelled, entries: list[Entry], posts: list[Post]
) -> Iterator[tuple[list[Entry], list[Post]]]:
    draw = random.Random(0)
    about: dict[str, list[Post]] = {}
    relevant = stream.relevant()
    for post in posts:
        if post.id in relevant:
            about.setdefault(max(sorted(relevant[post.id]), key=stream.grades[post.id].__getitem__), []).append(post)
    discussed = [entry for entry in entries if entry.id in about]
    for size, with_posts, repeats in _SMALL_WINDOWS:
        for _ in range(repeats if size < len(entries) else 0):
            chosen = draw.sample(discussed, min(with_posts, len(discussed)))
            window = {entry.id: entry for entry in [*chosen, *draw.sample(entries, size - len(chosen))]}
            own = [
                post
                for entry in chosen
                for post in draw.sample(about[entry.id], len(about[entry.id]))[:_MOST_POSTS_AN_ARTICLE]
            ]
            others = [post for post in posts if window.keys().isdisjoint(relevant.get(post.id, ()))]
            sample = draw.sample(others, min(_OTHER_POSTS, len(others)))
            yield list(window.values()), own + sample + _rambles(stream, own + sample, _RAMBLES // 40)


def _describe(
    stream: Labelled, setup: Setup, pipeline: Pipeline, window: Window, posts: list[Post], *, is_whole: bool
) -> Examples:
    batch = pipeline.embedded(posts)
    queries = make_queries(batch, window, setup.settings.window)
    found, quick_features, _ = find_candidates(window, queries, comparable_posts(queries), setup.settings)
    kept, clouds, _ = compare_pairs(window, queries, batch.words, found, setup.settings.weights == "idf")
    found.features[kept, WMD] = [solve(*clouds.problem(pair))[0] for pair in range(kept.sum())]
    rows = np.flatnonzero(found.slots[:, 0] >= 0)
    grades, articles, best_grades = np.full(found.slots.shape, -1), [], []
    for row in rows:
        labels = stream.grades.get(posts[found.posts[row]].id, {})
        slots = [slot for slot in found.slots[row] if slot >= 0]
        for column, slot in enumerate(slots):
            grades[row, column] = max(labels.get(window[slot].article.id, 0), 0)
        articles.append([window[slot].article for slot in slots])
        held = (grade for article, grade in labels.items() if window.slot_of(article) is not None)
        best_grades.append(max(held, default=0))
    relevant = stream.relevant()
    return Examples(
        [posts[post] for post in found.posts[rows]],
        articles,
        found.features[rows],
        grades[rows],
        np.array(best_grades, np.int64),
        quick_features[rows],
        is_whole,
        sum(post.id in relevant for post in posts),
    )
