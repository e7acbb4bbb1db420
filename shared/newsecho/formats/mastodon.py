"""Mastodon statuses, alone or in the frames of its streaming API."""

import contextlib
import re
from collections import OrderedDict
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec

from newsecho.core.records import Post
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import remember
from newsecho.formats.markup import html_links, html_text
from newsecho.formats.post_details import card_text, context_of, count_of, each, handle_of, member, web_address
from newsecho.text.languages import primary_language

PRIVATE = "the status is for followers only or a direct message, so it is not read"
_CUSTOM_EMOJI = re.compile(r":(\w+):")
_read_date = DateReader(learns=False).read


class _Account(msgspec.Struct):
    acct: str = ""
    url: str | None = None
    # A server sends `noindex` for its own accounts only, so for the others `indexable` stands in.
    noindex: bool | None = None
    indexable: bool | None = None
    followers_count: Any = None


class _Card(msgspec.Struct):
    url: str | None = None
    title: str | None = None
    description: Any = None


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
    url: Any = None
    in_reply_to_id: Any = None
    quote: Any = None
    media_attachments: Any = None
    favourites_count: Any = None
    reblogs_count: Any = None

    @property
    def is_private(self) -> bool:
        """Whether it is only for followers, or for those it mentions."""
        return self.visibility not in ("public", "unlisted")

    @property
    def is_indexable(self) -> bool:
        """Whether the author, and the author of what is boosted, let their posts be searched."""
        account = self.account
        allowed = account.indexable is not False if account.noindex is None else not account.noindex
        return allowed and (self.reblog is None or self.reblog.is_indexable)


_decode_status = msgspec.json.Decoder(Status).decode


class Frame(msgspec.Struct):
    """An event of Mastodon's streaming API."""

    event: str
    # JSON text for a status, and a bare id for a deletion.
    payload: Any = None

    def status(self) -> Status | None:
        """The new or edited status that the frame carries, or None for any other event."""
        if self.event not in ("update", "status.update"):
            return None
        if isinstance(self.payload, str):
            return _decode_status(self.payload)
        return msgspec.convert(self.payload, Status)


def post_of(status: Status, uri_of: Callable[[str], str | None]) -> Post:
    """The status under its `uri`, which is the same on every server. A boost has the original's text.

    A reply names its parent only by the server's own id, which `uri_of` looks up.
    """
    shown = status.reblog or status
    text, links, passages = _content(shown)
    quote_of = None
    if shown.quote and (quoted := _quoted(shown)):
        quote_of = quoted.uri
        if quoted.is_indexable:
            words, other_links, other_passages = _content(quoted)
            links, passages = links or other_links, [*passages, words, *other_passages]
    elif shown.quote and member(shown.quote, "state") == "accepted":
        quote_of = uri_of(str(shown.quote.get("quoted_status_id")))
    author = status.account.acct
    if author and "@" not in author:
        author = f"{author}@{urlsplit(status.account.url or status.uri).netloc}"
    return Post(
        status.uri,
        text or (shown.card and shown.card.title) or "",
        _read_date(status.created_at) if status.created_at else None,
        primary_language(shown.language),
        author or None,
        links,
        edited_at=_read_date(shown.edited_at) if shown.edited_at else None,
        context=context_of(passages) if passages else "",
        reply_to=uri_of(str(status.in_reply_to_id)) if status.in_reply_to_id else None,
        quote_of=shown.uri if status.reblog else quote_of,
        handle=handle_of(author),
        permalink=web_address(shown.url or shown.uri),
        likes=None if status.reblog else count_of(status.favourites_count),
        reposts=None if status.reblog else count_of(status.reblogs_count),
        followers=count_of(status.account.followers_count),
    )


def _content(status: Status) -> tuple[str, tuple[str, ...], list[Any]]:
    """The status's own text and links, and the passages of its card and images."""
    content, card = status.content or "", status.card
    text = "\n".join(filter(None, (status.spoiler_text, html_text(content))))
    if status.emojis:
        pictures = {emoji.shortcode for emoji in status.emojis}
        text = _CUSTOM_EMOJI.sub(lambda found: " " if found[1] in pictures else found[0], text).strip()
    links, passages = html_links(content), each(status.media_attachments, "description")
    if card:
        links, passages = [*links, card.url or ""], [card_text(card.title, card.description), *passages]
    return text, tuple(dict.fromkeys(filter(None, links))) if links else (), passages


def _quoted(status: Status) -> Status | None:
    """The quoted status, if its author has allowed the quote and anyone may see it."""
    # Other servers' software gives the status itself, with no state.
    given = member(status.quote, "quoted_status") if member(status.quote, "state") == "accepted" else status.quote
    with contextlib.suppress(ValueError):
        quoted = msgspec.convert(given, Status)
        return None if quoted.is_private else quoted
    return None


class MastodonReader:
    """Remembers recent statuses, since a deletion or a reply names only the id that its server gave."""

    def __init__(self, uris: OrderedDict[str, str] | None = None) -> None:
        """`uris` has the statuses read so far, by the server's id. The readers of several files may share it."""
        self._uris = OrderedDict() if uris is None else uris
        # By the uri of a reply that came before its parent: the server's id for that one.
        self.orphans: OrderedDict[str, str] = OrderedDict()

    def with_parents(self, posts: list[Post]) -> list[Post]:
        """The posts, each with its parent if that has been read since."""
        uris = [self._uris.get(self.orphans.get(post.id, "")) if not post.deleted else None for post in posts]
        return [
            msgspec.structs.replace(post, reply_to=uri) if uri else post for post, uri in zip(posts, uris, strict=True)
        ]

    def read_status(self, value: dict[str, Any]) -> list[Post]:
        """The post in a status, if it may be used."""
        return self._read(msgspec.convert(value, Status))

    def read_text(self, text: str | bytes) -> list[Post] | None:
        """The same from JSON, without decoding what is not read. None unless it surely is a status."""
        status = _decode_status(text)
        return None if status.content is None else self._read(status)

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
        remember(self._uris, str(status.id), status.uri)
        post = post_of(status, self._uris.get)
        if status.in_reply_to_id and not post.reply_to:
            remember(self.orphans, post.id, str(status.in_reply_to_id))
        return [post]
