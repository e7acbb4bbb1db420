"""What time it is for the monitor."""

import math
from collections.abc import Callable, Iterable

from newsecho.core.records import TOLERATED_SKEW, Post, epoch_seconds

_SKEW = TOLERATED_SKEW.total_seconds()
# A stream whose posts have come with no dates for this many seconds is live, whatever came before.
_UNDATED_UNTIL_LIVE = 3600.0


def own_date(post: Post, present: float) -> float | None:
    """When the post says that it was made, in seconds since 1970, unless that cannot be true."""
    if post.created_at is None or post.arrived_at is not None:
        return None
    date = epoch_seconds(post.created_at)
    return None if date > present + _SKEW else max(min(date, present), 0.0)


class Clock:
    """The date of the newest post, never past the present. Until a post has a date, it is the present.

    A running clock goes on from there as real time passes. So it is the present on a live stream, even a quiet
    one, and the posts' own time in a backlog. A replay's clock does not run.
    """

    def __init__(self, present: Callable[[], float], *, running: bool) -> None:
        self.present = present
        self.running = running
        # A date of the posts, and the real time at which it was reached.
        self.anchor: tuple[float, float] | None = None
        # Where a clock that does not run stands while it has no anchor.
        self.start = present()
        self._undated_since = math.inf

    def now(self) -> float:
        """Seconds since 1970."""
        if self.anchor is None:
            return self.present() if self.running else self.start
        reached, then = self.anchor
        return reached + max(self.present() - then, 0) * self.running

    def follow(self, dates: Iterable[float | None]) -> None:
        """Move on to the newest of some posts' own dates. None stands for a post that has none."""
        present, distinct = self.present(), set(dates)
        if (newest := max([date for date in distinct if date is not None], default=None)) is not None:
            self._undated_since = math.inf
            if self.anchor is None or newest > self.now():
                self.anchor = newest, present
        elif distinct and self.running:
            self._undated_since = min(self._undated_since, present)
            if present >= self._undated_since + _UNDATED_UNTIL_LIVE:
                self.anchor = present, present
