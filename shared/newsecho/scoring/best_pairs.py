"""Each shortlist's best pairs by exact score, with WMD solved only where the bound leaves a pair a chance."""

import math
from typing import NamedTuple

from newsecho.batches.kinds import ShortlistedPosts, Tally
from newsecho.core.arrays import Doubles
from newsecho.core.errors import SolveError
from newsecho.core.records import Article
from newsecho.core.settings import Settings
from newsecho.scoring.calibration import Ranking, ceiling_excess, log_odds
from newsecho.scoring.feature_table import FEATURES, WMD
from newsecho.transport.solver import Problem, solve


class Scored(NamedTuple):
    """A pair with its exact score. `pair` is its place among the batch's."""

    log_odds: float
    pair: int
    article: Article
    story_id: str
    # None for a link that stands without a solve.
    wmd: float | None
    plan: Doubles | None


def rescored(scored: list[Scored], odds: list[float]) -> list[Scored]:
    """The pairs with those log-odds in place of their own, best first."""
    return ranked([Scored(new, *one[1:]) for one, new in zip(scored, odds, strict=True)])


def ranked(scored: list[Scored]) -> list[Scored]:
    """Best first, and then by the article's id."""
    return sorted(scored, key=lambda one: (-one.log_odds, one.article.id))


def one_a_story(scored: list[Scored], count: int) -> list[Scored]:
    """The first pair of each of the first `count` stories."""
    if count == 1:
        return scored[:1]
    firsts: dict[str, Scored] = {}
    for one in scored:
        firsts.setdefault(one.story_id, one)
    return list(firsts.values())[:count]


class BestPairs:
    """Finds the best pairs of each of one batch's shortlists, and counts its work in `tally`."""

    def __init__(self, batch: ShortlistedPosts, ranking: Ranking, settings: Settings, tally: Tally) -> None:
        self._batch, self._count, self._tally = batch, settings.top, tally
        # The reranker may prefer any pair.
        self._keeps_all = settings.reranks
        self._threshold = log_odds(ranking.threshold)
        self._wmd_weight = ranking.model.weights["wmd"]
        # WMD weighs against a pair, so with RWMD in its place the sum is an upper bound.
        self._bounds: list[float] = ranking.model.log_odds(batch.features, FEATURES).tolist()
        self._rwmd: list[float] = batch.features[:, WMD].tolist()

    def by_text(self, pairs: range, ceiling: float) -> list[Scored]:
        """The pairs that reach the threshold and may be matched, best first, then lowered to the post's ceiling."""
        best: list[Scored] = []
        for place, pair in enumerate(sorted(pairs, key=self._bounds.__getitem__, reverse=True)):
            bound = self._bounds[pair]
            if len(best) == self._count and bound < best[-1].log_odds and not self._keeps_all:
                self._tally.pruned_by_rank += len(pairs) - place
                break
            wmd, plan = self._solve(self._batch.clouds.problem(pair))
            if wmd is not None:
                exact = bound + self._wmd_weight * max(wmd - self._rwmd[pair], 0)
                if exact >= self._threshold:
                    best.append(Scored(exact, pair, *self._batch.articles[pair][:2], wmd, plan))
                    if len(best) > 1:
                        best = ranked(best) if self._keeps_all else one_a_story(ranked(best), self._count)
        if best and (excess := float(ceiling_excess(best[0].log_odds, ceiling))):
            return [Scored(one.log_odds - excess, *one[1:]) for one in best]
        return best

    def by_link(self, pairs: range) -> list[Scored]:
        """A link is proof by itself, so it stands even where there are no words to compare."""
        best = []
        for pair in pairs[: self._count]:
            problem = self._batch.clouds.problem(pair)
            solved = self._solve(problem) if problem[2].size else (None, None)
            best.append(Scored(math.inf, pair, *self._batch.articles[pair][:2], *solved))
        return best

    def _solve(self, problem: Problem) -> tuple[float | None, Doubles | None]:
        self._tally.solved += 1
        try:
            return solve(*problem)
        except SolveError:
            self._tally.failed_solves += 1
            return None, None
