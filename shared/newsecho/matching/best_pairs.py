"""A post's best candidates by exact score, with WMD solved only where the bound leaves a pair a chance."""

import math
from typing import NamedTuple

from newsecho.arrays import Doubles
from newsecho.errors import SolveError
from newsecho.matching.batches import Candidate, Shortlist, Tally
from newsecho.matching.calibration import Ranking, log_odds
from newsecho.matching.features import FEATURES, WMD
from newsecho.transport import solve


class Scored(NamedTuple):
    log_odds: float
    candidate: Candidate
    # None for a link that stands without a solve.
    wmd: float | None
    plan: Doubles | None


def ranked(scored: list[Scored]) -> list[Scored]:
    return sorted(scored, key=lambda one: (-one.log_odds, one.candidate.article.id))


class BestPairs:
    def __init__(self, ranking: Ranking, count: int) -> None:
        self._count = count
        self._intercept = ranking.model.intercept
        self._weights = ranking.model.vector(FEATURES)
        self._wmd_weight = float(self._weights[WMD])
        self._threshold = log_odds(ranking.threshold)

    def __call__(self, shortlist: Shortlist, tally: Tally) -> list[Scored]:
        if shortlist.candidates[0].linked:
            return [_linked(shortlist, candidate, tally) for candidate in shortlist.candidates[: self._count]]
        # WMD weighs against a pair, so with RWMD in its place the sum is an upper bound.
        bounds = [(self._intercept + float(self._weights.dot(one.features)), one) for one in shortlist.candidates]
        bounds.sort(key=lambda pair: -pair[0])
        best: list[Scored] = []
        for place, (bound, candidate) in enumerate(bounds):
            if len(best) == self._count and bound < best[-1].log_odds:
                tally.pruned_by_rank += len(bounds) - place
                break
            wmd, plan = _solve(shortlist, candidate, tally)
            if wmd is not None:
                exact = bound + self._wmd_weight * max(wmd - float(candidate.features[WMD]), 0)
                if exact >= self._threshold:
                    best = ranked([*best, Scored(exact, candidate, wmd, plan)])[: self._count]
        if best and best[0].log_odds > shortlist.ceiling:
            return [one._replace(log_odds=one.log_odds - best[0].log_odds + shortlist.ceiling) for one in best]
        return best


def _linked(shortlist: Shortlist, candidate: Candidate, tally: Tally) -> Scored:
    """A link is proof by itself, so it stands even where there are no words to compare."""
    wmd, plan = _solve(shortlist, candidate, tally) if candidate.costs.size else (None, None)
    return Scored(math.inf, candidate, wmd, plan)


def _solve(shortlist: Shortlist, candidate: Candidate, tally: Tally) -> tuple[float | None, Doubles | None]:
    tally.solved += 1
    try:
        return solve(shortlist.cloud.weights, candidate.lead.weights, candidate.costs)
    except SolveError:
        tally.failed_solves += 1
        return None, None
