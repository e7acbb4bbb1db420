"""The window: articles in slots, with the indexes over them."""

import bisect
import math
import sys
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Doubles, Flags, Longs, grown, inlined
from newsecho.core.records import epoch_seconds, last_moment
from newsecho.text.chunks import ChunkTable
from newsecho.text.numbering import Numbered
from newsecho.vectors.model import Model
from newsecho.window.article_links import ArticleLinks
from newsecho.window.leads import LeadArrays, Leads
from newsecho.window.log import Entry, IndexedArticle, Upsert
from newsecho.window.profiles import PROFILE_WORDS, Translate
from newsecho.window.sketches import Sketches
from newsecho.window.term_index import TermIndex, Terms
from newsecho.window.vocabulary import Vocabulary

# Entries are folded in groups of this size, which bounds the memory that a long log needs.
_GROUP = 1024
_REMEMBERED_WORDS = 200_000
# An article is foreign if over this share of its words have a translation. In any language, a few names have one.
_FOREIGN_SHARE = 0.3


class Slots(NamedTuple):
    """What kernels know of each slot."""

    live: Flags
    # Seconds since 1970, or NaN.
    published: Doubles
    # The same, or the end of the day for an article dated with no time.
    published_until: Doubles
    stories: Longs
    # The place of the article's id in sorted order, which breaks ties.
    ranks: Longs
    # Whether the article is in a language that posts are translated from.
    foreign: Flags


class WindowArrays(NamedTuple):
    """The window as kernels read it."""

    slots: Slots
    terms: Terms
    leads: LeadArrays
    # Slots in use or free for reuse. The arrays may be longer.
    slot_count: int
    article_count: int
    story_count: int
    mean_length: float


@inlined
def is_eligible(slots: Slots, slot: int, earliest: float, latest: float) -> bool:
    """Whether the slot holds an article published in that span. NaN, for no time, passes."""
    outside = (slots.published_until[slot] < earliest) | (slots.published[slot] > latest)
    return slots.live[slot] & (not outside)


class Window:
    """A fold over the log. What it answers depends on the articles it holds, never on how they got there."""

    def __init__(self, model: Model, translate: Translate | None = None) -> None:
        self.model, self._translate = model, translate
        self.terms = TermIndex()
        self.leads = Leads(model)
        self.sketches = Sketches(model.dim)
        self.urls = ArticleLinks()
        # When the newest expired article was published: posts that could match it have come too late.
        self.expired_through = -math.inf
        self._held: dict[int, IndexedArticle] = {}
        self._words = ChunkTable(str.split, _REMEMBERED_WORDS)
        self._ids = Vocabulary()
        self._sorted_ids: list[str] = []
        self._stories = Vocabulary()
        self._members: dict[str, set[int]] = {}
        dtypes = np.bool_, np.float64, np.float64, np.int64, np.int64, np.bool_
        self._slots = Slots._make(np.zeros(0, dtype) for dtype in dtypes)
        self._arrays: WindowArrays | None = None
        self._times: Doubles | None = None

    def __len__(self) -> int:
        return len(self._held)

    def __getitem__(self, slot: int) -> IndexedArticle:
        return self._held[slot]

    def articles(self) -> Iterable[IndexedArticle]:
        """All that it holds, in no set order."""
        return self._held.values()

    def slot_of(self, article_id: str) -> int | None:
        """The slot of the article with that id, or None if it is not held."""
        slot = int(self._ids.find([article_id])[0])
        return slot if slot >= 0 else None

    def published_span(self) -> tuple[float, float] | None:
        """When the oldest and the newest dated article were published, in seconds since 1970."""
        times, _ = self._sorted_times()
        return (float(times[0]), float(times[-1])) if len(times) else None

    def eligible(self, earliest: Doubles, latest: Doubles) -> tuple[Longs, Longs]:
        """For each span: how many articles were published before it, and how many in it or have no date."""
        before, after = np.zeros((2, len(earliest)), np.int64)
        dated = ~np.isnan(earliest)
        if dated.any():
            times, ends = self._sorted_times()
            before[dated] = np.searchsorted(ends, earliest[dated])
            after[dated] = len(times) - np.searchsorted(times, latest[dated], side="right")
        return before, len(self) - before - after

    def _sorted_times(self) -> Doubles:
        """Shape (2, dated articles): `published` and `published_until`, each in its own order."""
        if self._times is None:
            dated = self._slots.live & ~np.isnan(self._slots.published)
            self._times = np.sort([self._slots.published[dated], self._slots.published_until[dated]])
        return self._times

    def arrays(self) -> WindowArrays:
        """The window as kernels read it, valid until the next change."""
        if self._arrays is None:
            terms = self.terms.arrays()
            mean_length = max(int(terms.sequences.lengths.sum()), 1) / max(len(self), 1)
            self._arrays = WindowArrays(
                self._slots,
                terms,
                self.leads.arrays(),
                len(self._ids.names),
                len(self),
                len(self._stories),
                mean_length,
            )
        return self._arrays

    def apply(self, entries: Iterable[Entry]) -> None:
        """Fold entries in. Repeating an entry, or removing an absent article, changes nothing."""
        last: dict[str, Entry] = {}
        for entry in entries:
            last[entry.id] = entry
            if not isinstance(entry, Upsert) and entry.expired is not None:
                self.expired_through = max(self.expired_through, entry.expired)
            if len(last) == _GROUP:
                self._replace(last)
                last = {}
        if last:
            self._replace(last)

    def _replace(self, entries: dict[str, Entry]) -> None:
        self._arrays = self._times = None
        leaving = self._ids.find(list(entries))
        leaving = leaving[leaving >= 0]
        entering = [entry for entry in entries.values() if isinstance(entry, Upsert)]
        stories = {self._held[slot].story_id for slot in leaving.tolist()} | {entry.story_id for entry in entering}
        self.terms.uncount_stories(self._slots_of(stories))
        if len(leaving):
            self._remove(leaving)
        if entering:
            self._add(entering)
        self.terms.count_stories(self._slots_of(stories), len(self._stories.names))

    def _slots_of(self, stories: set[str]) -> dict[int, set[int]]:
        """By the number of each of those stories that is held."""
        held = [story for story in stories if story in self._members]
        return dict(zip(self._stories.find(held).tolist(), map(self._members.__getitem__, held), strict=True))

    def _remove(self, slots: Longs) -> None:
        self.terms.remove(slots)
        self.leads.remove(slots)
        for slot in slots.tolist():
            article, story_id = self._held.pop(slot)
            self._members[story_id].remove(slot)
            if not self._members[story_id]:
                del self._members[story_id]
            self.urls.remove(slot, article)
        ranks = np.sort(self._slots.ranks[slots])
        for rank in ranks[::-1].tolist():
            del self._sorted_ids[rank]
        self._slots.ranks[:] -= np.searchsorted(ranks, self._slots.ranks)
        self._slots.live[slots] = False
        self._stories.release(self._slots.stories[slots])
        self._ids.release(slots)

    def _add(self, entries: list[Upsert]) -> None:
        entries = sorted(entries, key=lambda entry: entry.id)
        slots, _ = self._ids.acquire([entry.id for entry in entries])
        count = len(self._ids.names)
        self._slots = Slots(*(grown(column, count) for column in self._slots))  # type: ignore[arg-type]
        self._rank(slots, [entry.id for entry in entries])
        self._slots.live[slots] = True
        self._slots.published[slots] = [epoch_seconds(entry.article.published) for entry in entries]
        self._slots.published_until[slots] = [last_moment(entry.article) for entry in entries]
        self._slots.stories[slots], _ = self._stories.acquire([entry.story_id for entry in entries])
        for slot, entry in zip(slots.tolist(), entries, strict=True):
            self._held[slot] = IndexedArticle(entry.article, entry.story_id)
            self._members.setdefault(entry.story_id, set()).add(slot)
            self.urls.add(slot, entry.article)
        texts = self._words.number([entry.words for entry in entries], sys.maxsize)[0]
        self._slots.foreign[slots] = _are_foreign(texts, self._translate) if self._translate else False
        self.terms.add(slots, texts, [entry.title_length for entry in entries], count)
        self.leads.add(slots, entries, texts, self.terms.vocabulary, count)
        self.sketches.add(slots, self.leads.means[slots], count)

    def _rank(self, slots: Longs, sorted_ids: list[str]) -> None:
        places = [bisect.bisect(self._sorted_ids, article_id) for article_id in sorted_ids]
        self._slots.ranks[:] += np.searchsorted(places, self._slots.ranks, side="right")
        self._slots.ranks[slots] = places + np.arange(len(places))
        for place, article_id in zip(reversed(places), reversed(sorted_ids), strict=True):
            self._sorted_ids.insert(place, article_id)


def _are_foreign(texts: Numbered, translate: Translate) -> Flags:
    """By the words that grouping translates too."""
    words, tokens, offsets = texts.openings(PROFILE_WORDS)
    translations = translate(words)
    translated = np.array([word in translations for word in words], np.bool_)[tokens]
    return np.diff(np.append(0, translated.cumsum())[offsets]) > _FOREIGN_SHARE * np.diff(offsets)
