"""Dating posts as they arrive in a stream."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from newsecho.records import Post, epoch_seconds

_TOLERATED_SKEW = timedelta(hours=2).total_seconds()


def dated(posts: Sequence[Post], arrived: datetime) -> list[Post]:
    """A post with no time, or one far in the future, takes its arrival time. Articles get theirs in the indexer."""
    latest = arrived.timestamp() + _TOLERATED_SKEW
    return [
        post if post.deleted or epoch_seconds(post.created_at) <= latest else replace(post, created_at=arrived)
        for post in posts
    ]
