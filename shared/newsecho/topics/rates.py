"""Each term's usual rate, its recent uses, and the test of one against the other.

At each use of a term, its last 4, 5, ... 64 authors are tried in turn, so a burst is seen at whatever pace it has.
With k uses in a span that is a share p of the stream, and K uses before it, the surprise is minus the log of the
negative binomial probability C(k + K - 1, k) p^k (1 - p)^K. So a short history makes nothing surprising.
"""

import math
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import Doubles, Ints, Longs, hot_kernel, kernel
from newsecho.topics.key_cache import KeyCache
from newsecho.topics.talk import Talk
from newsecho.topics.words import MOST_TERMS

# A burst is looked for among the posts of this many seconds, and at most this many posts.
SPAN, SPAN_POSTS = 3600.0, 60_000
# The most posts for one call of `Rates.add`.
_AT_ONCE = 4096

_POSTS, _SLOTS, _AUTHOR_SLOTS = 1 << 16, 1 << 20, 1 << 16
# The rings have room for a span, and for the posts that come after it in the same call.
_USES, _REACH = _POSTS * MOST_TERMS, SPAN_POSTS * MOST_TERMS
_FEWEST_AUTHORS, _MOST_AUTHORS, _MOST_STEPS = 4, 64, 256
# A term is in a burst while it has this many times its usual rate, and this surprise.
_LEAST_RATIO, _LEAST_SURPRISE = 5.0, 7.0
# A term that was never seen counts as seen so many times.
_PRIOR_USES = 0.5
# The usual rates fade by this each hour, and so by half in a day.
_FADE = 0.5 ** (1 / 24)
_FADED_AWAY = 0.05
# Most walks end within so many steps, and the steps of so many uses fit the processor's cache.
_STEPS_FETCHED, _USES_FETCHED = 4, 128

_Array = NDArray[Any]


class Hit(NamedTuple):
    """A use of a term that is in a burst."""

    position: int
    key: int
    surprise: float
    # The burst's rate over the usual one.
    ratio: float
    # The stream's usual posts an hour.
    pace: float
    # The position of the burst's first post, and this use's number.
    start: int
    use: int


_HIT_FIELDS = len(Hit._fields)


class Usual(msgspec.Struct):
    """The usual rates, as they are stored. They hold no word, only counts by hash."""

    # The posts before this position are counted.
    end: int
    posts: float
    seconds: float
    time: float
    slots: bytes
    counts: bytes

    def __post_init__(self) -> None:
        if len(self.slots) != len(self.counts) or len(self.slots) % 4:
            raise ValueError("the slots and the counts do not pair up")


class Rates:
    """Takes posts in order of time, each at the next position. Its memory is fixed."""

    def __init__(self) -> None:
        self.end, self._cache = 0, KeyCache()
        # How many posts and seconds the counts are of, both fading as they do, and the time of the last post.
        self._totals = np.array([0.0, 0.0, -math.inf])
        # Each table's fields lie side by side, since the scan spends its time waiting for memory.
        self._slots = np.zeros(_SLOTS, [("count", "f8"), ("latest", "i8")])
        self._counts = self._slots["count"]
        # Rings. For each use: its term, how far back the slot's use before it is, and its post's position.
        self._uses = np.zeros(_USES, [("key", "i4"), ("gap", "i4"), ("position", "i8")])
        self._posts = np.zeros(_POSTS, [("time", "f8"), ("author", "i8")])
        self._visits, self._next_use = np.zeros(_AUTHOR_SLOTS, np.int64), 1

    @property
    def time(self) -> float:
        """That of the last post, in seconds since 1970."""
        return float(self._totals[2])

    def add(self, talks: Sequence[Talk], *, counted: bool = False) -> list[Hit]:
        """Take a batch from `batches_of`, at its posts' positions. `counted` ones are already counted."""
        if not counted:
            self._fade(talks[0].scanned)
        flat, lengths = self._cache.keys_of_all([talk.text for talk in talks])
        positions = np.array([talk.position for talk in talks], np.int64)
        places = positions % _POSTS
        self._posts["time"][places] = [talk.scanned for talk in talks]
        self._posts["author"][places] = [zlib.crc32(talk.author_key.encode("utf-8", "replace")) for talk in talks]
        first, self._next_use = self._next_use, self._next_use + len(flat)
        self.end = max(self.end, talks[-1].position + 1)
        counts = _link(flat, positions.repeat(lengths), counted, first, self._slots, self._uses)
        if counted:
            return []
        rows = _scan(counts, lengths, positions, first, self._totals, self._uses, self._posts, self._visits)
        return [Hit(int(a), int(b), c, d, e, int(f), int(g)) for a, b, c, d, e, f, g in rows.tolist()]

    def remove(self, position: int) -> None:
        """The post is part of no burst from now on."""
        if position >= self.end - _POSTS:
            self._posts["author"][position % _POSTS] = -1

    def positions_of(self, hit: Hit) -> list[int]:
        """Those of the burst's posts, earliest first."""
        positions, use = [], hit.use
        for _ in range(_MOST_STEPS + 1):
            key, gap, position = self._uses[use % _USES].item()
            if position < hit.start:
                break
            if key == hit.key:
                positions.append(position)
            if not gap or position == hit.start:
                break
            use -= gap
        return positions[::-1]

    def usual(self) -> Usual:
        """What `restore` takes."""
        slots = np.flatnonzero(self._counts).astype("<i4")
        posts, seconds, time = self._totals.tolist()
        return Usual(self.end, posts, seconds, time, slots.tobytes(), self._counts[slots].astype("<f4").tobytes())

    def restore(self, usual: Usual) -> None:
        """Start from stored rates."""
        self._counts[np.frombuffer(usual.slots, "<i4") % _SLOTS] = np.frombuffer(usual.counts, "<f4")
        self.end, self._totals[:] = usual.end, (usual.posts, usual.seconds, usual.time)

    def _fade(self, time: float) -> None:
        if self._totals[0] and (hours := time // 3600 - self.time // 3600) > 0:
            slots = np.flatnonzero(self._counts > 0)
            faded = self._counts[slots] * _FADE**hours
            self._counts[slots] = np.where(faded < _FADED_AWAY, 0, faded)
            self._totals[:2] *= _FADE**hours


def batches_of(talks: list[Talk]) -> Iterator[list[Talk]]:
    """Posts that are in order, in batches that the rings have room for and that are each of one clock hour."""
    start = 0
    while start < len(talks):
        hour, most = talks[start].scanned // 3600, min(start + _AT_ONCE, len(talks))
        stop = bisect_right(talks, hour, start, most, key=lambda talk: talk.scanned // 3600)
        yield talks[start:stop]
        start = stop


@hot_kernel
def _surprise(uses: int, earlier: float, share: float) -> float:
    ways = math.lgamma(uses + earlier) - math.lgamma(earlier) - math.lgamma(uses + 1)
    return -(ways + uses * math.log(share) + earlier * math.log1p(-share))


@hot_kernel
def _test(
    use: int, position: int, count: float, totals: _Array, uses: _Array, posts: _Array, visits: _Array
) -> tuple[float, float, int]:
    """The surprise, ratio and start of the most surprising span that ends with this use."""
    at, post = np.uint64(use % _USES), posts[position & _POSTS - 1]
    key, time, all_posts, all_seconds = uses[at].key, post.time, totals[0], max(totals[1], 1.0)
    visits[post.author & _AUTHOR_SLOTS - 1] = use
    best, best_ratio, start, distinct, walked, behind = 0.0, 0.0, position, 1, 1, 0
    for _ in range(_MOST_STEPS):
        gap = uses[at].gap
        behind += gap
        if gap == 0 or behind > _REACH or distinct == _MOST_AUTHORS:
            break
        at = _before(at, gap)
        back, post = position - uses[at].position, posts[uses[at].position & _POSTS - 1]
        seconds = time - post.time
        if back > SPAN_POSTS or seconds > SPAN:
            break
        if uses[at].key != key:
            continue
        walked += 1
        # A burst must stand out both among the other posts, and in time.
        others = back + 2 - walked
        share = max(others / max(all_posts - walked, 1.0), seconds / all_seconds)
        earlier = max(count - walked, 0.0) + _PRIOR_USES
        # Most terms are at their usual rate, which shows within a step or two.
        if share >= 1 or share * earlier > walked / 2:
            break
        if post.author < 0 or visits[post.author & _AUTHOR_SLOTS - 1] == use:
            continue
        visits[post.author & _AUTHOR_SLOTS - 1] = use
        distinct += 1
        ratio = (distinct - 1) * (1 - share) / (earlier * share)
        if distinct >= _FEWEST_AUTHORS and ratio >= _LEAST_RATIO:
            surprise = _surprise(distinct - 1, earlier, share)
            if surprise > best:
                best, best_ratio, start = surprise, ratio, position - back
    return best, best_ratio, start


@hot_kernel
def _before(at: np.uint64, gap: int) -> np.uint64:
    """The place in the ring of uses that is so far back."""
    place = np.int64(at) - gap
    return np.uint64(place + _USES * (place < 0))


@kernel
def _link(keys: Ints, positions: Longs, counted: bool, first: int, slots: _Array, uses: _Array) -> Doubles:
    """Link each use to the one before it, and count it. Returns its slot's count as of each."""
    counts = np.empty(len(keys))
    # With no branch, the processor waits for many slots at once.
    for index, key in enumerate(keys):
        counts[index] = slots[key & _SLOTS - 1].count
    for index, key in enumerate(keys):
        slot, use = slots[key & _SLOTS - 1], uses[(first + index) % _USES]
        gap = first + index - slot.latest
        use.key, use.position, use.gap = key, positions[index], gap * ((slot.latest > 0) & (gap <= _REACH))
        slot.latest, slot.count = first + index, slot.count + (not counted)
        counts[index] = slot.count
    return counts


@hot_kernel
def _fetch(first: int, uses: _Array, places: Longs) -> None:
    """Bring the earlier uses into the processor's cache side by side. `_test` would wait for each in turn."""
    for index in range(len(places)):
        places[index] = (first + index) % _USES
    for _ in range(_STEPS_FETCHED):
        for index in range(len(places)):
            at = np.uint64(places[index])
            places[index] = _before(at, uses[at].gap)


@kernel
def _scan(
    counts: Doubles, sizes: Longs, positions: Longs, first: int, totals: Doubles, uses: _Array, posts: _Array,
    visits: Longs,
) -> Doubles:  # fmt: skip
    """Count each post and test its uses, which are linked. Returns a row for each `Hit`."""
    rows, places = np.empty((len(counts), _HIT_FIELDS)), np.empty(_USES_FETCHED, np.int64)
    found, stop = 0, 0
    for number, position in enumerate(positions):
        time = posts[position & _POSTS - 1].time
        # A silence may be an outage of the stream, which says nothing of any rate.
        totals[1] += min(time - totals[2], SPAN) if totals[0] else 0.0
        totals[0], totals[2] = totals[0] + 1, time
        done, stop = stop, stop + sizes[number]
        for index in range(done, stop):
            use = first + index
            if index % _USES_FETCHED == 0:
                _fetch(use, uses, places[: len(counts) - index])
            surprise, ratio, start = _test(use, position, counts[index], totals, uses, posts, visits)
            if surprise >= _LEAST_SURPRISE:
                rows[found, 0], rows[found, 1], rows[found, 2] = position, uses[use % _USES].key, surprise
                rows[found, 3], rows[found, 4] = ratio, 3600 * totals[0] / max(totals[1], 60.0)
                rows[found, 5], rows[found, 6] = start, use
                found += 1
    return rows[:found]
