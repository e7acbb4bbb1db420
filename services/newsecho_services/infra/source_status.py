"""How each source is doing, as the page shows it, and what that comes to for a whole run."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import msgspec

Kind = Literal["bluesky", "mastodon", "x", "feeds", "full_text", "file", "pipe", "http"]
Carries = Literal["news", "posts", "text"]
State = Literal["starting", "ok", "waiting", "degraded", "stalled", "failing", "ended"]
Overall = Literal["live", "starting", "degraded", "down", "ended", "unknown"]


class Failure(msgspec.Struct, frozen=True):
    """Something that went wrong. The message holds no secret and no post's text."""

    cause: str
    message: str
    at: datetime


class FailingFeed(msgspec.Struct, frozen=True):
    """A feed, by its host and path, and what is wrong with it."""

    name: str
    message: str


class SourceStatus(msgspec.Struct, frozen=True):
    """One source at one moment."""

    name: str
    kind: Kind
    carries: Carries
    state: State
    detail: str = ""
    # Read, and unreadable, since the source started.
    records: int = 0
    rejected: int = 0
    last_record: datetime | None = None
    # It stays after the source has recovered.
    last_error: Failure | None = None
    retry_at: datetime | None = None
    failing: tuple[FailingFeed, ...] = ()


def summary(sources: Sequence[SourceStatus]) -> dict[str, object]:
    """The sources, their state as a whole, and the kinds of record that none of them is supplying."""
    waiting_for = [
        kind
        for kind in ("news", "posts")
        if (own := [source for source in sources if source.carries == kind]) and not any(map(_supplies, own))
    ]
    needed = [source for source in sources if source.carries != "text"]
    return {"sources": list(sources), "sources_state": _overall(needed, waiting_for), "waiting_for": waiting_for}


def _supplies(source: SourceStatus) -> bool:
    # Articles stay in the window after their source has gone quiet.
    has_left_news = source.carries == "news" and source.state in ("ended", "waiting") and source.records > 0
    return source.state in ("ok", "degraded") or has_left_news


def _overall(sources: Sequence[SourceStatus], waiting_for: Sequence[str]) -> Overall:
    if {source.state for source in sources if source.carries == "posts"} == {"ended"}:
        return "ended"
    if not set(waiting_for) <= {source.carries for source in sources if _is_starting(source)}:
        return "down"
    if not all(source.state == "ok" or _is_starting(source) or _is_finished_file(source) for source in sources):
        return "degraded"
    if waiting_for:
        return "starting"
    return "live" if {source.carries for source in sources} == {"news", "posts"} else "unknown"


def _is_starting(source: SourceStatus) -> bool:
    return source.state == "starting" or (source.state == "waiting" and not source.records)


def _is_finished_file(source: SourceStatus) -> bool:
    return source.kind == "file" and source.state == "ended"
