"""What a watch is about, and whether a post is about it."""

from collections.abc import Iterable

import msgspec

from newsecho.core.errors import InputError
from newsecho.monitor.phrases import Phrase, any_of
from newsecho.monitor.watching.sentence import Sentence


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
        self.sentence = Sentence(subject.sentence)
        if subject.sentence and not self.sentence.words:
            raise InputError("the sentence has only words that say nothing of a subject")
        if not (self.sentence.words or some or every):
            raise InputError("a watch needs a sentence, or words that posts must have")
        self._fewest = min(len(self.sentence.words), 2)
        self._required = [any_of(group) for group in (some, *([one] for one in every)) if group]
        self._unwanted = any_of(map(Phrase, subject.without_words))
        # Each is a group of phrases of which a post must have one. The rarest lets the fewest posts through.
        groups = filter(None, (some, *([one] for one in every), self.sentence.indispensable()))
        rarest = min(groups, key=lambda group: sum(phrase.frequency for phrase in group))
        # A post that passes has one of these, in the form of `cues_of`.
        self.cues = set[str]().union(*(phrase.cues() for phrase in rarest))
        sought = (*some, *every, *self.sentence.phrases())
        # Those of any word that is sought.
        self.sought = set[str]().union(*(phrase.cues(every_word=True) for phrase in sought))

    def has_too_few(self, terms: Iterable[str]) -> bool:
        """Whether the terms of a text with no hashtag rule it out. Most that have a cue have only that one word."""
        return len(self.sought.intersection(terms)) < self._fewest

    def passes(self, text: str, terms: str) -> bool:
        """Whether a text is about the subject. `terms` is what `terms_of` gives for it."""
        if not all(pattern.search(terms) for pattern in self._required) or self._unwanted.search(terms):
            return False
        return not self.sentence.words or self.sentence.fits(text, terms)
