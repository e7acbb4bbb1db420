"""Exports that differ from plain records only in where they keep things, each turned into flat rows."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from newsecho.formats.mastodon import PRIVATE
from newsecho.text.links import host_of

Row = dict[str, Any]
# Raises ValueError with the cause.
Flattener = Callable[[Row], list[Row]]

_PUBLIC = frozenset({"https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"})
_ACTIVITIES = ("Create", "Update", "Announce", "Like", "Follow", "Undo", "Accept", "Reject", "Add", "Remove", "Move")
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
    row = {"text": "".join([span.text for span in spans]), "urls": [span.href for span in spans if span.href]}
    return [message | row | {"author": message.get("from_id") or message.get("from")}]


class _Chat(msgspec.Struct):
    id: int | str = ""
    messages: list[Row] = []


class _Chats(msgspec.Struct):
    items: list[_Chat] = msgspec.field(default=[], name="list")


def _telegram_account(export: Row) -> list[Row]:
    """Each chat numbers its messages from 1."""
    chats = [chat for name in ("chats", "left_chats") for chat in msgspec.convert(export.get(name, {}), _Chats).items]
    return [
        row | {"id": f"{chat.id}/{row['id']}"}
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
    to: str | list[str] = []
    cc: str | list[str] = []


class _Activity(msgspec.Struct):
    type: str
    object: Any
    actor: Any = None
    published: str | None = None
    to: str | list[str] = []
    cc: str | list[str] = []


def _activity(value: Row) -> list[Row]:
    """Of ActivityPub, as in the outbox of Mastodon's archive. A boost there has no text, and gives no record."""
    activity = msgspec.convert(value, _Activity)
    if activity.type == "Delete":
        return [
            {"id": activity.object.get("id") if type(activity.object) is dict else activity.object, "deleted": True}
        ]
    if activity.type not in ("Create", "Update") or type(activity.object) is not dict:
        if activity.type not in _ACTIVITIES:
            raise ValueError("the activity's type is not Create, Update, Delete or another known one")
        return []
    note = msgspec.convert(activity.object, _Note)
    audience = {one for to in (activity.to, activity.cc, note.to, note.cc) for one in ([to] if type(to) is str else to)}
    if audience and not audience & _PUBLIC:
        raise ValueError(PRIVATE)
    actor = note.attributed_to or activity.actor
    account = _ACTOR.fullmatch(actor) if isinstance(actor, str) else None
    return [
        {
            "id": note.id,
            "text": f"<p>{note.summary or ''}</p><p>{note.content or ''}</p>",
            "created_at": note.published or activity.published,
            "lang": next(iter(note.content_map or ()), None),
            "author": f"{account[2]}@{account[1]}" if account else actor,
            "edited_at": note.updated,
        }
    ]


def _claim_review(review: Row) -> list[Row]:
    """Of schema.org. Posts repeat the claim, so that is the title, and the fact check's own headline is the text."""
    url, claim = review.get("url"), review.get("claimReviewed")
    headline = review.get("headline") or review.get("name")
    body = review.get("reviewBody") or review.get("text") or review.get("description")
    text = "\n".join([part for part in (headline, body) if part and isinstance(part, str) and part != claim])
    row = {"id": review.get("id") or url or review.get("@id"), "title": claim, "text": text}
    return [review | row | {"source": review.get("author"), "lang": review.get("inLanguage")}]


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
        }
        for review in msgspec.convert(claim["claimReview"], list[Row])
    ]


def _json_feed_item(item: Row) -> list[Row]:
    outlet = host_of(item["url"]) if isinstance(item["url"], str) else None
    return [{"source": outlet, "date": item.get("date_modified")} | item]
