"""Putting files of posts in order of time, on disk, so that memory stays level."""

import math
import sqlite3
from collections.abc import Iterator

from newsecho.core.records import Post, epoch_seconds
from newsecho_services.monitor.store.database import pack, unpack

_POSTS_A_BATCH = 2048
_SECONDS_A_STEP = 60
# Records of one post keep the order that the files give them.
_IN_ORDER = """
SELECT max(time) OVER (PARTITION BY id ORDER BY rowid) AS due, post FROM posts ORDER BY due, rowid
"""


class TimeOrder:
    """Posts with no time come last. A deletion with none comes after the posts before it in the files."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE posts (id TEXT, time REAL, post BLOB)")
        self._newest = -math.inf

    def add(self, posts: list[Post]) -> None:
        rows = [(post.id or f"@{post.author}", self._time_of(post), pack(post)) for post in posts]
        self._database.executemany("INSERT INTO posts VALUES (?, ?, ?)", rows)

    def batches(self) -> Iterator[list[Post]]:
        """A batch of over a minute ends before a deletion, so that the rules see the posts that were there."""
        batch: list[Post] = []
        start = -math.inf
        for due, blob in self._database.execute(_IN_ORDER):
            post = unpack(blob, Post)
            if len(batch) == _POSTS_A_BATCH or (batch and post.deleted and due > start + _SECONDS_A_STEP):
                yield batch
                batch = []
            if not batch:
                start = due
            batch.append(post)
        if batch:
            yield batch

    def close(self) -> None:
        self._database.close()

    def _time_of(self, post: Post) -> float:
        if post.created_at is None:
            return self._newest if post.deleted else math.inf
        time = epoch_seconds(post.created_at)
        self._newest = max(self._newest, time)
        return time
