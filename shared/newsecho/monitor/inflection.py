"""The Portuguese forms of a word, which the English stemmer does not bring together.

A post's language is often missing or wrong. So posts are only stemmed, and the word that is sought is inflected.
"""

import functools
from collections.abc import Iterator

from newsecho.text.terms import strip_accents

# Without accents: each ending with that of its plural, or of its feminine.
_ENDINGS = (
    *(("ao", "oes"), ("ao", "aes"), ("al", "ais"), ("el", "eis"), ("ol", "ois"), ("ul", "uis"), ("il", "is")),
    *(("il", "eis"), ("m", "ns"), ("r", "res"), ("z", "zes"), ("s", "ses"), ("dor", "dora"), ("dora", "dores")),
)
# By conjugation: the gerund and the other endings that show a word to be a verb, then those that nouns have too.
_CONJUGATIONS = (
    (("ando", "ar", "ou", "aram"), ("a", "am", "ava", "avam", "ado", "ada")),
    (("endo", "er", "eu", "eram"), ("e", "em", "ido", "ida")),
    (("indo", "ir", "iu", "iram"), ("e", "em", "ido", "ida")),
)
_SHORTEST_ROOT = 3
# Each language's texts quote the other, so a word is English only if it is this many times as common there.
_MORE_ENGLISH = 5
# The lists end at one in a million.
_UNLISTED = 2e-7


def forms_of(word: str) -> set[str]:
    """A lower-case word without its accents, with its other number and, for a regular verb, its third persons."""
    word = strip_accents(word)
    return {word, *filter(_may_be_portuguese, _inflected(word))} if _may_be_portuguese(word) else {word}


def frequency(word: str) -> float:
    """A lower-case word's share of running text, in English or Portuguese, whichever is higher."""
    if word.isascii() and word.isdigit():
        import wordfreq

        # The lists have one entry for all numbers of a length, which wordfreq shares out among them.
        return float(wordfreq.word_frequency(word, "en", "small", _UNLISTED))
    return max(frequencies_in(language).get(strip_accents(word), _UNLISTED) for language in ("en", "pt"))


def _inflected(word: str) -> Iterator[str]:
    for pair in _ENDINGS:
        for ending, other in (pair, pair[::-1]):
            if word.endswith(ending) and len(word) > len(ending) + 1:
                yield word.removesuffix(ending) + other
    for telling, others in _CONJUGATIONS:
        for root in (word.removesuffix(ending) for ending in telling if word.endswith(ending)):
            if len(root) >= _SHORTEST_ROOT and sum(root + ending in frequencies_in("pt") for ending in telling) > 1:
                yield from (root + ending for ending in (*telling, *others))


def _may_be_portuguese(word: str) -> bool:
    return frequencies_in("en").get(word, 0) <= _MORE_ENGLISH * frequencies_in("pt").get(word, 0)


@functools.cache
def frequencies_in(language: str) -> dict[str, float]:
    """Each word of a language's list, without its accents, with its share of running text."""
    import wordfreq

    # The commonest come first, and so win among the spellings that differ only by accents.
    listed = wordfreq.get_frequency_dict(language, "small").items()
    return {strip_accents(word): share for word, share in reversed(listed)}
