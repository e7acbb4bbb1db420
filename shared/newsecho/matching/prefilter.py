"""The `prefilter` stage: the only one that reads the window."""

import numpy as np

from newsecho.arrays import Bytes, Floats, Longs, kernel
from newsecho.matching import retrieval
from newsecho.matching.batches import Candidate, EmbeddedPosts, Reason, Shortlist, ShortlistedPosts, Tally
from newsecho.matching.calibration import Calibration, log_odds
from newsecho.matching.features import FEATURES, describe, lead_cloud, pair_costs, post_cloud
from newsecho.matching.queries import Queries, distinct_words, make_queries, mean_vectors
from newsecho.matching.settings import Settings
from newsecho.transport import Cloud
from newsecho.window.window import Window, WindowArrays, is_eligible

_BY_TERMS, _BY_MEANS = 6, 3
_LEAST_WORDS = 2


class Prefilter:
    """Finds each post's candidates, and drops those whose RWMD bound already puts them under the threshold."""

    def __init__(self, window: Window, calibration: Calibration, settings: Settings) -> None:
        self._window = window
        self._settings = settings
        ranking = calibration.ranking(settings)
        self._weights = ranking.model.vector(FEATURES)
        self._least_sum = log_odds(ranking.threshold) - ranking.model.intercept

    def __call__(self, batch: EmbeddedPosts) -> ShortlistedPosts:
        window = self._window.arrays()
        queries = make_queries(batch, self._window, self._settings.window)
        tally = Tally(words=len(batch.tokens), unknown_words=int((batch.rows[batch.tokens] < 0).sum()))
        reasons = _screen(queries)
        posts = np.flatnonzero(reasons == Reason.NO_CANDIDATE)
        by_terms, _ = retrieval.by_terms(window, queries, posts, max(_BY_TERMS, self._settings.top))
        means = mean_vectors(queries, posts)
        slots = _merge(window, by_terms, retrieval.by_means(self._window, queries, posts, means, _BY_MEANS))
        reasons[posts[slots[:, 0] >= 0]] = Reason.LOW_SCORE
        features = describe(window, queries, posts, slots, means, self._settings.weights == "idf")
        kept = (slots >= 0) & (features @ self._weights >= self._least_sum)
        tally.pairs = int((slots >= 0).sum())
        tally.pruned_by_threshold = tally.pairs - int(kept.sum())

        chosen = {
            int(posts[row]): (slots[row, kept[row]].tolist(), features[row, kept[row]], False)
            for row in np.flatnonzero(kept.any(axis=1)).tolist()
        }
        for post, links in batch.links.items():
            if linked := self._linked_slots(queries, post, links):
                chosen[post] = linked, np.zeros((len(linked), len(FEATURES)), np.float32), True
        reasons[queries.earliest <= self._window.expired_through] = Reason.TOO_OLD
        reasons[[post.deleted for post in batch.posts]] = Reason.DELETED
        shortlists = [self._shortlist(batch, queries, post, *chosen[post]) for post in sorted(chosen)]
        return ShortlistedPosts(batch.posts, batch.model, reasons, shortlists, tally)

    def _linked_slots(self, queries: Queries, post: int, links: list[str]) -> list[int]:
        """The eligible articles that the post links to, in the order of its links, one for each story."""
        slots = self._window.arrays().slots
        by_story: dict[str, int] = {}
        for link in links:
            for slot in sorted(self._window.pages.find(link), key=slots.ranks.__getitem__):
                if is_eligible(slots, slot, queries.earliest[post], queries.latest[post]):
                    by_story.setdefault(self._window[slot].story_id, slot)
        return list(by_story.values())

    def _shortlist(
        self,
        batch: EmbeddedPosts,
        queries: Queries,
        post: int,
        slots: list[int],
        features: Floats,
        linked: bool,
    ) -> Shortlist:
        window, by_idf = self._window.arrays(), self._settings.weights == "idf"
        words, weights = post_cloud(queries, post, by_idf)
        candidates = []
        for slot, row in zip(slots, features, strict=True):
            lead, lead_weights = lead_cloud(window, slot, by_idf)
            names = [self._window.leads.vocabulary.names[word] for word in lead.tolist()]
            costs = pair_costs(window, queries, words, lead)
            candidates.append(Candidate(*self._window[slot], Cloud(names, lead_weights), costs, row, linked))
        cloud = Cloud([batch.words[word] for word in words.tolist()], weights)
        return Shortlist(post, cloud, candidates, batch.alignments.get(post))


@kernel
def _screen(queries: Queries) -> Bytes:
    reasons = np.full(len(queries.offsets) - 1, Reason.NO_CANDIDATE.value, np.uint8)
    for post in range(len(reasons)):
        words = distinct_words(queries, post)[0]
        if len(words) and 2 * (queries.words.rows[words] >= 0).sum() < len(words):
            reasons[post] = Reason.UNKNOWN_WORDS.value
        elif len(words) < _LEAST_WORDS:
            reasons[post] = Reason.TOO_FEW_WORDS.value
    return reasons


@kernel
def _merge(window: WindowArrays, first: Longs, second: Longs) -> Longs:
    """Both rows' articles that have a lead, one for each story."""
    merged = np.full((len(first), first.shape[1] + second.shape[1]), -1, np.int64)
    for row in range(len(merged)):
        count = 0
        for found in (first[row], second[row]):
            for slot in found:
                has_lead = slot >= 0 and window.leads.entries.lengths[slot] > 0
                if has_lead and window.slots.stories[slot] not in window.slots.stories[merged[row, :count]]:
                    merged[row, count] = slot
                    count += 1
    return merged
