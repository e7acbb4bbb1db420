"""The posts of a story in a period, and the figures that are made from them."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from newsecho.monitor import sketch
from newsecho.monitor.counts import Counts, counts_by_article, total
from newsecho.monitor.digest import DistinctiveWords, authors_by_text, top_posts
from newsecho.monitor.mention import Mention
from newsecho.monitor.people import People, PeopleOrder, Person
from newsecho.monitor.period import Period, Steps
from newsecho.monitor.timeline import Timeline
from newsecho_services.monitor.answers.requests import PostOrder
from newsecho_services.monitor.store.archive import Hour

_WORDS = 10


class Narrowing(NamedTuple):
    """What a post must have. Empty fields ask nothing."""

    credited: str = ""
    outlet: str = ""
    author: str = ""
    via: str = ""

    def of(self, timeline: Timeline) -> Timeline:
        """A copy with the posts that pass."""
        if not any(self):
            return timeline.part(slice(None))
        own = attrgetter(*(name for name, value in zip(self._fields, self, strict=True) if value))
        wanted = own(self)
        return Timeline([mention for mention in timeline.mentions if own(mention) == wanted])


class Authors(NamedTuple):
    """A number of distinct authors."""

    number: int
    estimated: bool


def count_authors(kept: Collection[str], expired: Iterable[bytes] | None, posts: int) -> Authors:
    """From the distinct authors of the posts that are kept, and the sketches of the others, if there are others."""
    if expired is None:
        return Authors(len(kept), False)
    estimate = sketch.estimate([*expired, sketch.sketch_of(kept)])
    return Authors(min(max(estimate, len(kept), 1), posts), True)


class Selection:
    """A snapshot, each of whose figures is computed when it is first asked for.

    `present` has the kept posts of any period. `hours` are the period's stored counts, which are used only if they
    hold posts that are no longer kept.
    """

    def __init__(self, present: Timeline, period: Period | None = None, hours: Sequence[Hour] = ()) -> None:
        self.present = present
        self.kept = present.part(present.between(*period)) if period else present
        self._hours = hours if sum(hour.counts.posts for hour in hours) > len(self.kept) else ()
        self._orders: dict[PostOrder, Sequence[Mention]] = {}
        self._people_orders: dict[PeopleOrder, list[str]] = {}
        self._authors_in: dict[Steps, list[int]] = {}
        self._posted_by: dict[str, int] = {}
        self._persons: dict[str, Person | None] = {}
        self._words: list[str] | None = None

    @property
    def is_whole(self) -> bool:
        """Whether all the posts are kept."""
        return not self._hours

    @cached_property
    def counts(self) -> Counts:
        """The posts, and how they were matched."""
        return total(self.by_article.values() if self.is_whole else (hour.counts for hour in self._hours))

    @cached_property
    def authors(self) -> Authors:
        """Exact while all the posts are kept."""
        expired = [hour.authors for hour in self._hours] or None
        return count_authors(set(self.kept.author_keys), expired, self.counts.posts)

    @cached_property
    def extent(self) -> tuple[float, float] | None:
        """The times of the first and the last post. For one that has expired, that of its hour."""
        kept = self.kept.extent()
        if self.is_whole:
            return kept
        starts = [hour.start for hour in self._hours]
        return min(starts), kept[1] if kept else max(starts)

    @cached_property
    def by_article(self) -> dict[str | None, Counts]:
        """The counts of the posts that are kept, by the article credited."""
        return counts_by_article(self.kept.mentions)

    @cached_property
    def by_id(self) -> dict[str, Mention]:
        """The posts that are kept, by their match's id."""
        return {mention.id: mention for mention in self.kept.mentions}

    @cached_property
    def _people(self) -> People:
        return People(self.kept.mentions)

    @cached_property
    def _numbers(self) -> list[int]:
        return sorted([mention.number for mention in self.kept.mentions])

    def posted_by(self, texts: Iterable[str]) -> dict[str, int]:
        """How many authors posted each of these texts, and of others asked for before."""
        if new := set(texts) - self._posted_by.keys():
            authors = authors_by_text([mention for mention in self.kept.mentions if mention.text in new])
            self._posted_by |= {text: authors[text] for text in new}
        return self._posted_by

    def persons(self, authors: Sequence[str], stands: Callable[[Mention], object]) -> Iterator[Person]:
        """Some authors' figures. None of them names a post that no longer stands."""
        posts = self._people.posts_of(author for author in authors if not self._persons.get(author))
        for author in authors:
            person = self._persons.get(author)
            if not (person and stands(person.first) and stands(person.best)):
                standing = list(filter(stands, posts.get(author) or self._people.posts_of([author])[author]))
                person = self._persons[author] = self._people.person(standing) if standing else None
            if person:
                yield person

    def last_number(self) -> int:
        """That of the post that was counted last."""
        return max(self._numbers[-1:], default=0)

    def counted_after(self, number: int) -> int:
        """How many posts were counted after the one with that number."""
        return len(self._numbers) - bisect_right(self._numbers, number)

    def posts_in(self, steps: Steps) -> list[int]:
        """In each step. Unless all the posts are kept, the steps must be whole hours."""
        if self.is_whole:
            return [places.stop - places.start for places in self._places(steps)]
        return steps.sums((hour.start, hour.counts.posts) for hour in self._hours)

    def authors_in(self, steps: Steps) -> list[int]:
        """The distinct authors in each step."""
        if steps not in self._authors_in:
            sketches = defaultdict(list)
            for hour in self._hours:
                sketches[steps.place(hour.start)].append(hour.authors)
            self._authors_in[steps] = [
                count_authors(set(keys), sketches[step] if posts > len(keys) else None, posts).number
                for step, (places, posts) in enumerate(zip(self._places(steps), self.posts_in(steps), strict=True))
                for keys in [self.kept.author_keys[places]]
            ]
        return self._authors_in[steps]

    def words(self, chooser: DistinctiveWords, headlines: Iterable[str]) -> list[str]:
        """What the posts add to the headlines."""
        if self._words is None:
            self._words = chooser.choose(self.kept.mentions, _WORDS, headlines)
        return self._words

    def in_order(self, order: PostOrder) -> Sequence[Mention]:
        """The posts that are kept. `top` has only one for each text and author."""
        if order not in self._orders:
            self._orders[order] = _sorted(self.kept.mentions, order)
        return self._orders[order]

    def people_in_order(self, order: PeopleOrder) -> list[str]:
        """The authors of the posts that are kept."""
        if order not in self._people_orders:
            self._people_orders[order] = self._people.ranked(order)
        return self._people_orders[order]

    def posts_since(self, time: float) -> int:
        """How many came after a time, whatever the period."""
        places = self.present.span(time, math.inf)
        return places.stop - places.start

    def _places(self, steps: Steps) -> list[slice]:
        return [self.kept.between(*edges) for edges in pairwise(steps.edges())]


def _sorted(mentions: list[Mention], order: PostOrder) -> Sequence[Mention]:
    match order:
        case "top":
            return top_posts(mentions)
        case "doubtful":
            return sorted(mentions, key=attrgetter("score"))
        case "popular":
            return sorted(mentions, key=attrgetter("reactions"), reverse=True)
        case "earliest":
            return mentions
    return mentions[::-1]
