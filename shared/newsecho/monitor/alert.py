"""The record that subscribers and webhooks receive."""

from datetime import datetime

import msgspec

ALERT_VERSION = 1


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """A story or a topic met a rule. It holds no post's text, which could not be recalled if the post were deleted."""

    version: int = ALERT_VERSION
    # A repeat has the same id.
    id: str
    rule: str
    # Empty for a topic's alert. No other has a `topic_id`.
    story_id: str
    topic_id: str | msgspec.UnsetType = msgspec.UNSET
    title: str
    url: str | None
    outlets: tuple[str, ...]
    # When the rule was met: the span's end, or the article's publication if the posts came first.
    at: datetime
    span_start: datetime
    span_end: datetime
    # In the span.
    posts: int
    authors: int
    # Authors in a usual span of the story. None for a rule with no spike.
    baseline: float | None
    words: tuple[str, ...]
    top_post_ids: tuple[str, ...]
