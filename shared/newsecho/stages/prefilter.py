"""The `prefilter` stage: the only one that reads the window."""

from collections.abc import Sequence

import numpy as np

from newsecho.batches.kinds import EmbeddedPosts, Reason, ShortlistedArticle, ShortlistedPosts, Tally
from newsecho.core.arrays import Doubles, Flags, Longs
from newsecho.core.records import Post, epoch_seconds, last_moment
from newsecho.core.settings import Settings
from newsecho.retrieval.queries import Queries, make_queries, mean_vectors
from newsecho.retrieval.screening import find_originals, screen
from newsecho.retrieval.siblings import are_ambiguous
from newsecho.scoring.bounds import PruneBounds, compare_pairs
from newsecho.scoring.calibration import Ranking, log_odds
from newsecho.scoring.candidates import Candidates, find_against, find_candidates, wanted_pairs
from newsecho.scoring.feature_table import FEATURES
from newsecho.stages.named_tags import with_named_tags
from newsecho.text.subjects import same_subject
from newsecho.window.window import Window, is_eligible

# Rewrites of one page may fall into a few stories. More than this, and the URL is a section's or a whole site's.
_MOST_STORIES_A_LINK = 8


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
        window, unsplit = self._window, batch
        batch = with_named_tags(batch, window)
        queries, owners = make_queries(batch, window, self._settings.window), batch.owners
        reasons, comparable = screen(queries)
        reasons = reasons[: len(batch.posts)]
        reasons[owners[len(reasons) :][comparable[len(reasons) :]]] = Reason.LOW_SCORE
        reasons[_too_old(batch.posts, queries, window)] = Reason.TOO_OLD
        reasons[[place for place, post in enumerate(batch.posts) if post.deleted]] = Reason.DELETED
        links = linking_posts(window, queries, batch, only)
        comparable[np.isin(owners, list(links))] = False
        if self._settings.rank == "wmd":
            # The pure method compares whole texts.
            comparable[len(reasons) :] &= np.array([not one.discount for one in batch.passages], np.bool_)
        originals = find_originals(queries, comparable)
        searched = np.flatnonzero(comparable & (originals == np.arange(len(originals))))
        by_text, ceilings = self._search(queries, searched, only)
        found = _with_links(by_text, links)
        linked = np.arange(len(found.posts)) >= len(by_text.posts)
        bar = PruneBounds(self._weights, self._least_sum, wanted_pairs(self._settings), linked)
        by_idf = self._settings.weights == "idf"
        kept, clouds, outranked = compare_pairs(window, queries, batch.words, found, by_idf, bar)
        rows = np.flatnonzero(kept.any(axis=1))
        shortlist_of = np.full(len(originals), -1)
        shortlist_of[found.posts[rows]] = np.arange(len(rows))
        pairs = np.count_nonzero(by_text.slots >= 0)
        tally = Tally(
            words=len(unsplit.tokens),
            unknown_words=int(np.count_nonzero(batch.rows[unsplit.tokens] < 0)),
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
            batch.passages,
            shortlist_of=shortlist_of[originals],
            offsets=np.append(0, kept[rows].sum(axis=1).cumsum()),
            ceilings=np.append(ceilings, np.full(len(links), np.inf))[rows],
            linked=linked[rows],
            articles=_shortlisted(window, queries, found, kept, linked),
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


def _shortlisted(
    window: Window, queries: Queries, found: Candidates, kept: Flags, linked: Flags
) -> list[ShortlistedArticle]:
    rows, slots = np.nonzero(kept)[0], found.slots[kept]
    # A link names its article, whatever the words say.
    ambiguous = are_ambiguous(window.arrays(), queries, found.posts[rows], np.where(linked[rows], -1, slots))
    pairs = zip(slots.tolist(), ambiguous.tolist(), strict=True)
    return [ShortlistedArticle(*window[slot], is_ambiguous) for slot, is_ambiguous in pairs]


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
    """By each post's place in the batch, the eligible slots that it links to, in order, one for each story."""
    linking: dict[int, list[int]] = {}
    # A URL may be that of thousands of articles, which are put in order once a batch.
    shared: dict[frozenset[int], _SharedUrl] = {}
    for post, links in batch.links.items() if window.urls else ():
        by_story: dict[str, int] = {}
        for found in filter(None, map(window.urls.find, links)):
            earliest, latest = queries.earliest[post], queries.latest[post]
            if len(found) == 1:
                slots = [slot for slot in found if is_eligible(window.arrays().slots, slot, earliest, latest)]
            else:
                if found not in shared:
                    shared[found] = _SharedUrl(window, found, only)
                slots = shared[found].meant(earliest, latest)
            for slot in slots:
                if only in (None, slot):
                    by_story.setdefault(window[slot].story_id, slot)
        if by_story:
            linking[post] = list(by_story.values())
    return linking


class _SharedUrl:
    """Several articles that fit one link. The link means them only if the eligible ones have one subject."""

    def __init__(self, window: Window, found: frozenset[int], only: int | None) -> None:
        self._window, self._only = window, only
        slots, published = np.fromiter(found, np.int64, len(found)), window.arrays().slots.published
        # The dated ones first, oldest first: those eligible are one stretch of them, and all the undated.
        self._slots = slots[np.argsort(published[slots])]
        self._times = published[self._slots]
        self._dated = int(np.count_nonzero(~np.isnan(self._times)))
        self._answers: dict[tuple[int, int], list[int]] = {}

    def meant(self, earliest: float, latest: float) -> list[int]:
        """One slot for each story among those published in this span, or none if they are unrelated."""
        times, span = self._times[: self._dated], (0, self._dated)
        if not np.isnan(earliest):
            span = int(times.searchsorted(earliest)), int(times.searchsorted(latest, "right"))
        if span not in self._answers:
            self._answers[span] = self._choose(np.append(self._slots[slice(*span)], self._slots[self._dated :]))
        return self._answers[span]

    def _choose(self, slots: Longs) -> list[int]:
        window, columns = self._window, self._window.arrays().slots
        firsts: list[int] = []
        ranks, stories, left = columns.ranks[slots], columns.stories[slots], np.ones(len(slots), np.bool_)
        while left.any():
            place = np.flatnonzero(left)[ranks[left].argmin()]
            firsts.append(int(slots[place]))
            if len(firsts) > _MOST_STORIES_A_LINK or not same_subject(*(window[firsts[at]].article for at in (0, -1))):
                return []
            left &= stories != stories[place]
        return [self._only] if self._only is not None and self._only in slots else firsts


def _too_old(posts: Sequence[Post], queries: Queries, window: Window) -> list[int]:
    """The places of the posts whose articles may have expired. For one with only a date, even at its day's end."""
    return [
        place
        for place in np.flatnonzero(queries.earliest[: len(posts)] <= window.expired_through).tolist()
        if queries.earliest[place] + (last_moment(posts[place]) - epoch_seconds(posts[place].time))
        <= window.expired_through
    ]
