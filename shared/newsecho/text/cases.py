"""How each word was written, which tells names from other words once all are in lower case."""

import string
from collections.abc import Sequence

import numpy as np

from newsecho.core.arrays import Bytes
from newsecho.text.numbering import Numbered, number_words

# A word's case. Days and months have capitals in English, yet name no place or person.
LOWER, CAPITAL, NUMBER, CALENDAR = range(4)
# A translation, and the word whose place it has taken, which then follows the post.
TRANSLATION, UNTRANSLATED = 4, 5
# No word starts with one of these, so one can mark its case.
_MARKS = {CAPITAL: "^", NUMBER: "=", CALENDAR: "~"}
_CASE_OF_MARK = np.zeros(128, np.uint8)
_CASE_OF_MARK[list(map(ord, _MARKS.values()))] = list(_MARKS)
_ALL_MARKS = "".join(_MARKS.values())
_CALENDAR = frozenset(
    "monday tuesday wednesday thursday friday saturday sunday january february march april june july august "  # noqa: SIM905
    "september october november december jan feb aug sept oct nov dec".split()
)
# By a word, or by its first character.
_MARK_OF = dict.fromkeys(_CALENDAR, _MARKS[CALENDAR]) | dict.fromkeys(string.digits, _MARKS[NUMBER])
_PUNCTUATION = "()[]\"'“”‘’«»*.,:;!?"
_LONGEST_ACRONYM = 3


def marked(words: Sequence[str], chunk: str) -> tuple[str, ...]:
    """The words of one space-separated chunk, each behind the mark of its case.

    A hashtag's capitals say nothing, and nor do those of a shouted word.
    """
    capital = ""
    if not chunk.islower():
        bare = chunk.strip(_PUNCTUATION)
        if bare[:1].isupper() and not (len(bare) > _LONGEST_ACRONYM and bare.isupper()):
            capital = _MARKS[CAPITAL]
    return tuple([(_MARK_OF.get(word) or _MARK_OF.get(word[0], capital)) + word for word in words])


def number_marked(texts: Sequence[list[str]]) -> tuple[Numbered, Bytes]:
    """Texts of marked words as `number_words` gives the plain ones, and each token's case."""
    spellings, tokens, offsets = number_words(texts)
    words, word_of, _ = number_words([[spelling.lstrip(_ALL_MARKS) for spelling in spellings]])
    return Numbered(words, word_of[tokens], offsets), cases_marked(spellings)[tokens]


def cases_marked(words: Sequence[str]) -> Bytes:
    """The case of each marked word."""
    firsts = "".join([word[0] for word in words]).encode("ascii", "replace")
    return _CASE_OF_MARK[np.frombuffer(firsts, np.uint8)]
