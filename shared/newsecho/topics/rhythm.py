"""Bursts that come back at the same time each day or each week."""

_DAY, _WEEK = 24, 168
# A burst is the usual one until it is this many times as large.
_TIMES_LARGER = 3
_MOST_TERMS_AN_HOUR = 500


class Rhythm:
    """How many posts each term had while in a burst, for each hour of the last week."""

    def __init__(self, hours: dict[int, dict[int, int]] | None = None) -> None:
        self.hours = hours or {}

    def note(self, key: int, time: float) -> None:
        """Count a use of a term that is in a burst."""
        if (hour := int(time // 3600)) not in self.hours:
            self.hours = {one: uses for one, uses in self.hours.items() if one >= hour - _WEEK - 1} | {hour: {}}
        if key in (uses := self.hours[hour]) or len(uses) < _MOST_TERMS_AN_HOUR:
            uses[key] = uses.get(key, 0) + 1

    def explains(self, key: int, time: float) -> bool:
        """Whether the term had a like burst about this time yesterday, or a week ago."""
        hour = int(time // 3600)
        return self._around(key, hour) < _TIMES_LARGER * max(self._around(key, hour - ago) for ago in (_DAY, _WEEK))

    def _around(self, key: int, hour: int) -> int:
        return sum(self.hours.get(one, {}).get(key, 0) for one in (hour - 1, hour, hour + 1))
