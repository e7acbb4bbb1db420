"""The records that users send and receive."""

import hashlib
import math
from datetime import UTC, datetime, timedelta
from typing import Literal, Self

import msgspec

# In a stream, a record dated further ahead than this takes its arrival time.
TOLERATED_SKEW = timedelta(hours=2)


class Post(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A post, an edit of one (the same id again) or a deletion."""

    id: str
    text: str = ""
    created_at: datetime | None = None
    lang: str | None = None
    author: str | None = None
    urls: tuple[str, ...] = ()
    deleted: bool = False

    @classmethod
    def account_deletion(cls, author: str) -> Self:
        """The event that deletes every post of an author."""
        return cls(id="", author=author, deleted=True)

    @property
    def deletes_account(self) -> bool:
        return self.deleted and not self.id


class Article(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A news article, an edit of one (the same id again) or its removal."""

    id: str
    title: str = ""
    text: str = ""
    published: datetime | None = None
    url: str | None = None
    source: str | None = None
    lang: str | None = None
    deleted: bool = False


class WordPair(msgspec.Struct, frozen=True, gc=False):
    """One move of a transport plan: `mass` goes from a word of the post to a word of the article."""

    post_word: str
    article_word: str
    mass: float
    cost: float


class Match(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A post is about an article. Subscribers upsert by `id`."""

    id: str
    post_id: str
    article_id: str
    story_id: str
    score: float
    # None only for a link match whose post or article has no word with a vector.
    wmd: float | None
    via: Literal["text", "link"]
    title: str
    url: str | None
    model: str
    explanation: tuple[WordPair, ...]
    source: str | None = None
    published: datetime | None = None
    # Seconds by which the post came before the article.
    led_by: float | None = None
    # The version of the matrix that mapped the post's words, if one did.
    alignment: str | None = None
    # The post's own text, only on request.
    text: str | None = None


class Retraction(msgspec.Struct, frozen=True, gc=False):
    """An earlier match no longer holds: its post was deleted, or edited, or found a better article."""

    id: str
    post_id: str
    article_id: str
    retracted: Literal[True] = True


def stable_id(*parts: str) -> str:
    """An id that depends on its parts alone, so that a repeat has the same one."""
    return hashlib.blake2b(msgspec.msgpack.encode(parts), digest_size=12).hexdigest()


def epoch_seconds(moment: datetime | None) -> float:
    """Seconds since 1970, or NaN for no time. A time with no zone is UTC."""
    if moment is None:
        return math.nan
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
