"""Splitting hashtags and handles into words."""

import functools
import math

import regex

_PIECE = regex.compile(r"\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{N}+")
_SHORTEST_COMPOUND = 7
_LONGEST_COMPOUND = 40
_LONGEST_WORD = 16
# Costs are negative log frequencies. A split must beat the cost of taking the piece as one rare word.
_UNLISTED_COST = 14.0
_UNLISTED_COST_A_LETTER = 1.3


def split_cased(tag: str) -> list[str]:
    """The pieces that capitals, digits and underscores mark: `SaveTheAmazon2027`."""
    return _PIECE.findall(tag)


def split_compound(piece: str) -> list[str]:
    """The likeliest words in a lower-case run such as `refugeecrisis`, or the run itself."""
    costs = _word_costs()
    if not _SHORTEST_COMPOUND <= len(piece) <= _LONGEST_COMPOUND or piece in costs:
        return [piece]
    best: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
    for start in range(len(piece) - 1):
        if start not in best:
            continue
        so_far, words = best[start]
        for end in range(start + 2, min(start + _LONGEST_WORD, len(piece)) + 1):
            cost = costs.get(piece[start:end])
            if cost is not None and (end not in best or so_far + cost < best[end][0]):
                best[end] = so_far + cost, [*words, piece[start:end]]
    total, words = best.get(len(piece), (math.inf, []))
    return words if total < _UNLISTED_COST + _UNLISTED_COST_A_LETTER * len(piece) else [piece]


@functools.cache
def _word_costs() -> dict[str, float]:
    import wordfreq

    costs: dict[str, float] = {}
    for language in ("en", "pt"):
        # wordfreq groups words by frequency, in hundredths of a power of ten.
        for centibels, words in enumerate(wordfreq.get_frequency_list(language, "small")):
            cost = centibels * math.log(10) / 100
            costs.update((word, cost) for word in words if cost < costs.get(word, math.inf))
    return costs
