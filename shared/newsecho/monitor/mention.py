"""What the monitor keeps of a matched post."""

from collections.abc import Iterable
from typing import Literal, Self

import msgspec

from newsecho.core.records import Match, Post, WordPair
from newsecho.core.settings import KEPT_CHARACTERS, KEPT_LINKS

Via = Literal["text", "link", "reply", "quote"]

# The time of a replayed post that has none. No period and no span of a rule holds it.
UNDATED = 0.0
_LONGEST_HANDLE = 200
# Sums of these stay exact in JavaScript and in SQLite.
_LARGEST_COUNT = 10**12


class Origin(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What the matcher decided for a post that a user has moved. The fields are a mention's."""

    article_id: str
    story_id: str
    via: Via
    led_by: float | None
    ambiguous: bool


class Mention(msgspec.Struct, frozen=True, eq=False, array_like=True, gc=False):
    """A match, with what the monitor shows of its post."""

    # Rises with each mention counted. It orders those that share a time.
    number: int
    # Seconds since 1970, or UNDATED.
    time: float
    author: str | None
    # The match's.
    id: str = ""
    post_id: str = ""
    article_id: str = ""
    story_id: str = ""
    # Empty unless the post is credited to the article.
    outlet: str = ""
    text: str = ""
    lang: str | None = None
    score: float = 0.0
    via: Via = "text"
    led_by: float | None = None
    # Packed, it takes a third of the memory, and few are ever read.
    packed_explanation: bytes = b""
    handle: str | None = None
    permalink: str | None = None
    likes: int | None = None
    reposts: int | None = None
    followers: int | None = None
    reply_to: str | None = None
    quote_of: str | None = None
    ambiguous: bool = False
    # A mark has taken it out of its story. It is kept so that the mark can be taken back.
    wrong: bool = False
    urls: tuple[str, ...] = ()
    origin: Origin | None = None
    # It has no date of its own. Only a watch stores this, since the ledger names a closed account's matched posts.
    by_arrival: bool = False

    @classmethod
    def of(cls, post: Post, match: Match, number: int, time: float, outlet: str) -> Self:
        """As the matcher decided it, with each field cut to what is stored."""
        link = post.permalink
        return cls(
            number=number,
            time=time,
            author=post.author,
            id=match.id,
            post_id=post.id,
            article_id=match.article_id,
            story_id=match.story_id,
            outlet="" if match.ambiguous else outlet,
            text=kept_text(post.text),
            lang=post.lang,
            score=match.score,
            via=match.via,
            led_by=match.led_by,
            packed_explanation=msgspec.msgpack.encode(list(map(msgspec.structs.astuple, match.explanation))),
            handle=post.handle and post.handle[:_LONGEST_HANDLE],
            permalink=link if link and len(link) <= KEPT_CHARACTERS and link.startswith(_WEB) else None,
            likes=post.likes and _kept_count(post.likes),
            reposts=post.reposts and _kept_count(post.reposts),
            followers=post.followers and _kept_count(post.followers),
            reply_to=post.reply_to,
            quote_of=post.quote_of,
            ambiguous=match.ambiguous,
            urls=kept_links(post.urls) if post.urls else (),
            by_arrival=post.arrived_at is not None,
        )

    @property
    def credited(self) -> str | None:
        """The article that the post counts for. One that cannot tell the articles apart counts for the story alone."""
        return None if self.ambiguous else self.article_id

    @property
    def explanation(self) -> tuple[WordPair, ...]:
        """The match's word pairs, if the words are why the post counts for its article."""
        by_words = self.via == "text" and self.origin is None
        return tuple(WordPair(*pair) for pair in _unpack_pairs(self.packed_explanation)) if by_words else ()

    @property
    def author_key(self) -> str:
        """Whom the post counts for. One with no author stands for itself."""
        return self.author or self.id

    @property
    def parent(self) -> str | None:
        """The post whose match this one inherited, if it did."""
        return self.reply_to if self.via == "reply" else self.quote_of if self.via == "quote" else None

    @property
    def reactions(self) -> int:
        """Likes and reposts, as far as the record had them."""
        return (self.likes or 0) + (self.reposts or 0)

    @property
    def decided(self) -> "Mention | Origin":
        """Where the matcher put the post, whatever the marks say."""
        return self.origin or self

    def check_explanation(self) -> None:
        """Raise ValueError if its packed form is damaged."""
        _unpack_pairs(self.packed_explanation)


_WEB = ("https://", "http://")
_unpack_pairs = msgspec.msgpack.Decoder(list[tuple[str, str, float, float]]).decode


def kept_text(text: str) -> str:
    """As much of a post's text as is stored, with an ellipsis if it is cut."""
    return text if len(text) <= KEPT_CHARACTERS else f"{text[:KEPT_CHARACTERS]}…"


def kept_links(urls: Iterable[str]) -> tuple[str, ...]:
    """The first links, as far as they fit into the length of a kept text."""
    kept: list[str] = []
    room = KEPT_CHARACTERS
    for url in urls:
        if room <= 0 or len(kept) == KEPT_LINKS:
            break
        kept.append(url[:room])
        room -= len(url)
    return tuple(kept)


def _kept_count(count: int) -> int:
    return count if 0 <= count <= _LARGEST_COUNT else 0
