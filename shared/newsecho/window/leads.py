"""Each article's lead (title and opening) as word vectors, and the mean vector of its text."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Bytes, Flags, Floats, Ints, Longs, grown, kernel, nonzero_rows, unit_rows
from newsecho.text.batch_tokenizer import tokenize_all
from newsecho.text.hashtags import NewsWords
from newsecho.text.idf import general_idf
from newsecho.text.numbering import Numbered, used_words
from newsecho.text.outlets import headline_of
from newsecho.text.terms import term_of
from newsecho.vectors.model import Model
from newsecho.vectors.name_probe import name_probe
from newsecho.window.log import Upsert
from newsecho.window.names import KINDS, fill_kinds, roots_of
from newsecho.window.ragged import Ragged, Rows
from newsecho.window.vocabulary import Vocabulary

# Against a whole article, WMD mostly measures what the post leaves out.
LEAD_WORDS = 40
_MEAN_WORDS = 120
_CASED_CHARACTERS = 12 * LEAD_WORDS
# A word's share of the mean halves at this position.
_MEAN_HALF_LIFE = 20.0
# An entry of a lead is a word's number and, in its low bits, the word's count.
WORD_SHIFT = 8


class LeadArrays(NamedTuple):
    """The leads as kernels read them. `vectors`, `general_idf` and `terms` have a row for each word."""

    entries: Rows
    means: Floats
    # Slots × the first `LEAD_WORDS` words × `KINDS`. A word that comes again has no kind.
    kinds: Floats
    # Slots × the same words.
    roots: Longs
    name_probe: Floats
    vectors: Floats
    general_idf: Floats
    terms: Longs


class Leads:
    """Nothing here depends on the window's statistics, so an article is stored once and never revised."""

    def __init__(self, model: Model) -> None:
        self.vocabulary, self.rare_words = Vocabulary(), NewsWords()
        self.means = np.zeros((0, model.dim), np.float32)
        self._model = model
        self._kinds = np.zeros((0, LEAD_WORDS, KINDS), np.float32)
        self._roots = np.zeros((0, LEAD_WORDS), np.int64)
        self._name_probe = name_probe(model)
        self._entries = Ragged()
        self._vectors = np.zeros((0, model.dim), np.float32)
        self._general_idf = np.zeros(0, np.float32)
        self._terms = np.zeros(0, np.int64)

    def arrays(self) -> LeadArrays:
        """The leads as kernels read them, valid until the next change."""
        return LeadArrays(
            self._entries.rows,
            self.means,
            self._kinds,
            self._roots,
            self._name_probe,
            self._vectors,
            self._general_idf,
            self._terms,
        )

    def add(self, slots: Longs, entries: list[Upsert], texts: Numbered, terms: Vocabulary, slot_count: int) -> None:
        """Store each entry's lead and mean in its slot. `texts` are their words, whose terms `terms` must have."""
        names, tokens, offsets = openings = texts.openings(_MEAN_WORDS)
        rows = self._model.rows(names)
        vectors = self._model.vectors(names, rows)
        idf = general_idf(self._model.surprisal(rows))
        self.means = grown(self.means, slot_count)
        self.means[slots] = unit_rows(_sum_vectors(tokens, offsets, vectors, idf))
        self._add_names(slots, entries, openings, vectors, idf)

        owners, words, counts = _pick_leads(tokens, offsets, nonzero_rows(vectors))
        numbers, new = self.vocabulary.acquire(*used_words(names, words))
        self._entries.append(slots[owners], (numbers << WORD_SHIFT | counts).astype(np.int32), slot_count)
        self._make_room(len(self.vocabulary.names))
        word_of = np.empty(len(self.vocabulary.names), np.int64)
        word_of[numbers] = words
        self._vectors[new], self._general_idf[new] = vectors[word_of[new]], idf[word_of[new]]
        new_words = [self.vocabulary.names[number] for number in new]
        self._terms[new] = terms.find(list(map(term_of, new_words)))
        self.rare_words.add(new_words)

    def remove(self, slots: Longs) -> None:
        """Empty the slots, and forget the words that no other lead has."""
        self.rare_words.remove(self.vocabulary.release(self._entries.take(slots) >> WORD_SHIFT))

    def _add_names(self, slots: Longs, entries: list[Upsert], texts: Numbered, vectors: Floats, idf: Floats) -> None:
        count = int(slots.max()) + 1
        self._kinds, self._roots = grown(self._kinds, count), grown(self._roots, count)
        # Past a short text's end the roots are the next one's, and are never read.
        roots = np.pad(roots_of(list(map(term_of, texts.words)))[texts.tokens], (0, LEAD_WORDS))
        self._roots[slots] = roots[texts.offsets[:-1, None] + np.arange(LEAD_WORDS)]
        titles = np.array([entry.title_length for entry in entries])
        cases = _cases(entries)
        self._kinds[slots] = _lead_kinds(texts.tokens, texts.offsets, cases, titles, vectors, idf, self._name_probe)

    def _make_room(self, word_count: int) -> None:
        self._vectors = grown(self._vectors, word_count)
        self._general_idf = grown(self._general_idf, word_count)
        self._terms = grown(self._terms, word_count)


def _cases(entries: list[Upsert]) -> Bytes:
    """Entries × `LEAD_WORDS`: how each word was written. The log has them in lower case, and the opening as it was."""
    texts = [text for one in entries for text in (headline_of(one.article), one.article.text[:_CASED_CHARACTERS])]
    numbered, found = tokenize_all(texts, LEAD_WORDS)
    cases, spans = np.zeros((len(entries), LEAD_WORDS), np.uint8), pairwise(numbered.offsets.tolist())
    for row, entry in zip(cases, entries, strict=True):
        for part in row, row[entry.title_length :]:
            some = found[slice(*next(spans))][: len(part)]
            part[: len(some)] = some
    return cases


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
def _lead_kinds(
    tokens: Ints, offsets: Longs, cases: Bytes, title_lengths: Longs, vectors: Floats, idf: Floats, probe: Floats
) -> Floats:
    """Texts × `LEAD_WORDS` × `KINDS`. The title and the body are each a text to themselves."""
    kinds = np.zeros((len(cases), LEAD_WORDS, KINDS), np.float32)
    last_text = np.full(len(idf), -1, np.int64)
    for text, title in enumerate(title_lengths):
        for position, word in enumerate(tokens[offsets[text] : offsets[text + 1]][:LEAD_WORDS]):
            if last_text[word] != text:
                last_text[word] = text
                start, stop = (0, title) if position < title else (title, LEAD_WORDS)
                fill_kinds(
                    kinds[text, position], cases[text, start:stop], position - start, idf[word], vectors[word], probe
                )
    return kinds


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
