"""The nearest article by exact WMD, with no index."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from newsecho import Article, Matcher, Post
from newsecho.retrieval.queries import make_queries
from newsecho.scoring.bounds import complete_features
from newsecho.scoring.candidates import Candidates
from newsecho.scoring.clouds import compare, post_cloud
from newsecho.scoring.feature_table import FEATURES, WMD
from newsecho.stages.setup import Setup
from newsecho.transport.solver import solve


def nearest_by_wmd(setup: Setup, news: Sequence[Article], posts: Sequence[Post]) -> Iterator[set[str]]:
    """For each post, the ids of the nearest article and the rest of its story. Every article is bounded or solved."""
    matcher = Matcher(setup)
    matcher.add_news(news)
    window, arrays = matcher.window, matcher.window.arrays()
    queries = make_queries(matcher.pipeline.embedded(posts), window, None)
    slots = np.flatnonzero(arrays.leads.entries.lengths)
    for post in range(len(posts)):
        repeated = np.full(len(slots), post)
        features = np.zeros((len(slots), 1, len(FEATURES)), np.float32)
        bounds = complete_features(window, queries, Candidates(repeated, slots[:, None], features), True)[:, 0, WMD]
        cloud, best = post_cloud(queries, post, True), (math.inf, 0)
        for place in np.argsort(bounds):
            if bounds[place] > best[0]:
                break
            best = min(best, (solve(cloud.weights, *compare(arrays, cloud, slots[place], True)[1:])[0], slots[place]))
        yield {window[slot].article.id for slot in slots[arrays.slots.stories[slots] == arrays.slots.stories[best[1]]]}
