"""Whether a post is about a watch's sentence."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from newsecho.monitor.phrases import Phrase, any_of, words_of
from newsecho.monitor.watching.names import Name, doubtful_name, names_in
from newsecho.text.idf import general_idf
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import term_of

# A post is about a sentence if it has two of its words, and this share of their IDF. A long sentence says more than
# any one post does, so this much IDF, that of about three uncommon words, is always enough.
_SHARE, _ENOUGH = 0.55, 13.5
# Three of its words seldom meet by chance in a post of so few words, so less IDF will do there. Two are often a name.
_SHORT_POST, _SEVERAL, _ENOUGH_OF_SEVERAL = 28, 3, 7.0
# Nor do a name and one more word.
_ENOUGH_WITH_A_NAME = 9.0
# Without its names, a sentence of so few names and other words is about any such event. Title case shows
# its names less surely.
_SHORT_SENTENCE, _SHORT_TITLE = 4, 3
# So many of its other words tell its event apart, unless the place differs.
_MANY_WORDS = 5
# If it has so few words besides its names, any one of them will do with the names.
_FEW_WORDS = 2


class _Word(NamedTuple):
    text: str
    phrase: Phrase
    pattern: re.Pattern[str]
    cues: set[str]
    idf: float


class Sentence:
    """Its words count by their rarity, and its names decide between events of one kind."""

    def __init__(self, text: str) -> None:
        self._words = _weighted(text)
        # Those that count, the most telling first.
        self.words = [word.text for word in self._words]
        self._terms = set(map(term_of, self.words))
        self._needed = min(_SHARE * sum(word.idf for word in self._words), _ENOUGH)
        self._needed_of_several = min(self._needed, _ENOUGH_OF_SEVERAL)
        self.names = names_in(text)
        self._doubtful_name = None if self.names else doubtful_name(text)
        named = {term_of(word) for name in self.names for word in name.words}
        self._others = {word for word in self.words if term_of(word) not in named}
        if len(self.names) == 1 and not self._others:
            # It has nothing to be told from.
            self.names = []
        self._spellings = {name: list(map(Phrase, name.spellings())) for name in self.names}
        self._patterns = {name: any_of(phrases) for name, phrases in self._spellings.items()}
        self._names_are_sure = bool(self.names) and not self.names[0].in_title_case
        is_trusted = self._names_are_sure or any(name.is_place for name in self.names)
        length = len(self.names) + len(self._others)
        self._is_short = length <= (_SHORT_SENTENCE if is_trusted else _SHORT_TITLE)
        self._is_mostly_names = (is_trusted or self._is_short) and len(self._others) <= _FEW_WORDS

    def phrases(self) -> list[Phrase]:
        """All that it looks for."""
        return [word.phrase for word in self._words] + self._name_phrases()

    def indispensable(self) -> list[Phrase]:
        """A post that fits has one: a name, or one of its rarest words, as many as leave the others too light."""
        if self.names and (self._is_short or self._is_mostly_names):
            return self._name_phrases() if self._is_short else [word.phrase for word in self._words]
        left, phrases = sum(word.idf for word in self._words), []
        of_two = min(self._needed, _ENOUGH_WITH_A_NAME) if self._names_are_sure else self._needed
        for place, word in enumerate(self._words):
            if left >= (self._needed_of_several if len(self._words) - place >= _SEVERAL else of_two):
                phrases.append(word.phrase)
            left -= word.idf
        return phrases

    def fits(self, text: str, terms: str) -> bool:
        """Whether a text is about it. `terms` is what `terms_of` gives for it."""
        words = terms.split()
        held, tags = set(words), terms[terms.index("\n") + 1 :]
        found = [word for word in self._words if not word.cues.isdisjoint(held) or (tags and word.pattern.search(tags))]
        # A hashtag can be a name as a whole, and yet none of its words.
        if len(found) < min(len(self._words), 1 if tags and self._is_mostly_names else 2):
            return False
        missing = [name for name, pattern in self._patterns.items() if not pattern.search(terms)]
        names, others = len(self.names) - len(missing), sum(word.text in self._others for word in found)
        if self.names and self._is_short and not (names and names + others > 1):
            return False
        if names and others and not missing and self._is_mostly_names:
            return True
        needed = self._needed
        if len(words) <= _SHORT_POST and len(found) >= _SEVERAL:
            needed = self._needed_of_several
        elif len(words) <= _SHORT_POST and self._names_are_sure and names and names + others > 1:
            needed = min(needed, _ENOUGH_WITH_A_NAME)
        is_enough = len(found) >= min(len(self._words), 2) and sum(word.idf for word in found) >= needed
        if is_enough and self._doubtful_name and all(word.text != self._doubtful_name for word in found):
            return not self._has_another_subject(text)
        return is_enough and not (missing and self._names_another(text, missing, others))

    def _has_another_subject(self, text: str) -> bool:
        """Whether the text opens with a name of its own. A later one may only say where, or who reports it."""
        opening = words_of(text.split()[0])[:1]
        names = (name.words for name in names_in(text) if name.words[0] in opening and name.words[0][0] != "@")
        return any(self._terms.isdisjoint(map(term_of, words)) for words in names)

    def _names_another(self, text: str, missing: Sequence[Name], others: int) -> bool:
        """Whether the text has a name instead of those that it lacks. It need not have all those of a long sentence."""
        lacks_a_place = any(name.is_place for name in missing)
        lacks_all = self._names_are_sure and len(missing) == len(self.names)
        any_will_do = self._is_short or (lacks_all and others < _MANY_WORDS)
        if not (any_will_do or lacks_a_place):
            return False
        own = self._terms - {term_of(word) for name in missing if name.is_place for word in name.words}
        # A handle says whom a post is from or for.
        rivals = (name for name in names_in(text) if (any_will_do or name.is_place) and name.words[0][0] != "@")
        return any(own.isdisjoint(map(term_of, name.words)) for name in rivals)

    def _name_phrases(self) -> list[Phrase]:
        return [phrase for phrases in self._spellings.values() for phrase in phrases]


def _weighted(sentence: str) -> list[_Word]:
    """The distinct words that say something, highest IDF first."""
    spelled = (word for chunk in sentence.split() for word in words_of(chunk) if word not in STOP_WORDS)
    words = list({term_of(word): word for word in spelled}.values())
    phrases = list(map(Phrase, words))
    weights = general_idf(np.array([-math.log(phrase.frequency) for phrase in phrases], np.float32)).tolist()
    patterns = (any_of([phrase]) for phrase in phrases)
    return sorted(map(_Word, words, phrases, patterns, map(Phrase.cues, phrases), weights), key=lambda word: -word.idf)
