"""Reading the store: stories, outlets and alerts over any period. Stories, articles and outlets go by their numbers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from newsecho.core.arrays import Longs
from newsecho.core.records import Article
from newsecho.monitor.alert import Alert
from newsecho.monitor.counts import Counts
from newsecho.monitor.period import HOUR, Period
from newsecho_services.monitor.store import rows
from newsecho_services.monitor.store.catalogue import Coverage, articles_of
from newsecho_services.monitor.store.database import AMONG, Database, listed, unpack
from newsecho_services.monitor.store.rollups import ALL_OUTLETS, COUNT_COLUMNS, OUTLET_COLUMNS, SPANS
from newsecho_services.monitor.store.totals import StoryTotals

ALL_TIME = Period(0, 1 << 38)


class Hour(NamedTuple):
    """The counts of one hour, and the sketch of the authors whose posts have expired."""

    start: int
    counts: Counts
    authors: bytes


class OutletCounts(NamedTuple):
    """An outlet's figures in a period. Its `counts.ambiguous` are those of the stories that it carries."""

    counts: Counts = Counts()
    stories: int = 0
    first: int = 0


class Archive:
    """The queries that go to the file, rather than to the posts in memory."""

    def __init__(self, database: Database, totals: StoryTotals) -> None:
        self._database, self._rows = database, database.rows
        self.totals = totals.within

    def first_hour(self) -> int | None:
        """The first that has counts."""
        query = "SELECT min(start) FROM outlet_counts WHERE span = ? AND outlet = ? AND start > 0"
        return self._rows(query, (HOUR, ALL_OUTLETS))[0][0]

    def pruned_before(self) -> int:
        """Counts before this time have been dropped."""
        return self._database.read_note("pruned_before", int) or 0

    def story(self, story_id: str) -> tuple[int, Period] | None:
        """A story's number, and the hours from its first counts to its last."""
        query = "SELECT number, coalesce(first, 0), coalesce(last, 0) FROM stories WHERE id = ?"
        return next(
            ((number, Period(first, last + HOUR)) for number, first, last in self._rows(query, (story_id,))), None
        )

    def story_id(self, story: int) -> str | None:
        """None if the story is gone."""
        return next((row[0] for row in self._rows("SELECT id FROM stories WHERE number = ?", (story,))), None)

    def carried_by(self, outlets: Collection[int], published: Period | None = None) -> Longs:
        """The stories that the outlets carry, or those that one of them took up in a period. A story may repeat."""
        when = " AND coalesce(published, 0) >= ? AND coalesce(published, 0) < ?" if published else ""
        return self._stories(f"coverage WHERE outlet {AMONG}{when}", (listed(outlets), *(published or ())))

    def containing(self, terms: Sequence[str], among: Longs) -> Longs:
        """The stories whose searched text has every term. It may add some whose numbers lie between those given."""
        where = f"story BETWEEN ? AND ?{' AND searched GLOB ?' * len(terms)}"
        bounds = int(among.min(initial=1 << 32)), int(among.max(initial=0))
        return self._stories(f"headlines WHERE {where}", (*bounds, *(f"*{term}*" for term in terms)))

    def headline(self, story: int) -> Article:
        """The article that names a story."""
        where = "WHERE number = (SELECT article FROM headlines WHERE story = ?)"
        found = list(self._database.load("articles", rows.ARTICLE_COLUMNS, rows.article_from, where, (story,)))
        return found[0] if found else Article("")

    def articles(self, story_id: str) -> dict[int, Article]:
        """A story's, by number, earliest first."""
        return articles_of(self._database, story_id)

    def articles_from(self, story_id: str, outlets: Collection[int]) -> dict[str, int]:
        """The numbers, by id, of a story's articles from some outlets."""
        names = f"SELECT name FROM outlets WHERE number {AMONG}"
        query = f"SELECT id, number FROM articles WHERE story_id = ? AND outlet IN ({names})"
        return dict(self._rows(query, (story_id, listed(outlets))))

    def extra_fields(self) -> list[str]:
        """The names of the articles' own fields, the most used first."""
        fields = "articles, json_each(extra) WHERE extra IS NOT NULL AND json_valid(extra)"
        return [name for (name,) in self._rows(f"SELECT key FROM {fields} GROUP BY key ORDER BY count(*) DESC, key")]

    def coverage(self, story: int) -> dict[str, Coverage]:
        """The outlets that carry a story, by name, earliest first."""
        query = "SELECT name, outlet, published, first FROM coverage JOIN outlets ON number = outlet WHERE story = ?"
        return {name: Coverage(*rest) for name, *rest in self._rows(f"{query} ORDER BY published, name", (story,))}

    def hours(self, story: int, articles: Iterable[int], period: Period) -> list[Hour]:
        """The hours with posts of some articles, or with WHOLE_STORY of the story."""
        columns = f"hour, authors, {', '.join(COUNT_COLUMNS)}"
        query = f"SELECT {columns} FROM hourly WHERE story = ? AND article {AMONG} AND hour >= ? AND hour < ?"
        found = self._rows(query, (story, listed(articles), *period))
        return [Hour(row[0], Counts._make(row[2:]), row[1]) for row in found]

    def article_counts(self, story: int, articles: Iterable[int], period: Period) -> dict[int, Counts]:
        """The counts of those articles that have any."""
        where = f"story = ? AND article {AMONG} AND hour >= ? AND hour < ?"
        query = f"SELECT article, {_sums(COUNT_COLUMNS)} FROM hourly WHERE {where} GROUP BY article"
        return {article: Counts(*sums) for article, *sums in self._rows(query, (story, listed(articles), *period))}

    def outlets(self) -> dict[int, Article]:
        """Each outlet, as an article with its name and site alone."""
        counted = "name IS NOT NULL AND number IN (SELECT outlet FROM outlet_counts WHERE span = ?)"
        found = self._rows(f"SELECT number, name, site FROM outlets WHERE {counted}", (SPANS[0],))
        return {number: Article("", url=site, source=name) for number, name, site in found}

    def outlet_counts(self, period: Period, outlets: Collection[int]) -> dict[int, OutletCounts]:
        """The figures of those outlets that have any. ALL_OUTLETS has every post."""
        sums = self._in_cells(f"outlet, {_sums(OUTLET_COLUMNS)}", "outlet_counts", period, outlets, "GROUP BY outlet")
        parts = defaultdict(list)
        for outlet, *counts in sums:
            parts[outlet].append(counts)
        totals = {outlet: list(map(sum, zip(*own, strict=True))) for outlet, own in parts.items()}
        return {outlet: OutletCounts(Counts(*own[:-2]), *own[-2:]) for outlet, own in totals.items() if any(own)}

    def outlet_authors(self, period: Period, outlet: int) -> list[bytes]:
        """The sketches of the authors whose posts have expired."""
        return [authors for (authors,) in self._in_cells("authors", "outlet_authors", period, [outlet])]

    def outlet_hours(self, period: Period, outlet: int) -> list[tuple[int, int]]:
        """The start of each hour in which an outlet has posts, with how many."""
        query = "SELECT start, posts FROM outlet_counts WHERE span = ? AND outlet = ? AND start >= ? AND start < ?"
        return self._rows(f"{query} AND posts", (HOUR, outlet, *period))

    def alerts(self, limit: int = -1, offset: int = 0, period: Period = ALL_TIME, story_id: str = "") -> list[Alert]:
        """The latest first."""
        where, values = _alerts_in(period, story_id)
        rest = f"{where} ORDER BY at DESC, rowid DESC LIMIT {limit:d} OFFSET {offset:d}"
        return list(self._database.load("alerts", "alert", partial(unpack, kind=Alert), rest, values))

    def count_alerts(self, period: Period = ALL_TIME, story_id: str = "") -> int:
        """How many `alerts` has."""
        where, values = _alerts_in(period, story_id)
        return self._rows(f"SELECT count(*) FROM alerts {where}", values)[0][0]

    def alerts_of_rule(self, name: str) -> tuple[int, float | None]:
        """How many are stored, and the time of the latest."""
        return self._rows("SELECT count(*), max(at) FROM alerts WHERE rule = ?", (name,))[0]

    def last_raised(self) -> Alert | None:
        """The alert that was raised last, whatever its time."""
        found = list(self._database.load("alerts", "alert", partial(unpack, kind=Alert), "ORDER BY rowid DESC LIMIT 1"))
        return found[0] if found else None

    def _stories(self, source: str, values: Sequence[object]) -> Longs:
        return self._database.numbers(["story"], source, values).ravel()

    def _in_cells(
        self, columns: str, table: str, period: Period, outlets: Collection[int], rest: str = ""
    ) -> list[Any]:
        query = f"SELECT {columns} FROM {table} WHERE span = ? AND outlet {AMONG} AND start >= ? AND start < ? {rest}"
        return [row for span, run in period.cover(SPANS) for row in self._rows(query, (span, listed(outlets), *run))]


def _alerts_in(period: Period, story_id: str) -> tuple[str, tuple[object, ...]]:
    where = "WHERE at >= ? AND at < ?"
    return (f"{where} AND story_id = ?", (*period, story_id)) if story_id else (where, period)


def _sums(columns: Iterable[str]) -> str:
    return ", ".join(f"sum({column})" for column in columns)
