"""Translation inside one model that holds several languages."""

from collections.abc import Sequence

import numpy as np

from newsecho.alignment.translator import HUBNESS_WORDS, Translator
from newsecho.core.arrays import Longs
from newsecho.core.errors import InputError
from newsecho.lexicon.translations import Translations
from newsecho.text.languages import primary_language, require_word_list
from newsecho.text.terms import term_of
from newsecho.vectors.loading import MULTILINGUAL_MODEL
from newsecho.vectors.model import Model

# A word is foreign if the news's language uses it less than half as often as the model's languages together.
# So names, which all languages use alike, are not.
_FOREIGN_SHARE = 0.5
_LEAST_COSINE = 0.5
_FEWEST_WORDS = 10
# A large model of other languages still lists about half of a language's commonest words, as names and borrowings.
_LARGE_MODEL, _COMMONEST_WORDS, _LEAST_LISTED = 20_000, 1000, 0.65


def news_language(model_name: str, news_lang: str | None) -> str | None:
    """The language that foreign words are translated into, given the model and the option, or None."""
    language = primary_language(news_lang) or ("en" if model_name == MULTILINGUAL_MODEL else "none")
    return None if language == "none" else language


class ForeignWords:
    """Reads each foreign word as its nearest word in the news's language."""

    def __init__(self, model: Model, language: str) -> None:
        import wordfreq

        require_word_list(language)
        self.language, self._model = language, model
        frequencies, rows = wordfreq.get_frequency_dict(language), np.arange(len(model.words))
        own = np.array([frequencies.get(word, 0.0) for word in model.words])
        is_word = np.array([word.isalpha() for word in model.words])
        is_foreign = is_word & (own < _FOREIGN_SHARE * np.exp(-model.surprisal(rows)))
        # The last entry answers for a word that the model does not list.
        self._is_foreign = np.append(is_foreign & model.in_table(rows), False)
        native, foreign = np.flatnonzero(is_word & ~is_foreign), np.flatnonzero(self._is_foreign)
        listed = (model.rows(wordfreq.top_n_list(language, _COMMONEST_WORDS)) >= 0).mean()
        if min(len(native), len(foreign)) < _FEWEST_WORDS or (len(rows) >= _LARGE_MODEL and listed < _LEAST_LISTED):
            raise InputError(f"{model.name} does not hold both {language!r} and another language to translate from.")
        native = native[np.argsort(-own[native], kind="stable")]
        self._translator = Translator(
            model, native, lambda: model.table[foreign[:HUBNESS_WORDS]], language, _LEAST_COSINE
        )

    def read(self, words: Sequence[str]) -> Translations:
        """The translations of those words that are foreign, where they differ from the word itself."""
        places, rows = self._find(words)
        return Translations.as_words(places, self._model, rows, self._model.table[rows])

    def translate(self, words: Sequence[str]) -> dict[str, str]:
        """The same translations as plain words, by the foreign word."""
        pairs = zip(*(found.tolist() for found in self._find(words)), strict=True)
        return {words[place]: self._model.words[row] for place, row in pairs}

    def _find(self, words: Sequence[str]) -> tuple[Longs, Longs]:
        """The places of the words that have a translation, and its row in the model."""
        model = self._model
        rows = model.rows(words)
        places = np.flatnonzero(self._is_foreign[rows])
        foreign = [words[place] for place in places.tolist()]
        found = self._translator.translate(foreign, model.table[rows[places]])
        pairs = zip(foreign, found.tolist(), strict=True)
        differs = np.array([row >= 0 and term_of(model.words[row]) != term_of(word) for word, row in pairs], np.bool_)
        return places[differs], found[differs]
