"""What the ledger passes on. Whoever follows these in order needs no rule of its own about a post's life.

A repeated deletion and an outdated version of a post give no change, and a deleted post never stands again. Following
the same changes twice, in the same order, leaves the same state.
"""

import msgspec

from newsecho.batches.kinds import Reason
from newsecho.core.records import Match, Post, epoch_seconds


class _Change(msgspec.Struct, frozen=True, tag=True, array_like=True, gc=False):
    pass


class Matched(_Change, frozen=True):
    """The post stands with this text and these matches, best first, in place of any before."""

    post: Post
    matches: list[Match]
    # Whether the text replaces another. If not, an earlier match was corrected rather than taken back.
    edited: bool = False
    # Its term keys, for the look-back. Empty in a replay.
    keys: bytes = b""
    # The post was not decided again: its parent changed. `edited` then says that the parent was edited or deleted,
    # and `at` when, in seconds since 1970, if the record said.
    from_parent: bool = False
    at: float | None = None


class Unmatched(_Change, frozen=True):
    """The post stands with this text and no match. The fields are as in `Matched`."""

    post: Post
    reason: Reason
    edited: bool = False
    keys: bytes = b""
    from_parent: bool = False
    at: float | None = None


class Deleted(_Change, frozen=True):
    """The post is gone, by itself or with its account."""

    post_id: str
    # When, in seconds since 1970, if the record said.
    at: float | None = None


class Closed(_Change, frozen=True):
    """An account has closed. `Deleted` has just named each of its matched posts that the ledger remembers.

    On Kafka each partition reports the closing, at its own pace. So a reader of all partitions may drop only the
    posts dated up to `through`: later ones may come from the account after it reopened.
    """

    author: str
    # Seconds since 1970, or infinity for a closing with no time.
    through: float
    # If not, its place in the sequence says nothing, and it spares the posts that are dated after it.
    in_order: bool = True

    def takes(self, post: Post, *, same_sequence: bool = True) -> bool:
        """Whether it takes a post that came before it. One from another sequence of changes goes by its date."""
        by_place = self.in_order and same_sequence
        return post.author == self.author and (by_place or not epoch_seconds(post.created_at) > self.through)


Change = Matched | Unmatched | Deleted | Closed


def edited_at(change: Matched | Unmatched, otherwise: float) -> float:
    """When the edit behind a change was made, in seconds since 1970, if its record said."""
    if change.from_parent:
        return otherwise if change.at is None else change.at
    return epoch_seconds(change.post.edited_at) if change.post.edited_at else otherwise
