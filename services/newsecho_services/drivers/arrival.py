"""Dating posts as they arrive in a stream."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from newsecho.core.records import TOLERATED_SKEW, Post, epoch_seconds


def dated(posts: Sequence[Post], arrived: datetime) -> list[Post]:
    """A post with no time, or one far in the future, goes by its arrival. Articles get their time in the indexer.

    That time is kept apart from `created_at`, since it says neither that an account has reopened nor what day it is.
    """
    latest = arrived.timestamp() + TOLERATED_SKEW.total_seconds()
    return [
        post
        if post.deleted or epoch_seconds(post.time) <= latest
        else replace(post, created_at=None, arrived_at=arrived)
        for post in posts
    ]
