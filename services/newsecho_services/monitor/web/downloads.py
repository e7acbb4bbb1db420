"""Stories and posts as CSV, and the marks as a zip file."""

import asyncio
import codecs
from collections.abc import Iterable, Sequence
from operator import itemgetter

from aiohttp import web

from newsecho.core.iteration import batched
from newsecho.formats.match_csv import csv_rows
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.views import View

_STORY_COLUMNS = (
    *("id", "title", "url", "outlets", "posts", "authors", "posts_last_hour", "repercussion"),
    *("first_post_at", "last_post_at", "by_text", "by_link", "came_first"),
)
_POST_COLUMNS = (
    *("post_id", "created_at", "author", "text", "score", "via", "led_by", "explanation", "mark"),
    *("story_id", "article_id", "title", "source", "url"),
)
# Matching and other requests get a turn after this many rows.
_ROWS_A_TURN = 200


class Downloads:
    """The exports. CSV is streamed, so that matching goes on meanwhile."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries

    def routes(self) -> list[web.RouteDef]:
        """One for each export."""
        return [
            web.get("/api/stories.csv", self._stories),
            web.get("/api/posts.csv", self._posts),
            web.get("/api/marks.zip", self._marks),
        ]

    async def _stories(self, request: web.Request) -> web.StreamResponse:
        rows = (row | {"outlets": ", ".join(row["outlets"])} for row in self._queries.story_rows())
        return await _send_csv(request, _STORY_COLUMNS, rows)

    async def _posts(self, request: web.Request) -> web.StreamResponse:
        return await _send_csv(request, _POST_COLUMNS, self._queries.post_rows(request.query.get("story", "")))

    async def _marks(self, request: web.Request) -> web.Response:
        return web.Response(body=self._queries.zipped_marks(), headers=_attachment(request, "application/zip"))


async def _send_csv(request: web.Request, columns: Sequence[str], rows: Iterable[View]) -> web.StreamResponse:
    response = web.StreamResponse(headers=_attachment(request, "text/csv; charset=utf-8"))
    await response.prepare(request)
    try:
        await response.write(codecs.BOM_UTF8 + csv_rows([columns]))
        for some in batched(map(itemgetter(*columns), rows), _ROWS_A_TURN):
            await response.write(csv_rows(some))
            await asyncio.sleep(0)
    except ConnectionError:
        pass
    return response


def _attachment(request: web.Request, kind: str) -> dict[str, str]:
    return {"Content-Type": kind, "Content-Disposition": f'attachment; filename="newsecho-{request.url.name}"'}
