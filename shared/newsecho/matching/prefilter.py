"""The `prefilter` stage: the only one that reads the window."""

from typing import NamedTuple

import numpy as np

from newsecho.arrays import Floats
from newsecho.matching.batches import Candidate, EmbeddedPosts, Reason, Shortlist, ShortlistedPosts, Tally
from newsecho.matching.calibration import Ranking, log_odds
from newsecho.matching.candidates import find_against, find_candidates
from newsecho.matching.clouds import compare, post_cloud
from newsecho.matching.features import FEATURES
from newsecho.matching.queries import Queries, make_queries
from newsecho.matching.settings import Settings
from newsecho.transport import Cloud
from newsecho.window.window import Window, is_eligible


class _Choice(NamedTuple):
    slots: list[int]
    features: Floats
    ceiling: float
    linked: bool = False


class Prefilter:
    """Finds each post's candidates, and drops those whose RWMD bound already puts them under the threshold."""

    def __init__(self, window: Window, ranking: Ranking, settings: Settings) -> None:
        self._window = window
        self._ranking = ranking
        self._settings = settings

    def __call__(self, batch: EmbeddedPosts, only: int | None = None) -> ShortlistedPosts:
        """Given `only`, the article in that slot is the sole candidate."""
        queries = make_queries(batch, self._window, self._settings.window)
        if only is None:
            found = find_candidates(self._window, queries, self._settings, self._ranking)
        else:
            found = find_against(self._window, queries, self._settings, only)
        kept = found.slots >= 0
        pairs = int(kept.sum())
        kept &= self._ranking.model(found.features, FEATURES) >= log_odds(self._ranking.threshold)
        tally = Tally(
            words=len(batch.tokens),
            unknown_words=int((batch.rows[batch.tokens] < 0).sum()),
            rejected_early=found.rejected_early,
            pairs=pairs,
            pruned_by_threshold=pairs - int(kept.sum()),
        )
        chosen = {
            int(found.posts[row]): _Choice(
                found.slots[row, kept[row]].tolist(), found.features[row, kept[row]], float(found.ceilings[row])
            )
            for row in np.flatnonzero(kept.any(axis=1)).tolist()
        }
        for post, links in batch.links.items() if self._window.pages else ():
            if linked := linked_slots(self._window, queries, post, links, only):
                chosen[post] = _Choice(linked, np.zeros((len(linked), len(FEATURES)), np.float32), np.inf, linked=True)
        found.reasons[queries.earliest <= self._window.expired_through] = Reason.TOO_OLD
        found.reasons[[place for place, post in enumerate(batch.posts) if post.deleted]] = Reason.DELETED
        shortlists = [self._shortlist(batch, queries, post, chosen[post]) for post in sorted(chosen)]
        return ShortlistedPosts(batch.posts, batch.model, found.reasons, shortlists, tally)

    def _shortlist(self, batch: EmbeddedPosts, queries: Queries, post: int, choice: _Choice) -> Shortlist:
        window, by_idf = self._window, self._settings.weights == "idf"
        cloud, names = post_cloud(queries, post, by_idf), window.leads.vocabulary.names
        candidates = []
        for slot, row in zip(choice.slots, choice.features, strict=True):
            words, weights, costs = compare(window.arrays(), cloud, slot, by_idf)
            lead = Cloud([names[word] for word in words.tolist()], weights)
            candidates.append(Candidate(*window[slot], lead, costs, row, choice.linked))
        own = Cloud([batch.words[word] for word in cloud.words.tolist()], cloud.weights)
        return Shortlist(post, own, candidates, choice.ceiling, batch.alignments.get(post))


def linked_slots(window: Window, queries: Queries, post: int, links: list[str], only: int | None = None) -> list[int]:
    """The eligible articles that the post links to, in the order of its links, one for each story."""
    by_story: dict[str, int] = {}
    for link in links:
        for slot in sorted(window.pages.find(link), key=lambda slot: window[slot].article.id):
            if only in (None, slot) and is_eligible(
                window.arrays().slots, slot, queries.earliest[post], queries.latest[post]
            ):
                by_story.setdefault(window[slot].story_id, slot)
    return list(by_story.values())
