"""The inverted index, each article's terms in order, how many stories have each term, and the stories' terms."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Ints, Longs, grown, kernel, offsets_of
from newsecho.text.numbering import Numbered
from newsecho.text.terms import term_of
from newsecho.window.leads import LEAD_WORDS
from newsecho.window.ragged import Ragged, Rows, row_of
from newsecho.window.vocabulary import Vocabulary

# A posting is an article's slot and, in its low bits, the term's count.
COUNT_BITS = 8
COUNT_MASK = (1 << COUNT_BITS) - 1
TITLE_BOOST = 3
# A story pools a term if one lead in this many has it, which bounds what a large story costs a post.
_POOLED_FROM = 32


class Terms(NamedTuple):
    """The index as kernels read it."""

    postings: Rows
    sequences: Rows
    title_lengths: Longs
    story_counts: Longs
    # By story: its slots, and if those are several the terms of their leads, each with how many leads have it.
    story_slots: Rows
    story_leads: Rows


class TermIndex:
    """Keeps `Terms` up to date as articles and stories come and go."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self._postings = Ragged()
        self._sequences = Ragged()
        self._title_lengths = np.zeros(0, np.int64)
        self._story_counts = np.zeros(0, np.int64)
        self._story_slots = Ragged()
        self._story_leads = Ragged()

    def arrays(self) -> Terms:
        """The index as kernels read it, valid until the next change."""
        return Terms(
            self._postings.rows,
            self._sequences.rows,
            self._title_lengths,
            self._story_counts,
            self._story_slots.rows,
            self._story_leads.rows,
        )

    def add(self, slots: Longs, texts: Numbered, title_lengths: list[int], slot_count: int) -> None:
        """Index each text in its slot, which must be empty. `slot_count` is how many slots there are."""
        terms, _ = self.vocabulary.acquire(list(map(term_of, texts.words)), texts.tokens)
        term_count = len(self.vocabulary.names)
        self._story_counts = grown(self._story_counts, term_count)
        self._title_lengths = grown(self._title_lengths, slot_count)
        self._title_lengths[slots] = title_lengths
        self._sequences.append(np.repeat(slots, np.diff(texts.offsets)), terms.astype(np.int32), slot_count)
        self._postings.append(*_make_postings(self.arrays(), slots), term_count)

    def remove(self, slots: Longs) -> None:
        """Empty the slots. Their stories must have been uncounted."""
        terms = self._sequences.take(slots)
        removed = np.zeros(len(self._title_lengths), np.bool_)
        removed[slots] = True
        self._postings.discard(np.flatnonzero(np.bincount(terms)), removed, COUNT_BITS)
        self.vocabulary.release(terms)

    def count_stories(self, stories: Mapping[int, Collection[int]], story_count: int) -> None:
        """Take in stories, as their slots by their numbers.

        Each counts once for a term. Counting articles would make the words of the biggest news look common.
        """
        numbers, slots, offsets = _flat(stories)
        _count_stories(self.arrays(), slots, offsets, +1)
        self._story_slots.append(np.repeat(numbers, np.diff(offsets)), slots.astype(np.int32), story_count)
        owners, entries = _pool_leads(self.arrays(), slots, offsets)
        self._story_leads.append(numbers[owners], entries, story_count)

    def uncount_stories(self, stories: Mapping[int, Collection[int]]) -> None:
        """Undo `count_stories`, before those stories change."""
        numbers, slots, offsets = _flat(stories)
        _count_stories(self.arrays(), slots, offsets, -1)
        self._story_slots.take(numbers)
        self._story_leads.take(numbers)


def _flat(stories: Mapping[int, Collection[int]]) -> tuple[Longs, Longs, Longs]:
    slots = np.fromiter(chain.from_iterable(stories.values()), np.int64)
    return np.fromiter(stories, np.int64), slots, offsets_of(list(stories.values()))


@kernel
def _make_postings(index: Terms, slots: Longs) -> tuple[Longs, Ints]:
    size = index.sequences.lengths[slots].sum()
    terms, postings = np.empty(size, np.int64), np.empty(size, np.int32)
    counts = np.zeros(len(index.story_counts), np.int32)
    made = 0
    for slot in slots:
        sequence = row_of(index.sequences, slot)
        for position, term in enumerate(sequence):
            counts[term] += TITLE_BOOST if position < index.title_lengths[slot] else 1
        for term in sequence:
            if counts[term]:
                terms[made], postings[made] = term, slot << COUNT_BITS | min(counts[term], COUNT_MASK)
                counts[term] = 0
                made += 1
    return terms[:made], postings[:made]


@kernel
def _count_stories(index: Terms, slots: Longs, offsets: Longs, change: int) -> None:
    last_story = np.full(len(index.story_counts), -1, np.int32)
    for story in range(len(offsets) - 1):
        for slot in slots[offsets[story] : offsets[story + 1]]:
            for term in row_of(index.sequences, slot):
                if last_story[term] != story:
                    last_story[term] = story
                    index.story_counts[term] += change


@kernel
def _pool_leads(index: Terms, slots: Longs, offsets: Longs) -> tuple[Longs, Ints]:
    """Entries for `story_leads`, in order of no meaning, and the place of the story that each is for."""
    owners, entries = np.empty(len(slots) * LEAD_WORDS, np.int64), np.empty(len(slots) * LEAD_WORDS, np.int32)
    counts, last_slot = np.zeros(len(index.story_counts), np.int32), np.full(len(index.story_counts), -1, np.int32)
    made = 0
    for story in range(len(offsets) - 1):
        members = slots[offsets[story] : offsets[story + 1]]
        if len(members) == 1:
            continue
        for slot in members:
            for term in row_of(index.sequences, slot)[:LEAD_WORDS]:
                counts[term] += last_slot[term] != slot
                last_slot[term] = slot
        for slot in members:
            for term in row_of(index.sequences, slot)[:LEAD_WORDS]:
                if counts[term] * _POOLED_FROM >= len(members):
                    owners[made], entries[made] = story, term << COUNT_BITS | min(counts[term], COUNT_MASK)
                    made += 1
                counts[term] = 0
    return owners[:made], entries[:made]
