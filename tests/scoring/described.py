"""The product's features by name, for comparing them with others."""

from datetime import timedelta

import numpy as np

from newsecho import Settings
from newsecho.retrieval.bm25 import by_terms
from newsecho.retrieval.queries import make_queries
from newsecho.retrieval.screening import comparable_posts
from newsecho.scoring.bounds import compare_pairs
from newsecho.scoring.candidates import find_candidates
from newsecho.scoring.feature_table import FEATURES, QUICK_FEATURES
from newsecho.stages.embed import Embed
from newsecho.stages.tokenize import Tokenize
from newsecho.window.indexer import Indexer
from newsecho.window.window import Window


class Described:
    """Each dictionary is by post id. `pairs` and `problems` are then by article id, and hold every candidate."""

    def __init__(self, model, news, posts, by_idf=True):
        window = Window(model)
        window.apply(Indexer().index(news))
        self.story_of = {one.id: window[window.slot_of(one.id)].story_id for one in news}
        batch = Embed(model).run(Tokenize().run(posts, passages=False))
        queries = make_queries(batch, window, timedelta(hours=48))
        candidates, quick, _ = find_candidates(window, queries, comparable_posts(queries), Settings(rank="wmd"))
        kept, clouds, _ = compare_pairs(window, queries, batch.words, candidates, by_idf)
        leading = by_terms(window.arrays(), queries, candidates.posts, 3)[0]
        self.pairs, self.problems, self.quick, self.leading = {}, {}, {}, {}
        for row, place in enumerate(candidates.posts):
            self.quick[posts[place].id] = dict(zip(QUICK_FEATURES, quick[row].tolist(), strict=True))
            self.leading[posts[place].id] = [window[slot].article.id for slot in leading[row] if slot >= 0]
        for pair, (row, column) in enumerate(np.argwhere(kept)):
            post, article = posts[candidates.posts[row]].id, window[candidates.slots[row, column]].article.id
            values = candidates.features[row, column].tolist()
            self.pairs.setdefault(post, {})[article] = dict(zip(FEATURES, values, strict=True))
            self.problems.setdefault(post, {})[article] = clouds.problem(pair)
