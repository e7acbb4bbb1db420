"""The `score` stage: a decision for each post, and the records of its matches."""

import copy
from itertools import pairwise

import numpy as np

from newsecho.batches.kinds import Decisions, Reason, ShortlistedPosts, Tally
from newsecho.core.records import Match, WordPair, stable_id
from newsecho.core.settings import Settings
from newsecho.core.times import lead_of
from newsecho.scoring.best_pairs import BestPairs, Scored, rescored
from newsecho.scoring.calibration import Ranking, log_odds, probability
from newsecho.scoring.reranker import RankedPost, Reranker

_EXPLAINED_PAIRS = 8
# Unrelated unit vectors are about 1.4 apart. Moves between such words only balance the plan, and explain nothing.
_RELATED = 1.15


class Score:
    """Solves the shortlisted pairs, reranks them if given a reranker, and keeps those that reach `threshold`.

    `ranking` has the least score at which a pair is still of interest, which is lower when a reranker may raise it.
    """

    def __init__(
        self, ranking: Ranking, threshold: float, settings: Settings, reranker: Reranker | None = None
    ) -> None:
        self._settings = settings
        self._reranker = reranker
        self._threshold = log_odds(threshold)
        self._ranking = ranking

    def run(self, batch: ShortlistedPosts) -> Decisions:
        """The batch's decisions. Each depends on its own post alone."""
        decisions = Decisions(batch.posts, batch.reasons.copy(), {}, copy.copy(batch.tally))
        places = np.flatnonzero(batch.shortlist_of >= 0)
        if not len(places):
            return decisions
        best_of, failed = self._solve(batch, decisions.tally)
        plans = {one.pair: one.plan for best in best_of for one in best if one.plan is not None}
        explanations = batch.clouds.explain(plans, _EXPLAINED_PAIRS, _RELATED)
        linked = batch.linked.tolist()
        shortlists = dict(zip(places.tolist(), batch.shortlist_of[places].tolist(), strict=True))
        reranked = self._rerank(batch, shortlists, best_of, decisions.tally)
        for place, shortlist in shortlists.items():
            best = reranked.get(place, best_of[shortlist])
            if matches := [
                self._match(batch, place, one, linked[shortlist], explanations.get(one.pair, ()))
                for one in best[: self._settings.top]
                if one.log_odds >= self._threshold
            ]:
                decisions.matches[place] = matches
            elif shortlist in failed:
                decisions.reasons[place] = Reason.SOLVE_FAILED
        decisions.reasons[list(decisions.matches)] = Reason.MATCHED
        return decisions

    def _solve(self, batch: ShortlistedPosts, tally: Tally) -> tuple[list[list[Scored]], set[int]]:
        """Each shortlist's best pairs, and the shortlists in which a solve failed."""
        best, best_of, failed = BestPairs(batch, self._ranking, self._settings.wanted_pairs, tally), [], set()
        shortlists = zip(pairwise(batch.offsets.tolist()), batch.linked.tolist(), batch.ceilings.tolist(), strict=True)
        for shortlist, (span, linked, ceiling) in enumerate(shortlists):
            failures = tally.failed_solves
            best_of.append(best.by_link(range(*span)) if linked else best.by_text(range(*span), ceiling))
            if tally.failed_solves > failures:
                failed.add(shortlist)
        return best_of, failed

    def _rerank(
        self, batch: ShortlistedPosts, shortlists: dict[int, int], best_of: list[list[Scored]], tally: Tally
    ) -> dict[int, list[Scored]]:
        """The revised pairs by the post's place. Posts that share a shortlist can still differ in their full text."""
        if self._reranker is None:
            return {}
        by_text = {place: best_of[own] for place, own in shortlists.items() if best_of[own] and not batch.linked[own]}
        answers = self._reranker.rerank(
            [
                RankedPost(batch.posts[place].text, [one.article for one in best], [one.log_odds for one in best])
                for place, best in by_text.items()
            ]
        )
        tally.verified += sum(answer.verified for answer in answers)
        return {place: rescored(by_text[place], one.log_odds) for place, one in zip(by_text, answers, strict=True)}

    def _match(
        self, batch: ShortlistedPosts, place: int, scored: Scored, linked: bool, explanation: tuple[WordPair, ...]
    ) -> Match:
        post, (article, story_id, ambiguous), wmd = batch.posts[place], batch.articles[scored.pair], scored.wmd
        return Match(
            id=stable_id(post.id, article.id),
            post_id=post.id,
            article_id=article.id,
            story_id=story_id,
            score=probability(scored.log_odds),
            wmd=None if wmd is None else round(wmd, 6),
            via="link" if linked else "text",
            title=article.title,
            url=article.url,
            model=batch.model,
            explanation=explanation,
            source=article.source,
            published=article.published,
            led_by=lead_of(post, article),
            alignment=batch.alignments.get(place),
            text=post.text if self._settings.include_text else None,
            ambiguous=ambiguous,
            extra=article.extra,
            published_until=article.published_until,
        )
