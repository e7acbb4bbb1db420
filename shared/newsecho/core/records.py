"""The records that users send and receive."""

import dataclasses
import hashlib
import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from types import UnionType
from typing import Any, Literal, Self, TypeVar

import msgspec

from newsecho.core.errors import InputError

# In a stream, a record dated further ahead than this takes its arrival time.
TOLERATED_SKEW = timedelta(hours=2)

_Struct = TypeVar("_Struct", bound=type[msgspec.Struct])


def _tabular(struct: _Struct) -> _Struct:
    """Let it pass for a dataclass, which is how pandas and Polars know to make a column of each field."""
    twin = dataclasses.make_dataclass(struct.__name__, struct.__annotations__.items(), init=False, repr=False, eq=False)
    for name in ("__dataclass_fields__", "__dataclass_params__"):
        setattr(struct, name, getattr(twin, name))
    return struct


@_tabular
class Post(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A post, an edit of one (the same id again) or a deletion. Every time needs a zone.

    Attributes:
        id: What tells it from other posts.
        text: What it says.
        created_at: When it was made. With None, it can match articles of any date.
        lang: Its language, such as "pt".
        author: The id of its account.
        urls: The links that it shares, beside any in its text.
        deleted: Whether this record deletes the post with that id.
        edited_at: When this text replaced an earlier one. It orders a post's versions, however they arrive.
        arrived_at: Set by a stream, on a post that has no usable time of its own, and on a closing of an account that
            has lost its place in the order.
        created_until: For a post dated with no time, the last moment of the day that starts at `created_at`.
        context: What it shows besides its text, a line each: a link card, a quoted post's text, an image's alt text.
        reply_to: The id of the post that it answers.
        quote_of: The id of the post that it quotes or reposts.
        handle: The author's name on the network, with no @.
        permalink: Its own address.
        likes: As counted when the record was made.
        reposts: Likewise.
        followers: The author's, likewise.
    """

    id: str
    text: str = ""
    created_at: datetime | None = None
    lang: str | None = None
    author: str | None = None
    urls: tuple[str, ...] = ()
    deleted: bool = False
    edited_at: datetime | None = None
    arrived_at: datetime | None = None
    created_until: datetime | None = None
    context: str = ""
    reply_to: str | None = None
    quote_of: str | None = None
    handle: str | None = None
    permalink: str | None = None
    likes: int | None = None
    reposts: int | None = None
    followers: int | None = None

    @classmethod
    def account_deletion(cls, author: str) -> Self:
        """Make the record that deletes every post of an author.

        Args:
            author: The `author` of those posts.

        Returns:
            A record to give to `Matcher.match` as any post is.
        """
        return cls(id="", author=author, deleted=True)

    @property
    def deletes_account(self) -> bool:
        """Whether this record deletes every post of its author."""
        return self.deleted and not self.id

    @property
    def time(self) -> datetime | None:
        """When the post was made, or else when it reached a stream."""
        return self.created_at or self.arrived_at


@_tabular
class Article(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A news article, an edit of one (the same id again) or its removal. Every time needs a zone.

    Attributes:
        id: What tells it from other articles.
        title: Its headline.
        text: Its body or summary.
        published: When it came out. With None, it can match posts of any date.
        url: Its address. A post that links to it matches it.
        source: The name of its outlet.
        lang: Its language, such as "pt".
        deleted: Whether this record removes the article with that id.
        published_until: For an article dated with no time, the last moment of the day that starts at `published`.
        extra: Your own fields, such as a fact check's verdict. Matches carry them.
        canonical_url: The address that its page gives for itself. Posts match by a link to this one too.
    """

    id: str
    title: str = ""
    text: str = ""
    published: datetime | None = None
    url: str | None = None
    source: str | None = None
    lang: str | None = None
    deleted: bool = False
    published_until: datetime | None = None
    extra: dict[str, str] | None = None
    canonical_url: str | None = None


@_tabular
class WordPair(msgspec.Struct, frozen=True, gc=False):
    """One move of a transport plan: `mass` goes from a word of the post to a word of the article."""

    post_word: str
    article_word: str
    mass: float
    cost: float


@_tabular
class Match(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A post is about an article.

    Attributes:
        id: The same for the same post and article, so that a later record with it replaces this one.
        post_id: The post's id.
        article_id: The article's id.
        story_id: Shared by all the articles that report the same event.
        score: The probability that the match is right, from 0 to 1.
        wmd: The Word Mover's Distance between the two. None for a match taken from a parent, and for a link whose post
            or article has no word with a vector.
        via: What made the match: "text", "link", or the post that this one is a "reply" to or a "quote" of.
        title: The article's headline.
        url: The article's address.
        model: The fingerprint of the word vectors.
        explanation: The pairs of words that weigh most, each with `post_word`, `article_word`, `mass` and `cost`.
        source: The article's outlet.
        published: When the article came out.
        led_by: Seconds by which the post came before the article, if it did.
        alignment: The version of the matrix that mapped the post's words, if one did.
        text: The post's own text, with `Settings(include_text=True)`.
        ambiguous: Another article of the story fits about as well. The story is sure, and the choice of outlet is not.
        extra: The article's own `extra` fields.
        published_until: For an article dated with no time, the last moment of the day that starts at `published`.
    """

    id: str
    post_id: str
    article_id: str
    story_id: str
    score: float
    wmd: float | None
    via: Literal["text", "link", "reply", "quote"]
    title: str
    url: str | None
    model: str
    explanation: tuple[WordPair, ...]
    source: str | None = None
    published: datetime | None = None
    led_by: float | None = None
    alignment: str | None = None
    text: str | None = None
    ambiguous: bool = False
    extra: dict[str, str] | None = None
    published_until: datetime | None = None


@_tabular
class Retraction(msgspec.Struct, frozen=True, gc=False):
    """An earlier match no longer holds: its post was deleted, or edited, or found a better article.

    Attributes:
        id: The id of that match.
        post_id: Its post's id.
        article_id: Its article's id.
        retracted: Always true, which tells it from a match in JSON.
    """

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


def last_moment(record: Post | Article | Match) -> float:
    """The latest that a post or an article can have been made, in seconds since 1970, or NaN if it has no date."""
    if isinstance(record, Post):
        return epoch_seconds((record.created_at and record.created_until) or record.time)
    return epoch_seconds(record.published and (record.published_until or record.published))


# Ids, authors and links are copied into keys and matches, which must fit a Kafka record.
_LONGEST_NAME = 10_000
_NAMES_OF = {Post: attrgetter("id", "author", "reply_to", "quote_of"), Article: attrgetter("id", "url", "source")}


def name_fault(record: Post | Article) -> str | None:
    """Why a stream must refuse the record, if one of its names is too long."""
    for name in _NAMES_OF[type(record)](record):
        if name and len(name) > _LONGEST_NAME:
            return f"an id, author, link or source is longer than {_LONGEST_NAME:,} characters"
    return None


_TEXT, _OPTIONAL_TEXT = (str, "a string"), (str | None, "a string or None")
_TIME = (datetime | None, "a datetime or None")
_EXTRA = "a dict from strings to strings, or None"
_FIELDS: dict[type, dict[str, tuple[type | UnionType, str]]] = {
    Post: {
        **dict.fromkeys(("id", "text", "context"), _TEXT),
        "urls": (tuple | list, "a tuple of strings"),
        **dict.fromkeys(("reply_to", "quote_of", "handle", "permalink"), _OPTIONAL_TEXT),
        **dict.fromkeys(("likes", "reposts", "followers"), (int | None, "an int or None")),
    },
    Article: {
        **dict.fromkeys(("id", "title", "text"), _TEXT),
        **dict.fromkeys(("url", "canonical_url"), _OPTIONAL_TEXT),
        "extra": (dict | None, _EXTRA),
    },
}
_TIME_FIELDS = {Post: ("created_at", "created_until"), Article: ("published", "published_until")}


def check_records(records: Sequence[Any], kind: type[Post] | type[Article]) -> None:
    """Raise InputError for the first fault. Each field's distinct types are tested, not each of its values."""
    for found in set(map(type, records)):
        if not issubclass(found, kind):
            raise InputError(f"Expected {kind.__name__} records, not {found.__name__}.")
    # Field by field, since a tuple for each record would keep the garbage collector busy.
    columns = {field: list(map(attrgetter(field), records)) for field in kind.__struct_fields__}
    for field, (allowed, wanted) in (_FIELDS[kind] | dict.fromkeys(_TIME_FIELDS[kind], _TIME)).items():
        column = columns[field]
        # Most fields are None throughout, which is quicker to see.
        is_unset = column and column[0] is None and column.count(None) == len(column)
        for found in set(map(type, column[:1] if is_unset else column)):
            if not issubclass(found, allowed):
                record = records[list(map(type, column)).index(found)]
                raise InputError(f"{_named(record)}: {field} must be {wanted}, not {found.__name__}.")
    for field in _TIME_FIELDS[kind]:
        # Python means local time by a naive datetime. Read as UTC, it could miss the window in silence.
        if None in map(attrgetter("tzinfo"), filter(None, columns[field])):
            record = next(one for one, time in zip(records, columns[field], strict=True) if time and not time.tzinfo)
            raise InputError(f"{_named(record)}: {field} needs a time zone, as in datetime.now(UTC).")
    for record in filter(attrgetter("extra"), records) if kind is Article else ():
        if not all(isinstance(part, str) for pair in record.extra.items() for part in pair):
            raise InputError(f"{_named(record)}: extra must be {_EXTRA}.")


def _named(record: Post | Article) -> str:
    return f"{type(record).__name__} {record.id!r:.80}"
