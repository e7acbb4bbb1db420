"""Writing the counts that outlast the posts: by the hour for stories and articles, and in longer cells for outlets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import add
from typing import TypeVar

from newsecho.monitor import sketch
from newsecho.monitor.counts import Counts, one_post
from newsecho.monitor.mention import UNDATED, Mention
from newsecho.monitor.period import DAY, HOUR, hour_of
from newsecho_services.monitor.store.catalogue import Catalogue, Coverage
from newsecho_services.monitor.store.database import Database
from newsecho_services.monitor.store.totals import StoryTotals

_Key = TypeVar("_Key")

# The lengths of an outlet's cells. Any period of 400 days is made of about a hundred.
SPANS = (16 * DAY, DAY, HOUR)
# In place of an article's number, and of an outlet's.
WHOLE_STORY = ALL_OUTLETS = 0

COUNT_COLUMNS = Counts._fields
OUTLET_COLUMNS = (*COUNT_COLUMNS, "stories", "first")

# A story's id, the id of the article credited if any, its outlet, and the hour.
Cell = tuple[str, str | None, str, int]


class Rollups:
    """An outlet's `ambiguous` is that of the stories that it covers. Hours before `pruned_before` take no change."""

    def __init__(self, database: Database, catalogue: Catalogue) -> None:
        self._database, self._catalogue = database, catalogue
        self.totals = StoryTotals(database)
        self.pruned_before = database.read_note("pruned_before", int) or 0
        database.create_function("merged", 2, sketch.merge, deterministic=True)

    def write(self, tallies: Iterable[tuple[Mention, int]], expired: Sequence[Mention]) -> None:
        """Follow a monitor's journal, and the changes to the catalogue."""
        kinds = Counter(
            [(cell_of(one), one.via, one.led_by is not None, one.ambiguous, amount) for one, amount in tallies]
        )
        cells: dict[Cell, Sequence[int]] = {}
        for (cell, via, came_first, ambiguous, amount), posts in kinds.items():
            _add(cells, cell, [amount * posts * count for count in one_post(via, came_first, ambiguous)])
        self.add(cells)
        if expired:
            self._add_authors(expired)

    def add(self, cells: dict[Cell, Sequence[int]]) -> None:
        """Add to the counts, in the order of COUNT_COLUMNS, after following the changes to the catalogue."""
        hourly: dict[tuple[int, int, int], Sequence[int]] = {}
        outlets = self._follow_coverage()
        places, covering = self._places(), cache(self._catalogue.outlets_of)
        for cell, counts in cells.items():
            if any(counts) and self._is_kept(cell[3]):
                in_story, in_outlets = places(cell)
                for key in in_story:
                    _add(hourly, key, counts)
                for outlet_hour in in_outlets:
                    _add(outlets, outlet_hour, (*counts, 0, 0))
                if shared := counts[-1]:
                    for outlet in covering(in_story[0][0]):
                        _add(outlets, (outlet, cell[3]), _for_covering(shared=shared))
        in_spans: dict[tuple[int, int, int], Sequence[int]] = {}
        for (outlet, hour), counts in outlets.items():
            for span in SPANS if self._is_kept(hour) else ():
                _add(in_spans, (span, outlet, hour // span * span), counts)
        self._upsert("hourly", ("story", "article", "hour"), COUNT_COLUMNS, hourly)
        self._upsert("outlet_counts", ("span", "outlet", "start"), OUTLET_COLUMNS, in_spans)
        self.totals.sum_up({story for story, _, _ in hourly})

    def prune(self, before: int) -> None:
        """Drop the hours before a time, but for a replay's undated posts."""
        if before <= self.pruned_before:
            return
        self.pruned_before, database = before, self._database
        database.write_note("pruned_before", before)
        stories = [story for (story,) in database.rows("SELECT number FROM stories WHERE first < ?", (before,))]
        old_hours = "DELETE FROM hourly WHERE story = ? AND hour > 0 AND hour < ?"
        database.executemany(old_hours, [(story, before) for story in stories])
        self.totals.sum_up(stories)
        old = "span = ? AND outlet IN (SELECT number FROM outlets) AND start <= ? AND start != 0"
        for table in ("outlet_counts", "outlet_authors"):
            database.executemany(f"DELETE FROM {table} WHERE {old}", [(span, before - span) for span in SPANS])

    def _is_kept(self, hour: int) -> bool:
        return hour >= self.pruned_before or hour == UNDATED

    def _places(self) -> Callable[[Cell], tuple[list[tuple[int, int, int]], list[tuple[int, int]]]]:
        """For one write: a function that gives a cell's keys in `hourly`, and its outlets with the hour."""
        catalogue = self._catalogue
        story_of, article_of, outlet_of = cache(catalogue.story), cache(catalogue.article), cache(catalogue.outlet)

        def places(cell: Cell) -> tuple[list[tuple[int, int, int]], list[tuple[int, int]]]:
            story_id, article_id, outlet, hour = cell
            story = story_of(story_id)
            if article_id is None:
                return [(story, WHOLE_STORY, hour)], [(ALL_OUTLETS, hour)]
            in_story = [(story, WHOLE_STORY, hour), (story, article_of(article_id, story_id), hour)]
            return in_story, [(ALL_OUTLETS, hour), (outlet_of(outlet), hour)]

        return places

    def _follow_coverage(self) -> dict[tuple[int, int], Sequence[int]]:
        """The changes, by outlet and hour, from outlets that have taken up a story, or left one."""
        changes: dict[tuple[int, int], Sequence[int]] = {}
        for story, before, after in self._catalogue.describe_changed():
            joined = Counter(one.outlet for one in after)
            joined.subtract(one.outlet for one in before)
            query = "SELECT hour, ambiguous FROM hourly WHERE story = ? AND article = 0 AND ambiguous"
            for hour, posts in self._database.rows(query, (story,)):
                for outlet, sign in joined.items():
                    if sign:
                        _add(changes, (outlet, hour), _for_covering(shared=sign * posts))
            for sign, coverages in ((-1, before - after), (1, after - before)):
                for one in coverages:
                    _add(changes, (one.outlet, _hour_begun(one)), _for_covering(stories=sign, first=sign * one.first))
        return changes

    def _add_authors(self, expired: Sequence[Mention]) -> None:
        codes = sketch.sketch_of([mention.author_key for mention in expired])
        cells: defaultdict[Cell, bytearray] = defaultdict(bytearray)
        for place, mention in enumerate(expired):
            cells[cell_of(mention)] += codes[2 * place : 2 * place + 2]
        hourly: defaultdict[tuple[int, int, int], bytearray] = defaultdict(bytearray)
        outlets: defaultdict[tuple[int, int, int], bytearray] = defaultdict(bytearray)
        places = self._places()
        for cell, own in cells.items():
            in_story, in_outlets = places(cell) if self._is_kept(cell[3]) else ((), ())
            for key in in_story:
                hourly[key] += own
            for outlet, hour in in_outlets:
                for span in SPANS:
                    outlets[span, outlet, hour // span * span] += own
        self._database.executemany(
            "UPDATE hourly SET authors = merged(authors, ?) WHERE story = ? AND article = ? AND hour = ?",
            [(own, *key) for key, own in sorted(hourly.items())],
        )
        self._database.executemany(
            "INSERT INTO outlet_authors VALUES (?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET authors = merged(authors, excluded.authors)",
            [(*key, sketch.merge(bytes(own), b"")) for key, own in outlets.items()],
        )

    def _upsert(
        self,
        table: str,
        keys: Sequence[str],
        columns: Sequence[str],
        changes: dict[tuple[int, int, int], Sequence[int]],
    ) -> None:
        """Add to some rows, and remove those that come to nothing."""
        rows = sorted([(*key, *counts) for key, counts in changes.items() if any(counts)])
        names, sums = [*keys, *columns], ", ".join(f"{name} = {name} + excluded.{name}" for name in columns)
        insert = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        self._database.executemany(f"{insert} ON CONFLICT DO UPDATE SET {sums}", rows)
        empty = f"({', '.join(keys)}) = (?, ?, ?) AND max({', '.join(columns)}) <= 0"
        self._database.executemany(f"DELETE FROM {table} WHERE {empty}", [row[:3] for row in rows if min(row[3:]) < 0])


def cell_of(mention: Mention) -> Cell:
    """Where a post is counted."""
    return mention.story_id, mention.credited, mention.outlet, hour_of(mention.time)


def _add(sums: dict[_Key, Sequence[int]], key: _Key, counts: Sequence[int]) -> None:
    earlier = sums.get(key)
    sums[key] = counts if earlier is None else [*map(add, earlier, counts)]


def _for_covering(shared: int = 0, stories: int = 0, first: int = 0) -> tuple[int, ...]:
    return *Counts(ambiguous=shared), stories, first


def _hour_begun(coverage: Coverage) -> int:
    return hour_of(UNDATED if coverage.published is None else coverage.published)
