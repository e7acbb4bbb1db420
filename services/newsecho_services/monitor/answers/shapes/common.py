"""What the answers of several views have."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field


class Error(Struct):
    """Why a request was refused."""

    error: str


class Health(Struct):
    """The server is up."""

    status: Literal["ok"]


class Removed(Struct):
    """The id of what was removed."""

    removed: str


class Span(Struct):
    """A stretch of time."""

    start: datetime | None = field(name="from")
    end: datetime | None = field(name="to")


class Period(Span):
    """The period that was used. `posts_from` is set if it reaches back past the posts that are kept."""

    chosen: bool
    posts_from: datetime | None


class Series(Struct):
    """The posts in each step of a chart."""

    start: datetime
    step_seconds: int
    posts: list[int]


class Timeline(Series):
    """The posts and the authors in each step of a chart."""

    authors: list[int]


class Page(Struct):
    """A part of a list. `next` is the offset of the next part."""

    total: int
    next: int | None


class PeriodPage(Page):
    """A part of a period's list."""

    period: Period


class Ways(Struct):
    """How many posts were matched in each way, and their authors."""

    posts: int
    by_text: int
    by_link: int
    by_reply: int
    by_quote: int
    authors: int
    authors_estimated: bool


class Counts(Ways):
    """With the posts that came before their article, or fit several."""

    came_first: int
    ambiguous: int
