"""The `score` stage: a decision for each post, and the records of its matches."""

import copy

from newsecho.matching.batches import Decisions, Reason, Shortlist, ShortlistedPosts
from newsecho.matching.best_pairs import BestPairs, Scored
from newsecho.matching.calibration import Ranking, log_odds, probability
from newsecho.matching.settings import Settings
from newsecho.matching.verify import VERIFIED_PAIRS, Verifier
from newsecho.records import Match, Post, epoch_seconds, stable_id
from newsecho.transport import heaviest_pairs

_EXPLAINED_PAIRS = 8
# Unrelated unit vectors are about 1.4 apart. Moves between such words only balance the plan, and explain nothing.
_RELATED = 1.15


class Score:
    def __init__(
        self, ranking: Ranking, threshold: float, settings: Settings, verifier: Verifier | None = None
    ) -> None:
        self._settings = settings
        self._verifier = verifier
        self._threshold = log_odds(threshold)
        self._best = BestPairs(ranking, max(settings.top, VERIFIED_PAIRS) if verifier else settings.top)

    def __call__(self, batch: ShortlistedPosts) -> Decisions:
        decisions = Decisions(batch.posts, batch.reasons.copy(), {}, copy.copy(batch.tally))
        tally = decisions.tally
        for shortlist in batch.shortlists:
            post, failures = batch.posts[shortlist.post], tally.failed_solves
            best = self._best(shortlist, tally)
            if self._verifier:
                best = self._verifier(post.text, best, tally)
            if best := [one for one in best if one.log_odds >= self._threshold][: self._settings.top]:
                decisions.matches[shortlist.post] = [self._match(post, shortlist, one, batch.model) for one in best]
                decisions.reasons[shortlist.post] = Reason.MATCHED
            elif tally.failed_solves > failures:
                decisions.reasons[shortlist.post] = Reason.SOLVE_FAILED
        return decisions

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
