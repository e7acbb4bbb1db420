"""What a user's record of a post means. Only the ledger acts on these."""

from typing import NamedTuple

import xxhash

from newsecho.core.records import Post, epoch_seconds

# A link is told from others by this much of it, so that a longer one need not be stored whole.
LONGEST_LINK = 2000


class Version(NamedTuple):
    """A text of a post: its first, an edit, or either of those again."""

    post: Post
    digest: int
    # Seconds since 1970, or 0 if the record does not say that it is an edit.
    edited: float


class Deletion(NamedTuple):
    """A post is deleted, for good."""

    post_id: str
    # Seconds since 1970, if the record says.
    at: float | None


class Closing(NamedTuple):
    """An account is deleted, with its posts."""

    author: str
    at: float | None
    # False if a stream had to pass it on, so that it may come after posts that were sent after it.
    in_order: bool


Event = Version | Deletion | Closing


def event_of(record: Post) -> Event:
    """The event that a record stands for."""
    if not record.deleted:
        return Version(record, digest_of(record), epoch_seconds(record.edited_at) if record.edited_at else 0.0)
    at = epoch_seconds(record.created_at) if record.created_at else None
    return Deletion(record.id, at) if record.id else Closing(record.author or "", at, record.arrived_at is None)


def digest_of(post: Post) -> int:
    """64 bits that tell the post's versions apart. Its counts of likes and the like play no part.

    The last two say only whether the record names a parent, and has context. A network may add those later, as
    Mastodon does a link card, and an export may leave them out. That is no edit, and the fuller record has the
    higher digest.
    """
    text = post.text
    if post.urls or post.edited_at:
        text = "\0".join([text, *[url[:LONGEST_LINK] for url in post.urls], str(epoch_seconds(post.edited_at))])
    return fingerprint(text) & ~3 | (2 if post.reply_to or post.quote_of else 0) | (1 if post.context else 0)


def version_of(digest: int) -> int:
    """The part of a digest that only an edit changes."""
    return digest >> 2


def fingerprint(text: str) -> int:
    """A 64-bit hash that is the same in every process, and so can be stored."""
    return xxhash.xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))
