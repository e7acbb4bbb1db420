"""Where a chart's marks go. The template draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import count
from typing import NamedTuple

_MOST_TIME_TICKS = 8
_MOST_LEVELS = 4
_ROUND_GAPS = [timedelta(hours=hours) for hours in (0.25, 0.5, 1, 2, 3, 6, 12, 24, 48, 7 * 24, 14 * 24, 28 * 24)]


class Bar(NamedTuple):
    """One step of a series."""

    x: float
    y: float
    width: float
    height: float
    start: datetime
    posts: int


@dataclass(frozen=True)
class Chart:
    """A plot of `steps` counts from 0 to `highest`, in a box whose origin is at its top left."""

    start: datetime
    step: timedelta
    steps: int
    highest: int
    width: float
    height: float

    def levels(self) -> list[tuple[float, int]]:
        """The height of each grid line, and its round value."""
        return [(self._y(value), value) for value in range(0, self._top + 1, self._level)]

    def time_ticks(self, zone: tzinfo) -> list[tuple[float, str]]:
        """The place and label of round local times."""
        span = self.step * self.steps
        longest = timedelta(days=span.days // _MOST_TIME_TICKS + 1)
        gap = next((gap for gap in _ROUND_GAPS if span <= gap * _MOST_TIME_TICKS), longest)
        # Arithmetic in a zone is on its wall clock, so the ticks stay round when the clocks change.
        midnight = self.start.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
        ticks = []
        for moment in (midnight + gap * number for number in count()):
            if (share := (moment.timestamp() - self.start.timestamp()) / span.total_seconds()) >= 1:
                break
            if share >= 0:
                ticks.append((round(share * self.width, 1), _tick_label(moment, gap)))
        return ticks

    def bars(self, posts: Sequence[int]) -> list[Bar]:
        """A bar for each step that has posts."""
        pitch = self.width / self.steps
        return [
            Bar(
                round((number + 0.08) * pitch, 1),
                (y := min(self._y(value), self.height - 0.8)),
                round(0.84 * pitch, 2),
                round(self.height - y, 1),
                self.start + number * self.step,
                value,
            )
            for number, value in enumerate(posts)
            if value
        ]

    def line(self, posts: Sequence[int]) -> str:
        """The points of a line through the middle of each step."""
        pitch = self.width / self.steps
        return " ".join(f"{(number + 0.5) * pitch:.1f},{self._y(value)}" for number, value in enumerate(posts))

    @property
    def _level(self) -> int:
        round_numbers = (digit * 10**power for power in count() for digit in (1, 2, 5))
        return next(level for level in round_numbers if level * _MOST_LEVELS >= self.highest)

    @property
    def _top(self) -> int:
        return max(math.ceil(self.highest / self._level), 1) * self._level

    def _y(self, value: int) -> float:
        return round(self.height * (1 - value / self._top), 1)


def chart_of(
    start: datetime, step_seconds: float, series: Sequence[Sequence[int]], width: float, height: float
) -> Chart:
    """The chart that holds all these series, which have the same steps."""
    highest = max((value for posts in series for value in posts), default=0)
    return Chart(start, timedelta(seconds=step_seconds), max(len(series[0]), 1), highest, width, height)


def _tick_label(moment: datetime, gap: timedelta) -> str:
    if moment.hour or moment.minute:
        return f"{moment:%H:%M}"
    return f"{moment:%a} {moment.day}" if gap < timedelta(days=7) else f"{moment.day} {moment:%b}"
