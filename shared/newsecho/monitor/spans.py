"""Sliding a rule's span along a story's posts, as they stood at each moment."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import NamedTuple

from newsecho.monitor.dirty import Dirty, Move
from newsecho.monitor.mention import Mention
from newsecho.monitor.rules import Rule
from newsecho.monitor.timeline import Timeline


class Burst(NamedTuple):
    """A span in which a rule is met. It ends with a post."""

    start: float
    end: float
    # One whose post has left the story since has no `post_id`.
    mentions: list[Mention]
    authors: int
    # The mean of distinct authors in earlier spans of that length.
    baseline: float


class SpanScan:
    """One pass of one rule. `timeline` must still hold the mentions that the moves take out of it.

    No burst ends within the cool-down of a time in `raised`, to which each is added. The cool-down reaches both
    ways, because posts come out of order. Baselines go back `history` seconds at most, and not past
    `complete_since`.
    """

    def __init__(
        self, rule: Rule, timeline: Timeline, raised: list[float], history: float, complete_since: float
    ) -> None:
        self._rule, self._timeline, self._raised, self._history = rule, timeline, raised, history
        self._length = rule.within.total_seconds()
        self._times, self._keys = timeline.times, timeline.author_keys
        # However little is kept, the latest span has one cell to go by, or a crowded monitor would fall silent.
        self._first_cell = min(complete_since / self._length, self._times[-1] // self._length - 2)
        # For each place, whether its post is in the story at the moment reached.
        self._present = bytearray([True]) * len(timeline)
        self._span = slice(0, 0)
        self._posts_by_author: Counter[str] = Counter()
        self._authors_by_cell: dict[int, int] = {}
        self._baselines: dict[range, float] = {}

    def bursts(self, dirty: Dirty, through: float) -> Iterator[Burst]:
        """Among the dirty spans that end up to `through`, as if each post and move were checked in its turn."""
        timeline, times = self._timeline, self._times
        stop = bisect_right(times, through)
        # Latest first.
        waiting = [
            range(timeline.place(start, number), min(bisect_left(times, end + self._length), stop))
            for start, number, end in reversed(dirty.stretches)
        ]
        if not (any(waiting) or any(move.joins for move in dirty.moves)):
            return
        moves = self._placed(dirty.moves)
        for move, place in moves:
            if move.joins:
                self._present[place] = False
        done, gone = 0, set()
        for move, place in moves:
            if move.at > through:
                break
            reached = timeline.place(move.at, move.order)
            while waiting and waiting[-1].stop <= reached:
                places = waiting.pop()
                yield from self._scan(max(places.start, done), places.stop)
                done = max(done, places.stop)
            if waiting:
                yield from self._scan(max(waiting[-1].start, done), reached)
            done = reached
            if not move.joins:
                gone.add(place)
            self._set_present(place, place not in gone)
            if place not in gone:
                yield from self._scan(place, min(bisect_left(times, move.time + self._length), reached))
        for places in reversed(waiting):
            yield from self._scan(max(places.start, done), places.stop)
            done = max(done, places.stop)

    def _placed(self, moves: Iterable[Move]) -> list[tuple[Move, int]]:
        """A post that has been corrected or evicted since it joined has no place."""
        mentions = self._timeline.mentions
        placed = [(move, self._timeline.place(move.time, move.number)) for move in moves]
        return [(move, at) for move, at in placed if at < len(mentions) and mentions[at].number == move.number]

    def _scan(self, place: int, stop: int) -> Iterator[Burst]:
        """Try the span that ends with each of these places."""
        rule, times, length = self._rule, self._times, self._length
        cooldown, least = max(rule.cooldown.total_seconds(), length), max(rule.min_authors, rule.min_posts)
        while place < stop:
            moment = times[place]
            place += 1
            span = slice(bisect_right(times, moment - length), place)
            if span.stop - span.start < least or not self._present[place - 1]:
                continue
            if resting := [other for other in self._raised if abs(moment - other) < cooldown]:
                place = max(place, bisect_left(times, max(resting) + cooldown))
                continue
            self._slide(span)
            authors = len(self._posts_by_author)
            if authors >= rule.min_authors and (not rule.min_posts or self._posts_by_author.total() >= rule.min_posts):
                usual = self._baseline(moment) if rule.spike else 0.0
                if authors >= rule.spike * usual:
                    self._raised.append(moment)
                    mentions = list(compress(self._timeline.mentions[span], self._present[span]))
                    yield Burst(moment - length, moment, mentions, authors, usual)

    def _slide(self, new: slice) -> None:
        old = self._span
        if new.stop < old.stop or new.start >= old.stop:
            self._posts_by_author.clear()
            old = slice(new.start, new.start)
        for key in self._present_keys(slice(old.start, new.start)):
            self._add(key, -1)
        self._posts_by_author.update(self._present_keys(slice(old.stop, new.stop)))
        self._span = new

    def _present_keys(self, places: slice) -> Iterator[str]:
        return compress(self._keys[places], self._present[places])

    def _add(self, key: str, posts: int) -> None:
        self._posts_by_author[key] += posts
        if not self._posts_by_author[key]:
            del self._posts_by_author[key]

    def _set_present(self, place: int, present: bool) -> None:
        if self._span.start <= place < self._span.stop:
            self._add(self._keys[place], present - self._present[place])
        self._present[place] = present
        if self._authors_by_cell.pop(math.ceil(self._times[place] / self._length) - 1, None) is not None:
            self._baselines.clear()

    def _baseline(self, moment: float) -> float:
        """Measured on a fixed grid of cells, so that neighbouring posts share the work. Infinite if unknown."""
        length = self._length
        last = int((moment - length) // length)
        first = max(
            last - self._rule.baseline // self._rule.within, self._first_cell, (moment - self._history) / length
        )
        cells = range(math.ceil(first), last)
        if cells not in self._baselines:
            for cell in cells:
                if cell not in self._authors_by_cell:
                    places = self._timeline.span(cell * length, (cell + 1) * length)
                    self._authors_by_cell[cell] = len(set(self._present_keys(places)))
            self._baselines[cells] = (
                sum(map(self._authors_by_cell.__getitem__, cells)) / len(cells) if cells else math.inf
            )
        return self._baselines[cells]
