"""The `prefilter` stage: the only one that reads the window."""

import numpy as np

from newsecho.batches.kinds import EmbeddedPosts, Reason, ShortlistedPosts, Tally
from newsecho.core.arrays import Doubles, Longs
from newsecho.core.settings import Settings
from newsecho.retrieval.queries import Queries, make_queries, mean_vectors
from newsecho.retrieval.screening import find_originals, screen
from newsecho.scoring.bounds import PruneBounds, compare_pairs
from newsecho.scoring.calibration import Ranking, log_odds
from newsecho.scoring.candidates import Candidates, find_against, find_candidates
from newsecho.scoring.feature_table import FEATURES
from newsecho.window.window import Window, is_eligible


class Prefilter:
    """Finds each post's candidates, and drops those that a bound puts under the threshold or under a better one."""

    def __init__(self, window: Window, ranking: Ranking, settings: Settings) -> None:
        self._window = window
        self._ranking = ranking
        self._settings = settings
        self._weights = ranking.model.vector(FEATURES)
        self._least_sum = log_odds(ranking.threshold) - ranking.model.intercept

    def run(self, batch: EmbeddedPosts, only: int | None = None) -> ShortlistedPosts:
        """Given `only`, the article in that slot is the sole candidate."""
        window = self._window
        queries = make_queries(batch, window, self._settings.window)
        reasons, comparable = screen(queries)
        reasons[queries.earliest <= window.expired_through] = Reason.TOO_OLD
        reasons[[place for place, post in enumerate(batch.posts) if post.deleted]] = Reason.DELETED
        links = linking_posts(window, queries, batch, only)
        comparable[list(links)] = False
        originals = find_originals(queries, comparable)
        searched = np.flatnonzero(comparable & (originals == np.arange(len(originals))))
        by_text, ceilings = self._search(queries, searched, only)
        found = _with_links(by_text, links)
        linked = np.arange(len(found.posts)) >= len(by_text.posts)
        bar = PruneBounds(self._weights, self._least_sum, self._settings.wanted_pairs, linked)
        by_idf = self._settings.weights == "idf"
        kept, clouds, outranked = compare_pairs(window, queries, batch.words, found, by_idf, bar)
        rows = np.flatnonzero(kept.any(axis=1))
        shortlist_of = np.full(len(originals), -1)
        shortlist_of[found.posts[rows]] = np.arange(len(rows))
        pairs = np.count_nonzero(by_text.slots >= 0)
        tally = Tally(
            words=len(batch.tokens),
            unknown_words=int(np.count_nonzero(batch.rows[batch.tokens] < 0)),
            repeats=int(np.count_nonzero(comparable)) - len(searched),
            rejected_early=len(searched) - len(by_text.posts),
            pairs=int(pairs),
            pruned_by_threshold=int(pairs - np.count_nonzero(kept[~linked])) - outranked,
            pruned_by_rank=outranked,
        )
        return ShortlistedPosts(
            batch.posts,
            batch.model,
            batch.alignments,
            reasons,
            tally,
            shortlist_of=shortlist_of[originals],
            offsets=np.append(0, kept[rows].sum(axis=1).cumsum()),
            ceilings=np.append(ceilings, np.full(len(links), np.inf))[rows],
            linked=linked[rows],
            articles=[window[slot] for slot in found.slots[kept].tolist()],
            clouds=clouds,
            features=found.features[kept],
        )

    def _search(self, queries: Queries, posts: Longs, only: int | None) -> tuple[Candidates, Doubles]:
        """The candidates by text, and each row's ceiling."""
        if only is None:
            found = find_candidates(self._window, queries, posts, self._settings, self._ranking)
            return found.candidates, found.ceilings
        against = find_against(self._window, queries, posts, mean_vectors(queries, posts), only)
        return against, np.full(len(against.posts), np.inf)


def _with_links(found: Candidates, links: dict[int, list[int]]) -> Candidates:
    """With a further row for each linking post. A row has room for as many matches as a post may get."""
    if not links:
        return found
    _, width, feature_count = found.features.shape
    slots = np.array([(linked + [-1] * width)[:width] for linked in links.values()])
    features = np.zeros((len(links), width, feature_count), np.float32)
    posts = np.append(found.posts, list(links))
    return Candidates(posts, np.concatenate([found.slots, slots]), np.concatenate([found.features, features]))


def linking_posts(window: Window, queries: Queries, batch: EmbeddedPosts, only: int | None) -> dict[int, list[int]]:
    """The slots that posts link to, by the post's place in the batch."""
    links = batch.links.items() if window.urls else ()
    return {post: slots for post, urls in links if (slots := _linked_slots(window, queries, post, urls, only))}


def _linked_slots(window: Window, queries: Queries, post: int, links: list[str], only: int | None) -> list[int]:
    """The eligible articles that the post links to, in the order of its links, one for each story."""
    by_story: dict[str, int] = {}
    for link in links:
        for slot in sorted(window.urls.find(link), key=lambda slot: window[slot].article.id):
            if only in (None, slot) and is_eligible(
                window.arrays().slots, slot, queries.earliest[post], queries.latest[post]
            ):
                by_story.setdefault(window[slot].story_id, slot)
    return list(by_story.values())
