"""Each term's usual rate, its recent uses, and the test of one against the other.

At each use of a term, its last 4, 5, ... 64 authors are tried in turn, so a burst is seen at whatever pace it has.
With k uses in a span that is a share p of the stream, and K uses before it, the surprise is minus the log of the
negative binomial probability C(k + K - 1, k) p^k (1 - p)^K. So a short history makes nothing surprising.
"""

import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import hot_kernel
from newsecho.topics.key_cache import KeyCache
from newsecho.topics.talk import Talk
from newsecho.topics.words import MOST_TERMS

# A burst is looked for among the posts of this many seconds, and at most this many posts.
SPAN, SPAN_POSTS = 3600.0, 60_000
# The most posts for one call of `Rates.add`.
AT_ONCE = 4096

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
        self._counts, self._latest_use = _columns(_SLOTS, "f8,i8")
        # Rings. For each use: its term, how far back the slot's use before it is, and its post's position.
        self._keys, self._gaps, self._positions = _columns(_USES, "i4,i4,i8")
        self._times, self._authors = _columns(_POSTS, "f8,i8")
        self._visits, self._next_use = np.zeros(_AUTHOR_SLOTS, np.int64), 1

    @property
    def time(self) -> float:
        """That of the last post, in seconds since 1970."""
        return float(self._totals[2])

    def add(self, talks: Sequence[Talk], *, counted: bool = False) -> list[Hit]:
        """Take up to `AT_ONCE` posts of one clock hour, at their positions. `counted` ones are already counted."""
        if not counted:
            self._fade(talks[0].scanned)
        flat, lengths = self._cache.keys_of_all([talk.text for talk in talks])
        positions = np.array([talk.position for talk in talks], np.int64)
        places = positions % _POSTS
        self._times[places] = [talk.scanned for talk in talks]
        self._authors[places] = [zlib.crc32(talk.author_key.encode("utf-8", "replace")) for talk in talks]
        rows = np.empty((len(flat), len(Hit._fields)))
        found = _scan(
            *(flat, lengths, positions, counted, self._next_use),
            *(self._totals, self._counts, self._latest_use, self._keys, self._positions, self._gaps),
            *(self._times, self._authors, self._visits, rows),
        )
        self._next_use += len(flat)
        self.end = max(self.end, talks[-1].position + 1)
        return [Hit(int(a), int(b), c, d, e, int(f), int(g)) for a, b, c, d, e, f, g in rows[:found].tolist()]

    def remove(self, position: int) -> None:
        """The post is part of no burst from now on."""
        if position >= self.end - _POSTS:
            self._authors[position % _POSTS] = -1

    def positions_of(self, hit: Hit) -> list[int]:
        """Those of the burst's posts, earliest first."""
        positions, use = [], hit.use
        for _ in range(_MOST_STEPS + 1):
            position = int(self._positions[use % _USES])
            if position < hit.start:
                break
            if self._keys[use % _USES] == hit.key:
                positions.append(position)
            if not (gap := int(self._gaps[use % _USES])) or position == hit.start:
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


def _columns(rows: int, kinds: str) -> list[_Array]:
    """Arrays of zeros that lie side by side, since the scan spends its time waiting for memory."""
    table = np.zeros(rows, kinds)
    return [table[name] for name in table.dtype.names or ()]


@hot_kernel
def _surprise(uses: int, earlier: float, share: float) -> float:
    ways = math.lgamma(uses + earlier) - math.lgamma(earlier) - math.lgamma(uses + 1)
    return -(ways + uses * math.log(share) + earlier * math.log1p(-share))


@hot_kernel
def _test(
    use: int, position: int, count: float, totals: _Array, keys: _Array, posts: _Array, gaps: _Array,
    times: _Array, authors: _Array, visits: _Array,
) -> tuple[float, float, int]:  # fmt: skip
    """The surprise, ratio and start of the most surprising span that ends with this use."""
    key, here, at = keys[use % _USES], position % _POSTS, use % _USES
    visits[authors[here] % _AUTHOR_SLOTS] = use
    best, best_ratio, start, distinct, walked, behind = 0.0, 0.0, position, 1, 1, 0
    for _ in range(_MOST_STEPS):
        behind += gaps[at]
        if gaps[at] == 0 or behind > _REACH or distinct == _MOST_AUTHORS:
            break
        at = (use - behind) % _USES
        back, place = position - posts[at], posts[at] % _POSTS
        seconds = times[here] - times[place]
        if back > SPAN_POSTS or seconds > SPAN:
            break
        if keys[at] != key:
            continue
        walked += 1
        # A burst must stand out both among the other posts, and in time.
        others = back + 2 - walked
        share = max(others / max(totals[0] - walked, 1.0), seconds / max(totals[1], 1.0))
        earlier = max(count - walked, 0.0) + _PRIOR_USES
        # Most terms are at their usual rate, which shows within a step or two.
        if share >= 1 or share * earlier > walked / 2:
            break
        if authors[place] < 0 or visits[authors[place] % _AUTHOR_SLOTS] == use:
            continue
        visits[authors[place] % _AUTHOR_SLOTS] = use
        distinct += 1
        ratio = (distinct - 1) * (1 - share) / (earlier * share)
        if distinct >= _FEWEST_AUTHORS and ratio >= _LEAST_RATIO:
            surprise = _surprise(distinct - 1, earlier, share)
            if surprise > best:
                best, best_ratio, start = surprise, ratio, position - back
    return best, best_ratio, start


@hot_kernel
def _scan(
    new_keys: _Array, sizes: _Array, positions: _Array, counted: bool, use: int, totals: _Array, counts: _Array,
    latest_use: _Array, keys: _Array, posts: _Array, gaps: _Array, times: _Array, authors: _Array, visits: _Array,
    rows: _Array,
) -> int:  # fmt: skip
    """Link each use to the one before it, count it and test it. Returns how many rows of hits it has filled."""
    found, first = 0, 0
    for number in range(len(positions)):
        position = positions[number]
        time = times[position % _POSTS]
        if not counted:
            # A silence may be an outage of the stream, which says nothing of any rate.
            totals[1] += min(time - totals[2], SPAN) if totals[0] else 0.0
            totals[0], totals[2] = totals[0] + 1, time
        for index in range(first, first + sizes[number]):
            key, at = new_keys[index], use % _USES
            slot = key % _SLOTS
            before = latest_use[slot]
            keys[at], posts[at], gaps[at] = key, position, use - before if before and use - before <= _REACH else 0
            latest_use[slot] = use
            if not counted:
                counts[slot] += 1
                surprise, ratio, start = _test(
                    use, position, counts[slot], totals, keys, posts, gaps, times, authors, visits
                )
                if surprise >= _LEAST_SURPRISE:
                    rows[found, 0], rows[found, 1], rows[found, 2] = position, key, surprise
                    rows[found, 3], rows[found, 4] = ratio, 3600 * totals[0] / max(totals[1], 60.0)
                    rows[found, 5], rows[found, 6] = start, use
                    found += 1
            use += 1
        first += sizes[number]
    return found
