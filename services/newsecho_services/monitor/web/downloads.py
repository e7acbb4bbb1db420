"""Stories and posts as CSV, and the marks as a zip file."""

import asyncio
import codecs
from collections.abc import Iterable, Iterator, Sequence

from aiohttp import web

from newsecho.core.iteration import batched
from newsecho.formats.match_csv import csv_rows
from newsecho.monitor.story import Story, headline, outlet_of
from newsecho_services.monitor.desk import Desk
from newsecho_services.monitor.web import views

_STORY_COLUMNS = (
    *("id", "title", "url", "outlets", "posts", "authors", "posts_last_hour", "repercussion"),
    *("first_post_at", "last_post_at", "by_text", "by_link", "came_first"),
)
_POST_COLUMNS = (
    *("post_id", "created_at", "author", "text", "score", "via", "led_by", "explanation", "mark"),
    *("story_id", "article_id", "title", "source", "url"),
)
_MARKS = {True: "right", False: "wrong", None: ""}
# Matching and other requests get a turn after this many rows.
_ROWS_A_TURN = 200


class Downloads:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/stories.csv", self._stories),
            web.get("/api/posts.csv", self._posts),
            web.get("/api/marks.zip", self._marks),
        ]

    async def _stories(self, request: web.Request) -> web.StreamResponse:
        return await _send_csv(request, _STORY_COLUMNS, map(self._story_row, self._ranked()))

    async def _posts(self, request: web.Request) -> web.StreamResponse:
        wanted = request.query.get("story")
        if wanted and wanted not in self._desk.monitor.stories:
            raise web.HTTPNotFound(text="There is no such story, or it has expired.")
        stories = [self._desk.monitor.stories[wanted]] if wanted else self._ranked()
        return await _send_csv(request, _POST_COLUMNS, self._post_rows(stories))

    async def _marks(self, request: web.Request) -> web.Response:
        return web.Response(body=self._desk.marks.zipped(), headers=_attachment(request, "application/zip"))

    def _ranked(self) -> list[Story]:
        return self._desk.monitor.ranked(len(self._desk.monitor.stories))

    def _story_row(self, story: Story) -> list[object]:
        view = views.story_view(story, self._desk.clock.now()) | views.ways(story.timeline)
        view["outlets"] = ", ".join(view["outlets"])
        return [view[column] for column in _STORY_COLUMNS]

    def _post_rows(self, stories: list[Story]) -> Iterator[Sequence[object]]:
        for story in stories:
            for one in story.timeline.mentions.copy():
                # It may have been deleted while earlier rows were sent.
                if one in self._desk.monitor.mentions_of(one.post_id):
                    article, mark = self._desk.article_of(one), _MARKS[self._desk.marks.of(one)]
                    yield (
                        *(one.post_id, views.moment(one.time), one.author, one.text, one.score, one.via, one.led_by),
                        *(one.explanation, mark, story.id, article.id, headline(article), outlet_of(article)),
                        article.url,
                    )


async def _send_csv(
    request: web.Request, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> web.StreamResponse:
    response = web.StreamResponse(headers=_attachment(request, "text/csv; charset=utf-8"))
    await response.prepare(request)
    try:
        await response.write(codecs.BOM_UTF8 + csv_rows([columns]))
        for some in batched(rows, _ROWS_A_TURN):
            await response.write(csv_rows(some))
            await asyncio.sleep(0)
    except ConnectionError:
        pass
    return response


def _attachment(request: web.Request, kind: str) -> dict[str, str]:
    return {"Content-Type": kind, "Content-Disposition": f'attachment; filename="newsecho-{request.url.name}"'}
