"""Putting files of posts in order of time, on disk, so that memory stays level."""

import math
import sqlite3
from collections.abc import Iterator

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Post, epoch_seconds
from newsecho_services.monitor.store.database import pack, unpack

_POSTS_A_BATCH = 2048
# Records of one post keep the order that the files give them.
_IN_ORDER = """
SELECT post FROM (
    SELECT max(iif(is_first, made, changed)) OVER (PARTITION BY id ORDER BY place) AS due, place, post
    FROM (SELECT rowid AS place, *, row_number() OVER (PARTITION BY id ORDER BY rowid) = 1 AS is_first FROM posts)
) ORDER BY due, place
"""
# A closing takes the posts before it in the files, even those that the sort would put after it. A repeat takes none.
_OVERTAKEN = """
SELECT DISTINCT id, made FROM (
    SELECT *, min(iif(closes AND (before IS NULL OR made > before), made, NULL)) OVER (
        PARTITION BY author ORDER BY place DESC
    ) AS next_closing FROM (
        SELECT rowid AS place, id, author, closes, made, max(iif(closes, made, NULL)) OVER (
            PARTITION BY author ORDER BY rowid ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS before FROM posts WHERE author IN (SELECT author FROM posts WHERE closes)
    )
) WHERE NOT closes AND made > next_closing
"""


class TimeOrder:
    """Posts with no time come last. A deletion, edit or repeat with none comes after the posts before it in the files.

    An edit's time is its `edited_at`, since its `created_at` is the post's.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        # When the record is due if it is the post's first, and if it is not.
        self._database.execute("CREATE TABLE posts (id TEXT, author TEXT, closes, made REAL, changed REAL, post BLOB)")
        self._newest = -math.inf

    def add(self, posts: list[Post]) -> None:
        """Take the next records of the files."""
        rows = [
            (post.id or f"@{post.author}", post.author, post.deletes_account, *self._times_of(post), pack(post))
            for post in posts
        ]
        try:
            self._database.executemany("INSERT INTO posts VALUES (?, ?, ?, ?, ?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise _no_room(error) from error

    def batches(self) -> Iterator[list[Post]]:
        """All the records, in order of time. Call it once."""
        try:
            overtaken = self._database.execute(_OVERTAKEN).fetchall()
            deletions = [(post_id, made, made, pack(Post(post_id, deleted=True))) for post_id, made in overtaken]
            self._database.executemany("INSERT INTO posts VALUES (?, NULL, 0, ?, ?, ?)", deletions)
            rows = self._database.execute(_IN_ORDER)
            while some := rows.fetchmany(_POSTS_A_BATCH):
                yield [unpack(blob, Post) for (blob,) in some]
        except sqlite3.OperationalError as error:
            raise _no_room(error) from error

    def close(self) -> None:
        """Remove the temporary file."""
        self._database.close()

    def _times_of(self, post: Post) -> tuple[float, float]:
        if post.created_at:
            made = epoch_seconds(post.created_at)
            self._newest = max(self._newest, made)
        else:
            made = self._newest if post.deleted else math.inf
        if post.deleted:
            return made, made
        return made, epoch_seconds(post.edited_at) if post.edited_at else self._newest


def _no_room(error: sqlite3.Error) -> NewsechoError:
    return NewsechoError(f"Cannot sort the posts in a temporary file: {error}. Set TMPDIR to a folder with room.")
