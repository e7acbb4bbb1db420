"""The list of topics, and the posts of one."""

from collections.abc import Iterable, Iterator

from newsecho.monitor.period import Steps
from newsecho.topics.talk import Talk
from newsecho.topics.topic import Topic
from newsecho_services.monitor import views
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.answers.requests import NotFoundError, TopicQuery, TopicsQuery
from newsecho_services.monitor.answers.scope import Scope
from newsecho_services.monitor.views import View

_STEPS, _SHORTEST_SECONDS = 24, 1800


def topics(context: Context, query: TopicsQuery) -> View:
    """A page of the topics that were under way in a period."""
    scope = context.scope(query)
    found = under_way(context, scope)
    listed, joined = _listed(found, query), sum(bool(topic.record.coverage) for topic in found)
    return {
        "period": scope.view(),
        **views.paging(query.offset, query.limit, len(listed)),
        "open": len(found) - joined,
        "joined": joined,
        "topics": [topic_row(topic) for topic in listed[query.offset : query.offset + query.limit]],
    }


def topic_rows(context: Context, query: TopicsQuery) -> Iterator[View]:
    """Every topic of the list. Each row is made when it is asked for, so none is out of date."""
    listed = _listed(under_way(context, context.scope(query)), query)
    return (topic_row(topic) for topic in listed if topic.id in context.topics and topic.posts)


def topic(context: Context, topic_id: str, query: TopicQuery) -> View:
    """A topic, with a page of its posts, earliest first."""
    talks = (found := _find(context, topic_id)).in_order()
    listed = [_post(talk) for talk in talks[query.offset : query.offset + query.limit]]
    return {"topic": topic_row(found), **views.paging(query.offset, query.limit, len(talks)), "posts": listed}


def post_rows(context: Context, topic_id: str) -> Iterator[View]:
    """Every post of a topic, earliest first, that still stands when its turn comes."""
    found = _find(context, topic_id)
    return map(_post, filter(None, (found.posts.get(talk.id) for talk in found.in_order())))


def under_way(context: Context, scope: Scope) -> list[Topic]:
    """The topics of a period that came before any article."""
    return [
        topic
        for topic in context.topics.values()
        if topic.came_first
        and (not scope.chosen or (topic.record.at < scope.period.end and topic.record.active >= scope.period.start))
    ]


def leading(among: Iterable[Topic]) -> dict[str, Topic]:
    """By a story's id, the topic that led its news by the longest."""
    latest_first = sorted(among, key=lambda one: one.earliest, reverse=True)
    return {one.record.coverage.story_id: one for one in latest_first if one.came_first and one.record.coverage}


def topic_row(topic: Topic) -> View:
    """A topic with its chart and its most typical post."""
    times = [(talk.time, 1) for talk in topic.posts.values()]
    times += [(60.0 * minute, count) for minute, count in topic.record.unkept.items()]
    first, last, coverage = min(times)[0], max(times)[0], topic.record.coverage
    steps = Steps.covering(first, max(last, first + _SHORTEST_SECONDS), _STEPS)
    return views.topic_fields(topic) | {
        "last_post_at": views.moment(last),
        "typical_post": _post(topic.summary().typical),
        "title": coverage and coverage.title,
        "published": coverage and views.moment(coverage.published),
        "timeline": views.series(steps, posts=steps.sums(times)),
    }


def _find(context: Context, topic_id: str) -> Topic:
    if (found := context.topics.get(topic_id)) is None:
        raise NotFoundError("There is no such topic, or it has expired.")
    return found


def _listed(found: Iterable[Topic], query: TopicsQuery) -> list[Topic]:
    shown = (one for one in found if query.show in ("all", "joined" if one.record.coverage else "open"))
    by_size = query.order == "authors"
    return sorted(shown, key=lambda one: (len(one.authors) * by_size, one.record.at), reverse=True)


def _post(talk: Talk) -> View:
    fields = {name: getattr(talk, name) for name in ("author", "handle", "permalink")}
    return {"post_id": talk.id, "created_at": views.moment(talk.time), "text": views.unescaped(talk.text), **fields}
