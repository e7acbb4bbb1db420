"""Bluesky's posts: Jetstream events in both wire formats, and the views that its API gives."""

import contextlib
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import msgspec

from newsecho.core.records import Post
from newsecho.formats.dates import DateReader
from newsecho.formats.post_details import card_text, context_of, count_of, each, handle_of, member
from newsecho.text.languages import primary_language

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"
FEED_ITEM_KEYS = frozenset({"post", "reply", "reason", "feedContext", "reqId"})

# These describe the relay's trouble with an account, and say nothing about its posts.
_STILL_VISIBLE = ("desynchronized", "throttled")
_CLOCK_SKEW = timedelta(minutes=2)
_read_date = DateReader(learns=False).read


class _Feature(msgspec.Struct):
    uri: str | None = None


class _Facet(msgspec.Struct):
    features: list[_Feature] = []


class _Record(msgspec.Struct, rename="camel"):
    text: str = ""
    created_at: Any = None
    langs: list[str] | None = None
    facets: list[_Facet] | None = None
    # Any app may add a kind of its own.
    embed: Any = None
    reply: Any = None
    # Of a repost.
    subject: Any = None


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


class _PostCommit(_Commit):
    record: _Record | None = None


class _PostEvent(Event):
    """Decoded straight from JSON, it passes over all of a record that is not read."""

    record: _Record | None = None
    commit: _PostCommit | None = None
    payload: "_PostEvent | None" = None
    frame_type: str | None = msgspec.field(default=None, name="$type")


_decode_event = msgspec.json.Decoder(_PostEvent).decode


class _Author(msgspec.Struct):
    did: str
    handle: Any = None
    followers_count: Any = msgspec.field(default=None, name="followersCount")


class _View(msgspec.Struct, rename="camel"):
    uri: str
    author: _Author
    record: Any
    indexed_at: str | None = None
    embed: Any = None
    like_count: Any = None
    repost_count: Any = None


def read_view(value: Any) -> list[Post]:
    """A post from a search or a feed."""
    view = msgspec.convert(value, _View)
    rkey, author = view.uri.rpartition("/")[2], view.author
    event = Event(collection=POSTS, rkey=rkey, record=view.record, did=author.did, time=view.indexed_at)
    shown = member(view.embed, "record", "record") or member(view.embed, "record")
    post = _post(event, event, (), member(shown, "value"))
    reach = {"likes": view.like_count, "reposts": view.repost_count, "followers": author.followers_count}
    counts = {field: count_of(count) for field, count in reach.items()}
    return [msgspec.structs.replace(post, handle=_handle(author.handle), **counts)]


def read_feed_item(item: dict[str, Any]) -> list[Post]:
    """A post of a feed, and the repost that brought it there, if one did."""
    [post], reason = read_view(item["post"]), item.get("reason", {})
    if type(did := member(reason, "by", "did")) is not str:
        return [post]
    # Older servers do not give the repost's own address. An account reposts a post only once.
    uri = reason["uri"] if type(reason.get("uri")) is str else f"at://{did}/{REPOSTS}/{post.id.rpartition('/')[2]}"
    time, handle = _time_or_none(reason.get("indexedAt")), _handle(reason["by"].get("handle"))
    return [post, Post(uri, created_at=time, author=did, quote_of=post.id, handle=handle)]


def _handle(value: object) -> str | None:
    return None if value == "handle.invalid" else handle_of(value)


def event_of(frame: dict[str, Any]) -> Event:
    """The event in a frame of either version of Jetstream."""
    return msgspec.convert(frame.get("payload", frame), Event)


def read_text(text: str | bytes) -> list[Post] | None:
    """The `posts_of` a frame's JSON, by a quicker way. None unless it surely is a frame of Jetstream."""
    frame = _decode_event(text)
    event = frame.payload if frame.payload and frame.frame_type else frame
    return posts_of(event) if event.did and (event.commit or event.seq is not None) else None


def record_key(commit: _Commit) -> str:
    """What tells a post or a repost from the account's others."""
    return commit.rkey if commit.collection == POSTS else f"{commit.collection}/{commit.rkey}"


def record_uri(did: str, key: str) -> str:
    """The `at://` address that is the id of the record with that `record_key`."""
    return f"at://{did}/{key}" if "/" in key else f"at://{did}/{POSTS}/{key}"


def posts_of(event: Event, preferred_languages: Collection[str] = ()) -> list[Post]:
    """The post, repost, edit or deletion in an event. Likes and follows have none."""
    if event.account and event.did:
        # The time lets an account that is reopened post again.
        gone = not event.account.active and event.account.status not in _STILL_VISIBLE
        return [Post("", created_at=seen_at(event), author=event.did, deleted=True)] if gone else []
    commit = event.commit or event
    if commit.collection not in (POSTS, REPOSTS):
        return []
    if not (event.did and commit.rkey):
        raise ValueError("the Jetstream commit has no did or no rkey")
    if commit.operation == "delete":
        return [Post(record_uri(event.did, record_key(commit)), author=event.did, deleted=True)]
    if commit.collection == POSTS:
        return [_post(event, commit, preferred_languages)]
    record, uri = msgspec.convert(commit.record, _Record), record_uri(event.did, record_key(commit))
    subject = _post_uri_in(record.subject)
    return [Post(uri, "", _created_at(record, event), None, event.did, quote_of=subject)] if subject else []


def _post(event: Event, commit: _Commit, preferred_languages: Collection[str], quoted: Any = None) -> Post:
    """`quoted` is the record of the post that it quotes, which only the API gives."""
    record = msgspec.convert(commit.record, _Record)
    text, context, quote_of = record.text, "", None
    links, headline, passages = _attached(record) if record.embed or record.facets else ((), "", [])
    if embed := record.embed:
        # With media beside it, the quote is one level further in.
        quote_of = _post_uri_in(member(embed, "record", "record") or member(embed, "record"))
        if quote_of and quoted:
            with contextlib.suppress(ValueError):
                other = msgspec.convert(quoted, _Record)
                other_links, _, other_passages = _attached(other)
                links, passages = links or other_links, [*passages[:1], other.text, *passages[1:], *other_passages]
        text, context = text or headline, context_of(passages)
    languages = [primary_language(tag) for tag in record.langs or ()]
    if preferred_languages:
        languages.sort(key=lambda language: language not in preferred_languages)
    return Post(
        f"at://{event.did}/{POSTS}/{commit.rkey}",
        text,
        _created_at(record, event),
        languages[0] if languages else None,
        event.did,
        links,
        edited_at=seen_at(event) if commit.operation == "update" else None,
        context=context,
        reply_to=_post_uri_in(member(record.reply, "parent")) if record.reply else None,
        quote_of=quote_of,
        permalink=f"https://bsky.app/profile/{event.did}/post/{commit.rkey}",
    )


def _attached(record: _Record) -> tuple[tuple[str, ...], str, list[Any]]:
    """The record's links, its card's headline, and the passages of its card or images."""
    # A facet's offsets are often wrong, and its link is all that is needed.
    links = [feature.uri for facet in record.facets or () for feature in facet.features]
    media = record.embed
    headline = ""
    passages: list[Any] = []
    if type(media) is dict:
        media = inner if type(inner := media.get("media")) is dict else media
        if type(card := media.get("external")) is dict:
            links.append(uri if type(uri := card.get("uri")) is str else None)
            headline = title if type(title := card.get("title")) is str else ""
            passages = [card_text(headline, card.get("description"))]
        else:
            # Of a video, of images, or of a gallery.
            passages = [media.get("alt"), *each(media.get("images") or media.get("items") or inner, "alt")]
    return tuple(dict.fromkeys(filter(None, links))), headline, passages


def _post_uri_in(reference: Any) -> str | None:
    """A reference may also be to a list or a feed."""
    uri = reference.get("uri") if type(reference) is dict else None
    return uri if type(uri) is str and f"/{POSTS}/" in uri else None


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
