"""Splitting hashtags and handles into words."""

import functools
import math

import regex

_PIECE = regex.compile(r"\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{N}+")
_SHORTEST_COMPOUND = 7
_LONGEST_COMPOUND = 40
# Costs are negative log frequencies. A split must beat the cost of taking the piece as one rare word.
_UNLISTED_COST = 14.0
_UNLISTED_COST_A_LETTER = 1.3


def split_cased(tag: str) -> list[str]:
    """The pieces that capitals, digits and underscores mark: `SaveTheAmazon2027`."""
    return _PIECE.findall(tag)


def split_compound(piece: str) -> list[str]:
    """The likeliest words in a lower-case run such as `refugeecrisis`, or the run itself."""
    if not _SHORTEST_COMPOUND <= len(piece) <= _LONGEST_COMPOUND:
        return [piece]
    cost_of, size = _word_costs().get, len(piece)
    if cost_of(piece, math.inf) < math.inf:
        return [piece]
    # For each end: the least cost of the words up to it, and where the last of them starts.
    costs, starts = [0.0] + [_UNLISTED_COST + _UNLISTED_COST_A_LETTER * size] * size, [0] * (size + 1)
    for start in range(size - 1):
        for end in range(start + 2, size + 1) if start == 0 or costs[start] < costs[size] else ():
            cost = cost_of(piece[start:end])
            if cost is None:
                break
            if costs[start] + cost < costs[end]:
                costs[end], starts[end] = costs[start] + cost, start
    words = []
    while size:
        words.append(piece[starts[size] : size])
        size = starts[size]
    return words[::-1]


@functools.cache
def _word_costs() -> dict[str, float]:
    """The start of a word that is no word itself costs infinity. Any other string can end the search."""
    import wordfreq

    costs: dict[str, float] = {}
    for language in ("en", "pt"):
        # wordfreq groups words by frequency, in hundredths of a power of ten.
        for centibels, words in enumerate(wordfreq.get_frequency_list(language, "small")):
            cost = centibels * math.log(10) / 100
            costs.update((word, cost) for word in words if cost < costs.get(word, math.inf))
    return {word[:end]: math.inf for word in costs for end in range(2, len(word))} | costs
