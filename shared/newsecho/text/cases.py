"""How each word was written, which tells names from other words once all are in lower case."""

import string
from collections.abc import Sequence

import numpy as np

from newsecho.core.arrays import Bytes

# A word's case. Days and months have capitals in English, yet name no place or person.
LOWER, CAPITAL, NUMBER, CALENDAR = range(4)
# A translation, and the word whose place it has taken, which then follows the post.
TRANSLATION, UNTRANSLATED = 4, 5
_CALENDAR = frozenset(
    "monday tuesday wednesday thursday friday saturday sunday january february march april june july august "  # noqa: SIM905
    "september october november december jan feb aug sept oct nov dec".split()
)
# By a word, or by its first character.
_CASE_OF = dict.fromkeys(_CALENDAR, CALENDAR) | dict.fromkeys(string.digits, NUMBER)
_PUNCTUATION = "()[]\"'“”‘’«»*.,:;!?"
_LONGEST_ACRONYM = 3


def cases_in(chunks: Sequence[str], words: Sequence[Sequence[str]]) -> Bytes:
    """The case of each word of each space-separated chunk, end to end."""
    case_of = _CASE_OF.get
    cases = [
        case_of(word) or case_of(word[0]) or (LOWER if chunk.islower() else _case_of_chunk(chunk))
        for chunk, some in zip(chunks, words, strict=True)
        for word in some
    ]
    return np.array(cases, np.uint8)


def _case_of_chunk(chunk: str) -> int:
    """A hashtag's capitals say nothing, and nor do those of a shouted word."""
    bare = chunk.strip(_PUNCTUATION)
    return CAPITAL if bare[:1].isupper() and not (len(bare) > _LONGEST_ACRONYM and bare.isupper()) else LOWER
