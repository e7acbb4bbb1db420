"""Topics and their posts."""

from datetime import datetime

from msgspec import Struct

from newsecho_services.monitor.answers.shapes.common import Page, PeriodPage, Series


class Topic(Struct):
    """A burst of posts that no article covered. If one has since, `story_id` names its story."""

    id: str
    at: datetime
    words: list[str]
    posts: int
    authors: int
    copied: bool
    first_post_at: datetime
    typical_post_id: str
    story_id: str | None
    article_id: str | None
    led_by: float | None


class TopicPost(Struct):
    """A post of a topic."""

    post_id: str
    created_at: datetime | None
    text: str
    author: str | None
    handle: str | None
    permalink: str | None


class TopicRow(Topic):
    """A topic with its chart, and the article that covers it if one does."""

    last_post_at: datetime
    typical_post: TopicPost
    title: str | None
    published: datetime | None
    timeline: Series


class Topics(PeriodPage):
    """A page of the topics, and how many there are of each kind."""

    open: int
    joined: int
    topics: list[TopicRow]


class TopicPosts(Page):
    """A topic, with a page of its posts."""

    topic: TopicRow
    posts: list[TopicPost]
