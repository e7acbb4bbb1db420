"""The posts about one article."""

import heapq
import math
from collections.abc import Iterable, Sequence

import numpy as np

from newsecho.batches.kinds import EmbeddedPosts
from newsecho.core.arrays import Floats, Longs
from newsecho.core.records import Match, Post
from newsecho.retrieval.queries import make_queries, mean_vectors
from newsecho.retrieval.screening import comparable_posts
from newsecho.scoring.bounds import complete_features
from newsecho.scoring.candidates import describe_given, find_rivals, may_match
from newsecho.scoring.feature_table import FEATURES
from newsecho.stages.changes import Closed, Deleted
from newsecho.stages.ledger import Ledger
from newsecho.stages.named_tags import with_named_tags
from newsecho.stages.pipeline import Pipeline
from newsecho.stages.prefilter import linking_posts
from newsecho.stages.setup import Setup
from newsecho.window.window import Window

_LEAST_POOL = 1000
# Reading a text costs as much as one of its pairs. Longer lines would save little more, and be mostly padding.
_PAIRS_A_LINE = 16


class FirstPass:
    """Weighs a batch against given articles. `texts` are those that can be compared, and `means` theirs.

    A pair is a row of `texts`, and the slot in the same place of `slots`.
    """

    def __init__(self, setup: Setup, window: Window, batch: EmbeddedPosts) -> None:
        self.window, self.by_idf = window, setup.settings.weights == "idf"
        self.model = setup.calibration.ranking(setup.settings).model
        self.batch = with_named_tags(batch, window)
        self.queries = make_queries(self.batch, window, setup.settings.window)
        self.texts = comparable_posts(self.queries)
        self.means = mean_vectors(self.queries, self.texts)

    def eligible(self, slot: int, rows: Longs) -> Longs:
        """Those of the rows whose texts may match the article."""
        return rows[may_match(self.window.arrays(), self.queries, self.texts[rows], slot)]

    def linking(self, slot: int) -> list[int]:
        """The places of the posts that link to the article."""
        return list(linking_posts(self.window, self.queries, self.batch, slot))

    def features(self, rows: Longs, slots: Longs, by_idf: bool | None, *, rivals: bool = False) -> Floats:
        """The pairs' features, with RWMD in the place of WMD, or with no word distances if `by_idf` is None.

        Margins are against each text's usual candidates if `rivals`, and otherwise as if there were no other article.
        """
        rows, slots, places = _by_text(rows, slots)
        window, queries, texts, means = self.window, self.queries, self.texts[rows], self.means[rows]
        others = find_rivals(window, queries, texts, means) if rivals else slots[:, :0]
        found = describe_given(window, queries, texts, means, slots, others)
        return (found.features if by_idf is None else complete_features(window, queries, found, by_idf))[places]


def _by_text(rows: Longs, slots: Longs) -> tuple[Longs, Longs, tuple[Longs, Longs]]:
    """Lines of one text's pairs, so that it is read once a line: their rows, their slots, and each pair's place."""
    order = np.argsort(rows, kind="stable")
    in_order, lines, columns = rows[order], np.empty_like(order), np.empty_like(order)
    columns[order] = (np.arange(len(rows)) - in_order.searchsorted(in_order)) % _PAIRS_A_LINE
    is_first = columns[order] == 0
    lines[order] = is_first.cumsum() - 1
    padded = np.full((np.count_nonzero(is_first), columns.max(initial=0) + 1), -1)
    padded[lines, columns] = slots
    return in_order[is_first], padded, (lines, columns)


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
        rows = first_pass.eligible(slot, np.arange(len(first_pass.texts)))
        features = first_pass.features(rows, np.full(len(rows), slot), first_pass.by_idf)
        odds = first_pass.model.log_odds(features, FEATURES)
        bounds = np.full(len(posts), -np.inf)
        np.maximum.at(bounds, first_pass.batch.owners[first_pass.texts[rows]], odds)
        bounds[first_pass.linking(slot)] = np.inf
        return list(bounds.tolist())

    def matches(self, slot: int, posts: Sequence[Post]) -> list[tuple[Post, Match]]:
        """Those of the posts that match the article in that slot, best first."""
        decisions = self._pipeline.decide(posts, only=slot)
        found = [(decisions.posts[place], matches[0]) for place, matches in decisions.matches.items()]
        return sorted(found, key=lambda pair: (-pair[1].score, pair[0].id))
