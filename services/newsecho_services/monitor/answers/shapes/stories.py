"""Stories and their articles."""

from datetime import datetime

from msgspec import Struct

from newsecho_services.monitor.answers.shapes.common import Counts, Period, PeriodPage, Series, Timeline
from newsecho_services.monitor.answers.shapes.topics import TopicRow


class OurCoverage(Struct):
    """How your own outlets covered a story."""

    published: datetime | None
    first: bool
    behind_seconds: float | None
    posts: int
    by_link: int


class _Story(Counts):
    id: str
    title: str
    url: str | None
    article_id: str
    extra: dict[str, str]
    outlets: list[str]
    posts_last_hour: int
    repercussion: float
    first_post_at: datetime | None
    last_post_at: datetime | None
    published: datetime | None
    first_outlet: str | None
    ours: OurCoverage | None
    topic: TopicRow | None


class StoryRow(_Story):
    """A story in the list."""

    sparkline: Series | None


class Stories(PeriodPage):
    """A page of the stories."""

    stories: list[StoryRow]


class ArticleFields(Struct):
    """What every answer says of an article."""

    id: str
    title: str
    url: str | None
    outlet: str
    published: datetime | None
    extra: dict[str, str]


class StoryArticle(ArticleFields):
    """An article, with the posts that count for it."""

    posts: int
    by_link: int
    ours: bool
    behind_seconds: float | None


class Story(_Story):
    """The figures of a story, or of one article or outlet in it."""

    period: Period
    story_title: str
    timeline: Timeline | None
    words: list[str]
    articles: list[StoryArticle]
    wrong: int
