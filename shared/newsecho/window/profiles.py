"""What grouping knows of an article: its heaviest terms, and which of them are names, numbers or in the headline."""

import functools
import math
import re
import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Bytes, Doubles, Flags, Ints, Longs, kernel
from newsecho.core.records import Article
from newsecho.text.batch_tokenizer import tokenize_all
from newsecho.text.capitals import is_prose
from newsecho.text.claims import STOCK_WORDS, Check, check_of
from newsecho.text.idf import general_idf
from newsecho.text.languages import primary_language
from newsecho.text.numbering import Numbered, used_words
from newsecho.text.outlets import headline_of
from newsecho.text.terms import Memo, term_of

# Given words, the news language's word for each of those that are foreign.
Translate = Callable[[Sequence[str]], Mapping[str, str]]

PROFILE_WORDS, PROFILE_TERMS = 120, 48
# A profile's weights are whole numbers, so that sums of them do not depend on their order. It has about this length.
UNIT = 255
IDF_STEPS, _IDF_BITS = 16, 255
# A term's kinds, as bits. A sure name has a capital in the middle of a sentence, and a subject is one that the
# headline has or the text repeats. A speaker is a sure name that only comes before a word such as "said".
NAME, SURE_NAME, SUBJECT, NUMBER, HEADLINE, SPEAKER = 1, 2, 4, 8, 16, 32

_HEADLINE_WORTH = 1.5
# A word of the text counts half at this position.
_HALF_LIFE = 40.0
_COUNT_POWER, _IDF_POWER = 0.7, 0.8
# With no headline, the first words stand for it when subjects are picked.
_FIRST_WORDS = 12
# Where a word has a capital: where any word might have one, in the middle of a sentence, or there before "said".
_ANYWHERE, _MID_SENTENCE, _AS_SPEAKER = 1, 2, 3
# Where any word would have a capital, only one with this IDF is taken for a name.
_RARE = 5.5
# Words are weighed by their frequency in these languages, and in the article's own if it names another.
_LANGUAGES = ("en", "pt")
_UNLISTED_IDF = 8.5
_REMEMBERED_WORDS = 200_000
# wordfreq lists no number of several digits. By their count of digits: "12" is everywhere, and "2515" is not.
_NUMBER_IDF = (1.5, 3.5, 6.0)
_YEAR, _YEAR_IDF = re.compile(r"(?:19|20)\d\d"), 3.5

# A capitalised word, the space before it if it is in the middle of a sentence, and the verb if it is a speaker's.
_CAPITALISED = re.compile(
    r"([A-ZÀ-ÖØ-Þ](?<!\w.)(?:(?<=[\w,;]( ).))?\w+)(?=(?: \w++)? (said|says|disse|diz|informou|afirmou)\b|)"
)
# Unrelated reports of one day share these capitals, which in a summary would pass for a common subject.
_WEEKDAYS = frozenset(("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"))
# A few words after a dash may be an outlet that is not known as one, so their capitals show no subject.
_TAIL = re.compile(r" [-|\u2013\u2014] (?:[^\s|]+ ){0,3}[^\s|]+$")
_SHORTEST_HEADLINE = 25
# "Leeds fire: crews at the scene" opens with its subject, though any first word has a capital.
_LABEL = re.compile(r"(?!(?:Fact|Live|Breaking|Latest|Ao|Veja)\b)([A-ZÀ-ÖØ-Þ]\w+)(?: [a-zß-öø-ÿ]\w+){1,2}: ")
_CLAIM_WITHIN = 25
# Portuguese is stemmed as English is, so its endings are cut here.
_TERM_LETTERS = 6
# The size of the table that finds a text's repeated terms, which its `PROFILE_WORDS` leave mostly empty.
_HASH_PLACES = 512


class Profiles(NamedTuple):
    """Each article's terms, heaviest first."""

    terms: Numbered
    # Shape (3, all the articles' terms): each term's weight, its kinds, and its general IDF in steps.
    columns: Bytes
    # Each article's `Check`.
    checks: Bytes


def profiles_of(
    openings: Sequence[Article], texts: Numbered, title_lengths: Sequence[int], translate: Translate | None = None
) -> Profiles:
    """The profiles of articles with those openings and words. Each depends on the article's log entry alone."""
    texts, headlines = texts.openings(PROFILE_WORDS), list(map(_bare_headline, openings))
    checks = np.array(list(map(check_of, headlines, texts.openings(_CLAIM_WITHIN).spelled())), np.uint8)
    # Two checks share these whatever their claims.
    is_stock = np.fromiter(map(STOCK_WORDS.__contains__, texts.words), np.bool_, len(texts.words))[texts.tokens]
    is_stock &= np.repeat(checks == Check.SURELY, np.diff(texts.offsets))
    cases = _cases(texts, headlines, openings)
    if translate:
        translations = translate(texts.words)
        texts = texts._replace(words=[translations.get(word, word) for word in texts.words])
    codes = _codes(texts, openings)
    codes[is_stock] &= ~_IDF_BITS
    places, offsets, columns = _weigh(codes, cases, texts.offsets, np.array(title_lengths, np.int64))
    words, terms = used_words(texts.words, texts.tokens[places])
    return Profiles(Numbered(list(map(_short_term, words)), terms, offsets), columns, checks)


def _bare_headline(opening: Article) -> str:
    headline = headline_of(opening)
    tail = _TAIL.search(headline, _SHORTEST_HEADLINE)
    return headline[: tail.start()] if tail else headline


def _cases(texts: Numbered, headlines: list[str], openings: Sequence[Article]) -> Bytes:
    """For each token, the most telling way in which its article's opening writes that word."""
    capitals = [part for line, one in zip(headlines, openings, strict=True) for part in _capitals(line, one.text)]
    found, _ = tokenize_all(capitals, sys.maxsize)
    words, tokens, offsets = texts.followed_by(found)
    is_weekday = np.fromiter(map(_WEEKDAYS.__contains__, words), np.bool_, len(words))
    return _spread_cases(tokens, offsets, is_weekday)


def _capitals(headline: str, text: str) -> tuple[str, str, str]:
    """The words with a capital where any word might have it, the speakers, and the other names in mid-sentence."""
    others, names, speakers = list[str](), [label[1]] if (label := _LABEL.match(headline)) else [], list[str]()
    for line in (headline, *text.split("\n")):
        in_prose = is_prose(line)
        for word, mid_sentence, verb in _CAPITALISED.findall(line):
            (others if not (in_prose and mid_sentence) else speakers if verb else names).append(word)
    return " ".join(others), " ".join(speakers), " ".join(names)


@kernel
def _spread_cases(tokens: Ints, offsets: Longs, is_weekday: Flags) -> Bytes:
    """The texts are the articles, and then for each of them its three lists of `_capitals`."""
    count = len(offsets) // 4
    cases, case_of = np.empty(offsets[count], np.uint8), np.zeros(len(is_weekday), np.uint8)
    for text in range(count):
        others, speakers, names, end = offsets[count + 3 * text : count + 3 * text + 4]
        for word in tokens[others:speakers]:
            case_of[word] = _ANYWHERE
        for token in range(speakers, end):
            if not is_weekday[tokens[token]]:
                case_of[tokens[token]] = _AS_SPEAKER if token < names else _MID_SENTENCE
        for place in range(offsets[text], offsets[text + 1]):
            cases[place] = case_of[tokens[place]]
        for word in tokens[others:end]:
            case_of[word] = 0
    return cases


def _codes(texts: Numbered, openings: Sequence[Article]) -> Longs:
    """Each token's code, in its article's language."""
    languages: dict[Callable[[str], int], int] = {}
    numbers = [languages.setdefault(_word_codes(primary_language(one.lang)), len(languages)) for one in openings]
    codes, of_token = np.empty(len(texts.tokens), np.int64), np.repeat(numbers, np.diff(texts.offsets))
    for code_of, language in languages.items():
        words, tokens = used_words(texts.words, texts.tokens[of_token == language])
        codes[of_token == language] = np.fromiter(map(code_of, words), np.int64, len(words))[tokens]
    return codes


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
def _weigh(codes: Longs, cases: Bytes, offsets: Longs, title_lengths: Longs) -> tuple[Longs, Longs, Bytes]:
    """The texts' heaviest terms, as the places of their first words; where each text's start; and their columns."""
    places, starts = np.empty(len(codes), np.int64), np.zeros(len(offsets), np.int64)
    columns = np.empty((3, len(codes)), np.uint8)
    for text, title_length in enumerate(title_lengths):
        start, stop = offsets[text], offsets[text + 1]
        weights, kinds, idf = _weigh_terms(codes[start:stop], cases[start:stop], title_length)
        heaviest, length = _heaviest(weights)
        for column, place in enumerate(heaviest, starts[text]):
            places[column] = start + place
            columns[0, column] = max(round(UNIT * weights[place] / length), 1)
            columns[1, column], columns[2, column] = kinds[place], idf[place]
        starts[text + 1] = starts[text] + len(heaviest)
    return places[: starts[-1]], starts, columns[:, : starts[-1]].copy()


@kernel
def _weigh_terms(codes: Longs, cases: Bytes, title_length: int) -> tuple[Doubles, Longs, Longs]:
    """The weight, the kinds and the IDF of each of one text's terms, at the place of its first word."""
    weights, kinds = np.zeros(len(codes)), np.zeros(len(codes), np.int64)
    idf, first_of = codes & _IDF_BITS, np.full(_HASH_PLACES, -1, np.int16)
    for place, code in enumerate(codes):
        hashed = (code >> 9) % _HASH_PLACES
        while first_of[hashed] >= 0 and codes[first_of[hashed]] >> 9 != code >> 9:
            hashed = (hashed + 1) % _HASH_PLACES
        first = first_of[hashed] = place if first_of[hashed] < 0 else first_of[hashed]
        idf[first] = min(idf[first], idf[place])
        in_title = place < title_length
        weights[first] += _HEADLINE_WORTH if in_title else 1 / (1 + (place - title_length) / _HALF_LIFE)
        kinds[first] |= HEADLINE * in_title | NUMBER * (code >> 8 & 1)
        is_sure = cases[place] >= _MID_SENTENCE
        if is_sure or (cases[place] == _ANYWHERE and idf[place] > _RARE * IDF_STEPS):
            kinds[first] |= NAME | SURE_NAME * is_sure | SPEAKER * (cases[place] == _AS_SPEAKER)
        if is_sure and (first < place or place < (title_length or _FIRST_WORDS)):
            kinds[first] |= SUBJECT
    for place in range(len(codes)):
        weights[place] = weights[place] ** _COUNT_POWER * idf[place] ** _IDF_POWER
    return weights, kinds, idf


@kernel
def _heaviest(weights: Doubles) -> tuple[Longs, float]:
    """The places of the terms that a profile keeps, of equals the first, and the length of their weights."""
    places, count, square = np.empty(PROFILE_TERMS + 1, np.int64), 0, 0.0
    for place, weight in enumerate(weights):
        if weight > 0:
            rank = count
            while rank and weights[places[rank - 1]] < weight:
                places[rank] = places[rank - 1]
                rank -= 1
            places[rank], count = place, min(count + 1, PROFILE_TERMS)
    for place in places[:count]:
        square += weights[place] ** 2
    return places[:count], np.sqrt(square)
