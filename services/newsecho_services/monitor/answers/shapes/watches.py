"""Watches and their posts."""

from datetime import datetime

from msgspec import Struct

from newsecho_services.monitor.answers.shapes.common import Period, PeriodPage, Series, Timeline
from newsecho_services.monitor.answers.shapes.posts import PostFields


class _Watch(Struct):
    id: str
    name: str
    sentence: str
    words: list[str]
    all_words: list[str]
    without_words: list[str]
    sentence_words: list[str]
    sentence_names: list[str]
    since: datetime | None
    posts: int
    authors: int
    authors_estimated: bool
    posts_last_hour: int
    first_post_at: datetime | None
    last_post_at: datetime | None


class WatchRow(_Watch):
    """A watch in the list."""

    sparkline: Series | None


class Watches(Struct):
    """All the watches."""

    period: Period
    watches: list[WatchRow]


class WatchStory(Struct):
    """A story that some of a watch's posts were matched to."""

    id: str
    title: str | None
    posts: int


class Watch(_Watch):
    """The figures of a watch."""

    period: Period
    timeline: Timeline | None
    people_say: list[str]
    unmatched: int
    stories: list[WatchStory]


class WatchPost(PostFields):
    """A post of a watch, with its story if it has one."""

    story_id: str | None
    title: str | None


class WatchPosts(PeriodPage):
    """A page of a watch's posts."""

    posts: list[WatchPost]
