"""How many posts there are, and how they were matched."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from newsecho.monitor.mention import Mention, Via


class Counts(NamedTuple):
    """The figures that add up over hours, articles and stories."""

    posts: int = 0
    by_link: int = 0
    by_reply: int = 0
    by_quote: int = 0
    came_first: int = 0
    ambiguous: int = 0

    @property
    def by_text(self) -> int:
        """The posts matched in no other way."""
        return self.posts - self.by_link - self.by_reply - self.by_quote


@cache
def one_post(via: Via, came_first: bool, ambiguous: bool) -> Counts:
    """What a post adds."""
    return Counts(1, *(int(flag) for flag in (via == "link", via == "reply", via == "quote", came_first, ambiguous)))


def counts_of(mentions: Iterable[Mention]) -> Counts:
    """The counts of some posts."""
    kinds = Counter([(one.via, one.led_by is not None, one.ambiguous) for one in mentions])
    return total([amount * count for count in one_post(*kind)] for kind, amount in kinds.items())


def total(parts: Iterable[Iterable[int]]) -> Counts:
    """The sum of some counts."""
    return Counts(*map(sum, zip(*parts, strict=True)))
