"""The posts about one article."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from newsecho.batches.kinds import EmbeddedPosts
from newsecho.core.arrays import Doubles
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
            bounds = next(self.upper_bounds([slot], self._pipeline.embedded(posts))).tolist()
            bound_of = dict(zip(map(id, posts), bounds, strict=True))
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

    def upper_bounds(self, slots: Iterable[int], batch: EmbeddedPosts) -> Iterator[Doubles]:
        """For each of the articles: each post's log-odds, were that article the only one and WMD its bound."""
        window, settings = self._window, self._setup.settings
        batch = with_named_tags(batch, window)
        queries = make_queries(batch, window, settings.window)
        posts, model = comparable_posts(queries), self._setup.calibration.ranking(settings).model
        means, owners = mean_vectors(queries, posts), batch.owners
        for slot in slots:
            found = find_against(window, queries, posts, means, slot, rivals=False)
            features = complete_features(window, queries, found, settings.weights == "idf")
            odds = np.full(len(batch.posts), -np.inf)
            np.maximum.at(odds, owners[found.posts], model.log_odds(features[:, 0], FEATURES))
            odds[list(linking_posts(window, queries, batch, slot))] = np.inf
            yield odds

    def matches(self, slot: int, posts: Sequence[Post]) -> list[tuple[Post, Match]]:
        """Those of the posts that match the article in that slot, best first."""
        decisions = self._pipeline.decide(posts, only=slot)
        found = [(decisions.posts[place], matches[0]) for place, matches in decisions.matches.items()]
        return sorted(found, key=lambda pair: (-pair[1].score, pair[0].id))
