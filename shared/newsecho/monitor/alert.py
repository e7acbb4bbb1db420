"""The record that subscribers and webhooks receive."""

from datetime import datetime

import msgspec

ALERT_VERSION = 1


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """A story, topic or watch met a rule. It holds no post's text, which could not be recalled once deleted."""

    version: int = ALERT_VERSION
    # A repeat has the same id.
    id: str
    rule: str
    # Empty for a topic's alert, which alone has a `topic_id`, and for a watch's, which alone has a `watch_id`.
    story_id: str
    topic_id: str | msgspec.UnsetType = msgspec.UNSET
    watch_id: str | msgspec.UnsetType = msgspec.UNSET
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

    @property
    def subject_id(self) -> str:
        """The id of the story, topic or watch."""
        return self.story_id or self.topic_id or self.watch_id or ""
