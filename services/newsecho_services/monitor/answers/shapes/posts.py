"""A story's posts and authors, marks, and tried texts."""

from datetime import datetime

from msgspec import Struct

from newsecho.core.records import WordPair
from newsecho.monitor.mention import Via
from newsecho.monitor.people import PersonFigures
from newsecho_services.monitor.answers.shapes.common import PeriodPage
from newsecho_services.monitor.answers.shapes.stories import ArticleFields
from newsecho_services.monitor.answers.shapes.topics import TopicPost

# A text in pieces, each with the words of the explanation or the watch that it holds.
_Pieces = list[tuple[str, list[str]]]


class ExplainedArticle(ArticleFields):
    """An article, with the words that a post matched."""

    title_pieces: _Pieces
    opening_pieces: _Pieces


class PostFields(TopicPost):
    """What stories and watches say of a post."""

    likes: int | None
    reposts: int | None
    followers: int | None
    reply_to: str | None
    quote_of: str | None
    pieces: _Pieces


class Origin(Struct):
    """Where a post was before a mark moved it."""

    story_id: str
    article_id: str


class StoryPost(PostFields):
    """A matched post. `id` is its match's."""

    id: str
    story_id: str
    score: float
    via: Via
    led_by: float | None
    explanation: list[WordPair]
    article: ExplainedArticle
    posted_by: int
    right: bool | None
    counted: bool
    moved_from: Origin | None


class StoryPosts(PeriodPage):
    """A page of a story's posts. `new` were counted since the `as_of` that was sent."""

    as_of: int
    new: int
    posts: list[StoryPost]


class Person(PersonFigures):
    """An author, with one of their posts."""

    first_post_at: datetime | None
    post_id: str
    permalink: str | None


class People(PeriodPage):
    """A page of authors."""

    people: list[Person]


class Marked(Struct):
    """How many marks there are, and how many posts changed their story."""

    marks: int
    changed: int


class Candidate(Struct):
    """A story near a text. It `matches` if its score reaches the threshold."""

    story_id: str
    score: float
    via: Via
    matches: bool
    text: str
    pieces: _Pieces
    explanation: list[WordPair]
    article: ExplainedArticle


class Tried(Struct):
    """The stories nearest to a text."""

    threshold: float
    reason: str
    candidates: list[Candidate]
