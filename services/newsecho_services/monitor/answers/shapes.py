"""The shapes of the answers, for the OpenAPI document. They are built as plain dicts, which a test holds to these."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from newsecho.core.records import WordPair
from newsecho.monitor.alert import Alert
from newsecho.monitor.mention import Via
from newsecho_services.infra.source_status import Carries, Overall, SourceStatus
from newsecho_services.monitor.forms import RuleForm

# A text in pieces, each with the words of the explanation or the watch that it holds.
_Pieces = list[tuple[str, list[str]]]


class Error(Struct):
    """Why a request was refused."""

    error: str


class Health(Struct):
    """The server is up."""

    status: Literal["ok"]


class Span(Struct):
    """A stretch of time."""

    start: datetime | None = field(name="from")
    end: datetime | None = field(name="to")


class Period(Span):
    """The period that was used. `posts_from` is set if it reaches back past the posts that are kept."""

    chosen: bool
    posts_from: datetime | None


class SpanPosts(Span):
    """The period before, with its posts."""

    posts: int | None


class Series(Struct):
    """The posts in each step of a chart."""

    start: datetime
    step_seconds: int
    posts: list[int]


class Timeline(Series):
    """The posts and the authors in each step of a chart."""

    authors: list[int]


class _Page(Struct):
    total: int
    next: int | None


class _PeriodPage(_Page):
    period: Period


class _Ways(Struct):
    posts: int
    by_text: int
    by_link: int
    by_reply: int
    by_quote: int
    authors: int
    authors_estimated: bool


class _Counts(_Ways):
    came_first: int
    ambiguous: int


class LatestAlert(Struct):
    """The alert that was raised last."""

    id: str
    at: datetime
    title: str
    story_id: str


class Status(Struct):
    """The monitor's clock, totals and sources."""

    now: datetime
    live: bool
    articles: int
    posts_seen: int
    posts_matched: int
    marks: int
    dated: bool
    undated_posts: int
    counts_from: datetime | None
    posts_from: datetime | None
    alerts: int
    latest_alert: LatestAlert | None
    ours: list[str]
    languages: list[str]
    warning: str | None
    sources: list[SourceStatus]
    sources_state: Overall
    waiting_for: list[Carries]


class OurPart(Struct):
    """Your own outlets' part in a period."""

    outlets: list[str]
    posts: int
    by_link: int
    shared: int
    first: int
    share: float | None
    posts_before: int | None
    change: float | None
    rank: int | None
    stories: int
    silent: int
    missed: int


class Overview(_Counts):
    """The totals of a period."""

    period: Period
    stories: int
    timeline: Series | None
    before: SpanPosts | None
    change: float | None
    ours: OurPart | None


class OurCoverage(Struct):
    """How your own outlets covered a story."""

    published: datetime | None
    first: bool
    behind_seconds: float | None
    posts: int
    by_link: int


class _Story(_Counts):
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


class StoryRow(_Story):
    """A story in the list."""

    sparkline: Series | None


class Stories(_PeriodPage):
    """A page of the stories."""

    stories: list[StoryRow]


class _Article(Struct):
    id: str
    title: str
    url: str | None
    outlet: str
    published: datetime | None
    extra: dict[str, str]


class StoryArticle(_Article):
    """An article, with the posts that count for it."""

    posts: int
    by_link: int
    ours: bool
    behind_seconds: float | None


class ExplainedArticle(_Article):
    """An article, with the words that a post matched."""

    title_pieces: _Pieces
    opening_pieces: _Pieces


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


class Story(_Story):
    """The figures of a story, or of one article or outlet in it."""

    period: Period
    story_title: str
    timeline: Timeline | None
    words: list[str]
    articles: list[StoryArticle]
    topic: Topic | None
    wrong: int


class TopicPost(Struct):
    """A post of a topic."""

    post_id: str
    created_at: datetime | None
    text: str
    author: str | None
    handle: str | None
    permalink: str | None


class _Post(TopicPost):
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


class StoryPost(_Post):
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


class StoryPosts(_PeriodPage):
    """A page of a story's posts. `new` were counted since the `as_of` that was sent."""

    as_of: int
    new: int
    posts: list[StoryPost]


class Person(Struct):
    """An author, with one of their posts."""

    author: str
    handle: str | None
    followers: int | None
    posts: int
    replies: int
    quotes: int
    reposts: int
    likes: int
    drew: int
    first_post_at: datetime | None
    post_id: str
    permalink: str | None


class People(_PeriodPage):
    """A page of authors."""

    people: list[Person]


class TopicRow(Topic):
    """A topic with its chart, and the article that covers it if one does."""

    last_post_at: datetime
    typical_post: TopicPost
    title: str | None
    published: datetime | None
    timeline: Series


class Topics(_PeriodPage):
    """A page of the topics, and how many there are of each kind."""

    open: int
    joined: int
    topics: list[TopicRow]


class TopicPosts(_Page):
    """A topic, with a page of its posts."""

    topic: TopicRow
    posts: list[TopicPost]


class _Watch(Struct):
    id: str
    name: str
    sentence: str
    words: list[str]
    all_words: list[str]
    without_words: list[str]
    sentence_words: list[str]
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


class WatchPost(_Post):
    """A post of a watch, with its story if it has one."""

    story_id: str | None
    title: str | None


class WatchPosts(_PeriodPage):
    """A page of a watch's posts."""

    posts: list[WatchPost]


class Rule(RuleForm, frozen=True, kw_only=True, forbid_unknown_fields=False):
    """A rule's settings, where it is from, and its alerts so far."""

    id: str
    source: Literal["default", "file", "page"]
    problem: str | None
    watch_names: list[str]
    alerts: int
    last_alert_at: datetime | None


class Rules(Struct):
    """All the rules."""

    rules: list[Rule]


class Preview(Span):
    """The alerts that a rule would have raised, and the latest of them."""

    total: int
    complete: bool
    alerts: list[Alert]


class Removed(Struct):
    """The id of what was removed."""

    removed: str


class Outlet(_Ways):
    """An outlet's figures in a period."""

    outlet: str
    ours: bool
    rank: int | None
    share: float | None
    posts_before: int | None
    change: float | None
    shared: int
    stories: int
    first: int


class Outlets(_PeriodPage):
    """A page of the outlets."""

    before: Span | None
    posts: int
    ambiguous: int
    outlets: list[Outlet]


class Compared(Struct):
    """One line of a comparison."""

    kind: Literal["story", "outlet"]
    id: str
    label: str
    total: int
    posts: list[int]


class Comparison(Struct):
    """The posts of some stories and outlets, over the same steps."""

    period: Period
    start: datetime | None
    step_seconds: int | None
    series: list[Compared]


class Alerts(_PeriodPage):
    """A page of the alerts, latest first."""

    alerts: list[Alert]


class OurOutlets(Struct):
    """Your own outlets, and the names that there are to choose from."""

    ours: list[str]
    outlets: list[str]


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


class Marked(Struct):
    """How many marks there are, and how many posts changed their story."""

    marks: int
    changed: int
