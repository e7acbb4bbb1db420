"""Exports that differ from plain records only in where they keep things, each turned into flat rows."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from newsecho.formats.mastodon import PRIVATE
from newsecho.formats.post_details import each, member
from newsecho.text.links import host_of

Row = dict[str, Any]
# Raises ValueError with the cause.
Flattener = Callable[[Row], list[Row]]

_PUBLIC = frozenset({"https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"})
_ACTIVITIES = ("Create", "Update", "Announce", "Like", "Follow", "Undo", "Accept", "Reject", "Add", "Remove", "Move")
# Each format's own keys that no field takes. They are not the user's, so matches do not carry them.
_CLAIM_REVIEW_KEYS = (
    *("author", "name", "inLanguage", "reviewBody", "reviewRating", "itemReviewed", "dateCreated"),
    *("sdPublisher", "sdDatePublished", "sdLicense", "mainEntityOfPage", "sameAs"),
)
_JSON_FEED_KEYS = ("external_url", "author", "authors", "tags", "attachments")
_GUARDIAN_FIELDS = {"body": "body", "bodyText": "text", "trailText": "summary", "publication": "source", "lang": "lang"}
_ACTOR = re.compile(r"https?://([^/]+)/(?:users/|@)([^/]+)")


def post_flattener(keys: set[str]) -> Flattener | None:
    """How to flatten an object with these keys, if they are those of a known export of posts."""
    if {"id", "type", "date"} <= keys and (keys & {"date_unixtime", "text_entities"} or {"from", "from_id"} <= keys):
        return _telegram_message
    # None of the others has a `text`, as a plain post with such keys does.
    if "text" in keys:
        return None
    if "about" in keys and keys & {"chats", "left_chats"}:
        return _telegram_account
    if {"type", "actor", "object"} <= keys:
        return _activity
    return (lambda note: _activity({"type": "Create", "object": note})) if {"attributedTo", "content"} <= keys else None


def article_flattener(keys: set[str]) -> Flattener | None:
    """The same for articles."""
    if {"id", "url"} <= keys and keys & {"content_html", "content_text"}:
        return _json_feed_item
    # None of the others has a `title`, as a plain article with such keys does.
    if "title" in keys:
        return None
    if {"webTitle", "fields"} <= keys:
        return _guardian_result
    if "claimReviewed" in keys:
        return _claim_review
    if {"@type", "item"} <= keys:
        return _data_feed_item
    return _checked_claim if "claimReview" in keys else None


class _Span(msgspec.Struct):
    text: str = ""
    href: str | None = None


def _telegram_message(message: Row) -> list[Row]:
    """Of Telegram Desktop's export. A text with links or styles is a list of pieces."""
    if message["type"] == "service":
        return []
    text = msgspec.convert(message.get("text") or "", str | list[str | _Span])
    spans = [_Span(piece) if isinstance(piece, str) else piece for piece in ([text] if isinstance(text, str) else text)]
    links = [span.href for span in spans if span.href]
    row: Row = {"text": "".join([span.text for span in spans]), "urls": links}
    if message.get("reply_to_peer_id"):
        # The parent is in another chat, which has its own numbers.
        row["reply_to_message_id"] = None
    if counts := each(message.get("reactions"), "count"):
        row["likes"] = sum(count for count in counts if type(count) is int)
    # The export has no handle, and the name says more than the number.
    return [message | row | {"author": message.get("from_id") or message.get("from"), "handle": message.get("from")}]


class _Chat(msgspec.Struct):
    id: int | str = ""
    messages: list[Row] = []


class _Chats(msgspec.Struct):
    items: list[_Chat] = msgspec.field(default=[], name="list")


def _telegram_account(export: Row) -> list[Row]:
    """Each chat numbers its messages from 1."""
    chats = [chat for name in ("chats", "left_chats") for chat in msgspec.convert(export.get(name, {}), _Chats).items]
    return [
        row | {key: f"{chat.id}/{row[key]}" for key in ("id", "reply_to_message_id") if row.get(key) is not None}
        for chat in chats
        for message in chat.messages
        if {"id", "type"} <= message.keys()
        for row in _telegram_message(message)
    ]


class _Note(msgspec.Struct, rename="camel"):
    id: str
    content: str | None = None
    # The content warning.
    summary: str | None = None
    content_map: dict[str, Any] | None = None
    attributed_to: Any = None
    published: str | None = None
    updated: str | None = None
    url: Any = None
    in_reply_to: Any = None
    quote: Any = None
    quote_url: Any = None
    quote_uri: Any = None
    attachment: Any = None
    likes: Any = None
    shares: Any = None
    to: str | list[str] = []
    cc: str | list[str] = []


class _Activity(msgspec.Struct):
    type: str
    object: Any
    id: Any = None
    actor: Any = None
    published: str | None = None
    to: str | list[str] = []
    cc: str | list[str] = []


def _activity(value: Row) -> list[Row]:
    """Of ActivityPub, as in the outbox of Mastodon's archive. A boost there has no text, only the original's id."""
    activity = msgspec.convert(value, _Activity)
    if activity.type == "Delete":
        return [{"id": _id_of(activity.object), "deleted": True}]
    if activity.type == "Announce" and activity.id and (original := _id_of(activity.object)):
        _require_public(activity.to, activity.cc)
        boost = {"id": activity.id, "text": "", "created_at": activity.published, "quote_of": original}
        return [boost | _account(activity.actor)]
    if activity.type == "Undo" and member(activity.object, "type") == "Announce":
        return [{"id": _id_of(activity.object), "deleted": True}]
    if activity.type not in ("Create", "Update") or type(activity.object) is not dict:
        if activity.type not in _ACTIVITIES:
            raise ValueError("the activity's type is not Create, Update, Delete or another known one")
        return []
    note = msgspec.convert(activity.object, _Note)
    _require_public(activity.to, activity.cc, note.to, note.cc)
    row = {
        "id": note.id,
        "text": f"<p>{note.summary or ''}</p><p>{note.content or ''}</p>",
        "created_at": note.published or activity.published,
        "lang": next(iter(note.content_map or ()), None),
        "edited_at": note.updated,
        "alt_text": each(note.attachment, "name"),
        "reply_to": _id_of(note.in_reply_to),
        "quote_of": _id_of(note.quote or note.quote_url or note.quote_uri),
        "permalink": note.url if type(note.url) is str else note.id,
        "likes": member(note.likes, "totalItems"),
        "reposts": member(note.shares, "totalItems"),
    }
    return [row | _account(note.attributed_to or activity.actor)]


def _id_of(thing: Any) -> Any:
    """ActivityPub gives an object either whole or by its id."""
    return thing.get("id") if type(thing) is dict else thing


def _require_public(*addressees: str | list[str]) -> None:
    audience = {one for to in addressees for one in ([to] if type(to) is str else to)}
    if audience and not audience & _PUBLIC:
        raise ValueError(PRIVATE)


def _account(actor: Any) -> Row:
    account = _ACTOR.fullmatch(actor) if isinstance(actor, str) else None
    return dict.fromkeys(("author", "handle"), f"{account[2]}@{account[1]}") if account else {"author": actor}


def _claim_review(review: Row) -> list[Row]:
    """Of schema.org. Posts repeat the claim, so that is the title, and the fact check's own headline is the text."""
    url, claim = review.get("url"), review.get("claimReviewed")
    headline = review.get("headline") or review.get("name")
    body = review.get("reviewBody") or review.get("text") or review.get("description")
    text = "\n".join([part for part in (headline, body) if part and isinstance(part, str) and part != claim])
    row = {"id": review.get("id") or url or review.get("@id"), "title": claim, "text": text}
    rating = review.get("reviewRating")
    extra = {
        "verdict": member(rating, "alternateName") or member(rating, "name"),
        "rating": member(rating, "ratingValue"),
        "claimant": member(review, "itemReviewed", "author", "name"),
    }
    row |= {"source": review.get("author"), "lang": review.get("inLanguage"), "extra": extra}
    return [review | dict.fromkeys(_CLAIM_REVIEW_KEYS) | row]


def _data_feed_item(element: Row) -> list[Row]:
    reviews = msgspec.convert(element["item"] or [], Row | list[Row])
    return [row for review in ([reviews] if isinstance(reviews, dict) else reviews) for row in _claim_review(review)]


def _checked_claim(claim: Row) -> list[Row]:
    """Of Google's Fact Check Tools API: one claim, and each review of it."""
    return [
        {
            "url": review.get("url"),
            "title": claim.get("text"),
            "text": review.get("title"),
            "published": review.get("reviewDate") or claim.get("claimDate"),
            "source": review.get("publisher"),
            "lang": review.get("languageCode"),
            "extra": {"verdict": review.get("textualRating"), "claimant": claim.get("claimant")},
        }
        for review in msgspec.convert(claim["claimReview"], list[Row])
    ]


def json_feed_row(item: Row) -> Row:
    """An item of a JSON Feed, less the format's own keys."""
    return {"date": item.get("date_modified")} | item | dict.fromkeys(_JSON_FEED_KEYS)


def _json_feed_item(item: Row) -> list[Row]:
    """One that came without its feed."""
    return [{"source": host_of(item["url"]) if isinstance(item["url"], str) else None} | json_feed_row(item)]


def _guardian_result(result: Row) -> list[Row]:
    """Of the Guardian's API, which keeps all but the headline under `fields`."""
    return [{name: member(result, "fields", key) for key, name in _GUARDIAN_FIELDS.items()} | result]
