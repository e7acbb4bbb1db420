"""Each list as CSV, and the marks as a zip file."""

import asyncio
import codecs
from collections.abc import Iterable, Sequence
from datetime import timedelta

from aiohttp import web

from newsecho.core.iteration import batched
from newsecho.formats.match_csv import csv_rows
from newsecho_services.monitor.answers import requests
from newsecho_services.monitor.answers.requests import PAGING
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.views import View
from newsecho_services.monitor.web.parameters import NoQuery, query_of

# `a.b` is the field `b` of the row's `a`.
_STORY_COLUMNS = (
    *("id", "title", "url", "outlets", "posts", "authors", "posts_last_hour", "repercussion"),
    *("first_post_at", "last_post_at", "by_text", "by_link", "came_first", "by_reply", "by_quote", "ambiguous"),
    *("authors_estimated", "published", "first_outlet", "ours.published", "ours.behind_seconds", "ours.posts"),
    "ours.by_link",
)
_POST_COLUMNS = (
    *("post_id", "created_at", "author", "text", "score", "via", "led_by", "explanation", "mark"),
    *("story_id", "article_id", "title", "source", "url"),
    *("handle", "permalink", "likes", "reposts", "followers", "reply_to", "quote_of"),
)
_PEOPLE_COLUMNS = (
    *("author", "handle", "followers", "posts", "drew", "replies", "quotes", "reposts", "likes"),
    *("first_post_at", "post_id", "permalink"),
)
_OUTLET_COLUMNS = (
    *("rank", "outlet", "ours", "posts", "authors", "authors_estimated", "share", "posts_before", "change"),
    *("by_link", "by_text", "by_reply", "by_quote", "shared", "stories", "first"),
)
_ALERT_COLUMNS = (
    *("id", "at", "rule", "story_id", "title", "url", "outlets", "span_start", "span_end"),
    *("posts", "authors", "baseline", "words", "watch_id", "topic_id"),
)
_TOPIC_COLUMNS = (
    *("id", "at", "words", "posts", "authors", "copied", "first_post_at", "last_post_at"),
    *("typical_post_id", "typical_post.text", "story_id", "article_id", "title", "published", "led_by"),
)
_TOPIC_POST_COLUMNS = ("post_id", "created_at", "author", "text", "handle", "permalink")
_WATCH_COLUMNS = (
    *("id", "name", "posts", "authors", "authors_estimated", "posts_last_hour", "first_post_at", "last_post_at"),
    *("since", "sentence", "words", "all_words", "without_words"),
)
_WATCH_POST_COLUMNS = (
    *("post_id", "created_at", "author", "text", "story_id", "title"),
    *("handle", "permalink", "likes", "reposts", "followers", "reply_to", "quote_of"),
)
_LISTS = ("outlets", "words", "all_words", "without_words")
_MOST_EXTRA_COLUMNS = 200
# Matching and other requests get a turn after this many rows.
_ROWS_A_TURN = 100


class Downloads:
    """An export takes the parameters of its view. CSV is streamed, so that matching goes on meanwhile."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries

    def routes(self) -> list[web.RouteDef]:
        """One for each export."""
        return [
            web.get("/api/stories.csv", self._stories),
            web.get("/api/posts.csv", self._posts),
            web.get("/api/people.csv", self._people),
            web.get("/api/outlets.csv", self._outlets),
            web.get("/api/compare.csv", self._compare),
            web.get("/api/alerts.csv", self._alerts),
            web.get("/api/topics.csv", self._topics),
            web.get("/api/topics/{id}/posts.csv", self._topic_posts),
            web.get("/api/watches.csv", self._watches),
            web.get("/api/watches/{id}/posts.csv", self._watch_posts),
            web.get("/api/watches/{id}/people.csv", self._watch_people),
            web.get("/api/marks.zip", self._marks),
        ]

    async def _stories(self, request: web.Request) -> web.StreamResponse:
        rows = self._queries.story_rows(query_of(request, requests.StoriesQuery, PAGING))
        return await _send_rows(request, [*_STORY_COLUMNS, *self._extra_columns()], rows)

    async def _posts(self, request: web.Request) -> web.StreamResponse:
        rows = self._queries.post_rows(query_of(request, requests.PostsExport, PAGING))
        return await _send_rows(request, [*_POST_COLUMNS, *self._extra_columns()], rows)

    async def _people(self, request: web.Request) -> web.StreamResponse:
        if not (query := query_of(request, requests.PeopleExport, PAGING)).story:
            raise web.HTTPBadRequest(text="Give story.")
        return await _send_rows(request, _PEOPLE_COLUMNS, self._queries.people_rows(query))

    async def _outlets(self, request: web.Request) -> web.StreamResponse:
        rows = self._queries.outlet_rows(query_of(request, requests.OutletsQuery, PAGING))
        return await _send_rows(request, _OUTLET_COLUMNS, rows)

    async def _alerts(self, request: web.Request) -> web.StreamResponse:
        rows = self._queries.alert_rows(query_of(request, requests.AlertsQuery, PAGING))
        return await _send_rows(request, _ALERT_COLUMNS, rows)

    async def _topics(self, request: web.Request) -> web.StreamResponse:
        rows = self._queries.topic_rows(query_of(request, requests.TopicsQuery, PAGING))
        return await _send_rows(request, _TOPIC_COLUMNS, rows)

    async def _topic_posts(self, request: web.Request) -> web.StreamResponse:
        query_of(request, NoQuery)
        return await _send_rows(request, _TOPIC_POST_COLUMNS, self._queries.topic_post_rows(request.match_info["id"]))

    async def _watches(self, request: web.Request) -> web.StreamResponse:
        rows = self._queries.watches(query_of(request, requests.PeriodQuery))["watches"]
        return await _send_rows(request, _WATCH_COLUMNS, rows)

    async def _watch_posts(self, request: web.Request) -> web.StreamResponse:
        watch_id, query = request.match_info["id"], query_of(request, requests.WatchPostsQuery, PAGING)
        return await _send_rows(request, _WATCH_POST_COLUMNS, self._queries.watch_post_rows(watch_id, query))

    async def _watch_people(self, request: web.Request) -> web.StreamResponse:
        watch_id, query = request.match_info["id"], query_of(request, requests.WatchPeopleQuery, PAGING)
        return await _send_rows(request, _PEOPLE_COLUMNS, self._queries.watch_people_rows(watch_id, query))

    async def _compare(self, request: web.Request) -> web.StreamResponse:
        chart = self._queries.compare(query_of(request, requests.CompareQuery))
        steps = enumerate(zip(*(one["posts"] for one in chart["series"]), strict=True))
        rows = ([chart["start"] + timedelta(seconds=step * chart["step_seconds"]), *posts] for step, posts in steps)
        return await _send_csv(request, ["start", *(one["label"] for one in chart["series"])], rows)

    async def _marks(self, request: web.Request) -> web.Response:
        query_of(request, NoQuery)
        return web.Response(body=self._queries.zipped_marks(), headers=_attachment(request, "application/zip"))

    def _extra_columns(self) -> list[str]:
        return [f"extra.{name}" for name in self._queries.extra_fields()[:_MOST_EXTRA_COLUMNS]]


async def _send_rows(request: web.Request, columns: Sequence[str], rows: Iterable[View]) -> web.StreamResponse:
    paths = [column.partition(".") for column in columns]

    def cells(row: View) -> list[object]:
        row = row | {name: ", ".join(row[name]) for name in _LISTS if name in row}
        return [(row[name] or {}).get(field) if dot else row[name] for name, dot, field in paths]

    return await _send_csv(request, columns, map(cells, rows))


async def _send_csv(request: web.Request, header: Sequence[str], rows: Iterable[list[object]]) -> web.StreamResponse:
    response = web.StreamResponse(headers=_attachment(request, "text/csv; charset=utf-8"))
    await response.prepare(request)
    try:
        await response.write(codecs.BOM_UTF8 + csv_rows([header]))
        for some in batched(rows, _ROWS_A_TURN):
            await response.write(csv_rows(some))
            await asyncio.sleep(0)
    except ConnectionError:
        pass
    return response


def _attachment(request: web.Request, kind: str) -> dict[str, str]:
    return {"Content-Type": kind, "Content-Disposition": f'attachment; filename="newsecho-{request.url.name}"'}
