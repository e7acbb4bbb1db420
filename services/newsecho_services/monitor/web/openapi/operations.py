"""What each route takes and gives. A test holds this table to the server's real routes."""

from collections.abc import Collection
from typing import Annotated, Any, NamedTuple

import msgspec

from newsecho.core.records import Article, Post
from newsecho_services.monitor.answers import requests
from newsecho_services.monitor.answers.shapes import alerts, common, outlets, overview, posts, stories, topics, watches
from newsecho_services.monitor.forms import RuleForm, WatchForm
from newsecho_services.monitor.web.api import MarkForm, SettingsForm, TextForm
from newsecho_services.monitor.web.parameters import NoQuery
from newsecho_services.monitor.web.records_api import MOST_ARTICLES, MOST_POSTS, Matches, Stored
from newsecho_services.monitor.web.report import ReportQuery


class ArticlesBody(msgspec.Struct, forbid_unknown_fields=True):
    """Articles, edits and removals. This is their plain form, and any that a JSON Lines file may have is read too."""

    articles: Annotated[list[Article], msgspec.Meta(max_length=MOST_ARTICLES)]


class PostsBody(msgspec.Struct, forbid_unknown_fields=True):
    """Posts, edits and deletions. This is their plain form, and any that a JSON Lines file may have is read too."""

    posts: Annotated[list[Post], msgspec.Meta(max_length=MOST_POSTS)]


class MatchBody(msgspec.Struct, forbid_unknown_fields=True):
    """Posts as /api/posts takes them, or bare texts. One with no id takes its position."""

    posts: Annotated[list[Post | str], msgspec.Meta(max_length=MOST_POSTS)]


class Operation(NamedTuple):
    """One method of one path."""

    summary: str
    # The type of its JSON answer, or else the answer's media type.
    answer: Any
    query: type[msgspec.Struct] = NoQuery
    body: type[msgspec.Struct] | None = None
    # Fields of `query` that it refuses.
    refused: Collection[str] = ()
    # The statuses that it can give beyond those of every route of its kind.
    errors: tuple[int, ...] = ()


def _export(summary: str, query: type[msgspec.Struct]) -> Operation:
    return Operation(f"Export {summary}", "text/csv", query, refused=requests.PAGING)


OPERATIONS = {
    "POST /api/articles": Operation("Add, edit or delete articles", Stored, body=ArticlesBody, errors=(409, 429)),
    "POST /api/posts": Operation("Store and count posts", Stored, body=PostsBody, errors=(409, 429)),
    "POST /api/match": Operation("Match posts, and remember nothing", Matches, body=MatchBody, errors=(429,)),
    "POST /api/try": Operation("Find the stories nearest to a text", posts.Tried, body=TextForm),
    "GET /api/status": Operation("Get the clock, the totals and the sources' health", overview.Status),
    "GET /api/overview": Operation("Get the totals of a period", overview.Overview, requests.PeriodQuery),
    "GET /api/stories": Operation("List the stories", stories.Stories, requests.StoriesQuery),
    "GET /api/stories/{id}": Operation("Get a story", stories.Story, requests.StoryQuery),
    "GET /api/stories/{id}/posts": Operation("List a story's posts", posts.StoryPosts, requests.PostsQuery),
    "GET /api/stories/{id}/people": Operation("List a story's authors", posts.People, requests.PeopleQuery),
    "GET /api/topics": Operation("List the topics", topics.Topics, requests.TopicsQuery),
    "GET /api/topics/{id}": Operation("Get a topic and its posts", topics.TopicPosts, requests.TopicQuery),
    "GET /api/watches": Operation("List the watches", watches.Watches, requests.PeriodQuery),
    "POST /api/watches": Operation("Add a watch", watches.Watch, body=WatchForm),
    "GET /api/watches/{id}": Operation("Get a watch", watches.Watch, requests.PeriodQuery),
    "PUT /api/watches/{id}": Operation("Change a watch", watches.Watch, body=WatchForm),
    "DELETE /api/watches/{id}": Operation("Remove a watch", common.Removed),
    "GET /api/watches/{id}/posts": Operation("List a watch's posts", watches.WatchPosts, requests.WatchPostsQuery),
    "GET /api/watches/{id}/people": Operation("List a watch's authors", posts.People, requests.WatchPeopleQuery),
    "GET /api/rules": Operation("List the alert rules", alerts.Rules),
    "POST /api/rules": Operation("Add a rule", alerts.Rule, body=RuleForm),
    "POST /api/rules/preview": Operation("Find what a rule would have raised", alerts.Preview, body=RuleForm),
    "PUT /api/rules/{id}": Operation("Change a rule", alerts.Rule, body=RuleForm),
    "DELETE /api/rules/{id}": Operation("Remove a rule", common.Removed),
    "GET /api/outlets": Operation("List the outlets", outlets.Outlets, requests.OutletsQuery),
    "GET /api/compare": Operation("Compare stories and outlets", outlets.Comparison, requests.CompareQuery),
    "GET /api/alerts": Operation("List the alerts", alerts.Alerts, requests.AlertsQuery),
    "GET /api/settings": Operation("Get your own outlets", outlets.OurOutlets),
    "POST /api/settings": Operation("Name your own outlets", outlets.OurOutlets, body=SettingsForm),
    "POST /api/marks": Operation("Mark a match right or wrong", posts.Marked, body=MarkForm),
    "GET /api/stories.csv": _export("the stories", requests.StoriesQuery),
    "GET /api/posts.csv": _export("the posts of some stories", requests.PostsExport),
    "GET /api/people.csv": _export("a story's authors", requests.PeopleExport),
    "GET /api/outlets.csv": _export("the outlets", requests.OutletsQuery),
    "GET /api/compare.csv": _export("a comparison", requests.CompareQuery),
    "GET /api/alerts.csv": _export("the alerts", requests.AlertsQuery),
    "GET /api/topics.csv": _export("the topics", requests.TopicsQuery),
    "GET /api/topics/{id}/posts.csv": _export("a topic's posts", NoQuery),
    "GET /api/watches.csv": _export("the watches", requests.PeriodQuery),
    "GET /api/watches/{id}/posts.csv": _export("a watch's posts", requests.WatchPostsQuery),
    "GET /api/watches/{id}/people.csv": _export("a watch's authors", requests.WatchPeopleQuery),
    "GET /api/marks.zip": Operation("Export the marks", "application/zip"),
    "GET /api/report": Operation("Make the report of a period", "text/html", ReportQuery),
    "GET /api/openapi.json": Operation("Get this document", dict[str, Any]),
    "GET /metrics": Operation("Get the metrics, for Prometheus", "text/plain"),
    "GET /healthz": Operation("See that the server is up", common.Health),
}
