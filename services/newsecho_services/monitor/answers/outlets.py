"""The table of outlets, the totals of a period, and the chart that compares."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from newsecho.core.errors import InputError
from newsecho.monitor.mention import Mention
from newsecho.monitor.period import Period, Steps
from newsecho.monitor.search import search_terms, searched_text
from newsecho_services.monitor import views
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.answers.ranking import shared_twice, split_by_ours, totals_of
from newsecho_services.monitor.answers.requests import (
    MOST_COMPARED,
    CompareQuery,
    OutletsQuery,
    PeriodQuery,
    StoryQuery,
)
from newsecho_services.monitor.answers.scope import Scope, period_view
from newsecho_services.monitor.answers.selection import Authors, count_authors
from newsecho_services.monitor.store.archive import OutletCounts
from newsecho_services.monitor.store.rollups import ALL_OUTLETS
from newsecho_services.monitor.views import View

_STEPS = 90
# The overview's names for the lengths of the lists that `show` gives.
_SHOWN = {"stories": "ours", "silent": "silent", "missed": "missed"}
_ORDERS: dict[str, Callable[[View], Any]] = {
    "posts": lambda row: row["rank"],
    "links": lambda row: -row["by_link"],
    "change": lambda row: (row["change"] is None, -(row["change"] or 0)),
    "first": lambda row: -row["first"],
    "name": lambda row: row["outlet"].casefold(),
}


class _KeptAuthors:
    """The author of each post of a period that is kept, as they stood when this was made."""

    def __init__(self, context: Context, period: Period) -> None:
        self.all: list[str] = []
        self._mentions: list[Mention] = []
        for story in context.counts.with_posts():
            places = story.timeline.between(*period)
            self.all += story.timeline.author_keys[places]
            self._mentions += story.timeline.mentions[places]

    @cached_property
    def by_outlet(self) -> defaultdict[str, list[str]]:
        authors = defaultdict(list)
        for mention, key in zip(self._mentions, self.all, strict=True):
            if not mention.ambiguous:
                authors[mention.outlet].append(key)
        return authors


class _Table:
    """Every outlet's counts in a period, and in the one before."""

    def __init__(self, context: Context, scope: Scope) -> None:
        self._context, self._scope = context, scope
        archive, outlets, ours = context.archive, context.outlets(), context.our_outlets()
        now = archive.outlet_counts(scope.period, [ALL_OUTLETS, *outlets])
        before = scope.before and archive.outlet_counts(scope.before, [ALL_OUTLETS, *outlets])
        self._before = None if before is None else {number: one.counts.posts for number, one in before.items()}
        self.all = now.pop(ALL_OUTLETS, OutletCounts()).counts
        self.credited = self.all.posts - self.all.ambiguous
        listed = [number for number in outlets if number in now or number in ours or self.posts_before(number)]
        figures = {number: now.get(number, OutletCounts()) for number in listed}
        listed.sort(key=lambda number: (-figures[number].counts.posts, outlets[number].source))
        # By number, most posts first.
        self.rows: dict[int, View] = {
            number: {"outlet": outlets[number].source, "ours": number in ours, "rank": rank}
            | self._figures(figures[number], self.posts_before(number))
            for rank, number in enumerate(listed, 1)
        }
        self._kept = _KeptAuthors(context, scope.period)
        self._authors: dict[int, Authors] = {}

    def posts_before(self, outlet: int) -> int | None:
        return None if self._before is None else self._before.get(outlet, 0)

    def share(self, posts: int) -> float:
        return posts / self.credited if self.credited else 0.0

    def authors(self, outlet: int) -> Authors:
        """They take the longest, so they are counted only for the rows that are shown."""
        if outlet not in self._authors:
            row = self.rows.get(outlet)
            kept = self._kept.by_outlet[row["outlet"]] if row else self._kept.all
            posts = row["posts"] if row else self.all.posts
            has_expired = self._scope.has_expired and posts > len(kept)
            expired = self._context.archive.outlet_authors(self._scope.period, outlet) if has_expired else None
            self._authors[outlet] = count_authors(set(kept), expired, posts)
        return self._authors[outlet]

    def chosen(self, query: OutletsQuery) -> list[int]:
        terms = search_terms(query.search)
        found = [key for key, row in self.rows.items() if all(term in searched_text([row["outlet"]]) for term in terms)]
        return sorted(found, key=lambda key: _ORDERS[query.order](self.rows[key]))

    def row(self, outlet: int) -> View:
        authors = self.authors(outlet)
        return self.rows[outlet] | {"authors": authors.number, "authors_estimated": authors.estimated}

    def _figures(self, figures: OutletCounts, before: int | None) -> View:
        counts = figures.counts
        return views.ways(counts) | {
            "share": self.share(counts.posts),
            "posts_before": before,
            "change": _change(counts.posts, before),
            "shared": counts.ambiguous,
            "stories": figures.stories,
            "first": figures.first,
        }


def outlets(context: Context, query: OutletsQuery) -> View:
    """A page of the outlets that had posts or stories in the period, or posts in the one before."""
    scope = context.scope(query)
    table = _table(context, scope)
    chosen = table.chosen(query)
    return {
        "period": scope.view(),
        "before": scope.before and period_view(scope.before),
        **views.paging(query.offset, query.limit, len(chosen)),
        "posts": table.credited,
        "ambiguous": table.all.ambiguous,
        "outlets": list(map(table.row, chosen[query.offset : query.offset + query.limit])),
    }


def outlet_rows(context: Context, query: OutletsQuery) -> Iterator[View]:
    """Every outlet of the table."""
    table = _table(context, context.scope(query))
    return map(table.row, table.chosen(query))


def overview(context: Context, query: PeriodQuery) -> View:
    """The totals of a period, and the user's own outlets' part in them."""
    scope = context.scope(query)

    def make() -> View:
        table, totals, steps = _table(context, scope), totals_of(context, scope), scope.steps(_STEPS, hourly=True)
        before, ours = table.posts_before(ALL_OUTLETS), None
        if context.ours:
            shown = split_by_ours(context, scope, totals)
            sizes = {name: len(shown[show].stories) for name, show in _SHOWN.items()}
            ours = _our_part(context, scope, table) | sizes
        return {
            "period": scope.view(),
            **views.counts(table.all, *table.authors(ALL_OUTLETS)),
            "stories": len(totals.stories),
            "timeline": steps and views.series(steps, posts=_outlet_posts(context, scope, ALL_OUTLETS, steps)),
            "before": scope.before and period_view(scope.before) | {"posts": before},
            "change": _change(table.all.posts, before),
            "ours": ours,
        }

    return context.cache.get(
        ("overview", scope.period, scope.shown), context.counts.revision, len(context.counts), make
    )


def compare(context: Context, query: CompareQuery) -> View:
    """The posts of some stories and outlets, over the same steps."""
    if not 1 <= len(query.story) + len(query.outlet) <= MOST_COMPARED:
        raise InputError(f"Give from 1 to {MOST_COMPARED} of story and outlet.")
    scope, series = context.scope(query), []
    keys = [context.choose(story_id, StoryQuery()).key for story_id in query.story]
    selections = [context.select(key, scope) for key in keys]
    steps = scope.steps(_STEPS, hourly=True) if query.outlet else scope.steps_around(selections, _STEPS)
    for key, selection in zip(keys, selections, strict=True):
        label, posts = context.archive.headline(key.number).title, selection.posts_in(steps) if steps else []
        series.append({"kind": "story", "id": key.id, "label": label, "total": selection.counts.posts, "posts": posts})
    for name in query.outlet:
        number = context.outlet(name)
        counts = context.archive.outlet_counts(scope.period, [number]).get(number, OutletCounts()).counts
        posts = _outlet_posts(context, scope, number, steps) if steps else []
        series.append({"kind": "outlet", "id": name, "label": name, "total": counts.posts, "posts": posts})
    axis = views.series(steps) if steps else {"start": None, "step_seconds": None}
    return {"period": scope.view(), **axis, "series": series}


def _table(context: Context, scope: Scope) -> _Table:
    counts = context.counts
    return context.cache.get(
        (scope.period, scope.before), counts.revision, len(counts), partial(_Table, context, scope)
    )


def _our_part(context: Context, scope: Scope, table: _Table) -> View:
    rows = [row for row in table.rows.values() if row["ours"]]
    sums = {name: sum(row[name] for row in rows) for name in ("posts", "by_link", "shared", "first")}
    sums["shared"] -= shared_twice(context, scope)
    before = scope.before and sum(row["posts_before"] for row in rows)
    return sums | {
        "outlets": [row["outlet"] for row in rows],
        "share": table.share(sums["posts"]),
        "posts_before": before,
        "change": _change(sums["posts"], before),
        "rank": rows[0]["rank"] if sums["posts"] else None,
    }


def _outlet_posts(context: Context, scope: Scope, outlet: int, steps: Steps) -> list[int]:
    return steps.sums(context.archive.outlet_hours(scope.period, outlet))


def _change(posts: int, before: int | None) -> float | None:
    return posts / before - 1 if before else None
