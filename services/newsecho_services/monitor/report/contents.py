"""What a report says. Every figure is an answer of the queries that the page asks too."""

from dataclasses import dataclass
from typing import Any

from newsecho_services.monitor.answers.reader import Reader
from newsecho_services.monitor.answers.requests import (
    AlertsQuery,
    CompareQuery,
    OutletsQuery,
    PeopleQuery,
    PeriodQuery,
    StoriesQuery,
    TopicsQuery,
)
from newsecho_services.monitor.views import View

_STORIES, _OUR_STORIES, _FEW, _OUTLETS, _ALERTS = 10, 8, 5, 10, 8
_STORIES_WITH_PEOPLE, _PEOPLE = 3, 4


@dataclass(frozen=True)
class Contents:
    """The answers, as the API's routes of the same names give them."""

    status: View
    overview: View
    stories: list[View]
    # The leading outlets, and then ours if they are not among them.
    outlets: list[View]
    outlet_count: int
    comparison: View | None
    # Our stories with posts, those with none, and others' that we lack. All are empty if no outlet is ours.
    ours: list[View]
    silent: list[View]
    missed: list[View]
    # Each of the biggest stories, with the authors who drew most and the earliest one.
    people: list[tuple[View, list[View], View]]
    alerts: View
    topics: View
    # Those with most posts first.
    watches: list[View]


def gather(queries: Reader, period: PeriodQuery) -> Contents:
    """Ask for all of it. Raises InputError for a period that cannot be read."""
    status, overview = queries.status(), queries.overview(period)
    during = _fields(period)

    def stories(show: Any, limit: int) -> list[View]:
        if show != "all" and not overview["ours"]:
            return []
        rows = queries.stories(StoriesQuery(**during, order="total", show=show, limit=limit))["stories"]
        return [row for row in rows if row["posts"] or show == "silent"]

    def people(story: View, order: Any, limit: int) -> list[View]:
        return queries.people(story["id"], PeopleQuery(**during, order=order, limit=limit))["people"]

    top = stories("all", _STORIES)
    outlets, outlet_count = leading_outlets(queries, period)
    return Contents(
        status,
        overview,
        top,
        outlets,
        outlet_count,
        _comparison(queries, during, outlets) if overview["timeline"] else None,
        stories("ours", _OUR_STORIES),
        stories("silent", _FEW),
        stories("missed", _FEW),
        [
            (story, drew, people(story, "earliest", 1)[0])
            for story in top[:_STORIES_WITH_PEOPLE]
            if (drew := people(story, "drew", _PEOPLE))
        ],
        queries.alerts(AlertsQuery(**during, limit=_ALERTS)),
        queries.topics(TopicsQuery(**during, order="authors", limit=_FEW)),
        sorted(queries.watches(period)["watches"], key=lambda watch: -watch["posts"]),
    )


def leading_outlets(queries: Reader, period: PeriodQuery) -> tuple[list[View], int]:
    """The rows of the first ten outlets and of five of ours, and how many outlets there are."""
    during, ours = _fields(period), queries.overview(period)["ours"]
    leading = queries.outlets(OutletsQuery(**during, limit=_OUTLETS))
    rows = {row["outlet"]: row for row in leading["outlets"]}
    for name in ours["outlets"][:_FEW] if ours else ():
        if name not in rows:
            found = queries.outlets(OutletsQuery(**during, search=name, limit=200))["outlets"]
            rows |= {row["outlet"]: row for row in found if row["outlet"] == name}
    return sorted(rows.values(), key=lambda row: row["rank"]), leading["total"]


def _comparison(queries: Reader, during: View, outlets: list[View]) -> View | None:
    """Our best outlet, and those that lead."""
    named = [row for row in outlets if row["outlet"] and row["posts"]]
    chosen = [row for row in named if row["ours"]][:1]
    chosen += [row for row in named if row not in chosen][: 4 - len(chosen)]
    names = tuple(row["outlet"] for row in chosen)
    return queries.compare(CompareQuery(**during, outlet=names)) if len(names) > 1 else None


def _fields(period: PeriodQuery) -> View:
    return {"last": period.last, "start": period.start, "end": period.end}
