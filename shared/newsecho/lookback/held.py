"""Recent posts in a ring, searched by one pass over their term keys.

Posts outnumber articles by thousands to one, so holding a post is only a copy and the article pays for the search.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import Bytes, Doubles, Floats, Longs, hot_kernel, offsets_of
from newsecho.core.records import Post, epoch_seconds, last_moment
from newsecho.core.settings import CHARACTERS_A_POST, LONGEST_POST
from newsecho.core.sizes import characters_of
from newsecho.text.links import link_key, links_of
from newsecho.text.terms import KEYS

_Keys = NDArray[np.uint16]

# A post is found by its first distinct terms. 32 keys of 16 bits fill one cache line.
_TERMS = 32
# Once the ring is full, an author who has this share of it adds no more, and so pushes out nobody's posts.
_FLOOD_SHARE, _LEAST_FLOOD = 0.1, 1000


class HeldPost(NamedTuple):
    """A post that waits for articles, as a store keeps it."""

    # Counts up in order of arrival.
    number: int
    # Seconds since 1970.
    arrived: float
    post: Post
    # Its `term_keys`.
    keys: bytes


class _Terms(NamedTuple):
    # (capacity, _TERMS)
    keys: _Keys
    # (capacity,): how many keys each slot has; 0 for an empty one.
    sizes: Bytes
    # (KEYS,): how many held posts have each key.
    holders: Longs


class HeldPosts:
    """Post number `n` is in slot `n % capacity`. Numbers from `first` up to `end` may be held.

    The oldest leave early when the posts are so long that the ring would pass `CHARACTERS_A_POST` for each slot.
    """

    def __init__(self, capacity: int) -> None:
        self.first = self.end = 0
        self.capacity = capacity
        self.numbers: dict[str, int] = {}
        self._posts: list[Post | None] = [None] * capacity
        self._terms = _Terms(
            np.zeros((capacity, _TERMS), np.uint16), np.zeros(capacity, np.uint8), np.zeros(KEYS, np.int64)
        )
        # (capacity, 2): the earliest and the latest that each post can have been made.
        self._times, self._arrivals = np.zeros((capacity, 2)), np.zeros(capacity)
        self._characters = np.zeros(capacity, np.int32)
        self._spare_characters = max(capacity * CHARACTERS_A_POST, LONGEST_POST)
        self._authors = np.zeros(capacity, np.int64)
        self._posts_by: Counter[str | None] = Counter()
        # A row for each link: the hash of its key, and its post's number. In pieces, which a search joins.
        self._links = [np.zeros((0, 2), np.int64)]

    def __len__(self) -> int:
        return len(self.numbers)

    def get(self, number: int) -> Post | None:
        """The post of that number, if it is still held."""
        return self._posts[number % self.capacity] if self.first <= number < self.end else None

    def posts(self) -> Iterator[Post]:
        """Those held now, in order of arrival. One that has gone by the time that its turn comes is left out."""
        return filter(None, map(self.get, range(self.first, self.end)))

    def is_flooding(self, author: str | None, entering: int) -> bool:
        """Whether a post of this author, after that many others, would only push out someone else's."""
        is_full = self.end + entering - self.first >= self.capacity
        return is_full and bool(author) and self._posts_by[author] > max(_FLOOD_SHARE * self.capacity, _LEAST_FLOOD)

    def add(self, rows: Sequence[HeldPost]) -> None:
        """Hold posts that are not held, under rising numbers from `end` on. The oldest make room."""
        self.drop_before(rows[-1].number + 1 - self.capacity)
        self.end = rows[-1].number + 1
        numbers, arrivals, posts, keys = zip(*(row for row in rows if row.number >= self.first), strict=True)
        slots = np.array(numbers, np.int64) % self.capacity
        self.numbers.update(zip([post.id for post in posts], numbers, strict=True))
        self._times[slots] = np.array([epoch_seconds(post.time) for post in posts])[:, None]
        for slot, post in zip(slots.tolist(), posts, strict=True):
            self._posts[slot] = post
            if post.created_until:
                self._times[slot, 1] = last_moment(post)
        self._arrivals[slots] = arrivals
        self._authors[slots] = [hash(post.author) for post in posts]
        self._posts_by.update([post.author for post in posts])
        _fill(self._terms, slots, np.frombuffer(b"".join(keys), "<u2").astype(np.uint16), offsets_of(keys) // 2)
        self._add_links(numbers, posts)
        self._characters[slots] = list(map(characters_of, posts))
        self._spare_characters -= int(self._characters[slots].sum())
        self._shed_characters()

    def remove(self, numbers: Sequence[int]) -> None:
        """Let go of those of the posts that are held."""
        slots = []
        for number in numbers:
            if post := self.get(number):
                slots.append(number % self.capacity)
                self._posts[slots[-1]] = None
                del self.numbers[post.id]
                if left := self._posts_by.pop(post.author) - 1:
                    self._posts_by[post.author] = left
        if slots:
            _clear(self._terms, np.array(slots))
            self._spare_characters += int(self._characters[slots].sum())
            self._characters[slots] = 0

    def drop_before(self, number: int) -> None:
        """Let go of all the posts with lower numbers."""
        self.remove(range(self.first, min(number, self.end)))
        self.first = max(self.first, number)

    def drop_arrived_before(self, moment: float) -> None:
        """Let go of the oldest posts, up to the first that arrived at that time or later."""
        number = self.first
        while number < self.end and self._arrivals[number % self.capacity] < moment:
            number += 1
        self.drop_before(number)

    def by_author(self, author: str) -> list[Post]:
        """The author's posts."""
        slots = np.flatnonzero(self._authors == hash(author)).tolist() if author in self._posts_by else ()
        return [post for slot in slots if (post := self._posts[slot]) and post.author == author]

    def linking_to(self, url: str, among: range) -> list[int]:
        """Those of the numbers whose posts have a link that may be this URL."""
        keys, numbers = self._joined_links().T
        return [number for number in np.unique(numbers[keys == hash(link_key(url))]).tolist() if number in among]

    def likeness(self, emphasis: dict[int, float], among: range, span: tuple[float, float]) -> tuple[int, Floats]:
        """How much the posts of those numbers share with these keys, rare ones above all; 0 outside the span of time.

        Returns the first of the numbers that is held, and a value for each number from there on.
        """
        weights, keys = np.zeros(KEYS, np.float32), list(emphasis)
        weights[keys] = np.log1p(len(self) / np.maximum(self._terms.holders[keys], 1)) * list(emphasis.values())
        first = max(among.start, self.first)
        scores = np.zeros(max(min(among.stop, self.end) - first, 0), np.float32)
        _score(self._terms, self._times, weights, *span, first % self.capacity, scores)
        return first, scores

    def _add_links(self, numbers: Sequence[int], posts: Sequence[Post]) -> None:
        if rows := [
            (hash(link_key(link)), number)
            for number, post in zip(numbers, posts, strict=True)
            if post.urls or "/" in post.text
            for link in links_of(post)
        ]:
            self._links.append(np.array(rows, np.int64))
        # With no article to search them, the pieces must still not pile up.
        if len(self._links) > _TERMS * _TERMS:
            self._joined_links()

    def _joined_links(self) -> Longs:
        links = np.concatenate(self._links) if len(self._links) > 1 else self._links[0]
        self._links = [links[np.searchsorted(links[:, 1], self.first) :]]
        return self._links[0]

    def _shed_characters(self) -> None:
        number, spare = self.first, self._spare_characters
        while spare < 0:
            spare += int(self._characters[number % self.capacity])
            number += 1
        self.drop_before(number)


@hot_kernel
def _fill(terms: _Terms, slots: Longs, keys: _Keys, offsets: Longs) -> None:
    for place, slot in enumerate(slots):
        size = 0
        for key in keys[offsets[place] : offsets[place + 1]]:
            found = 0
            while found < size and terms.keys[slot, found] != key:
                found += 1
            if found == size and size < _TERMS:
                terms.keys[slot, size] = key
                terms.holders[key] += 1
                size += 1
        terms.sizes[slot] = size


@hot_kernel
def _clear(terms: _Terms, slots: Longs) -> None:
    for slot in slots:
        for place in range(terms.sizes[slot]):
            terms.holders[terms.keys[slot, place]] -= 1
            terms.keys[slot, place] = 0
        terms.sizes[slot] = 0


@hot_kernel
def _score(
    terms: _Terms, times: Doubles, weights: Floats, earliest: float, latest: float, slot: int, scores: Floats
) -> None:
    # A loop of fixed length is unrolled and never mispredicted. Unused places hold key 0, which weighs nothing.
    half = _TERMS // 2
    for row in range(len(scores)):
        at, shared = np.uint64(slot), np.float32(0)
        for place in range(half):
            shared += weights[terms.keys[at, place]]
        if terms.sizes[at] > half:
            for place in range(half, _TERMS):
                shared += weights[terms.keys[at, place]]
        outside = (times[at, 1] < earliest) | (times[at, 0] > latest)
        # A long post shares some words with any article.
        scores[row] = shared * np.float32(not outside) / np.sqrt(np.float32(terms.sizes[at] + 4))
        slot = slot + 1 if slot + 1 < len(times) else 0
