"""Recent posts in a ring, searched by one pass over their hashed terms.

Posts outnumber articles by thousands to one, so holding a post is only a copy and the article pays for the search.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Bytes, Doubles, Floats, Longs, hot_kernel
from newsecho.core.records import Post, epoch_seconds, last_moment
from newsecho.core.settings import CHARACTERS_A_POST, LONGEST_POST
from newsecho.lookback.keys import KEYS, Keys, keys_of
from newsecho.text.links import link_key, links_of

# A post is found by its first terms and links. 32 keys of 16 bits fill one cache line.
_TERMS, _LINKS, _CHARACTERS = 32, 3, 1000
_SAMPLE_STEP = 61
# Python keeps about this many bytes beside each string.
_URL_OVERHEAD = 60


class HeldPost(NamedTuple):
    # Counts up in order of arrival.
    number: int
    arrived: float
    post: Post


class _Terms(NamedTuple):
    keys: Keys
    # How many keys each slot has; 0 for an empty one.
    sizes: Bytes
    # How many held posts have each key.
    holders: Longs


class HeldPosts:
    """Post number `n` is in slot `n % capacity`. Numbers from `first` up to `end` may be held.

    The oldest leave early when the posts are so long that the ring would pass `CHARACTERS_A_POST` for each slot.
    """

    def __init__(self, capacity: int) -> None:
        self.first = self.end = 0
        self._capacity = capacity
        self._posts: list[Post | None] = [None] * capacity
        self.numbers: dict[str, int] = {}
        self._terms = _Terms(
            np.zeros((capacity, _TERMS), np.uint16), np.zeros(capacity, np.uint8), np.zeros(KEYS, np.int64)
        )
        # Shape (capacity, 2): the earliest and the latest that each post can have been made.
        self._times, self._arrivals = np.zeros((capacity, 2)), np.zeros(capacity)
        self._characters = np.zeros(capacity, np.int32)
        self._spare_characters = max(capacity * CHARACTERS_A_POST, LONGEST_POST)
        self._authors = np.zeros(capacity, np.int64)
        self._pages = np.zeros((_LINKS, capacity), np.int64)

    def __len__(self) -> int:
        return len(self.numbers)

    def get(self, post_id: str) -> Post | None:
        number = self.numbers.get(post_id)
        return None if number is None else self._posts[number % self._capacity]

    def add(self, posts: Sequence[Post], numbers: Sequence[int], arrivals: Sequence[float] | float) -> None:
        """Hold posts that are not held, under rising numbers from `end` on. The oldest make room."""
        self.drop_before(numbers[-1] + 1 - self._capacity)
        self.end = numbers[-1] + 1
        skipped = int(np.searchsorted(numbers, self.first))
        posts, numbers = posts[skipped:], numbers[skipped:]
        slots = np.array(numbers, np.int64) % self._capacity
        for slot, post in zip(slots.tolist(), posts, strict=True):
            self._posts[slot] = post
        self.numbers.update(zip([post.id for post in posts], numbers, strict=True))
        self._times[slots] = np.array([epoch_seconds(post.created_at) for post in posts])[:, None]
        self._arrivals[slots] = np.broadcast_to(arrivals, skipped + len(posts))[skipped:]
        self._authors[slots] = [hash(post.author) for post in posts]
        _fill(self._terms, slots, *keys_of([post.text[:_CHARACTERS] for post in posts]))
        self._pages[:, slots] = 0
        for slot, post in zip(slots.tolist(), posts, strict=True):
            if post.created_until:
                self._times[slot, 1] = last_moment(post)
            if post.urls or "/" in post.text:
                for row, link in enumerate(links_of(post)[:_LINKS]):
                    self._pages[row, slot] = hash(link_key(link))
        self._characters[slots] = [characters_of(post) for post in posts]
        self._spare_characters -= int(self._characters[slots].sum())
        self._shed_characters()

    def _shed_characters(self) -> None:
        number, spare = self.first, self._spare_characters
        while spare < 0:
            spare += int(self._characters[number % self._capacity])
            number += 1
        self.drop_before(number)

    def remove(self, post_ids: Sequence[str]) -> list[int]:
        """Let these posts go. Returns the numbers of those that were held."""
        numbers = [self.numbers.pop(post_id) for post_id in post_ids if post_id in self.numbers]
        for number in numbers:
            self._posts[number % self._capacity] = None
        if numbers:
            slots = np.array(numbers, np.int64) % self._capacity
            _clear(self._terms, slots)
            self._spare_characters += int(self._characters[slots].sum())
            self._characters[slots] = 0
        return numbers

    def drop_before(self, number: int) -> None:
        slots = np.arange(self.first, min(number, self.end)) % self._capacity
        self.remove([post.id for post in self._in(slots)])
        self.first = max(self.first, number)

    def drop_arrived_before(self, moment: float) -> None:
        number = self.first
        while number < self.end and self._arrivals[number % self._capacity] < moment:
            number += 1
        self.drop_before(number)

    def by_author(self, author: str) -> list[Post]:
        return [post for post in self._in(np.flatnonzero(self._authors == hash(author))) if post.author == author]

    def linking_to(self, url: str, among: range) -> list[Post]:
        """The posts of those numbers with a link to the URL's page, whatever its query."""
        page = hash(link_key(url))
        found = [
            start + np.flatnonzero((self._pages[:, start:stop] == page).any(axis=0))
            for start, stop in self._runs(among)
        ]
        return self._in(np.concatenate(found))

    def sharing(self, emphasis: dict[str, float], among: range, span: tuple[float, float], count: int) -> list[Post]:
        """The posts of those numbers and times that share most with these words, rare ones above all. Best first."""
        weights = np.zeros(KEYS, np.float32)
        keys, offsets = keys_of(list(emphasis))
        idf = np.log1p(len(self) / np.maximum(self._terms.holders[keys], 1))
        np.maximum.at(weights, keys, idf * np.repeat(list(emphasis.values()), np.diff(offsets)))
        runs = self._runs(among)
        scores = [np.zeros(stop - start, np.float32) for start, stop in runs]
        for (start, _), some in zip(runs, scores, strict=True):
            _score(self._terms, self._times, weights, *span, start, some)
        return self._in((_best(np.concatenate(scores), count) + runs[0][0]) % self._capacity)

    def _runs(self, among: range) -> list[tuple[int, int]]:
        """The slots of those numbers, before and after the ring's seam."""
        first = max(among.start, self.first)
        start = first % self._capacity
        stop = start + max(min(among.stop, self.end) - first, 0)
        return [(start, min(stop, self._capacity)), (0, max(stop - self._capacity, 0))]

    def _in(self, slots: Longs) -> list[Post]:
        return [post for post in map(self._posts.__getitem__, slots.tolist()) if post is not None]


def characters_of(post: Post) -> int:
    count = len(post.text) + len(post.id) + len(post.author or "") + len(post.lang or "")
    return count + sum(map(len, post.urls)) + _URL_OVERHEAD * len(post.urls) if post.urls else count


def _best(scores: Floats, count: int) -> Longs:
    # Sorting a few thousand is quicker than selecting among all, and an even sample says where to cut.
    sample = np.sort(scores[::_SAMPLE_STEP])[::-1]
    enough = 2 * count // _SAMPLE_STEP + 8
    places = np.flatnonzero(scores >= max(sample[enough] if enough < len(sample) else 0, 1e-9))
    return places[np.argsort(-scores[places], kind="stable")[:count]]


@hot_kernel
def _fill(terms: _Terms, slots: Longs, keys: Keys, offsets: Longs) -> None:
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
        terms.sizes[slot] = 0


@hot_kernel
def _score(
    terms: _Terms, times: Doubles, weights: Floats, earliest: float, latest: float, start: int, scores: Floats
) -> None:
    for slot in range(start, start + len(scores)):
        if not (times[slot, 1] < earliest or times[slot, 0] > latest):
            shared, size = np.float32(0), terms.sizes[slot]
            for place in range(size):
                shared += weights[terms.keys[slot, place]]
            # A long post shares some words with any article.
            scores[slot - start] = shared / np.sqrt(np.float32(size + 4))
