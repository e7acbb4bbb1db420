"""Each article's lead (title and opening) as word vectors, and the mean vector of its text."""

from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Flags, Floats, Ints, Longs, grown, kernel, nonzero_rows, unit_rows
from newsecho.text.idf import general_idf
from newsecho.text.numbering import Numbered, used_words
from newsecho.text.terms import term_of
from newsecho.vectors.model import Model
from newsecho.window.ragged import Ragged, Rows
from newsecho.window.vocabulary import Vocabulary

# Against a whole article, WMD mostly measures what the post leaves out.
LEAD_WORDS = 40
_MEAN_WORDS = 120
# A word's share of the mean halves at this position.
_MEAN_HALF_LIFE = 20.0
# An entry of a lead is a word's number and, in its low bits, the word's count.
WORD_SHIFT = 8


class LeadArrays(NamedTuple):
    """The leads as kernels read them. All but `entries` and `means` have a row for each word."""

    entries: Rows
    means: Floats
    vectors: Floats
    general_idf: Floats
    terms: Longs


class Leads:
    """Nothing here depends on the window's statistics, so an article is stored once and never revised."""

    def __init__(self, model: Model) -> None:
        self.vocabulary = Vocabulary()
        self.means = np.zeros((0, model.dim), np.float32)
        self._model = model
        self._entries = Ragged()
        self._vectors = np.zeros((0, model.dim), np.float32)
        self._general_idf = np.zeros(0, np.float32)
        self._terms = np.zeros(0, np.int64)

    def arrays(self) -> LeadArrays:
        """The leads as kernels read them, valid until the next change."""
        return LeadArrays(self._entries.rows, self.means, self._vectors, self._general_idf, self._terms)

    def add(self, slots: Longs, texts: Numbered, terms: Vocabulary, slot_count: int) -> None:
        """Store each text's lead and mean in its slot. `terms` must already have the texts' terms."""
        names, tokens, offsets = _openings(texts)
        vectors = self._model.vectors(names)
        idf = general_idf(self._model.surprisal(self._model.rows(names)))
        self.means = grown(self.means, slot_count)
        self.means[slots] = unit_rows(_sum_vectors(tokens, offsets, vectors, idf))

        owners, words, counts = _pick_leads(tokens, offsets, nonzero_rows(vectors))
        numbers, new = self.vocabulary.acquire(*used_words(names, words))
        self._entries.append(slots[owners], (numbers << WORD_SHIFT | counts).astype(np.int32), slot_count)
        self._make_room(len(self.vocabulary.names))
        word_of = np.empty(len(self.vocabulary.names), np.int64)
        word_of[numbers] = words
        self._vectors[new], self._general_idf[new] = vectors[word_of[new]], idf[word_of[new]]
        self._terms[new] = terms.find([term_of(self.vocabulary.names[number]) for number in new])

    def remove(self, slots: Longs) -> None:
        """Empty the slots, and forget the words that no other lead has."""
        self.vocabulary.release(self._entries.take(slots) >> WORD_SHIFT)

    def _make_room(self, word_count: int) -> None:
        self._vectors = grown(self._vectors, word_count)
        self._general_idf = grown(self._general_idf, word_count)
        self._terms = grown(self._terms, word_count)


def _openings(texts: Numbered) -> Numbered:
    """Each text's first words alone, so that the rest need no vectors."""
    lengths = np.minimum(np.diff(texts.offsets), _MEAN_WORDS)
    offsets = np.append(0, lengths.cumsum())
    places = np.arange(offsets[-1]) + np.repeat(texts.offsets[:-1] - offsets[:-1], lengths)
    return Numbered(*used_words(texts.words, texts.tokens[places]), offsets)


@kernel
def _sum_vectors(tokens: Ints, offsets: Longs, vectors: Floats, idf: Floats) -> Floats:
    sums = np.zeros((len(offsets) - 1, vectors.shape[1]), np.float32)
    for text, total in enumerate(sums):
        for position, word in enumerate(tokens[offsets[text] : offsets[text + 1]]):
            weight, vector = np.float32(idf[word] / (1 + position / _MEAN_HALF_LIFE)), vectors[word]
            for axis in range(len(total)):
                total[axis] += weight * vector[axis]
    return sums


@kernel
def _pick_leads(tokens: Ints, offsets: Longs, known: Flags) -> tuple[Longs, Longs, Ints]:
    """The distinct words with vectors in each lead: whose they are, which they are, and their counts."""
    owners, words = np.empty(len(tokens), np.int64), np.empty(len(tokens), np.int64)
    counts = np.empty(len(tokens), np.int32)
    place_of = np.full(len(known), -1, np.int64)
    found = 0
    for text in range(len(offsets) - 1):
        first = found
        for word in tokens[offsets[text] : offsets[text + 1]][:LEAD_WORDS]:
            if place_of[word] >= first:
                counts[place_of[word]] += 1
            elif known[word]:
                owners[found], words[found], counts[found] = text, word, 1
                place_of[word] = found
                found += 1
    return owners[:found], words[:found], counts[:found]
