"""The JSON API."""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import prometheus_client
from aiohttp import web
from aiohttp.typedefs import Handler

from newsecho_services.monitor import views
from newsecho_services.monitor.answers import requests
from newsecho_services.monitor.forms import RuleForm, WatchForm
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.web.parameters import NoQuery, body_of, query_of
from newsecho_services.monitor.web.text_matcher import TextMatcher


class TextForm(msgspec.Struct, forbid_unknown_fields=True):
    """A text to try against the window, in a language if that is known."""

    text: Annotated[str, msgspec.Meta(max_length=25_000)]
    lang: Annotated[str, msgspec.Meta(max_length=35)] | None = None


class MarkForm(msgspec.Struct, forbid_unknown_fields=True):
    """A mark on a post for the story of an article. A `right` of null takes it back."""

    post_id: str
    article_id: str
    right: bool | None
    move_to: str | None = None


class SettingsForm(msgspec.Struct, forbid_unknown_fields=True):
    """The names or sites of the user's own outlets."""

    ours: list[str]


class Api:
    """Checks each request's parameters, and answers it from the queries."""

    def __init__(self, queries: Queries, text_matcher: TextMatcher) -> None:
        self._queries = queries
        self._text_matcher = text_matcher

    def routes(self) -> list[web.RouteDef]:
        """The JSON routes, and /metrics."""
        queries = self._queries
        return [
            web.get("/api/status", self._status),
            web.get("/api/overview", _answering(queries.overview, requests.PeriodQuery)),
            web.get("/api/stories", _answering(queries.stories, requests.StoriesQuery)),
            web.get("/api/stories/{id}", _answering(queries.story, requests.StoryQuery)),
            web.get("/api/stories/{id}/posts", _answering(queries.posts, requests.PostsQuery)),
            web.get("/api/stories/{id}/people", _answering(queries.people, requests.PeopleQuery)),
            web.get("/api/topics", _answering(queries.topics, requests.TopicsQuery)),
            web.get("/api/topics/{id}", _answering(queries.topic, requests.TopicQuery)),
            web.get("/api/watches", _answering(queries.watches, requests.PeriodQuery)),
            web.post("/api/watches", self._put_watch),
            web.get("/api/watches/{id}", _answering(queries.watch, requests.PeriodQuery)),
            web.put("/api/watches/{id}", self._put_watch),
            web.delete("/api/watches/{id}", _answering(lambda key, _: queries.remove_watch(key), NoQuery)),
            web.get("/api/watches/{id}/posts", _answering(queries.watch_posts, requests.WatchPostsQuery)),
            web.get("/api/watches/{id}/people", _answering(queries.watch_people, requests.WatchPeopleQuery)),
            web.get("/api/rules", _answering(lambda _: queries.rules(), NoQuery)),
            web.post("/api/rules", self._put_rule),
            web.post("/api/rules/preview", self._preview),
            web.put("/api/rules/{id}", self._put_rule),
            web.delete("/api/rules/{id}", _answering(lambda key, _: queries.remove_rule(key), NoQuery)),
            web.get("/api/outlets", _answering(queries.outlets, requests.OutletsQuery)),
            web.get("/api/compare", _answering(queries.compare, requests.CompareQuery)),
            web.get("/api/alerts", _answering(queries.alerts, requests.AlertsQuery)),
            web.get("/api/settings", _answering(lambda _: queries.settings(), NoQuery)),
            web.post("/api/settings", self._settings),
            web.post("/api/try", self._try),
            web.post("/api/marks", self._mark),
            web.get("/metrics", _metrics),
        ]

    async def _status(self, request: web.Request) -> web.Response:
        query_of(request, NoQuery)
        matcher = self._text_matcher
        return _json(**self._queries.status(), articles=len(matcher.window), languages=matcher.languages)

    async def _settings(self, request: web.Request) -> web.Response:
        return _json(**self._queries.set_ours((await body_of(request, SettingsForm)).ours))

    async def _put_watch(self, request: web.Request) -> web.Response:
        return _json(**await self._queries.put_watch(await body_of(request, WatchForm), request.match_info.get("id")))

    async def _put_rule(self, request: web.Request) -> web.Response:
        return _json(**self._queries.put_rule(await body_of(request, RuleForm), request.match_info.get("id")))

    async def _preview(self, request: web.Request) -> web.Response:
        return _json(**self._queries.preview(await body_of(request, RuleForm)))

    async def _try(self, request: web.Request) -> web.Response:
        tried, window = await body_of(request, TextForm), self._text_matcher.window
        decisions = self._text_matcher.decide(tried.text, tried.lang)
        candidates = [
            {"story_id": match.story_id, "score": match.score, "via": match.via}
            | {"matches": match.score >= self._text_matcher.threshold}
            | views.explained(tried.text, window[slot].article, match.explanation if match.via == "text" else ())
            for match in decisions.matches.get(0, [])
            if (slot := window.slot_of(match.article_id)) is not None
        ]
        reason = "low_score" if candidates and not candidates[0]["matches"] else decisions.reason(0).name.lower()
        return _json(threshold=self._text_matcher.threshold, reason=reason, candidates=candidates)

    async def _mark(self, request: web.Request) -> web.Response:
        mark = await body_of(request, MarkForm)
        return _json(**self._queries.mark(mark.post_id, mark.article_id, mark.right, mark.move_to))


def _answering(ask: Callable[..., views.View], kind: type[Any]) -> Handler:
    """A handler that gives a query the id in the path, if there is one, and the parameters."""

    async def answer(request: web.Request) -> web.Response:
        return _json(**ask(*request.match_info.values(), query_of(request, kind)))

    return answer


def _json(**fields: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(fields), content_type="application/json")


async def _metrics(_: web.Request) -> web.Response:
    headers = {"Content-Type": prometheus_client.CONTENT_TYPE_LATEST}
    return web.Response(body=prometheus_client.generate_latest(), headers=headers)
