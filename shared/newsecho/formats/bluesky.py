"""Bluesky's posts: Jetstream events in both wire formats, and the views that its API gives."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import msgspec

from newsecho.core.records import Post
from newsecho.formats.dates import DateReader
from newsecho.text.languages import primary_language

POSTS = "app.bsky.feed.post"
FEED_ITEM_KEYS = frozenset({"post", "reply", "reason", "feedContext", "reqId"})

# These describe the relay's trouble with an account, and say nothing about its posts.
_STILL_VISIBLE = ("desynchronized", "throttled")
_CLOCK_SKEW = timedelta(minutes=2)
_read_date = DateReader(learns=False).read


class _Feature(msgspec.Struct):
    uri: str | None = None


class _Facet(msgspec.Struct):
    features: list[_Feature] = []


class _Card(msgspec.Struct):
    uri: str = ""
    title: str = ""


class _Media(msgspec.Struct):
    external: _Card | None = None


class _Embed(_Media):
    media: _Media | None = None


class _Record(msgspec.Struct, rename="camel"):
    text: str = ""
    created_at: Any = None
    langs: list[str] | None = None
    facets: list[_Facet] | None = None
    embed: _Embed | None = None


class _Commit(msgspec.Struct):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    rev: str = ""
    cid: str | None = None
    record: Any = None


class _Account(msgspec.Struct):
    active: bool = True
    status: str | None = None


class Event(_Commit):
    """Version 1 nests the commit and has `time_us`; version 2 is flat and has `seq` and `time`."""

    did: str = ""
    commit: _Commit | None = None
    account: _Account | None = None
    time_us: int | None = None
    time: str | None = None
    # Where it is given, this is the time that a cursor goes by.
    witnessed_at: str | None = msgspec.field(default=None, name="witnessedAt")
    seq: int | None = None
    # Version 2's notice that the account's records are all sent again.
    sync: dict[str, Any] | None = None
    # Of version 2's notices and fatal frames.
    name: str | None = None
    error: str | None = None


class _Author(msgspec.Struct):
    did: str


class _View(msgspec.Struct, rename="camel"):
    uri: str
    author: _Author
    record: Any
    indexed_at: str | None = None


def read_view(value: Any) -> list[Post]:
    """A post from a search or a feed."""
    view = msgspec.convert(value, _View)
    rkey = view.uri.rpartition("/")[2]
    return posts_of(Event(collection=POSTS, rkey=rkey, record=view.record, did=view.author.did, time=view.indexed_at))


def event_of(frame: dict[str, Any]) -> Event:
    """The event in a frame of either version of Jetstream."""
    return msgspec.convert(frame.get("payload", frame), Event)


def post_uri(did: str, rkey: str) -> str:
    """The `at://` address that is a post's id."""
    return f"at://{did}/{POSTS}/{rkey}"


def posts_of(event: Event, preferred_languages: Collection[str] = ()) -> list[Post]:
    """The post, edit or deletion in an event. Likes, follows and reposts have none."""
    if event.account and event.did:
        # The time lets an account that is reopened post again.
        gone = not event.account.active and event.account.status not in _STILL_VISIBLE
        return [Post("", created_at=seen_at(event), author=event.did, deleted=True)] if gone else []
    commit = event.commit or event
    if commit.collection != POSTS:
        return []
    if not (event.did and commit.rkey):
        raise ValueError("the Jetstream commit has no did or no rkey")
    uri = post_uri(event.did, commit.rkey)
    if commit.operation == "delete":
        return [Post(uri, author=event.did, deleted=True)]
    record = msgspec.convert(commit.record, _Record)
    # A facet's offsets are often wrong, and its link is all that is needed.
    links = [feature.uri for facet in record.facets or () for feature in facet.features]
    card = record.embed and (record.embed.media or record.embed).external
    languages = [primary_language(tag) for tag in record.langs or ()]
    if preferred_languages:
        languages.sort(key=lambda language: language not in preferred_languages)
    return [
        Post(
            uri,
            record.text or (card.title if card else ""),
            _created_at(record, event),
            languages[0] if languages else None,
            event.did,
            tuple(dict.fromkeys(filter(None, [*links, card.uri if card else None]))),
            edited_at=seen_at(event) if commit.operation == "update" else None,
        )
    ]


def seen_at(event: Event) -> datetime | None:
    """When the server saw the event."""
    return _time_or_none(event.witnessed_at or event.time or event.time_us)


def _time_or_none(value: object) -> datetime | None:
    try:
        return _read_date(value)
    except ValueError:
        return None


def _created_at(record: _Record, event: Event) -> datetime | None:
    """The client writes any time it likes, so one later than the server saw the post is not believed."""
    claimed, seen = _time_or_none(record.created_at), seen_at(event)
    return seen if claimed is None or (seen and claimed - seen > _CLOCK_SKEW) else claimed
