"""What a watch is about, and whether a post is about it."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from newsecho.core.errors import InputError
from newsecho.monitor.phrases import Phrase, any_of, words_of
from newsecho.text.idf import general_idf
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import term_of

# A post is about a sentence if it has two of its words, and this share of their IDF. A long sentence says more than
# any one post does, so this much IDF, that of about three uncommon words, is always enough.
_SHARE, _ENOUGH = 0.55, 14.0
# Three of its words seldom meet by chance in a post of so few words, so less IDF will do there. Two are often a name.
_SHORT_POST, _SEVERAL, _ENOUGH_OF_SEVERAL = 30, 3, 8.0


class Subject(msgspec.Struct, frozen=True):
    """A post must meet each condition that is given. The lists hold words or phrases."""

    # It has enough of this sentence's words.
    sentence: str = ""
    # It has one of these, all of these, and none of these.
    words: tuple[str, ...] = ()
    all_words: tuple[str, ...] = ()
    without_words: tuple[str, ...] = ()


class SubjectFilter:
    """Raises InputError if the subject gives nothing to look for."""

    def __init__(self, subject: Subject) -> None:
        some, every = (list(map(Phrase, texts)) for texts in (subject.words, subject.all_words))
        weighted = _weighted(subject.sentence)
        if subject.sentence and not weighted:
            raise InputError("the sentence has only words that say nothing of a subject")
        if not (weighted or some or every):
            raise InputError("a watch needs a sentence, or words that posts must have")
        # The sentence's words that count, the most telling first.
        self.sentence_words = [word for word, _, _ in weighted]
        self._weights = [(any_of([phrase]), weight) for _, phrase, weight in weighted]
        self._needed = min(_SHARE * sum(weight for _, weight in self._weights), _ENOUGH)
        self._needed_of_several = min(self._needed, _ENOUGH_OF_SEVERAL)
        self._required = [any_of(group) for group in (some, *([one] for one in every)) if group]
        self._unwanted = any_of(map(Phrase, subject.without_words))
        # Each is a group of phrases of which a post must have one. The rarest lets the fewest posts through.
        groups = filter(None, (some, *([one] for one in every), self._indispensable(weighted)))
        rarest = min(groups, key=lambda group: sum(phrase.frequency for phrase in group))
        # A post that passes has one of these, in the form of `cues_of`.
        self.cues = set[str]().union(*(phrase.cues() for phrase in rarest))
        sought = (*some, *every, *(phrase for _, phrase, _ in weighted))
        # Those of any word that is sought.
        self.sought = set[str]().union(*(phrase.cues(every_word=True) for phrase in sought))

    def passes(self, terms: str) -> bool:
        """Whether a text, as `terms_of` gives it, is about the subject."""
        words, fewest = terms.split(), min(len(self._weights), 2)
        # Most texts that come this far have only one of the words, which shows without a search for each.
        if "#" not in terms and len(self.sought.intersection(words)) < fewest:
            return False
        if not all(pattern.search(terms) for pattern in self._required) or self._unwanted.search(terms):
            return False
        found = [weight for pattern, weight in self._weights if pattern.search(terms)]
        if len(found) >= _SEVERAL and len(words) <= _SHORT_POST:
            return sum(found) >= self._needed_of_several
        return len(found) >= fewest and sum(found) >= self._needed

    def _indispensable(self, weighted: Sequence[tuple[str, Phrase, float]]) -> list[Phrase]:
        """The sentence's rarest words, as many as leave the others too light to pass."""
        left, phrases = sum(weight for _, weight in self._weights), []
        for place, (_, phrase, weight) in enumerate(weighted):
            if left >= (self._needed_of_several if len(weighted) - place >= _SEVERAL else self._needed):
                phrases.append(phrase)
            left -= weight
        return phrases


def _weighted(sentence: str) -> list[tuple[str, Phrase, float]]:
    """The distinct words that say something, each with its IDF, highest first."""
    spelled = (word for chunk in sentence.split() for word in words_of(chunk) if word not in STOP_WORDS)
    words = list({term_of(word): word for word in spelled}.values())
    phrases = list(map(Phrase, words))
    weights = general_idf(np.array([-math.log(phrase.frequency) for phrase in phrases], np.float32)).tolist()
    return sorted(zip(words, phrases, weights, strict=True), key=lambda one: -one[2])
