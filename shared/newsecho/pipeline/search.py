"""The posts about one article."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from newsecho.arrays import Doubles
from newsecho.matching.batches import EmbeddedPosts
from newsecho.matching.candidates import find_against
from newsecho.matching.features import FEATURES
from newsecho.matching.ledger import Ledger
from newsecho.matching.pairs import complete_features
from newsecho.matching.prefilter import linking_posts
from newsecho.matching.queries import make_queries, mean_vectors
from newsecho.matching.screening import comparable_posts
from newsecho.matching.tokenize import Tokenize
from newsecho.pipeline.setup import Setup
from newsecho.records import Match, Post
from newsecho.window.window import Window

_LEAST_POOL = 1000


class Search:
    """A first pass ranks every post against the article alone; the best are then scored as `match` would."""

    def __init__(self, setup: Setup, window: Window) -> None:
        self._setup, self._window = setup, window
        self._tokenize, self._embed = Tokenize(), setup.embed()
        self._prefilter, self._score = setup.prefilter(window), setup.score()

    def __call__(self, slot: int, batches: Iterable[Sequence[Post]], limit: int) -> list[tuple[Post, Match]]:
        size = max(_LEAST_POOL, 5 * limit)
        pool: dict[str, tuple[float, Post]] = {}
        deletions: list[Post] = []
        for posts in batches:
            promises = next(self.promises([slot], self.embed(posts))).tolist()
            pool.update((post.id, (promise, post)) for post, promise in zip(posts, promises, strict=True))
            hopeful = (pair for pair in pool.items() if pair[1][0] > -math.inf)
            pool = dict(heapq.nsmallest(size, hopeful, key=lambda pair: (-pair[1][0], pair[0])))
            deletions += [post for post in posts if post.deleted]
        return self.matches(slot, deletions + [post for _, post in pool.values()])[:limit]

    def embed(self, posts: Sequence[Post]) -> EmbeddedPosts:
        return self._embed(self._tokenize(posts))

    def promises(self, slots: Iterable[int], batch: EmbeddedPosts) -> Iterator[Doubles]:
        """For each of the articles: each post's log-odds, were that article the only one and WMD its bound."""
        window, settings = self._window, self._setup.settings
        queries = make_queries(batch, window, settings.window)
        posts, model = comparable_posts(queries), self._setup.calibration.ranking(settings).model
        means = mean_vectors(queries, posts)
        for slot in slots:
            found = find_against(window, queries, posts, means, slot, rivals=False)
            features = complete_features(window, queries, found, settings.weights == "idf")
            odds = np.full(len(batch.posts), -np.inf)
            odds[found.posts] = model(features[:, 0], FEATURES)
            odds[list(linking_posts(window, queries, batch, slot))] = np.inf
            yield odds

    def matches(self, slot: int, posts: Sequence[Post]) -> list[tuple[Post, Match]]:
        decisions = Ledger()(self._score(self._prefilter(self.embed(posts), only=slot))).decisions
        found = [(posts[place], matches[0]) for place, matches in decisions.matches.items()]
        return sorted(found, key=lambda pair: (-pair[1].score, pair[0].id))
