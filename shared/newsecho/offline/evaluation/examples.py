"""Labelled candidate pairs to fit on."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from newsecho.core.arrays import Doubles, Flags, Floats, Longs
from newsecho.core.records import Article, Post
from newsecho.offline.evaluation import variations
from newsecho.offline.evaluation.labelled import Labelled
from newsecho.offline.evaluation.variations import Sample
from newsecho.retrieval.queries import make_queries
from newsecho.retrieval.screening import comparable_posts
from newsecho.scoring.bounds import compare_pairs
from newsecho.scoring.calibration import Ranking, ceiling_excess
from newsecho.scoring.candidates import find_candidates
from newsecho.scoring.feature_table import FEATURES, WMD
from newsecho.scoring.reranker import RankedPost
from newsecho.stages.pipeline import Pipeline
from newsecho.stages.prefilter import linking_posts
from newsecho.stages.setup import Setup
from newsecho.transport.solver import solve
from newsecho.window.log import Upsert
from newsecho.window.window import Window

_RAMBLES, _SNIPPETS, _OPENINGS = 300, 1500, 100
# A stream weighs as much as this many posts with an article, however many it has.
_POSTS_A_STREAM = 900


@dataclass(frozen=True)
class Examples:
    """One window's posts that have candidates, a row each."""

    stream: str
    posts: list[Post]
    # A column for each candidate. Where a post has fewer, the grade is -1.
    articles: list[list[Article]]
    features: Floats
    grades: Longs
    quick_features: Floats
    # Whether these are the stream's own posts against all its articles, and how many of those posts have one.
    is_whole: bool
    posts_with_article: float
    weight: float = 1.0

    def odds(self, ranking: Ranking) -> Doubles:
        """Each candidate's log-odds as the matcher would give them, and minus infinity where there is none."""
        odds = np.where(self.grades >= 0, ranking.model.log_odds(self.features, FEATURES), -np.inf)
        return odds - ceiling_excess(odds.max(axis=1), ranking.ceilings(self.quick_features))[:, None]

    def ranked(self, ranking: Ranking) -> Iterator[tuple[RankedPost, Longs]]:
        """Each post as the reranker gets it, and its articles' grades in the same order."""
        odds = self.odds(ranking)
        order = np.argsort(-odds, axis=1, kind="stable")
        rows = zip(order.tolist(), np.take_along_axis(odds, order, 1).tolist(), strict=True)
        for post, articles, grades, (columns, own) in zip(self.posts, self.articles, self.grades, rows, strict=True):
            best = [articles[column] for column in columns[: len(articles)]]
            yield RankedPost(post.text, best, own[: len(best)]), grades[columns]

    def only(self, rows: Flags) -> Self:
        """Those rows, with their share of the posts that have an article."""
        has_article = self.grades.max(axis=1, initial=0) > 0
        return replace(
            self,
            posts=list(compress(self.posts, rows)),
            articles=list(compress(self.articles, rows)),
            features=self.features[rows],
            grades=self.grades[rows],
            quick_features=self.quick_features[rows],
            posts_with_article=self.posts_with_article * has_article[rows].sum() / max(has_article.sum(), 1),
        )


def draw_examples(stream: Labelled, setup: Setup) -> Examples:
    """The stream's labelled pairs, less the posts whose labels a parent or a context may have earned."""
    posts = [post for post in stream.posts if not (post.reply_to or post.quote_of or post.context)]
    sample = Sample(_entries(stream, setup), posts, stream.grades)
    return _describe(stream.name, Pipeline(setup), sample, is_whole=True)


def draw_varied_examples(stream: Labelled, setup: Setup) -> list[Examples]:
    """Those, and the pairs with shorter articles, smaller windows, and longer and shorter posts.

    They are weighed so that every stream counts the same.
    """
    draw, pipeline, found = random.Random(0), Pipeline(setup), list[Examples]()
    lengths, posts = variations.lengths_of(stream), sorted(stream.posts, key=lambda post: post.id)
    for version in lengths:
        entries = _entries(version, setup)
        window = _window_of(entries, setup)
        begun, grades = variations.openings(draw.sample(entries, min(_OPENINGS, len(entries))))
        varied = variations.rambles(stream, posts, _RAMBLES, draw) + variations.snippets(posts, _SNIPPETS, draw)
        found += [
            _describe(stream.name, pipeline, Sample(entries, posts, stream.grades), window, is_whole=True),
            _describe(stream.name, pipeline, Sample(entries, varied + begun, stream.grades | grades), window),
            *(_describe(stream.name, pipeline, sample) for sample in variations.small_windows(version, entries, draw)),
        ]
    weight = _POSTS_A_STREAM / len(stream.relevant()) / len(lengths)
    return [replace(one, weight=weight) for one in found]


def _entries(stream: Labelled, setup: Setup) -> list[Upsert]:
    entries = (entry for entry in setup.indexer().index(stream.news) if isinstance(entry, Upsert))
    return sorted(entries, key=lambda entry: entry.id)


def _window_of(entries: list[Upsert], setup: Setup) -> Window:
    window = setup.window()
    window.apply(entries)
    return window


def _describe(
    stream: str, pipeline: Pipeline, sample: Sample, window: Window | None = None, *, is_whole: bool = False
) -> Examples:
    setup, posts = pipeline.setup, sample.posts
    window = window or _window_of(sample.entries, setup)
    # A label is of the whole post, and does not say which passage earned it.
    batch = pipeline.embed.run(pipeline.tokenize.run(posts, passages=False))
    queries = make_queries(batch, window, setup.settings.window)
    by_text = np.setdiff1d(comparable_posts(queries), list(linking_posts(window, queries, batch, None)))
    found, quick_features, _ = find_candidates(window, queries, by_text, setup.settings)
    kept, clouds, _ = compare_pairs(window, queries, batch.words, found, setup.settings.weights == "idf")
    found.features[kept, WMD] = [solve(*clouds.problem(pair))[0] for pair in range(kept.sum())]
    rows = np.flatnonzero(found.slots[:, 0] >= 0)
    grades, articles = np.full(found.slots.shape, -1), []
    for row in rows:
        labels = sample.grades.get(posts[found.posts[row]].id, {})
        articles.append([window[slot].article for slot in found.slots[row] if slot >= 0])
        grades[row, : len(articles[-1])] = [max(labels.get(article.id, 0), 0) for article in articles[-1]]
    return Examples(
        stream,
        [posts[post] for post in found.posts[rows]],
        articles,
        found.features[rows],
        grades[rows],
        quick_features[rows],
        is_whole,
        sum(max(sample.grades.get(post.id, {}).values(), default=0) > 0 for post in posts),
    )
