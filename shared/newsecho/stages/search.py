"""The posts about one article."""

import heapq
import math
from collections.abc import Iterable, Sequence

import numpy as np

from newsecho.batches.kinds import EmbeddedPosts
from newsecho.core.arrays import Doubles, Longs
from newsecho.core.records import Match, Post
from newsecho.retrieval.queries import make_queries, mean_vectors
from newsecho.retrieval.screening import comparable_posts
from newsecho.scoring.bounds import complete_features
from newsecho.scoring.candidates import find_against
from newsecho.scoring.feature_table import FEATURES
from newsecho.stages.changes import Closed, Deleted
from newsecho.stages.ledger import Ledger
from newsecho.stages.named_tags import with_named_tags
from newsecho.stages.pipeline import Pipeline
from newsecho.stages.prefilter import linking_posts
from newsecho.stages.setup import Setup
from newsecho.window.window import Window

_LEAST_POOL = 1000
_ALL = slice(None)


class FirstPass:
    """Weighs a batch against one article at a time. `texts` are those that can be compared, and `means` theirs."""

    def __init__(self, setup: Setup, window: Window, batch: EmbeddedPosts) -> None:
        self._window, self._by_idf = window, setup.settings.weights == "idf"
        self._model = setup.calibration.ranking(setup.settings).model
        self.batch = with_named_tags(batch, window)
        self.queries = make_queries(self.batch, window, setup.settings.window)
        self.texts = comparable_posts(self.queries)
        self.means = mean_vectors(self.queries, self.texts)

    def log_odds(self, slot: int, rows: Longs | slice = _ALL) -> tuple[Longs, Doubles]:
        """Texts and their log-odds, were that article the only one and WMD its bound.

        They are the eligible ones in those rows of `texts`, and then every post that links to it, at infinity.
        """
        window, queries = self._window, self.queries
        found = find_against(window, queries, self.texts[rows], self.means[rows], slot, rivals=False)
        odds = self._model.log_odds(complete_features(window, queries, found, self._by_idf)[:, 0], FEATURES)
        linking = np.array(list(linking_posts(window, queries, self.batch, slot)), np.int64)
        return np.append(found.posts, linking), np.append(odds, np.full(len(linking), np.inf))


class Search:
    """A first pass ranks every post against the article alone; the best are then scored as `match` would."""

    def __init__(self, setup: Setup, window: Window) -> None:
        self._setup, self._window = setup, window
        self._pipeline = Pipeline(setup, window)

    def best_posts(self, slot: int, batches: Iterable[Sequence[Post]], limit: int) -> list[tuple[Post, Match]]:
        """The standing posts that are most surely about the article in that slot, best first."""
        size, ledger = max(_LEAST_POOL, 5 * limit), Ledger()
        pool: dict[str, tuple[float, Post]] = {}
        for posts in batches:
            bound_of = dict(zip(map(id, posts), self._upper_bounds(slot, posts), strict=True))
            for change in ledger.follow(posts):
                if isinstance(change, Deleted):
                    pool.pop(change.post_id, None)
                elif isinstance(change, Closed):
                    pool = {key: one for key, one in pool.items() if not change.takes(one[1])}
                else:
                    pool[change.post.id] = bound_of[id(change.post)], change.post
            hopeful = (pair for pair in pool.items() if pair[1][0] > -math.inf)
            pool = dict(heapq.nsmallest(size, hopeful, key=lambda pair: (-pair[1][0], pair[0])))
        return self.matches(slot, [post for _, post in pool.values()])[:limit]

    def _upper_bounds(self, slot: int, posts: Sequence[Post]) -> list[float]:
        first_pass = FirstPass(self._setup, self._window, self._pipeline.embedded(posts))
        texts, odds = first_pass.log_odds(slot)
        bounds = np.full(len(posts), -np.inf)
        np.maximum.at(bounds, first_pass.batch.owners[texts], odds)
        return list(bounds.tolist())

    def matches(self, slot: int, posts: Sequence[Post]) -> list[tuple[Post, Match]]:
        """Those of the posts that match the article in that slot, best first."""
        decisions = self._pipeline.decide(posts, only=slot)
        found = [(decisions.posts[place], matches[0]) for place, matches in decisions.matches.items()]
        return sorted(found, key=lambda pair: (-pair[1].score, pair[0].id))
