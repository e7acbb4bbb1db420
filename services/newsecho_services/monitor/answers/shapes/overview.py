"""The monitor's status, and the totals of a period."""

from datetime import datetime

from msgspec import Struct

from newsecho_services.infra.source_status import Carries, Overall, SourceStatus
from newsecho_services.monitor.answers.shapes.common import Counts, Period, Series, Span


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


class SpanPosts(Span):
    """The period before, with its posts."""

    posts: int | None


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


class Overview(Counts):
    """The totals of a period."""

    period: Period
    stories: int
    timeline: Series | None
    before: SpanPosts | None
    change: float | None
    ours: OurPart | None
