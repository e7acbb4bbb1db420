"""The JSON API."""

from typing import Annotated, TypeVar

import msgspec
import prometheus_client
from aiohttp import web

from newsecho_services.monitor import views
from newsecho_services.monitor.queries import PostOrder, Queries, StoryOrder
from newsecho_services.monitor.web.text_matcher import TextMatcher

_Request = TypeVar("_Request")
_Limit = Annotated[int, msgspec.Meta(ge=1, le=200)]


class _StoriesQuery(msgspec.Struct, forbid_unknown_fields=True):
    order: StoryOrder = "now"
    search: str = ""
    limit: _Limit = 40


class _StoryQuery(msgspec.Struct, forbid_unknown_fields=True):
    article: str = ""


class _PostsQuery(_StoryQuery):
    order: PostOrder = "top"
    limit: _Limit = 20
    # Match ids with commas between: those posts, if they are still there.
    ids: str = ""


class _AlertsQuery(msgspec.Struct, forbid_unknown_fields=True):
    limit: _Limit = 50


class _Text(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(max_length=25_000)]
    lang: Annotated[str, msgspec.Meta(max_length=35)] | None = None


class _Mark(msgspec.Struct):
    post_id: str
    article_id: str
    right: bool | None


class Api:
    """Checks each request's parameters, and answers it from the queries."""

    def __init__(self, queries: Queries, text_matcher: TextMatcher) -> None:
        self._queries = queries
        self._text_matcher = text_matcher

    def routes(self) -> list[web.RouteDef]:
        """The JSON routes, and /metrics."""
        return [
            web.get("/api/status", self._status),
            web.get("/api/stories", self._stories),
            web.get("/api/stories/{id}", self._story),
            web.get("/api/stories/{id}/posts", self._posts),
            web.get("/api/alerts", self._alerts),
            web.post("/api/try", self._try),
            web.post("/api/marks", self._mark),
            web.get("/metrics", _metrics),
        ]

    async def _status(self, _: web.Request) -> web.Response:
        matcher = self._text_matcher
        return _json(**self._queries.status(), articles=len(matcher.window), languages=matcher.languages)

    async def _stories(self, request: web.Request) -> web.Response:
        query = _query(request, _StoriesQuery)
        return _json(**self._queries.stories(query.order, query.search, query.limit))

    async def _story(self, request: web.Request) -> web.Response:
        return _json(**self._queries.story(request.match_info["id"], _query(request, _StoryQuery).article))

    async def _posts(self, request: web.Request) -> web.Response:
        query = _query(request, _PostsQuery)
        ids = set(query.ids.split(",")) if query.ids else ()
        return _json(**self._queries.posts(request.match_info["id"], query.article, query.order, query.limit, ids))

    async def _alerts(self, request: web.Request) -> web.Response:
        return _json(alerts=self._queries.archive.alerts(_query(request, _AlertsQuery).limit))

    async def _try(self, request: web.Request) -> web.Response:
        tried, window = await _body(request, _Text), self._text_matcher.window
        decisions = self._text_matcher.decide(tried.text, tried.lang)
        candidates = [
            {"story_id": match.story_id, "score": match.score, "via": match.via}
            | {"matches": match.score >= self._text_matcher.threshold}
            | views.explained(tried.text, window[slot].article, match.explanation)
            for match in decisions.matches.get(0, [])
            if (slot := window.slot_of(match.article_id)) is not None
        ]
        reason = "low_score" if candidates and not candidates[0]["matches"] else decisions.reason(0).name.lower()
        return _json(threshold=self._text_matcher.threshold, reason=reason, candidates=candidates)

    async def _mark(self, request: web.Request) -> web.Response:
        mark = await _body(request, _Mark)
        return _json(**self._queries.mark(mark.post_id, mark.article_id, mark.right))


def _query(request: web.Request, kind: type[_Request]) -> _Request:
    try:
        return msgspec.convert(dict(request.query), kind, strict=False)
    except msgspec.ValidationError as error:
        raise web.HTTPBadRequest(text=str(error)) from None


async def _body(request: web.Request, kind: type[_Request]) -> _Request:
    # A form on another site cannot send this type.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send Content-Type: application/json.")
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (ValueError, RecursionError) as error:
        raise web.HTTPBadRequest(text=str(error)) from None


def _json(**fields: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(fields), content_type="application/json")


async def _metrics(_: web.Request) -> web.Response:
    headers = {"Content-Type": prometheus_client.CONTENT_TYPE_LATEST}
    return web.Response(body=prometheus_client.generate_latest(), headers=headers)
