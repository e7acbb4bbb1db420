"""A model of the posts' own, joined to the news model by a matrix."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from newsecho.alignment.matrix_file import load_alignment
from newsecho.alignment.translator import HUBNESS_WORDS, Translator
from newsecho.core.arrays import Flags, nonzero_rows
from newsecho.core.errors import ModelError
from newsecho.lexicon.translations import Translations
from newsecho.vectors.model import Model

# A spelling is the same word on both sides unless posts use it over e^this times as often as the news.
_LARGEST_SURPRISE = 2.0
_LEAST_COSINE = 0.0


class PostSpace:
    """Maps each word's vector, and has it looked up as its nearest news word. Names and numbers stay themselves."""

    def __init__(self, model: Model, news: Model, matrix: Path) -> None:
        if not news.unit:
            raise ModelError("A matrix gives unit vectors, so it cannot be used with an unnormalised news model.")
        alignment = load_alignment(matrix, model, news)
        self.version = alignment.version
        self._model, self._news, self._map = model, news, alignment.mapping.apply
        common = model.table[:HUBNESS_WORDS]
        self._translator = Translator(
            news, np.arange(len(news.words)), lambda: self._map(common), self.version, _LEAST_COSINE
        )

    def read(self, words: Sequence[str]) -> Translations:
        """The nearest news words, with the mapped vectors, of those words that do not stay themselves."""
        places = np.flatnonzero(~self._stay(words))
        vectors = self._map(self._model.vectors([words[place] for place in places.tolist()]))
        places, vectors = places[nonzero_rows(vectors)], vectors[nonzero_rows(vectors)]
        rows = self._translator.translate([words[place] for place in places.tolist()], vectors)
        return Translations.as_words(places[rows >= 0], self._news, rows[rows >= 0], vectors[rows >= 0])

    def _stay(self, words: Sequence[str]) -> Flags:
        own, theirs = self._model.rows(words), self._news.rows(words)
        surprise = self._news.surprisal(theirs) - self._model.surprisal(own)
        is_number = np.array([not word.isalpha() for word in words], np.bool_)
        return is_number | (own < 0) | ((theirs >= 0) & (surprise <= _LARGEST_SURPRISE))
