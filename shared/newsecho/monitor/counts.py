"""How many posts there are, and how they were matched."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from operator import attrgetter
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


def counts_by_article(mentions: Iterable[Mention]) -> dict[str | None, Counts]:
    """The counts of some posts, by the article credited."""
    alike = Counter(map(attrgetter("ambiguous", "article_id", "via", "led_by"), mentions))
    kinds: Counter[tuple[str | None, Counts]] = Counter()
    for (ambiguous, article_id, via, led_by), posts in alike.items():
        kinds[None if ambiguous else article_id, one_post(via, led_by is not None, ambiguous)] += posts
    parts = defaultdict(list)
    for (article_id, counts), posts in kinds.items():
        parts[article_id].append([posts * count for count in counts])
    return {article_id: total(own) for article_id, own in parts.items()}


def total(parts: Iterable[Iterable[int]]) -> Counts:
    """The sum of some counts."""
    return Counts(*map(sum, zip(*parts, strict=True)))
