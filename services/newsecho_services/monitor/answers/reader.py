"""All that can be asked of a state, whether or not this process is the monitor that writes it."""

import math
from collections.abc import Iterator

import msgspec

from newsecho.monitor.mention import UNDATED
from newsecho_services.monitor import views
from newsecho_services.monitor.answers import outlets, posts, requests, stories, topics, watches
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.store.archive import ALL_TIME
from newsecho_services.monitor.views import View


class Reader:
    """Answers are plain values, which must not be changed. The rows of an export are made as they are asked for.

    A query raises InputError if it is malformed, and `NotFoundError` if it names what is not there.
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    def status(self) -> View:
        """The time, the totals, and how far back posts and counts go."""
        context = self._current()
        counts, limits, alert = context.counts, context.limits(), context.archive.last_raised()
        undated = (story.timeline.span(-math.inf, UNDATED).stop for story in counts.stories.values())
        return {
            "now": views.moment(limits.now),
            "live": counts.clock.running,
            "posts_matched": len(counts),
            "dated": context.has_dates(),
            "undated_posts": 0 if counts.clock.running else sum(undated),
            "ours": list(context.ours),
            "counts_from": views.moment(limits.counts_from),
            "posts_from": views.moment(limits.posts_from) if limits.posts_from > UNDATED else None,
            "alerts": context.archive.count_alerts(),
            "latest_alert": alert and {name: getattr(alert, name) for name in ("id", "at", "title", "story_id")},
        }

    def settings(self) -> View:
        """The user's own outlets, and the names that there are to choose from."""
        context = self._current()
        names = filter(None, (outlet.source for outlet in context.outlets().values()))
        return {"ours": list(context.ours), "outlets": sorted(names, key=str.casefold)}

    def overview(self, query: requests.PeriodQuery) -> View:
        """The totals of a period, and the user's own outlets' part in them."""
        return outlets.overview(self._current(), query)

    def stories(self, query: requests.StoriesQuery) -> View:
        """A page of the stories."""
        return stories.stories(self._current(), query)

    def story(self, story_id: str, query: requests.StoryQuery) -> View:
        """The figures of a story, or of one article or outlet in it."""
        return stories.story(self._current(), story_id, query)

    def posts(self, story_id: str, query: requests.PostsQuery) -> View:
        """A page of a story's posts."""
        return posts.posts(self._current(), story_id, query)

    def people(self, story_id: str, query: requests.PeopleQuery) -> View:
        """A page of a story's authors."""
        return posts.people(self._current(), story_id, query)

    def outlets(self, query: requests.OutletsQuery) -> View:
        """A page of the outlets."""
        return outlets.outlets(self._current(), query)

    def compare(self, query: requests.CompareQuery) -> View:
        """The posts of some stories and outlets, over the same steps."""
        return outlets.compare(self._current(), query)

    def alerts(self, query: requests.AlertsQuery) -> View:
        """A page of the alerts, latest first."""
        scope, archive = self._current().scope(query), self._context.archive
        period, subject = scope.period if scope.chosen else ALL_TIME, query.story or query.watch
        return {
            "period": scope.view(),
            **views.paging(query.offset, query.limit, archive.count_alerts(period, subject)),
            "alerts": archive.alerts(query.limit, query.offset, period, subject),
        }

    def topics(self, query: requests.TopicsQuery) -> View:
        """A page of the topics."""
        return topics.topics(self._current(), query)

    def topic(self, topic_id: str, query: requests.TopicQuery) -> View:
        """A topic, with a page of its posts."""
        return topics.topic(self._current(), topic_id, query)

    def watches(self, query: requests.PeriodQuery) -> View:
        """All the watches."""
        return watches.watches(self._current(), query)

    def watch(self, watch_id: str, query: requests.PeriodQuery) -> View:
        """The figures of a watch."""
        return watches.watch(self._current(), watch_id, query)

    def watch_posts(self, watch_id: str, query: requests.WatchPostsQuery) -> View:
        """A page of a watch's posts."""
        return watches.posts(self._current(), watch_id, query)

    def watch_people(self, watch_id: str, query: requests.WatchPeopleQuery) -> View:
        """A page of a watch's authors."""
        return watches.people(self._current(), watch_id, query)

    def watch_post_rows(self, watch_id: str, query: requests.WatchPostsQuery) -> Iterator[View]:
        """Every post of a watch."""
        return watches.post_rows(self._current(), watch_id, query)

    def watch_people_rows(self, watch_id: str, query: requests.WatchPeopleQuery) -> Iterator[View]:
        """Every author of a watch."""
        return watches.people_rows(self._current(), watch_id, query)

    def story_rows(self, query: requests.StoriesQuery) -> Iterator[View]:
        """Every story of the list."""
        return stories.story_rows(self._current(), query)

    def post_rows(self, query: requests.PostsExport) -> Iterator[View]:
        """Every post of the view."""
        return posts.post_rows(self._current(), query)

    def people_rows(self, query: requests.PeopleExport) -> Iterator[View]:
        """Every author of a story."""
        return posts.people_rows(self._current(), query.story, query)

    def outlet_rows(self, query: requests.OutletsQuery) -> Iterator[View]:
        """Every outlet of the table."""
        return outlets.outlet_rows(self._current(), query)

    def alert_rows(self, query: requests.AlertsQuery) -> Iterator[View]:
        """Every alert of the list."""
        every = self.alerts(msgspec.structs.replace(query, limit=-1))["alerts"]
        return (
            msgspec.structs.asdict(alert) | {"watch_id": alert.watch_id or None, "topic_id": alert.topic_id or None}
            for alert in every
        )

    def topic_rows(self, query: requests.TopicsQuery) -> Iterator[View]:
        """Every topic of the list."""
        return topics.topic_rows(self._current(), query)

    def topic_post_rows(self, topic_id: str) -> Iterator[View]:
        """Every post of a topic."""
        return topics.post_rows(self._current(), topic_id)

    def extra_fields(self) -> list[str]:
        """The names of the articles' own fields, the most used first."""
        return self._current().archive.extra_fields()

    def _current(self) -> Context:
        return self._context
