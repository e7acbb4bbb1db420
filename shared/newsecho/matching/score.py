"""The `score` stage: exact WMD where the bound leaves a pair a chance, and a decision for each post."""

import copy
import math
from typing import NamedTuple

from newsecho.arrays import Doubles
from newsecho.errors import SolveError
from newsecho.matching.batches import Candidate, Decisions, Reason, Shortlist, ShortlistedPosts, Tally
from newsecho.matching.calibration import Calibration, log_odds, probability
from newsecho.matching.features import FEATURES, WMD
from newsecho.matching.settings import Settings
from newsecho.records import Match, Post, epoch_seconds, stable_id
from newsecho.transport import heaviest_pairs, solve

_EXPLAINED_PAIRS = 8
# Unrelated unit vectors are about 1.4 apart. Moves between such words only balance the plan, and explain nothing.
_RELATED = 1.15


class Scored(NamedTuple):
    log_odds: float
    candidate: Candidate
    wmd: float | None
    plan: Doubles | None


class Score:
    def __init__(self, calibration: Calibration, settings: Settings) -> None:
        self._settings = settings
        ranking = calibration.ranking(settings)
        self._intercept = ranking.model.intercept
        self._weights = ranking.model.vector(FEATURES)
        self._wmd_weight = float(self._weights[WMD])
        self._threshold = log_odds(ranking.threshold)

    def __call__(self, batch: ShortlistedPosts) -> Decisions:
        decisions = Decisions(batch.posts, batch.reasons.copy(), {}, copy.copy(batch.tally))
        for shortlist in batch.shortlists:
            failures = decisions.tally.failed_solves
            if best := self._best(shortlist, decisions.tally):
                post = batch.posts[shortlist.post]
                decisions.matches[shortlist.post] = [self._match(post, shortlist, one, batch.model) for one in best]
                decisions.reasons[shortlist.post] = Reason.MATCHED
            elif decisions.tally.failed_solves > failures:
                decisions.reasons[shortlist.post] = Reason.SOLVE_FAILED
        return decisions

    def _best(self, shortlist: Shortlist, tally: Tally) -> list[Scored]:
        top = self._settings.top
        linked = [one for one in shortlist.candidates if one.linked]
        if linked:
            return [_explain_link(shortlist, candidate, tally) for candidate in linked[:top]]
        # WMD weighs against a pair, so with RWMD in its place the sum is an upper bound.
        bounds = [(self._intercept + float(one.features @ self._weights), one) for one in shortlist.candidates]
        bounds.sort(key=lambda pair: -pair[0])
        best: list[Scored] = []
        for place, (bound, candidate) in enumerate(bounds):
            if len(best) == top and bound < best[-1].log_odds:
                tally.pruned_by_rank += len(bounds) - place
                break
            wmd, plan = _solve(shortlist, candidate, tally)
            if wmd is not None:
                exact = bound + self._wmd_weight * max(wmd - float(candidate.features[WMD]), 0)
                if exact >= self._threshold:
                    best = ranked([*best, Scored(exact, candidate, wmd, plan)])[:top]
        return best

    def _match(self, post: Post, shortlist: Shortlist, scored: Scored, model: str) -> Match:
        _, candidate, wmd, plan = scored
        article = candidate.article
        led_by = epoch_seconds(article.published) - epoch_seconds(post.created_at)
        return Match(
            id=stable_id(post.id, article.id),
            post_id=post.id,
            article_id=article.id,
            story_id=candidate.story_id,
            score=probability(scored.log_odds),
            wmd=None if wmd is None else round(wmd, 6),
            via="link" if candidate.linked else "text",
            title=article.title,
            url=article.url,
            model=model,
            explanation=()
            if plan is None
            else heaviest_pairs(shortlist.cloud, candidate.lead, candidate.costs, plan, _EXPLAINED_PAIRS, _RELATED),
            source=article.source,
            published=article.published,
            led_by=led_by if led_by > 0 else None,
            alignment=shortlist.alignment,
            text=post.text if self._settings.include_text else None,
        )


def ranked(scored: list[Scored]) -> list[Scored]:
    return sorted(scored, key=lambda one: (-one.log_odds, one.candidate.article.id))


def _explain_link(shortlist: Shortlist, candidate: Candidate, tally: Tally) -> Scored:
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
