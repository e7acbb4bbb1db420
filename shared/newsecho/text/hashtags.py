"""Splitting hashtags and handles into words."""

import functools
import math
import re
from collections.abc import Callable, Collection, Iterable

import regex

from newsecho.text.terms import Memo

HASHTAG = re.compile(r"#\w+")
_PIECE = regex.compile(r"\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{N}+")
_SHORTEST_COMPOUND = 7
_LONGEST_COMPOUND = 40
# Costs are negative log frequencies. A split must beat the cost of taking the piece as one rare word.
_UNLISTED_COST = 14.0
_UNLISTED_COST_A_LETTER = 1.3
# A word of the news costs no more than a fairly common one, if it is long enough not to fit by chance.
_NEWS_COST, _SHORTEST_NAME = 9.0, 4
# A split is in doubt if it has a short word, or one that costs more than this.
_RARE_COST = 11.5
_REMEMBERED = 100_000


def split_cased(tag: str) -> list[str]:
    """The pieces that capitals, digits and underscores mark: `SaveTheAmazon2027`."""
    # Many tags are one run of plain small letters.
    is_plain = tag.isascii() and tag.islower() and tag[1:].isalpha() and not tag[0].isalnum()
    return [tag[1:]] if is_plain else _PIECE.findall(tag)


def _split_compound(piece: str) -> tuple[str, ...]:
    return _cheapest_split(piece) if _is_compound(piece) else (piece,)


# The likeliest words in a lower-case run such as `refugeecrisis`, or the run itself.
split_compound = Memo(_split_compound, _REMEMBERED).__getitem__


class NewsWords:
    """The rare words of the news, such as names that no dictionary has, for finding them inside hashtags."""

    def __init__(self) -> None:
        self._by_start: dict[str, set[str]] = {}

    def add(self, words: Iterable[str]) -> None:
        """Take in those of the words that are rare."""
        listed = _listed_costs().get
        for word in words:
            if len(word) >= _SHORTEST_NAME and listed(word, math.inf) > _RARE_COST:
                self._by_start.setdefault(word[:_SHORTEST_NAME], set()).add(word)

    def remove(self, words: Iterable[str]) -> None:
        """Forget the words."""
        for word in words:
            if alike := self._by_start.get(word[:_SHORTEST_NAME]):
                alike.discard(word)
                if not alike:
                    del self._by_start[word[:_SHORTEST_NAME]]

    def split(self, piece: str) -> tuple[str, ...]:
        """As `split_compound`, knowing these words too."""
        words, starting = split_compound(piece), self._by_start.get
        names = {
            word
            for start in range(len(piece) - _SHORTEST_NAME + 1 if _is_compound(piece) else 0)
            for word in starting(piece[start : start + _SHORTEST_NAME], ())
            if word in piece and word not in words
        }
        return _cheapest_split(piece, names) if names else words


def spelled_out(text: str, split: Callable[[str], Iterable[str]]) -> str:
    """The text with each hashtag as words, given a way to split lower-case runs."""
    return HASHTAG.sub(
        lambda tag: " ".join(word for piece in split_cased(tag[0]) for word in split(piece.lower())), text
    )


def _doubtful_runs(tag: str) -> tuple[str, ...]:
    cost_of = _word_costs().get
    return tuple(
        piece
        for piece in filter(_is_compound, map(str.lower, split_cased(tag)))
        if any(len(word) < _SHORTEST_NAME or cost_of(word, math.inf) > _RARE_COST for word in split_compound(piece))
    )


# A hashtag's lower-case runs that the dictionary splits badly, or not at all.
doubtful_runs = Memo(_doubtful_runs, _REMEMBERED).__getitem__


def _is_compound(piece: str) -> bool:
    return _SHORTEST_COMPOUND <= len(piece) <= _LONGEST_COMPOUND and _word_costs().get(piece, math.inf) == math.inf


def _cheapest_split(piece: str, names: Collection[str] = ()) -> tuple[str, ...]:
    size, cost_of = len(piece), _word_costs().get
    # For each end: the least cost of the words up to it, and where the last of them starts.
    whole = _UNLISTED_COST + _UNLISTED_COST_A_LETTER * size
    costs, starts = [0.0] + [whole] * size, [0] * (size + 1)
    for start in range(size - 1):
        so_far = costs[start]
        if so_far >= costs[size]:
            continue
        for name in names:
            if piece.startswith(name, start) and so_far + _NEWS_COST < costs[start + len(name)]:
                costs[start + len(name)], starts[start + len(name)] = so_far + _NEWS_COST, start
        for end in range(start + 2, size + 1):
            cost = cost_of(piece[start:end])
            if cost is None:
                break
            if so_far + cost < costs[end]:
                costs[end], starts[end] = so_far + cost, start
    words = []
    while size:
        words.append(piece[starts[size] : size])
        size = starts[size]
    return tuple(reversed(words))


@functools.cache
def _word_costs() -> dict[str, float]:
    """The start of a word that is no word itself costs infinity. Any other string can end the search."""
    costs = _listed_costs()
    return {word[:end]: math.inf for word in costs for end in range(2, len(word))} | costs


@functools.cache
def _listed_costs() -> dict[str, float]:
    import wordfreq

    costs: dict[str, float] = {}
    for language in ("en", "pt"):
        # wordfreq groups words by frequency, in hundredths of a power of ten.
        for centibels, words in enumerate(wordfreq.get_frequency_list(language, "small")):
            cost = centibels * math.log(10) / 100
            costs.update((word, cost) for word in words if cost < costs.get(word, math.inf))
    return costs
