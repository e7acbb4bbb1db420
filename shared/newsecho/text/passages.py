"""The parts of a post that are matched on their own, besides its whole text."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from newsecho.text.tokenizer import Tokenizer

# A tweet seldom has more content words than this, and makes one point. A longer message may make several.
LONG_POST = 20
# Bounds the cost of a post. Later lines of context, and later sentences of a long message, are left out.
MOST_LINES, MOST_PARTS = 8, 40
_LEAST_PART = 5
# Chosen so that long chatter is seldom matched, while a message of three claims still finds them.
_DISCOUNT = 0.2
_SENTENCE_END = re.compile(r"(?<=[.!?…])[\"”’)]?\s+|\n\s*")
_READ_CHARACTERS = 20_000


class Passage(NamedTuple):
    """A further text of the post at that place in the batch. Its log-odds are lowered by `discount`."""

    post: int
    text: str
    discount: float = 0.0


def context_passages(place: int, context: str) -> list[Passage]:
    """Each line of a post's context: a link card, a quoted post or an image's alt text."""
    return [Passage(place, line) for line in context.split("\n", MOST_LINES)[:MOST_LINES] if line.strip()]


def message_passages(place: int, text: str, tokenize: Tokenizer) -> list[Passage]:
    """A long message's lines, its sentences, and each two sentences in a row. Short ones are joined to the next.

    Each is one more chance of a false match, which the discount makes up for.
    """
    text = text[:_READ_CHARACTERS]
    lines, sentences = (_joined(pieces, tokenize) for pieces in (text.split("\n"), _SENTENCE_END.split(text)))
    parts = dict.fromkeys([*lines, *sentences, *map(" ".join, pairwise(sentences))])
    parts.pop(" ".join(text.split()), None)
    return [Passage(place, part, _DISCOUNT * math.log(len(sentences) + 1)) for part in parts]


def _joined(pieces: list[str], tokenize: Tokenizer) -> list[str]:
    parts: list[list[str]] = [[]]
    words = 0
    for piece in pieces:
        if words >= _LEAST_PART:
            parts.append([])
            words = 0
        parts[-1] += piece.split()
        words += len(tokenize(piece))
    if len(parts) > 1 and words < _LEAST_PART // 2:
        parts[-2:] = [parts[-2] + parts[-1]]
    return list(map(" ".join, parts[:MOST_PARTS]))
