"""Stretches of time, and the steps in which a chart draws them. Times are seconds since 1970."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

HOUR, DAY = 3600, 86_400
_STEP_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)


def hour_of(time: float) -> int:
    """The start of the hour that holds a time."""
    return int(time // HOUR) * HOUR


class Period(NamedTuple):
    """Whole hours, from `start` on and before `end`."""

    start: int
    end: int

    def before(self) -> "Period":
        """The one of the same length that ends where this one starts."""
        return Period(2 * self.start - self.end, self.start)

    def cover(self, spans: tuple[int, ...]) -> Iterator[tuple[int, "Period"]]:
        """The period as the fewest cells of these lengths, given longest first: each length with a run of cells."""
        span, *shorter = spans
        inner = Period(-(-self.start // span) * span, self.end // span * span)
        if inner.start < inner.end:
            yield span, inner
        if shorter:
            rests = (
                [Period(self.start, inner.start), Period(inner.end, self.end)] if inner.start < inner.end else [self]
            )
            for rest in rests:
                yield from rest.cover(tuple(shorter))


class Steps(NamedTuple):
    """`number` steps of `length` seconds each."""

    start: int
    length: int
    number: int

    @classmethod
    def covering(cls, first: float, last: float, most: int, *, shortest: int = 60, origin: int = 0) -> Self:
        """About `most` steps of a round length that hold both times, with an edge at `origin`."""
        least = max((last - first) / most, shortest)
        length = next((60 * step for step in _STEP_MINUTES if 60 * step >= least), math.ceil(least / DAY) * DAY)
        start = origin + int((first - origin) // length) * length
        return cls(start, length, int((last - start) // length) + 1)

    def edges(self) -> range:
        """The start of each step, and the end of the last."""
        return range(self.start, self.start + self.length * self.number + 1, self.length)

    def place(self, time: float) -> int | None:
        """Which step holds a time, if any."""
        place = int((time - self.start) // self.length)
        return place if 0 <= place < self.number else None

    def sums(self, counts: Iterable[tuple[float, int]]) -> list[int]:
        """The counts at some times, added up for each step."""
        sums = [0] * self.number
        for time, count in counts:
            if 0 <= (place := int((time - self.start) // self.length)) < self.number:
                sums[place] += count
        return sums
