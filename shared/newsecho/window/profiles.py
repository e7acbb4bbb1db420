"""What grouping knows of an article: its heaviest terms, and which of them are names, numbers or in the headline."""

import functools
import math
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Bytes, Longs, kernel
from newsecho.core.records import Article
from newsecho.text.idf import general_idf
from newsecho.text.languages import primary_language
from newsecho.text.outlets import headline_of
from newsecho.text.terms import Memo, term_of
from newsecho.text.tokenizer import Tokenizer

# Given words, the news language's word for each of those that are foreign.
Translate = Callable[[Sequence[str]], Mapping[str, str]]

PROFILE_WORDS, PROFILE_TERMS = 120, 48
# A profile's weights are whole numbers, so that sums of them do not depend on their order. It has about this length.
UNIT = 255
IDF_STEPS = 16
# A term's kinds, as bits. A sure name has a capital in the middle of a sentence, and a subject is one that the
# headline has or the text repeats.
NAME, SURE_NAME, SUBJECT, NUMBER, HEADLINE = 1, 2, 4, 8, 16

_PREPARED_CHARACTERS = 16 * PROFILE_WORDS
_HEADLINE_WORTH = 1.5
# A word of the text counts half at this position.
_HALF_LIFE = 40.0
_COUNT_POWER, _IDF_POWER = 0.7, 0.8
# With no headline, the first words stand for it when subjects are picked.
_FIRST_WORDS = 12
# Where any word would have a capital, only one with this IDF is taken for a name.
_RARE = 5.5
# Words are weighed by their frequency in these languages, and in the article's own if it names another.
_LANGUAGES = ("en", "pt")
_UNLISTED_IDF = 8.5
_REMEMBERED_WORDS = 200_000
# wordfreq lists no number of several digits. By their count of digits: "12" is everywhere, and "2515" is not.
_NUMBER_IDF = (1.5, 3.5, 6.0)
_YEAR, _YEAR_IDF = re.compile(r"(?:19|20)\d\d"), 3.5

# A capitalised word, and the space before it if it is in the middle of a sentence.
_CAPITALISED = re.compile(r"([A-ZÀ-ÖØ-Þ](?<!\w.)(?:(?<=[\w,;]( ).))?\w+)")
# Unrelated reports of one day share these capitals, which in a summary would pass for a common subject.
_WEEKDAYS = frozenset(("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"))
# A line with no such word is in title case or capitals.
_LOWER_CASE_WORD = re.compile(r" (?!(?:with|from|over|into|amid|than|that|after|about|para|sobre)\b)[a-zß-öø-ÿ]{4}")
# A few words after a dash may be an outlet that is not known as one, so their capitals show no subject.
_TAIL = re.compile(r" [-|\u2013\u2014] (?:[^\s|]+ ){0,3}[^\s|]+$")
_SHORTEST_HEADLINE = 25
# A fact check's headline asks yes or no, or its first words speak of a claim, of what is shared, or of a verdict.
_YES_OR_NO = re.compile(r"(?:Did|Does|Do|Is|Are|Was|Were|Has|Have|Will|Can|No,) ")
_CLAIM_WORD = re.compile(
    r"\b(?:fact|claim|false|falsely|hoax|fake|misleading|debunked|rumou?r|viral|meme|satire"
    r"|fals[oa]|boato|enganos[oa]|checagem|montagem|(?:v[ií]deo|photo|foto|image[mn]?)s? (?:shows?|mostram?))\b"
)
_CLAIM_WITHIN = 25
# Portuguese is stemmed as English is, so its endings are cut here.
_TERM_LETTERS = 6


class Profile(NamedTuple):
    """An article's terms, heaviest first."""

    terms: list[str]
    # Shape (3, terms): each term's weight, its kinds, and its general IDF in steps.
    columns: Bytes
    # Whether it reads like a fact check.
    checks_claim: bool


class Profiler:
    """Makes profiles. A profile depends on the article's log entry alone."""

    def __init__(self, tokenize: Tokenizer, translate: Translate | None = None) -> None:
        self._tokenize = tokenize
        self._translate = translate

    def prepare(self, articles: Sequence[Article]) -> None:
        """Translate these articles' words in one search, which is far quicker than one for each. It is optional."""
        if self._translate and len(articles) > 1:
            openings = (f"{one.title[:_PREPARED_CHARACTERS]} {one.text[:_PREPARED_CHARACTERS]}" for one in articles)
            self._translate(list({word for text in openings for word in self._tokenize(text)[:PROFILE_WORDS]}))

    def profile(self, opening: Article, words: list[str], title_length: int) -> Profile:
        """The profile of an article with that opening, whose first `title_length` words are its title's."""
        words, title = words[:PROFILE_WORDS], headline_of(opening)
        if tail := _TAIL.search(title, _SHORTEST_HEADLINE):
            title = title[: tail.start()]
        names, capitalised = self._capitals(title, opening.text)
        cases = np.array([2 if word in names else word in capitalised for word in words], np.int64)
        checks_claim = bool(_YES_OR_NO.match(title) or _CLAIM_WORD.search(" ".join(words[:_CLAIM_WITHIN])))
        language = primary_language(opening.lang)
        if self._translate:
            translations = self._translate(words)
            words = [translations.get(word, word) for word in words]
        codes = np.fromiter(map(_word_codes(language), words), np.int64, len(words))
        places, columns = _weigh(codes, cases, title_length)
        return Profile([_short_term(words[place]) for place in places.tolist()], columns, checks_claim)

    def _capitals(self, title: str, text: str) -> tuple[set[str], set[str]]:
        """The words with a capital in the middle of a sentence, and those with one where any word might have it."""
        names, others = list[str](), list[str]()
        for line in (title, *text.split("\n")):
            is_prose = _LOWER_CASE_WORD.search(line)
            for word, mid_sentence in _CAPITALISED.findall(line):
                (names if is_prose and mid_sentence else others).append(word)
        return set(self._tokenize(" ".join(names))) - _WEEKDAYS, set(self._tokenize(" ".join(others)))


_short_term = Memo(
    lambda word: term_of(word)[: _TERM_LETTERS if word.isalpha() else None], _REMEMBERED_WORDS
).__getitem__


@functools.lru_cache(maxsize=256)
def _word_codes(language: str | None) -> Callable[[str], int]:
    """For a word: the hash of its term, then a bit for being a number, then a byte of IDF."""
    import wordfreq

    is_other = language not in _LANGUAGES and language in wordfreq.available_languages("small")
    if language and not is_other:
        return _word_codes(None)
    idfs: dict[str, float] = {}
    for listed in (*_LANGUAGES, language) if is_other else _LANGUAGES:
        # wordfreq groups words by frequency, in hundredths of a power of ten.
        groups = wordfreq.get_frequency_list(listed, "small")
        by_group = general_idf(np.arange(len(groups), dtype=np.float32) * np.float32(math.log(10) / 100)).tolist()
        for idf, words in zip(by_group, groups, strict=True):
            idfs.update((word, idf) for word in words if idf < idfs.get(word, math.inf))

    def code(word: str) -> int:
        is_number, idf = word[0].isdigit(), idfs.get(word, _UNLISTED_IDF)
        if word.isdigit():
            idf = _YEAR_IDF if _YEAR.fullmatch(word) else _NUMBER_IDF[min(len(word), len(_NUMBER_IDF)) - 1]
        return zlib.crc32(_short_term(word).encode(errors="replace")) << 9 | is_number << 8 | math.ceil(idf * IDF_STEPS)

    return Memo(code, _REMEMBERED_WORDS).__getitem__


@kernel
def _weigh(codes: Longs, cases: Longs, title_length: int) -> tuple[Longs, Bytes]:
    """The heaviest terms, as the places of their first words, and their columns. A case is 2 for a sure name."""
    weights, kinds = np.zeros(len(codes)), np.zeros(len(codes), np.int64)
    idf = codes & 255
    for place, code in enumerate(codes):
        first = 0
        while codes[first] >> 9 != code >> 9:
            first += 1
        idf[first] = min(idf[first], idf[place])
        in_title = place < title_length
        weights[first] += _HEADLINE_WORTH if in_title else 1 / (1 + (place - title_length) / _HALF_LIFE)
        kinds[first] |= HEADLINE * in_title | NUMBER * (code >> 8 & 1)
        if cases[place] == 2 or (cases[place] == 1 and idf[place] > _RARE * IDF_STEPS):
            kinds[first] |= NAME | SURE_NAME * (cases[place] == 2)
        if cases[place] == 2 and (first < place or place < (title_length or _FIRST_WORDS)):
            kinds[first] |= SUBJECT
    for place in range(len(codes)):
        weights[place] = weights[place] ** _COUNT_POWER * idf[place] ** _IDF_POWER
    places, count, length = np.empty(PROFILE_TERMS, np.int64), 0, 0.0
    left = weights.copy()
    while count < min(PROFILE_TERMS, len(left)) and left.max() > 0:
        places[count] = left.argmax()
        length += left[places[count]] ** 2
        left[places[count]] = 0
        count += 1
    columns = np.empty((3, count), np.uint8)
    for column, place in enumerate(places[:count]):
        columns[0, column] = max(round(UNIT * weights[place] / np.sqrt(length)), 1)
        columns[1, column], columns[2, column] = kinds[place], idf[place]
    return places[:count], columns
