"""Mastodon statuses, alone or in the frames of its streaming API."""

import re
from collections import OrderedDict
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec

from newsecho.core.records import Post
from newsecho.formats.dates import DateReader
from newsecho.formats.markup import html_links, html_text
from newsecho.text.languages import primary_language

PRIVATE = "the status is for followers only or a direct message, so it is not read"
_CUSTOM_EMOJI = re.compile(r":(\w+):")
_REMEMBERED_IDS = 200_000
_read_date = DateReader(learns=False).read


class _Account(msgspec.Struct):
    acct: str = ""
    url: str | None = None
    # A server sends `noindex` for its own accounts only, so for the others `indexable` stands in.
    noindex: bool | None = None
    indexable: bool | None = None


class _Card(msgspec.Struct):
    url: str | None = None
    title: str | None = None


class _Emoji(msgspec.Struct):
    shortcode: str = ""


class Status(msgspec.Struct):
    """What is read of a Mastodon status."""

    id: str | int
    uri: Annotated[str, msgspec.Meta(min_length=1)]
    account: _Account
    content: str | None = None
    spoiler_text: str | None = None
    created_at: str | None = None
    edited_at: str | None = None
    language: str | None = None
    visibility: str = "public"
    card: _Card | None = None
    emojis: list[_Emoji] | None = None
    reblog: "Status | None" = None

    @property
    def is_private(self) -> bool:
        return self.visibility not in ("public", "unlisted")

    @property
    def is_indexable(self) -> bool:
        """Whether the author, and the author of what is boosted, let their posts be searched."""
        account = self.account
        allowed = account.indexable is not False if account.noindex is None else not account.noindex
        return allowed and (self.reblog is None or self.reblog.is_indexable)


class Frame(msgspec.Struct):
    """An event of Mastodon's streaming API."""

    event: str
    # JSON text for a status, and a bare id for a deletion.
    payload: Any = None

    def status(self) -> Status | None:
        if self.event not in ("update", "status.update"):
            return None
        if isinstance(self.payload, str):
            return msgspec.json.decode(self.payload, type=Status)
        return msgspec.convert(self.payload, Status)


def post_of(status: Status) -> Post:
    """The status under its `uri`, which is the same on every server. A boost has the original's text."""
    shown = status.reblog or status
    content, card = shown.content or "", shown.card or _Card()
    text = "\n".join(filter(None, (shown.spoiler_text, html_text(content))))
    if shown.emojis:
        pictures = {emoji.shortcode for emoji in shown.emojis}
        text = _CUSTOM_EMOJI.sub(lambda found: " " if found[1] in pictures else found[0], text).strip()
    author = status.account.acct
    if author and "@" not in author:
        author = f"{author}@{urlsplit(status.account.url or status.uri).netloc}"
    return Post(
        status.uri,
        text or card.title or "",
        _read_date(status.created_at) if status.created_at else None,
        primary_language(shown.language),
        author or None,
        tuple(dict.fromkeys(filter(None, [*html_links(content), card.url]))),
        edited_at=_read_date(shown.edited_at) if shown.edited_at else None,
    )


class MastodonReader:
    """Remembers recent statuses, since a deletion names only the id that its server gave."""

    def __init__(self) -> None:
        self._uris: OrderedDict[str, str] = OrderedDict()

    def read_status(self, value: dict[str, Any]) -> list[Post]:
        """The post in a status, if it may be used."""
        return self._read(msgspec.convert(value, Status))

    def read_frame(self, value: dict[str, Any]) -> list[Post]:
        """The post, edit or deletion in a streamed event, if any."""
        frame = msgspec.convert(value, Frame)
        if frame.event == "delete" and isinstance(frame.payload, str | int) and frame.payload:
            local_id = str(frame.payload)
            return [Post(self._uris.get(local_id, local_id), deleted=True)]
        status = frame.status()
        return self._read(status) if status else []

    def _read(self, status: Status) -> list[Post]:
        if status.is_private:
            raise ValueError(PRIVATE)
        self._uris[str(status.id)] = status.uri
        if len(self._uris) > _REMEMBERED_IDS:
            self._uris.popitem(last=False)
        return [post_of(status)]
