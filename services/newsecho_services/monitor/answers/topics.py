"""The list of topics, and the posts of one."""

from newsecho.monitor.period import Steps
from newsecho.topics.talk import Talk
from newsecho.topics.topic import Topic
from newsecho_services.monitor import views
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.answers.requests import NotFoundError, TopicQuery, TopicsQuery
from newsecho_services.monitor.views import View

_STEPS, _SHORTEST_SECONDS = 24, 1800


def topics(context: Context, query: TopicsQuery) -> View:
    """A page of the topics that were under way in a period."""
    scope = context.scope(query)
    found = [
        topic
        for topic in context.topics.values()
        if topic.came_first
        and (not scope.chosen or (topic.record.at < scope.period.end and topic.record.active >= scope.period.start))
    ]
    joined = [topic for topic in found if topic.record.coverage]
    shown = {"all": found, "joined": joined, "open": [topic for topic in found if not topic.record.coverage]}
    by_size = query.order == "authors"
    listed = sorted(shown[query.show], key=lambda one: (len(one.authors) * by_size, one.record.at), reverse=True)
    return {
        "period": scope.view(),
        **views.paging(query.offset, query.limit, len(listed)),
        "open": len(shown["open"]),
        "joined": len(joined),
        "topics": [_row(topic) for topic in listed[query.offset : query.offset + query.limit]],
    }


def topic(context: Context, topic_id: str, query: TopicQuery) -> View:
    """A topic, with a page of its posts, earliest first."""
    if (found := context.topics.get(topic_id)) is None:
        raise NotFoundError("There is no such topic, or it has expired.")
    talks = found.in_order()
    listed = [_post(talk) for talk in talks[query.offset : query.offset + query.limit]]
    return {"topic": _row(found), **views.paging(query.offset, query.limit, len(talks)), "posts": listed}


def leading(context: Context, story_id: str) -> View | None:
    """The topic that led a story's news by the longest, if any did."""
    joined = [
        topic
        for topic in context.topics.values()
        if topic.came_first and topic.record.coverage and topic.record.coverage.story_id == story_id
    ]
    return views.topic_fields(min(joined, key=lambda one: one.first_post_at)) if joined else None


def _row(topic: Topic) -> View:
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


def _post(talk: Talk) -> View:
    fields = {name: getattr(talk, name) for name in ("author", "handle", "permalink")}
    return {"post_id": talk.id, "created_at": views.moment(talk.time), "text": views.unescaped(talk.text), **fields}
