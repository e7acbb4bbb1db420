"""Running each ranker over a labelled folder, in both directions."""

import numpy as np
from msgspec.structs import replace

from newsecho.batches.kinds import Decisions
from newsecho.core.arrays import Longs
from newsecho.core.iteration import Progress, silent
from newsecho.core.records import Match
from newsecho.offline.evaluation.labelled import Labelled
from newsecho.offline.evaluation.pools import Pool, draw_pools
from newsecho.offline.evaluation.rankers import Rankers
from newsecho.offline.settings import EvaluationOptions
from newsecho.retrieval.queries import make_queries
from newsecho.retrieval.screening import comparable_posts
from newsecho.scoring.calibration import log_odds
from newsecho.scoring.candidates import CONTENDERS, find_candidates
from newsecho.stages.matcher import Matcher
from newsecho.stages.pipeline import Stage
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
        self._pools = self._draw_pools(setup, options, progress)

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
                scores = self._score_pool(slot, pool)
            else:
                posts = pool.posts[self._comparable[pool.posts]]
                scores = {post: score for post, _, score in self._score(ranker, posts, np.full(len(posts), slot))}
            run[self._matcher.window[slot].article.id] = scores
        return run

    def _score(self, ranker: str, posts: Longs, slots: Longs) -> list[tuple[str, str, float]]:
        has_lead = self._matcher.window.arrays().leads.entries.lengths[slots] > 0
        posts, slots = posts[has_lead], slots[has_lead]
        scored = zip(posts.tolist(), slots.tolist(), self._rankers.score(ranker, posts, slots).tolist(), strict=True)
        return [
            (self._stream.posts[post].id, self._matcher.window[slot].article.id, score) for post, slot, score in scored
        ]

    def _score_pool(self, slot: int, pool: Pool) -> dict[str, float]:
        """Log-odds. A post counts by its one most promising text, since a long message may have a hundred."""
        pipeline, posts = self._matcher.pipeline, self._stream.posts
        alone = [replace(posts[one.post], text=one.text) for one in pool.passages]
        discounts = {posts[one.post].id: one.discount for one in pool.passages}
        return {
            match.post_id: log_odds(match.score) - discounts[match.post_id]
            for part in pipeline.run(pipeline.tokenize.run(alone, passages=False), Stage.SCORE, slot)
            if isinstance(part, Decisions)
            for match, *_ in part.matches.values()
        }

    def _draw_pools(self, setup: Setup, options: EvaluationOptions, progress: Progress) -> dict[int, Pool]:
        """For each article that has posts, those to rank."""
        places = {post.id: place for place, post in enumerate(self._stream.posts)}
        judged: dict[int, list[int]] = {}
        for post, grades in self._stream.grades.items() if options.judged_only else ():
            for article in grades.keys() & self._slots.keys():
                judged.setdefault(self._slots[article], []).append(places[post])
        slots = [self._slots[one] for one in sorted(set().union(*self._stream.relevant(options.least_grade).values()))]
        pools = draw_pools(setup, self._matcher.window, self._batch, slots, options.pool, judged)
        return dict(zip(progress(slots, "Finding each article's posts"), pools, strict=True))
