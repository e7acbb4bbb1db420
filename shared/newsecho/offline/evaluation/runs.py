"""Running each ranker over a labelled folder, in both directions."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set

import numpy as np

from newsecho.batches.kinds import Decisions
from newsecho.core.arrays import Longs
from newsecho.core.iteration import Progress, batched, silent
from newsecho.core.records import Match
from newsecho.offline.evaluation.labelled import Labelled
from newsecho.offline.evaluation.measures import DEEPEST_CUT
from newsecho.offline.evaluation.pools import as_pairs, draw_pools
from newsecho.offline.evaluation.rankers import Rankers
from newsecho.offline.evaluation.top_ranks import Scores, top_ranks
from newsecho.offline.settings import EvaluationOptions
from newsecho.scoring.candidates import CONTENDERS, contender_count, find_candidates
from newsecho.stages.final import final_outcomes
from newsecho.stages.matcher import Matcher
from newsecho.stages.search import FirstPass
from newsecho.stages.setup import Setup
from newsecho.window.log import Upsert

# Scores by the id of what is ranked, by the id of what it is ranked for. What cannot change a measure may be left out.
Run = dict[str, dict[str, float]]
RunsByRanker = dict[str, Run]
_Result = RunsByRanker | Decisions
# Like `map`, over the numbers of the work's parts.
Workers = Callable[[Callable[[int], _Result], Iterable[int]], Iterator[_Result]]

# A part of the work has pools of so many posts in all. Smaller parts read each post more often, and larger ones share
# out unevenly and take more memory.
_POOLED_A_PART = 26_000
# Parts with the articles for so many posts are short, and fill the gaps.
_POSTS_A_PART = 500


class Runs:
    """All rankers order the same pairs, so their figures differ by the scoring alone."""

    def __init__(self, stream: Labelled, setup: Setup, options: EvaluationOptions) -> None:
        self._stream, self._options = stream, options
        setup = setup.with_settings(min_score=0, top=CONTENDERS)
        self._every_candidate = setup.with_settings(rank="wmd", verify=False).settings
        self._matcher = matcher = Matcher(setup)
        entries = [entry for entry in matcher.indexer.index(stream.news) if isinstance(entry, Upsert)]
        matcher.window.apply(entries)
        self._slots = {entry.id: matcher.window.slot_of(entry.id) or 0 for entry in entries}
        self._article_ids = {slot: article for article, slot in self._slots.items()}
        self._first_pass = first_pass = FirstPass(setup, matcher.window, matcher.pipeline.embedded(stream.posts))
        self._owners = first_pass.batch.owners[first_pass.texts]
        # Rankers other than the score read each post's own text alone.
        self._own_rows = np.flatnonzero(first_pass.texts < len(stream.posts))
        self._rankers = Rankers(setup, first_pass, {self._slots[entry.id]: entry.words.split() for entry in entries})
        self._articles_of = stream.relevant(options.least_grade)
        self.posts_about: dict[str, set[str]] = {}
        for post, articles in self._articles_of.items():
            for article in articles:
                self.posts_about.setdefault(article, set()).add(post)

    def all(self, progress: Progress = silent, workers: Workers = map) -> tuple[RunsByRanker, RunsByRanker]:
        """Each ranker's scores of articles for each post, and of posts for each article that has any."""
        rankers = self._options.rankers
        some_articles = batched(sorted(self.posts_about), math.ceil(_POOLED_A_PART / self._options.pool))
        some_posts = batched(self._stream.posts if "score" in rankers else [], _POSTS_A_PART)
        some_rows = batched(self._own_rows.tolist() if set(rankers) - {"score"} else [], _POSTS_A_PART)
        # The longest parts come first, so that the workers end together.
        parts: list[Callable[[], _Result]] = [functools.partial(self._pools, some) for some in some_articles]
        pool_parts = len(parts)
        parts += [functools.partial(self._matcher.decide, posts) for posts in some_posts]
        parts += [functools.partial(self._candidates, np.array(rows)) for rows in some_rows]
        for_posts, for_articles = ({ranker: Run() for ranker in rankers} for _ in range(2))
        numbers, settled = range(len(parts)), []
        for part, result in zip(progress(numbers, "Ranking"), workers(lambda at: parts[at](), numbers), strict=True):
            if isinstance(result, Decisions):
                # A reply may take the match of a post in any other part.
                settled.append(self._matcher.ledger.settle(result))
            else:
                for ranker, run in result.items():
                    (for_articles if part < pool_parts else for_posts)[ranker].update(run)
        for match in (record for final in final_outcomes(settled) for record in final.records):
            if isinstance(match, Match):
                for_posts["score"].setdefault(match.post_id, {})[match.article_id] = match.score
        return for_posts, for_articles

    def _candidates(self, rows: Longs) -> RunsByRanker:
        """The scores of those posts' candidate articles by each ranker but the score, which the matcher gives."""
        first_pass, settings = self._first_pass, self._every_candidate
        found = find_candidates(first_pass.window, first_pass.queries, first_pass.texts[rows], settings).candidates
        rows = first_pass.texts.searchsorted(found.posts[np.nonzero(found.slots >= 0)[0]])
        slots = found.slots[found.slots >= 0]
        (posts, articles), depth = self._ids(rows, slots), contender_count(settings)
        return {
            ranker: _run(self._rankers.score(ranker, rows, slots), posts, articles, self._articles_of, depth)
            for ranker in self._options.rankers
            if ranker != "score"
        }

    def _pools(self, articles: Sequence[str]) -> RunsByRanker:
        """Each ranker's scores of those articles' pools of posts."""
        first_pass, slots = self._first_pass, [self._slots[article] for article in articles]
        pools = draw_pools(first_pass, slots, self._options.pool, self._judged)
        has_lead = first_pass.window.arrays().leads.entries.lengths > 0
        own_rows = [
            self._own_rows_of(slot, [*pool.linking, *self._owners[pool.rows].tolist()] if has_lead[slot] else [])
            for slot, pool in zip(slots, pools, strict=True)
        ]
        runs: RunsByRanker = {}
        for ranker in self._options.rankers:
            pairs = as_pairs([pool.rows for pool in pools] if ranker == "score" else own_rows, slots)
            if ranker == "score":
                scores = self._rankers.fitted(*pairs, np.concatenate([pool.features for pool in pools]))
            else:
                scores = self._rankers.score(ranker, *pairs)
            posts, ranked_for = self._ids(*pairs)
            runs[ranker] = _run(scores, ranked_for, posts, self.posts_about, DEEPEST_CUT)
        for article, pool in zip(articles, pools, strict=True) if "score" in runs else ():
            for post in pool.linking:
                runs["score"].setdefault(article, {})[self._stream.posts[post].id] = math.inf
        return runs

    def _ids(self, rows: Longs, slots: Longs) -> tuple[list[str], list[str]]:
        posts = [self._stream.posts[post].id for post in self._owners[rows].tolist()]
        return posts, [self._article_ids[slot] for slot in slots.tolist()]

    def _own_rows_of(self, slot: int, posts: list[int]) -> Longs:
        """None unless one of the posts is about the article, since no order of them could then score."""
        if self.posts_about[self._article_ids[slot]].isdisjoint(self._stream.posts[post].id for post in posts):
            posts = []
        return self._own_rows[np.isin(self._owners[self._own_rows], posts)]

    @functools.cached_property
    def _judged(self) -> dict[int, list[int]]:
        """By slot, the places of the posts that are judged for the article, if only those are to be ranked."""
        places = {post.id: place for place, post in enumerate(self._stream.posts)}
        judged: dict[int, list[int]] = {}
        for post, grades in self._stream.grades.items() if self._options.judged_only else ():
            for article in grades.keys() & self._slots.keys():
                judged.setdefault(self._slots[article], []).append(places[post])
        return judged


def _run(scores: Scores, queries: list[str], ranked: list[str], relevant: Mapping[str, Set[str]], depth: int) -> Run:
    """`queries` has what each pair is ranked for, and `ranked` what is ranked."""
    pairs_of: dict[str, list[int]] = {}
    for pair, query in enumerate(queries):
        pairs_of.setdefault(query, []).append(pair)
    run: Run = {}
    for query, pairs in pairs_of.items():
        wanted = relevant.get(query, ())
        top = top_ranks(scores, pairs, {pair for pair in pairs if ranked[pair] in wanted}, depth)
        run[query] = {ranked[pair]: score for pair, score in top.items()}
    return run
