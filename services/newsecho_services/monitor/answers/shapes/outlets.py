"""Outlets and comparisons."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from newsecho_services.monitor.answers.shapes.common import Period, PeriodPage, Span, Ways


class Outlet(Ways):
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


class Outlets(PeriodPage):
    """A page of the outlets."""

    before: Span | None
    posts: int
    ambiguous: int
    outlets: list[Outlet]


class OurOutlets(Struct):
    """Your own outlets, and the names that there are to choose from."""

    ours: list[str]
    outlets: list[str]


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
