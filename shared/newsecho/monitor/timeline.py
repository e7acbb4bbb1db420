"""Matched posts in order of time."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import compress, count
from operator import attrgetter

import numpy as np

from newsecho.monitor.mention import UNDATED, Mention

# An author's part in a story's repercussion halves in this many seconds.
HALF_LIFE = 3600.0
_HALF_LIVES_COUNTED = 12
# Closing this many gaps in a list costs about as much as copying it.
_REMOVED_IN_PLACE = 64

_number_of = attrgetter("number")
_revisions = count(1)


class Timeline:
    """Parallel lists, so that any span is two bisections and a slice. A span leaves out its start.

    Removals are gathered until the next read, so that many cost one pass over the lists.
    """

    def __init__(self, mentions: Iterable[Mention] = ()) -> None:
        """`mentions` must be in order of time, then of number."""
        self._mentions = list(mentions)
        self._times = [mention.time for mention in self._mentions]
        self._author_keys = [mention.author_key for mention in self._mentions]
        self._removed: list[Mention] = []
        self._standing: float | None = None
        # Differs after any change, and from that of any other timeline.
        self.revision = next(_revisions)

    def __len__(self) -> int:
        return len(self._times) - len(self._removed)

    @property
    def mentions(self) -> list[Mention]:
        """In order of time, then of number. Do not change the list."""
        return self._compact()._mentions

    @property
    def times(self) -> list[float]:
        """Each mention's."""
        return self._compact()._times

    @property
    def author_keys(self) -> list[str]:
        """Each mention's."""
        return self._compact()._author_keys

    def add(self, mention: Mention) -> None:
        """Its number must be above those of the others at its time."""
        place = bisect_right(self._times, mention.time)
        self._mentions.insert(place, mention)
        self._times.insert(place, mention.time)
        self._author_keys.insert(place, mention.author_key)
        self._changed()

    def update(self, mention: Mention) -> None:
        """Put it in the place of the one with its time and number."""
        place = self._place(mention.time, mention.number)
        self._mentions[place], self._author_keys[place] = mention, mention.author_key
        self._changed()

    def remove(self, mention: Mention) -> None:
        """The mention must be there."""
        self._removed.append(mention)
        self._changed()

    def including(self, others: Iterable[Mention]) -> "Timeline":
        """A copy that also holds these mentions, which must be in order of time, then of number."""
        copy, done = Timeline(), 0
        for other in [*others, None]:
            stop = self.place(other.time, other.number) if other else len(self.times)
            copy._mentions += self._mentions[done:stop]
            copy._times += self._times[done:stop]
            copy._author_keys += self._author_keys[done:stop]
            done = stop
            if other:
                copy.add(other)
        return copy

    def place(self, time: float, number: int = 0) -> int:
        """How many mentions come before this time and number."""
        return self._compact()._place(time, number)

    def span(self, start: float, end: float) -> slice:
        """The places of the posts after `start`, up to and including `end`."""
        times = self.times
        return slice(bisect_right(times, start), bisect_right(times, end))

    def authors(self, start: float = -math.inf, end: float = math.inf) -> int:
        """How many distinct ones posted in the span."""
        return len(set(self.author_keys[self.span(start, end)]))

    def between(self, start: float, end: float) -> slice:
        """The places of the posts from `start` itself on, and before `end`."""
        times = self.times
        return slice(bisect_left(times, start), bisect_left(times, end))

    def part(self, places: slice) -> "Timeline":
        """A copy of some places, which later changes leave as it is."""
        copy = Timeline()
        copy._mentions, copy._times = self.mentions[places], self._times[places]
        copy._author_keys = self._author_keys[places]
        return copy

    def extent(self) -> tuple[float, float] | None:
        """The times of the first and the last post that have a date."""
        dated = self.span(UNDATED, math.inf)
        return (self._times[dated.start], self._times[-1]) if dated.start < dated.stop else None

    def repercussion(self, now: float) -> float:
        """Distinct authors, each fading from 1 since their latest post."""
        return 2 ** (self.standing(now) - now / HALF_LIFE) if len(self) else 0.0

    def standing(self, now: float) -> float:
        """Orders timelines as `repercussion` does, and never underflows. Posts after `now` count as made then."""
        if self._standing is None or self._times[-1] > now:
            last = min(self.times[-1], now)
            recent = self.span(last - _HALF_LIVES_COUNTED * HALF_LIFE, math.inf)
            latest = dict(zip(self._author_keys[recent], self._times[recent], strict=True)).values()
            ages = np.maximum(last - np.fromiter(latest, np.float64, len(latest)), 0)
            standing = math.log2(np.exp2(-ages / HALF_LIFE).sum()) + last / HALF_LIFE
            if self._times[-1] > now:
                return standing
            self._standing = standing
        return self._standing

    def _changed(self) -> None:
        self._standing, self.revision = None, next(_revisions)

    def _place(self, time: float, number: int) -> int:
        low, high = bisect_left(self._times, time), bisect_right(self._times, time)
        return bisect_left(self._mentions, number, low, high, key=_number_of)

    def _compact(self) -> "Timeline":
        if not self._removed:
            return self
        gaps: list[list[int]] = []
        for place in sorted(self._place(mention.time, mention.number) for mention in self._removed):
            if gaps and gaps[-1][1] == place:
                gaps[-1][1] += 1
            else:
                gaps.append([place, place + 1])
        if len(gaps) <= _REMOVED_IN_PLACE:
            for start, stop in reversed(gaps):
                del self._mentions[start:stop], self._times[start:stop], self._author_keys[start:stop]
        else:
            kept = bytearray([True]) * len(self._times)
            for start, stop in gaps:
                kept[start:stop] = bytes(stop - start)
            self._mentions = list(compress(self._mentions, kept))
            self._times = list(compress(self._times, kept))
            self._author_keys = list(compress(self._author_keys, kept))
        self._removed = []
        return self
