"""Each story's sums over its whole life, from which those of a long period are made without reading its hours."""

from collections.abc import Collection
from typing import Literal

import numpy as np

from newsecho.core.arrays import Longs
from newsecho.monitor.period import Period
from newsecho_services.monitor.store.database import AMONG, Database, listed

Summed = Literal["posts", "ambiguous"]

_COLUMNS = ("number", "first", "last", "posts", "ambiguous")
# Past this many changes with no query between, the copy is dropped.
_MOST_CHANGED = 50_000


class StoryTotals:
    """From the first query on it keeps a copy in memory, 40 bytes a story, which follows its own writes only."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # (columns, stories)
        self._copy: Longs | None = None
        self._changed: set[int] = set()

    def sum_up(self, stories: Collection[int]) -> None:
        """Call after the hours of these stories have changed."""
        sums = "min(hour), max(hour), coalesce(sum(posts), 0), coalesce(sum(ambiguous), 0)"
        hours = f"SELECT {sums} FROM hourly WHERE story = ?1 AND article = 0"
        update = f"UPDATE stories SET (first, last, posts, ambiguous) = ({hours}) WHERE number = ?1"
        self._database.executemany(update, [(story,) for story in stories])
        self._changed.update(stories)
        if len(self._changed) > _MOST_CHANGED:
            self._copy, self._changed = None, set()

    def within(self, period: Period, summed: Summed) -> tuple[Longs, Longs]:
        """The stories that have such posts in a period, and how many. Only those across its ends have hours read."""
        table = dict(zip(_COLUMNS, self._current(), strict=True))
        number, first, last, sums = table["number"], table["first"], table["last"], table[summed]
        touching = (last >= period.start) & (first < period.end) & (sums > 0)
        inside = touching & (first >= period.start) & (last < period.end)
        hours = f"hourly WHERE story {AMONG} AND article = 0 AND hour >= ? AND hour < ? AND {summed}"
        query = f"SELECT story, sum({summed}) FROM {hours} GROUP BY story"
        rows = self._database.rows(query, (listed(number[touching & ~inside].tolist()), *period))
        across = np.array(rows, np.int64).reshape(-1, 2)
        return np.append(number[inside], across[:, 0]), np.append(sums[inside], across[:, 1])

    def _current(self) -> Longs:
        if self._copy is None:
            self._copy = self._database.numbers(_COLUMNS, "stories WHERE posts")
        elif self._changed:
            changed = list(self._changed)
            fresh = self._database.numbers(_COLUMNS, f"stories WHERE posts AND number {AMONG}", (listed(changed),))
            unchanged = np.isin(self._copy[0], changed, invert=True, kind="table")
            self._copy = np.concatenate([self._copy.compress(unchanged, axis=1), fresh], axis=1)
        self._changed = set()
        return self._copy
