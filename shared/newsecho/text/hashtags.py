"""Splitting hashtags and handles into words."""

import math
import re
from collections.abc import Callable, Iterable

import regex

from newsecho.text.compounds import cheapest_split, is_compound, split_compound, word_costs
from newsecho.text.terms import Memo

HASHTAG = re.compile(r"#\w+")
_PIECE = regex.compile(r"\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{N}+")
# A shorter word of the news would fit inside a hashtag by chance.
_SHORTEST_NAME = 4
# A split is in doubt if it has a short word, or one that costs more than this.
_RARE_COST = 11.5
_REMEMBERED = 100_000


def split_cased(tag: str) -> list[str]:
    """The pieces that capitals, digits and underscores mark: `SaveTheAmazon2027`."""
    # Many tags are one run of plain small letters.
    is_plain = tag.isascii() and tag.islower() and tag[1:].isalpha() and not tag[0].isalnum()
    return [tag[1:]] if is_plain else _PIECE.findall(tag)


class NewsWords:
    """The rare words of the news, such as names that no dictionary has, for finding them inside hashtags."""

    def __init__(self) -> None:
        self._by_start: dict[str, set[str]] = {}

    def add(self, words: Iterable[str]) -> None:
        """Take in those of the words that are rare."""
        listed = word_costs().get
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
        names = [
            edge
            for start in range(len(piece) - _SHORTEST_NAME + 1 if is_compound(piece) else 0)
            for word in starting(piece[start : start + _SHORTEST_NAME], ())
            if word in piece and word not in words and piece.startswith(word, start)
            for edge in (start, start + len(word))
        ]
        return cheapest_split(piece, names) if names else words


def spelled_out(text: str, split: Callable[[str], Iterable[str]]) -> str:
    """The text with each hashtag as words, given a way to split lower-case runs."""
    return HASHTAG.sub(
        lambda tag: " ".join(word for piece in split_cased(tag[0]) for word in split(piece.lower())), text
    )


def _doubtful_runs(tag: str) -> tuple[str, ...]:
    cost_of = word_costs().get
    return tuple(
        piece
        for piece in filter(is_compound, map(str.lower, split_cased(tag)))
        if any(len(word) < _SHORTEST_NAME or cost_of(word, math.inf) > _RARE_COST for word in split_compound(piece))
    )


# A hashtag's lower-case runs that the dictionary splits badly, or not at all.
doubtful_runs = Memo(_doubtful_runs, _REMEMBERED).__getitem__
