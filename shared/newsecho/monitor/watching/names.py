"""The people, places and firms that a sentence or a post names."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from newsecho.monitor.inflection import forms_of, frequencies_in, frequency
from newsecho.monitor.phrases import words_of
from newsecho.monitor.watching.countries import adjectives_of, countries
from newsecho.text.cases import CALENDAR, CAPITAL, LOWER, NUMBER, cases_in
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import strip_accents, term_of

_BEFORE_A_PLACE = frozenset({"in", "near", "across", "em"})
_WITHIN_A_NAME = frozenset({"de", "da", "do", "das", "dos"})
# It opens the names of many places, though it is a stop word too.
_SAINT = frozenset({"são", "sao"})
_SENTENCE_END = re.compile(r"[.:?!|–—][^\w.:?!|–—]*$|^-$")
_PAUSE = re.compile(r"\W$|['’]s$")
# A name is no commoner than this in running text, and its other forms are at most this share as common as it is.
_COMMONEST_NAME, _OTHER_FORMS = 2.5e-4, 0.05
# A place that is an ordinary word too is no commoner than this.
_COMMONEST_WORD_AS_PLACE = 3e-5
# Many words with these endings have no other form in the lists.
_COMMON_ENDING = re.compile(r"\w{3}(?:mento|mente|ção|dade|tion|ment|ness|ous|less|ful)$")
# Other languages keep a name and translate a word. For each language: another, and the least share of its frequency
# that a name has there. English cannot judge by Portuguese, which shares too many of its words.
_ABROAD = {"en": ("sv", 0.05), "pt": ("en", 0.002)}
# Title case has more words with a capital than this for each with none.
_CAPITALS_IN_PROSE = 4
# A headline in title case has so many words that some would be taken for names by mistake.
_LONGEST_GUESSED_TITLE = 5


class Name(NamedTuple):
    """One or more lower-case words."""

    words: tuple[str, ...]
    is_place: bool
    # Title case hides some of a text's names, and makes other words look like them.
    in_title_case: bool

    def spellings(self) -> set[str]:
        """A post may shorten it to its rarest word or to a surname, but "North Haven" is not "New Haven"."""
        whole, telling = " ".join(self.words), [word for word in self.words if word not in STOP_WORDS]
        if self.is_place and len(self.words) == 2:
            return {whole}
        return {whole, min(telling, key=frequency), *filter(_has_a_names_form, telling[-1:]), *adjectives_of(whole)}


class _Word(NamedTuple):
    text: str
    # None for a hashtag's word and a shouted one.
    case: int | None
    # Whether it opens a sentence, and whether punctuation parts it from the next word.
    is_first: bool
    is_last: bool


def names_in(text: str) -> list[Name]:
    """They show by their capitals. Where those tell nothing, they must look like names."""
    words = list(_words(text.lower() if text.isupper() else text))
    # `is_prose` looks for a long word in lower case, and a watch such as "EU tax on Apple" has none.
    cases = [word.case for word in words if word.text not in STOP_WORDS or word.is_first]
    in_title_case = cases.count(CAPITAL) > _CAPITALS_IN_PROSE * cases.count(LOWER)
    is_sentence_case = CAPITAL in cases and not in_title_case
    # A phone gives the first word its capital, even for those who type no other.
    has_capitals = is_sentence_case and any(word.case == CAPITAL and not word.is_first for word in words)
    is_long_title = in_title_case and len(cases) > _LONGEST_GUESSED_TITLE
    names, start = [], 0
    while start < len(words):
        word, is_place = words[start], start > 0 and words[start - 1].text in _BEFORE_A_PLACE
        run = _capitalised(words, start) if is_sentence_case else []
        if not run and not has_capitals and (is_place or _opens_a_saints_name(words[start : start + 2])):
            run = _place(words[start : start + 3])
            # The capital of "Fire in Reading" is meant, though the whole could be title case.
            is_marked = len(run) == 1 and word.case == CAPITAL and words[start - 1].case == LOWER
            run = run if is_marked or _is_like_a_place(run) else []
        is_unclear = word.is_first or word.case is None or not is_sentence_case
        if not run and is_unclear and not is_long_title and word.case != CALENDAR:
            # An acronym or a hashtag stands out already, and may be unknown abroad.
            looks_like_one = _has_a_names_form if word.case is None else _is_like_a_name
            run = [word.text] if looks_like_one(word.text) else []
        if not STOP_WORDS.issuperset(run):
            names.append(Name(tuple(run), is_place or run[0] in _SAINT, in_title_case))
        start += len(run) or 1
    return list({name.words: name for name in names}.values())


def doubtful_name(text: str) -> str | None:
    """A first word that may have its capital as a name. No list tells "Tesco" from "Measles"."""
    first = next(_words(text), None)
    return first.text if first and first.case == CAPITAL and _has_a_names_form(first.text) else None


def _words(text: str) -> Iterator[_Word]:
    is_first = True
    for chunk in text.split():
        some = words_of(chunk)
        for place, case in enumerate(cases_in([chunk], [some]).tolist()):
            is_unclear = case == LOWER and (chunk[0] in "#@" or not chunk.islower())
            is_last = place == len(some) - 1 and bool(_PAUSE.search(chunk))
            yield _Word(some[place], None if is_unclear else case, is_first and not place, is_last)
        is_first = bool(_SENTENCE_END.search(chunk))


def _capitalised(words: Sequence[_Word], start: int) -> list[str]:
    """Those from `start` on. Any word can open a sentence, so one alone does not count there."""
    end = start
    for place in range(start, len(words)):
        word = words[place]
        if word.case == CAPITAL and (end > start or _may_open_a_name(word)):
            end = place + 1
        elif not (end > start and word.text in _WITHIN_A_NAME):
            break
        if word.is_last:
            break
    return [] if end == start + 1 and words[start].is_first else [word.text for word in words[start:end]]


def _may_open_a_name(word: _Word) -> bool:
    return word.text not in STOP_WORDS or word.text in _SAINT


def _opens_a_saints_name(pair: Sequence[_Word]) -> bool:
    return len(pair) == 2 and pair[0].text in _SAINT and _is_uninflected(pair[1].text)


def _place(words: Sequence[_Word]) -> list[str]:
    """The first one or two, if they end in a name or end their phrase: "in bath today", but not "in need of"."""
    run: list[str] = []
    for word in words:
        is_filler = run and run[-1] not in _SAINT and frequency(word.text) > _COMMONEST_NAME
        if word.text == "of":
            return []
        if word.case in (NUMBER, CALENDAR) or not _may_open_a_name(word):
            break
        if is_filler and (len(run) > 1 or frequency(word.text) > frequency(run[0])):
            break
        run.append(word.text)
        if word.is_last or _has_a_names_form(word.text):
            break
    return run if len(run) <= 2 else []


def _is_like_a_place(run: Sequence[str]) -> bool:
    """Some are ordinary words too, like "bath" and "belo horizonte", so they have other forms."""
    if not run or _is_like_a_name(run[-1]):
        return bool(run)
    # One alone must be rare, and outweigh its other forms, unlike "rivers".
    is_distinct = len(run) > 1 or (frequency(run[0]) <= _COMMONEST_WORD_AS_PLACE and _is_uninflected(run[0], 1))
    return is_distinct and all(map(_is_kept_abroad, run))


def _is_like_a_name(word: str) -> bool:
    return word in countries() or (_has_a_names_form(word) and (not _is_listed(word) or _is_kept_abroad(word)))


@functools.lru_cache(16_384)
def _has_a_names_form(word: str) -> bool:
    is_common = word in STOP_WORDS or frequency(word) > _COMMONEST_NAME or _COMMON_ENDING.search(word)
    return not (is_common or word[0].isdigit()) and _is_uninflected(word)


def _is_listed(word: str) -> bool:
    return strip_accents(word) in frequencies_in(_language_of(word))


def _is_kept_abroad(word: str) -> bool:
    return strip_accents(word) in _kept_abroad(_language_of(word))


@functools.cache
def _kept_abroad(language: str) -> frozenset[str]:
    """Without their accents."""
    import wordfreq

    (other, least), at_home = _ABROAD[language], frequencies_in(language)
    # wordfreq's other readers would keep the whole list in memory. It groups words by hundredths of a power of ten.
    groups = wordfreq.read_cBpack(wordfreq.available_languages("large")[other])
    return frozenset(
        word
        for centibels, group in enumerate(groups)
        for word in map(strip_accents, group)
        if word in at_home and 10 ** (-centibels / 100) >= least * at_home[word]
    )


def _language_of(word: str) -> str:
    return max(_ABROAD, key=lambda language: frequencies_in(language).get(strip_accents(word), 0))


def _is_uninflected(word: str, other_forms: float = _OTHER_FORMS) -> bool:
    """Names seldom have other forms, and most other words do."""
    bare, language = strip_accents(word), _language_of(word)
    forms = sum(_frequencies_by_term(language).get(term, 0) for term in set(map(term_of, forms_of(word))))
    return forms <= (1 + other_forms) * frequencies_in(language).get(bare, 0)


@functools.cache
def _frequencies_by_term(language: str) -> dict[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for word, share in frequencies_in(language).items():
        if word.isalpha():
            totals[term_of(word)] += share
    return totals
