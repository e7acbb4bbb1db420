"""Putting files of posts in order of time, on disk, so that memory stays level."""

import contextlib
import math
import sqlite3
from collections.abc import Iterable, Iterator

from newsecho.records import Post, epoch_seconds
from newsecho_services.monitor.database import pack, unpack

_POSTS_A_BATCH = 2048
_SECONDS_A_STEP = 60
# Records of one post keep the order that the files give them.
_IN_ORDER = """
SELECT max(time) OVER (PARTITION BY id ORDER BY rowid) AS due, post FROM posts ORDER BY due, rowid
"""


def in_time_order(batches: Iterable[list[Post]]) -> Iterator[list[Post]]:
    """Posts with no time come last. A deletion with none comes after the posts before it in the files.

    A batch of over a minute ends before a deletion, so that the rules see the posts that were there at the time.
    """
    with contextlib.closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE posts (id TEXT, time REAL, post BLOB)")
        database.executemany("INSERT INTO posts VALUES (?, ?, ?)", _rows(batches))
        batch: list[Post] = []
        start = -math.inf
        for due, blob in database.execute(_IN_ORDER):
            post = unpack(blob, Post)
            if len(batch) == _POSTS_A_BATCH or (batch and post.deleted and due > start + _SECONDS_A_STEP):
                yield batch
                batch = []
            if not batch:
                start = due
            batch.append(post)
        if batch:
            yield batch


def _rows(batches: Iterable[list[Post]]) -> Iterator[tuple[str, float, bytes]]:
    newest = -math.inf
    for batch in batches:
        for post in batch:
            time = epoch_seconds(post.created_at)
            if post.created_at is None:
                time = newest if post.deleted else math.inf
            elif time > newest:
                newest = time
            yield post.id or f"@{post.author}", time, pack(post)
