"""The `prefilter` stage: the only one that reads the window."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from newsecho.arrays import Doubles, Floats, Longs, offsets_of
from newsecho.matching.batches import Candidate, EmbeddedPosts, Reason, Shortlist, ShortlistedPosts, Tally
from newsecho.matching.calibration import Ranking, log_odds
from newsecho.matching.candidates import find_against, find_candidates
from newsecho.matching.clouds import compare_all
from newsecho.matching.features import FEATURES
from newsecho.matching.queries import Queries, make_queries
from newsecho.matching.settings import Settings
from newsecho.transport import Cloud
from newsecho.window.window import Window, is_eligible


class _Choice(NamedTuple):
    slots: list[int]
    features: list[Floats]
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
        chosen: dict[int, _Choice] = {}
        rows = np.nonzero(kept)[0]
        for post, ceiling, slot, features in zip(
            found.posts[rows].tolist(),
            found.ceilings[rows].tolist(),
            found.slots[kept].tolist(),
            found.features[kept],
            strict=True,
        ):
            choice = chosen.setdefault(post, _Choice([], [], ceiling))
            choice.slots.append(slot)
            choice.features.append(features)
        for post, links in batch.links.items() if self._window.pages else ():
            if linked := linked_slots(self._window, queries, post, links, only):
                chosen[post] = _Choice(linked, [np.zeros(len(FEATURES), np.float32)] * len(linked), np.inf, linked=True)
        found.reasons[queries.earliest <= self._window.expired_through] = Reason.TOO_OLD
        found.reasons[[place for place, post in enumerate(batch.posts) if post.deleted]] = Reason.DELETED
        return ShortlistedPosts(
            batch.posts, batch.model, found.reasons, self._shortlists(batch, queries, chosen), tally
        )

    def _shortlists(self, batch: EmbeddedPosts, queries: Queries, chosen: dict[int, _Choice]) -> list[Shortlist]:
        window, posts = self._window, sorted(chosen)
        slots = [chosen[post].slots for post in posts]
        flat_slots = np.fromiter(chain.from_iterable(slots), np.int64)
        own, leads, costs = compare_all(
            window.arrays(),
            queries,
            np.array(posts, np.int64),
            flat_slots,
            offsets_of(slots),
            self._settings.weights == "idf",
        )
        pairs = zip(_clouds(leads, window.leads.vocabulary.names), costs, strict=True)
        shortlists = []
        for post, cloud in zip(posts, _clouds(own, batch.words), strict=True):
            choice = chosen[post]
            candidates = [
                Candidate(*window[slot], *next(pairs), features, choice.linked)
                for slot, features in zip(choice.slots, choice.features, strict=True)
            ]
            shortlists.append(Shortlist(post, cloud, candidates, choice.ceiling, batch.alignments.get(post)))
        return shortlists


def _clouds(numbered: list[tuple[Longs, Doubles]], names: list[str]) -> list[Cloud]:
    return [Cloud([names[word] for word in words.tolist()], weights) for words, weights in numbered]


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
