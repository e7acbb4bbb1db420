"""The period that a request means."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from newsecho.core.errors import InputError
from newsecho.monitor.period import DAY, HOUR, Period, Steps, hour_of
from newsecho_services.monitor.answers.requests import PeriodQuery
from newsecho_services.monitor.answers.selection import Selection
from newsecho_services.monitor.store.archive import ALL_TIME
from newsecho_services.monitor.views import View, moment

_LAST = re.compile(r"([1-9][0-9]{0,4})([hdw])")
_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY}
_LAST_YEAR = 2999


class Limits(NamedTuple):
    """What times the monitor knows of, in seconds since 1970."""

    now: float
    # The first hour with counts.
    counts_from: int | None
    # The counts before it have been dropped.
    pruned_before: int
    # Posts up to this time have expired. If none has, -infinity.
    posts_from: float


class Scope(NamedTuple):
    """A period, and what is left of it."""

    period: Period
    # If not, the period is the hours of the posts that are kept, dated or not.
    chosen: bool
    limits: Limits

    @property
    def has_expired(self) -> bool:
        """Whether some of the period's posts may be left only as hourly counts."""
        return self.period.start <= self.limits.posts_from

    @property
    def shown(self) -> Period | None:
        """The period as far as it has times."""
        if self.chosen:
            return self.period
        if self.limits.counts_from is None:
            return None
        start = max(self.period.start, self.limits.counts_from)
        return Period(start, max(hour_of(self.limits.now), start) + HOUR)

    @property
    def before(self) -> Period | None:
        """The period to compare with, if the monitor was counting all through it."""
        before, since = self.shown and self.shown.before(), self.limits.counts_from
        return before if before and since and since <= before.start < before.end else None

    def steps(self, most: int, *, hourly: bool = False) -> Steps | None:
        """The steps of a chart of the period, as far as it was counted. Under an hour only if all posts are kept."""
        if not (shown := self.shown):
            return None
        last = self._last(shown)
        # Before the counts begin, a line at zero would pass for a quiet time.
        first = min(max(shown.start, self.limits.counts_from or 0), last)
        return self._covering(first, last, most, hourly or self.has_expired)

    def steps_around(self, selections: Sequence[Selection], most: int) -> Steps | None:
        """The steps of a chart of some stories, over the part of the period in which they had posts."""
        if not (self.shown and (extents := [one.extent for one in selections if one.extent])):
            return self.steps(most)
        end = self._last(self.shown)
        first = max(min(end - HOUR / 2, *(extent[0] for extent in extents)), self.period.start)
        last = max(extent[1] for extent in extents)
        # The quiet that followed is shown, but does not squeeze the posts against the left edge.
        last = min(end, last + max(last - first, HOUR))
        return self._covering(first, last, most, not all(one.is_whole for one in selections))

    def _last(self, shown: Period) -> float:
        return max(min(shown.end - 1, self.limits.now), shown.start)

    def _covering(self, first: float, last: float, most: int, hourly: bool) -> Steps:
        origin = self.period.start if self.chosen else 0
        return Steps.covering(first, last, most, shortest=HOUR if hourly else 60, origin=origin)

    def view(self) -> View:
        """What an answer says of its period."""
        cut = self.chosen and self.period.start < self.limits.posts_from
        posts_from = moment(self.limits.posts_from) if cut else None
        return period_view(self.shown) | {"chosen": self.chosen, "posts_from": posts_from}


def period_view(period: Period | None) -> View:
    """Its two ends."""
    return {"from": period and moment(period.start), "to": period and moment(period.end)}


def scope_of(query: PeriodQuery, limits: Limits) -> Scope:
    """Widened to whole hours. Raises InputError if the query names no period that can be."""
    present_end = hour_of(limits.now) + HOUR
    if query.last:
        if query.start or query.end:
            raise InputError("Give either last, or from and to.")
        if not (found := _LAST.fullmatch(query.last)):
            raise InputError(f"last must be a whole number and h, d or w, such as 7d, not {query.last!r:.40}.")
        return clipped(present_end - int(found[1]) * _UNITS[found[2]], present_end, limits)
    if not (query.start or query.end):
        start = hour_of(limits.posts_from) if math.isfinite(limits.posts_from) else ALL_TIME.start
        return Scope(Period(start, ALL_TIME.end), False, limits)
    first = _time(query.start, "from", 0) if query.start else None
    end = _time(query.end, "to", DAY) if query.end else max(present_end, (first or 0) + 1)
    if first is None:
        first = min(limits.counts_from or end, end - 1)
    elif first >= end:
        raise InputError("from must be before to.")
    return clipped(hour_of(first), math.ceil(end / HOUR) * HOUR, limits)


def clipped(start: int, end: int, limits: Limits) -> Scope:
    """A chosen period, less the hours that have been dropped and the one that stands for no date."""
    start = max(start, limits.pruned_before, HOUR)
    return Scope(Period(start, max(start, end)), True, limits)


def _time(text: str, name: str, after_a_date: int) -> float:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        # A + that is not escaped in an address arrives as a space.
        example = "2026-03-02 or 2026-03-02T08:00:00Z (write a + as %2B)"
        raise InputError(f"{name} must be a date or a time, such as {example}, not {text!r:.40}.") from None
    if time.year > _LAST_YEAR:
        raise InputError(f"{name} must be no later than the year {_LAST_YEAR}.")
    if time.tzinfo:
        return time.timestamp()
    if len(text) > len(date.min.isoformat()):
        raise InputError(f"{name} needs a time zone, such as Z for UTC.")
    return time.replace(tzinfo=UTC).timestamp() + after_a_date
