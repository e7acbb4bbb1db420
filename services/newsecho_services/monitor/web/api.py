"""The JSON API."""

import heapq
from typing import Annotated, Literal, TypeVar

import msgspec
import prometheus_client
from aiohttp import web

from newsecho.monitor.digest import top_posts
from newsecho.monitor.story import Story, headline, outlet_of
from newsecho.monitor.timeline import Mention, Timeline
from newsecho.text.terms import strip_accents
from newsecho_services.monitor.desk import Desk
from newsecho_services.monitor.web import views
from newsecho_services.monitor.web.text_matcher import TextMatcher

_Request = TypeVar("_Request")
_Limit = Annotated[int, msgspec.Meta(ge=1, le=200)]

_SPARKLINE_SECONDS, _SPARKLINE_STEPS, _TIMELINE_STEPS = 6 * 3600, 24, 60
_WORDS = 10


class _StoriesQuery(msgspec.Struct, forbid_unknown_fields=True):
    order: Literal["now", "total"] = "now"
    search: str = ""
    limit: _Limit = 40


class _StoryQuery(msgspec.Struct, forbid_unknown_fields=True):
    article: str = ""


class _PostsQuery(_StoryQuery):
    order: Literal["top", "latest", "earliest", "doubtful"] = "top"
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
    def __init__(self, desk: Desk, text_matcher: TextMatcher) -> None:
        self._desk = desk
        self._text_matcher = text_matcher

    def routes(self) -> list[web.RouteDef]:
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
        desk = self._desk
        return _json(
            now=views.moment(desk.clock.now()),
            live=desk.clock.running,
            articles=len(self._text_matcher.window),
            posts_seen=desk.posts_seen,
            posts_matched=len(desk.monitor),
            marks=len(desk.marks),
            languages=self._text_matcher.languages,
        )

    async def _stories(self, request: web.Request) -> web.Response:
        query, now = _query(request, _StoriesQuery), self._desk.clock.now()
        stories = self._desk.monitor.with_posts()
        if wanted := _folded(query.search).split():
            stories = [story for story in stories if all(map(_searched_text(story).__contains__, wanted))]
        start = min([story.timeline.times[0] for story in stories], default=now) - 60
        if query.order == "now":
            start = max(start, now - _SPARKLINE_SECONDS)
        measure = Timeline.standing if query.order == "now" else len
        rows = [
            views.story_view(story, now) | {"sparkline": views.series(story.timeline, start, now, _SPARKLINE_STEPS)}
            for story in heapq.nlargest(query.limit, stories, key=lambda story: measure(story.timeline))
        ]
        return _json(total=len(stories), stories=rows)

    async def _story(self, request: web.Request) -> web.Response:
        story, timeline = self._chosen(request, _query(request, _StoryQuery))
        now = self._desk.clock.now()
        start = min([*story.timeline.times[:1], now - 1800])
        # A story that is long over would be squeezed against the left edge.
        end = min([now, *(last + max(last - start, 3600) for last in story.timeline.times[-1:])])
        return _json(
            **views.story_view(story, now) | views.counts(timeline, now) | views.ways(timeline),
            timeline=views.series(timeline, start, end, _TIMELINE_STEPS, authors=True),
            words=self._desk.alerter.words(timeline.mentions, _WORDS),
            articles=views.articles_view(story),
        )

    async def _posts(self, request: web.Request) -> web.Response:
        query = _query(request, _PostsQuery)
        _, timeline = self._chosen(request, query)
        posts = [
            views.post_view(mention, self._desk.article_of(mention))
            | {"posted_by": copies, "right": self._desk.marks.of(mention)}
            for mention, copies in _select(timeline.mentions, query)
        ]
        return _json(total=len(timeline), posts=posts)

    async def _alerts(self, request: web.Request) -> web.Response:
        return _json(alerts=self._desk.alerts(_query(request, _AlertsQuery).limit))

    async def _try(self, request: web.Request) -> web.Response:
        tried, window = await _body(request, _Text), self._text_matcher.window
        decisions = self._text_matcher(tried.text, tried.lang)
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
        for mention in self._desk.monitor.mentions_of(mark.post_id):
            if mention.article_id == mark.article_id:
                self._desk.mark(mention, mark.right)
                return _json(marks=len(self._desk.marks))
        raise web.HTTPNotFound(text="That post is not matched to that article any more.")

    def _chosen(self, request: web.Request, query: _StoryQuery) -> tuple[Story, Timeline]:
        story = self._desk.monitor.stories.get(request.match_info["id"])
        if story is None or (query.article and query.article not in story.articles):
            raise web.HTTPNotFound(text="There is no such story or article, or it has expired.")
        return story, story.timeline_of(query.article) if query.article else story.timeline


def _select(mentions: list[Mention], query: _PostsQuery) -> list[tuple[Mention, int | None]]:
    if query.ids:
        wanted = set(query.ids.split(","))
        mentions = [mention for mention in mentions if mention.id in wanted]
    elif query.order == "top":
        return list(top_posts(mentions, query.limit))
    elif query.order == "latest":
        mentions = mentions[: -query.limit - 1 : -1]
    elif query.order == "doubtful":
        mentions = heapq.nsmallest(query.limit, mentions, key=lambda mention: mention.score)
    return [(mention, None) for mention in mentions[: query.limit]]


def _searched_text(story: Story) -> str:
    return _folded(" ".join(f"{headline(article)} {outlet_of(article)}" for article in story.articles.values()))


def _folded(text: str) -> str:
    return strip_accents(text).casefold()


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
