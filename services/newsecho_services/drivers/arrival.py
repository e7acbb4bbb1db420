"""Dating posts as they arrive in a stream."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from newsecho.core.records import TOLERATED_SKEW, Post, epoch_seconds


def dated(posts: Sequence[Post], arrived: datetime) -> list[Post]:
    """A post with no time, or one far in the future, takes its arrival time. Articles get theirs in the indexer."""
    latest = arrived.timestamp() + TOLERATED_SKEW.total_seconds()
    return [
        post if post.deleted or epoch_seconds(post.created_at) <= latest else replace(post, created_at=arrived)
        for post in posts
    ]
