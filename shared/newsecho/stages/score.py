"""The `score` stage: a decision for each post, and the records of its matches."""

import copy
from itertools import pairwise

import numpy as np

from newsecho.batches.kinds import Decisions, Reason, ShortlistedPosts, Tally, passage_of
from newsecho.core.records import Match, WordPair, stable_id
from newsecho.core.settings import Settings
from newsecho.core.times import lead_of
from newsecho.scoring.best_pairs import BestPairs, Scored, one_a_story, ranked, rescored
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
        texts = np.flatnonzero(batch.shortlist_of >= 0)
        if not len(texts):
            return decisions
        best_of, failed = self._solve(batch, decisions.tally)
        shortlists = dict(zip(texts.tolist(), batch.shortlist_of[texts].tolist(), strict=True))
        linked = set(texts[batch.linked[batch.shortlist_of[texts]]].tolist())
        for text in (text for text, shortlist in shortlists.items() if shortlist in failed):
            decisions.reasons[passage_of(batch, text).post] = Reason.SOLVE_FAILED
        by_text = {text: best_of[shortlist] for text, shortlist in shortlists.items() if best_of[shortlist]}
        by_text |= self._rerank(batch, {text: by_text[text] for text in by_text.keys() - linked}, decisions.tally)
        chosen = self._choose(batch, by_text)
        plans = {one.pair: one.plan for best in chosen.values() for one in best if one.plan is not None}
        explanations = batch.clouds.explain(plans, _EXPLAINED_PAIRS, _RELATED)
        for place, best in chosen.items():
            decisions.matches[place] = [
                self._match(batch, place, one, place in linked, explanations.get(one.pair, ())) for one in best
            ]
        decisions.reasons[list(chosen)] = Reason.MATCHED
        return decisions

    def _solve(self, batch: ShortlistedPosts, tally: Tally) -> tuple[list[list[Scored]], set[int]]:
        """Each shortlist's best pairs, and the shortlists in which a solve failed."""
        best, best_of, failed = BestPairs(batch, self._ranking, self._settings, tally), [], set()
        shortlists = zip(pairwise(batch.offsets.tolist()), batch.linked.tolist(), batch.ceilings.tolist(), strict=True)
        for shortlist, (span, linked, ceiling) in enumerate(shortlists):
            failures = tally.failed_solves
            best_of.append(best.by_link(range(*span)) if linked else best.by_text(range(*span), ceiling))
            if tally.failed_solves > failures:
                failed.add(shortlist)
        return best_of, failed

    def _rerank(
        self, batch: ShortlistedPosts, by_text: dict[int, list[Scored]], tally: Tally
    ) -> dict[int, list[Scored]]:
        """Texts that share a shortlist can still differ in what the reranker reads."""
        if self._reranker is None:
            return {}
        texts = sorted(by_text)
        answers = self._reranker.rerank(
            [
                RankedPost(passage_of(batch, text).text, [one.article for one in best], [one.log_odds for one in best])
                for text, best in zip(texts, map(by_text.__getitem__, texts), strict=True)
            ]
        )
        tally.verified += sum(answer.verified for answer in answers)
        return {text: rescored(by_text[text], one.log_odds) for text, one in zip(texts, answers, strict=True)}

    def _choose(self, batch: ShortlistedPosts, by_text: dict[int, list[Scored]]) -> dict[int, list[Scored]]:
        """By the post's place, its matches: for each story, the best pair of any of its texts."""
        by_post: dict[int, list[Scored]] = {}
        for text, best in by_text.items():
            if text < len(batch.posts):
                by_post[text] = best
            else:
                place, _, discount = passage_of(batch, text)
                lowered = rescored(best, [one.log_odds - discount for one in best])
                by_post[place] = ranked(by_post.get(place, []) + lowered)
        return {
            place: [one for one in one_a_story(best, self._settings.top) if one.log_odds >= self._threshold]
            for place, best in sorted(by_post.items())
            if best[0].log_odds >= self._threshold
        }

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
