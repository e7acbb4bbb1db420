"""Running each ranker over a labelled folder, in both directions."""

import numpy as np

from newsecho.core.arrays import Longs
from newsecho.core.iteration import Progress, silent
from newsecho.core.records import Match
from newsecho.offline.evaluation.labelled import Labelled
from newsecho.offline.evaluation.rankers import Rankers
from newsecho.offline.settings import EvaluationOptions
from newsecho.retrieval.queries import make_queries
from newsecho.retrieval.screening import comparable_posts
from newsecho.scoring.candidates import CONTENDERS, find_candidates
from newsecho.stages.matcher import Matcher
from newsecho.stages.search import Search
from newsecho.stages.setup import Setup
from newsecho.window.log import Upsert

# Scores by the id of what is ranked, by the id of what it is ranked for.
Run = dict[str, dict[str, float]]


class Runs:
    """All rankers order the same pairs, so their figures differ by the scoring alone."""

    def __init__(self, stream: Labelled, setup: Setup, options: EvaluationOptions, progress: Progress = silent) -> None:
        self._stream = stream
        setup = setup.with_settings(min_score=0, top=CONTENDERS)
        self._matcher = matcher = Matcher(setup)
        entries = [entry for entry in matcher.indexer.index(stream.news) if isinstance(entry, Upsert)]
        matcher.window.apply(entries)
        self._slots = {entry.id: matcher.window.slot_of(entry.id) or 0 for entry in entries}
        self._search = Search(setup, matcher.window)
        self._batch = matcher.pipeline.embedded(stream.posts)
        queries = make_queries(self._batch, matcher.window, setup.settings.window)
        texts = {self._slots[entry.id]: entry.words.split() for entry in entries}
        self._rankers = Rankers(matcher.window, self._batch, queries, texts)
        every_candidate = setup.with_settings(rank="wmd", verify=False).settings
        # The other rankers read each post's own text alone.
        texts_read = comparable_posts(queries)
        own = texts_read[texts_read < len(stream.posts)]
        found = find_candidates(matcher.window, queries, own, every_candidate).candidates
        self._candidates = found.posts[np.nonzero(found.slots >= 0)[0]], found.slots[found.slots >= 0]
        self._comparable = np.isin(np.arange(len(stream.posts)), found.posts)
        self._pools = self._draw_pools(options, progress)

    def articles_for_posts(self, ranker: str) -> Run:
        """The ranker's scores of each post's candidate articles."""
        run: Run = {}
        if ranker == "score":
            matches = (record for record in self._matcher.match(self._stream.posts) if isinstance(record, Match))
            scored = [(match.post_id, match.article_id, match.score) for match in matches]
        else:
            scored = self._score(ranker, *self._candidates)
        for post, article, score in scored:
            run.setdefault(post, {})[article] = score
        return run

    def posts_for_articles(self, ranker: str) -> Run:
        """The ranker's scores of each article's pool of posts."""
        run: Run = {}
        for slot, pool in self._pools.items():
            if ranker == "score":
                found = self._search.matches(slot, [self._stream.posts[post] for post in pool])
                scores = {post.id: match.score for post, match in found}
            else:
                pool = pool[self._comparable[pool]]
                scores = {post: score for post, _, score in self._score(ranker, pool, np.full(len(pool), slot))}
            run[self._matcher.window[slot].article.id] = scores
        return run

    def _score(self, ranker: str, posts: Longs, slots: Longs) -> list[tuple[str, str, float]]:
        has_lead = self._matcher.window.arrays().leads.entries.lengths[slots] > 0
        posts, slots = posts[has_lead], slots[has_lead]
        scored = zip(posts.tolist(), slots.tolist(), self._rankers.score(ranker, posts, slots).tolist(), strict=True)
        return [
            (self._stream.posts[post].id, self._matcher.window[slot].article.id, score) for post, slot, score in scored
        ]

    def _draw_pools(self, options: EvaluationOptions, progress: Progress) -> dict[int, Longs]:
        """For each article that has posts, those to rank."""
        places = {post.id: place for place, post in enumerate(self._stream.posts)}
        judged: dict[str, list[int]] = {}
        for post, grades in self._stream.grades.items():
            for article in grades:
                judged.setdefault(article, []).append(places[post])
        pools = {}
        articles = sorted(set().union(*self._stream.relevant(options.least_grade).values()))
        slots = [self._slots[article] for article in articles]
        upper_bounds = self._search.upper_bounds(progress(slots, "Finding each article's posts"), self._batch)
        for article, slot, bounds in zip(articles, slots, upper_bounds, strict=True):
            pool = (
                np.array(judged[article]) if options.judged_only else np.argsort(-bounds, kind="stable")[: options.pool]
            )
            pools[slot] = pool[bounds[pool] > -np.inf]
        return pools
