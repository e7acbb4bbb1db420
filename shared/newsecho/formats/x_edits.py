"""Which post each of X's edits belongs to."""

from collections import OrderedDict
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec

from newsecho.core.records import Post
from newsecho.formats.entries import remember

ID_EPOCH = datetime.fromtimestamp(1288834974.657, UTC)
DIGITS_OF_OLD_ID = 11


class Edits(msgspec.Struct):
    """A post's ids, as version 1.1 and the compliance stream list them."""

    initial_tweet_id: str | int | None = None
    edit_tweet_ids: list[str | int] | None = None


class EditChains:
    """Each edit has a new id, and deleting any version deletes them all. A post is known here by its first id.

    A deletion and the edit that explains its id may be read in either order.
    """

    def __init__(self) -> None:
        self._first_ids: OrderedDict[str, str] = OrderedDict()
        self._deleted: OrderedDict[str, str] = OrderedDict()

    def link(self, first_id: str, versions: Sequence[str]) -> list[Post]:
        """Remember a post's ids. Returns the post's deletion if one of its edits is already deleted."""
        edits = [version for version in versions if version != first_id]
        for edit in edits:
            remember(self._first_ids, edit, first_id)
        return [Post(first_id, deleted=True)] if any(edit in self._deleted for edit in edits) else []

    def note_old_id(self, post_id: str) -> None:
        """Remember a post whose id is so short that an account may have it too."""
        remember(self._first_ids, post_id, self._first_ids.get(post_id, post_id))

    def first_id(self, version: str) -> str:
        """The id by which the post with this one is known."""
        return self._first_ids.get(version, version)

    def is_post(self, subject_id: str) -> bool:
        """Whether this is the id of an edit, or a short one, that has been read as a post's."""
        return subject_id in self._first_ids

    def delete(self, version: str, author: str | None = None) -> Post:
        """The deletion of the post that has this id among its own."""
        remember(self._deleted, version, "")
        return Post(self.first_id(version), author=author, deleted=True)
