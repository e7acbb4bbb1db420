"""Telling an edit of a text from another text that has its id or its link."""

import re
from functools import lru_cache
from os.path import commonprefix
from unicodedata import normalize

import msgspec

from newsecho.core.records import Article, stable_id
from newsecho.text.capitals import is_prose
from newsecho.text.links import host_of, same_page
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import term_of

# Only this much of a title or a text is compared, so only this much need be remembered.
OPENING = 300

# Chinese and Japanese have no spaces, so there each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]{2,}")
# Several capitalised words in a row, or one in the middle of a sentence.
_NAME = re.compile(r"\b[A-ZÀ-ÖØ-Þ]\w+(?: [A-ZÀ-ÖØ-Þ]\w+)+|(?<=[\w,;] )[A-ZÀ-ÖØ-Þ]\w+")
_LINK = re.compile(r"https?://\S+")
# A page's standing label, as in "Politics live: ..." or "Morning briefing | ...", and an outlet's name after a title.
_LABEL = re.compile(r".*(?::|\s[-–—|])\s")
_SUFFIX = re.compile(r"\s[-–—|]\s[^-–—|]*$")
_OF_ANY_PAGE = frozenset("live latest updates update breaking news briefing blog vivo últimas notícias".split())  # noqa: SIM905
_LEAST_OF_TITLE, _LEAST_OF_TEXT, _LEAST_OF_POST = 1 / 3, 0.2, 0.6
# A title of this many words may be the page's name, and say nothing of its subject.
_STANDING_TITLE = 3
_TELLING_TEXT = 6
_VERSION = re.compile(r"~[0-9a-f]{8}$")


def opening_of(article: Article) -> Article:
    """The article with no more of its title and text than is ever compared."""
    return msgspec.structs.replace(article, title=article.title[:OPENING], text=article.text[:OPENING])


def with_own_id(article: Article) -> Article:
    """The article under an id made from its words, for when another article has the one that it came with."""
    mark = stable_id(*(normalize("NFC", text[:OPENING]) for text in (article.title, article.text)))[:8]
    return msgspec.structs.replace(article, id=f"{given_id(article.id)}~{mark}")


def given_id(article_id: str) -> str:
    """The id as it was before `with_own_id`."""
    return _VERSION.sub("", article_id)


def same_article(one: Article, other: Article) -> bool:
    """Whether two sources' articles with one id are one article: they have one subject and one place."""
    if not (one.url and other.url):
        in_one_place = not (one.source and other.source) or one.source == other.source
    elif not (in_one_place := same_page(one.url, other.url)):
        # A page can move within its site, as when its slug follows a new headline.
        has_moved = one.title == other.title or (one.published is not None and one.published == other.published)
        in_one_place = has_moved and host_of(one.url) == host_of(other.url)
    return in_one_place and same_subject(one, other)


def same_subject(one: Article, other: Article) -> bool:
    """Whether two articles can be versions of one: a third of either's headline is in the other's opening.

    Names alone are not enough, since a place or a person is in many unrelated stories.
    """
    texts = _terms(one.text[:OPENING]), _terms(other.text[:OPENING])
    titles = _without_label(one.title[:OPENING], other.title[:OPENING])
    heads = _terms(titles[0]) or texts[0], _terms(titles[1]) or texts[1]
    if not (heads[0] and heads[1]):
        return True
    is_standing = heads[0] == heads[1] and len(heads[0]) <= _STANDING_TITLE
    if is_standing and min(map(len, texts)) >= _TELLING_TEXT and not heads[0] & texts[0] & texts[1]:
        heads = texts
    if heads[0] == heads[1]:
        return True
    # A new headline over the same report may keep only its names.
    is_one_report = heads[0] & heads[1] & texts[0] & texts[1] and _are_mostly_shared(*texts)
    openings = () if is_one_report else (*titles, one.text[:OPENING], other.text[:OPENING])
    names = frozenset[str]().union(*map(_names, openings))
    shortest = min(len(text - names) for text in texts)
    # Over unrelated texts, the names count for nothing.
    if shortest >= _TELLING_TEXT and len((texts[0] & texts[1]) - names) < _LEAST_OF_TEXT * shortest:
        heads = heads[0] - names or heads[0], heads[1] - names or heads[1]
    return _is_in(heads[0], heads[1] | texts[1], names) or _is_in(heads[1], heads[0] | texts[0], names)


def same_words(one: str, other: str) -> bool:
    """Whether two posts can be versions of one: most of either's words and links are in the other."""
    openings = one[:OPENING], other[:OPENING]
    return one == other or _are_mostly_shared(*(_terms(text).union(_LINK.findall(text)) for text in openings))


def _are_mostly_shared(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) >= _LEAST_OF_POST * min(len(one), len(other)) > 0


def _is_in(words: frozenset[str], others: frozenset[str], names: frozenset[str]) -> bool:
    # One shared word is enough only for the shortest headlines.
    is_enough = len(words & others) >= max(_LEAST_OF_TITLE * len(words), 1 if len(words) < 3 else 2)
    return is_enough and not (words - names or words).isdisjoint(others)


@lru_cache(256)
def _names(text: str) -> frozenset[str]:
    return _terms(" ".join(_NAME.findall(text))) if is_prose(text) else frozenset()


def _without_label(one: str, other: str) -> tuple[str, str]:
    if one == other:
        return one, other
    if label := _LABEL.match(commonprefix([one, other])):  # noqa: RUF071
        one, other = one[label.end() :], other[label.end() :]
    if (suffix := _SUFFIX.search(one)) and other.endswith(suffix[0]):
        return one.removesuffix(suffix[0]), other.removesuffix(suffix[0])
    return one, other


@lru_cache(256)
def _terms(text: str) -> frozenset[str]:
    words = set(_WORD.findall(_LINK.sub(" ", normalize("NFC", text)).lower()))
    return frozenset(map(term_of, words - STOP_WORDS - _OF_ANY_PAGE))
