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
from newsecho.stages.ledger import Ledger
from newsecho.stages.prefilter import linking_posts
from newsecho.stages.setup import Setup
from newsecho.stages.tokenize import Tokenize
from newsecho.window.window import Window

_LEAST_POOL = 1000


class Search:
    """A first pass ranks every post against the article alone; the best are then scored as `match` would."""

    def __init__(self, setup: Setup, window: Window) -> None:
        self._setup, self._window = setup, window
        self._tokenize, self._embed = Tokenize(), setup.embed()
        self._prefilter, self._score = setup.prefilter(window), setup.score()

    def best_posts(self, slot: int, batches: Iterable[Sequence[Post]], limit: int) -> list[tuple[Post, Match]]:
        size = max(_LEAST_POOL, 5 * limit)
        pool: dict[str, tuple[float, Post]] = {}
        deletions: list[Post] = []
        for posts in batches:
            upper_bounds = next(self.upper_bounds([slot], self.embed(posts))).tolist()
            pool.update((post.id, (promise, post)) for post, promise in zip(posts, upper_bounds, strict=True))
            hopeful = (pair for pair in pool.items() if pair[1][0] > -math.inf)
            pool = dict(heapq.nsmallest(size, hopeful, key=lambda pair: (-pair[1][0], pair[0])))
            deletions += [post for post in posts if post.deleted]
        return self.matches(slot, deletions + [post for _, post in pool.values()])[:limit]

    def embed(self, posts: Sequence[Post]) -> EmbeddedPosts:
        return self._embed.run(self._tokenize.run(posts))

    def upper_bounds(self, slots: Iterable[int], batch: EmbeddedPosts) -> Iterator[Doubles]:
        """For each of the articles: each post's log-odds, were that article the only one and WMD its bound."""
        window, settings = self._window, self._setup.settings
        queries = make_queries(batch, window, settings.window)
        posts, model = comparable_posts(queries), self._setup.calibration.ranking(settings).model
        means = mean_vectors(queries, posts)
        for slot in slots:
            found = find_against(window, queries, posts, means, slot, rivals=False)
            features = complete_features(window, queries, found, settings.weights == "idf")
            odds = np.full(len(batch.posts), -np.inf)
            odds[found.posts] = model.log_odds(features[:, 0], FEATURES)
            odds[list(linking_posts(window, queries, batch, slot))] = np.inf
            yield odds

    def matches(self, slot: int, posts: Sequence[Post]) -> list[tuple[Post, Match]]:
        decisions = Ledger().settle(self._score.run(self._prefilter.run(self.embed(posts), only=slot))).decisions
        found = [(posts[place], matches[0]) for place, matches in decisions.matches.items()]
        return sorted(found, key=lambda pair: (-pair[1].score, pair[0].id))
