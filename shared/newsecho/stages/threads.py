"""What a ledger remembers of threads: what matched posts offer, and the replies and quotes that depend on a parent.

"Reply" stands for a quote or a repost too. Several ledgers, each with some of the posts, share one `Offers`.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import replace

from newsecho.batches.kinds import Reason
from newsecho.core.records import Match, Post
from newsecho.core.sizes import characters_of, shortened
from newsecho.stages.inheritance import Inherited, Move, Offer, parents_of

# A table holds fewer if they average more than this, with each match counted as `_CHARACTERS_A_MATCH`.
_CHARACTERS_A_POST, _CHARACTERS_A_MATCH = 1000, 250

_Value = TypeVar("_Value")


class Reply(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A standing post whose matches a parent can decide."""

    post: Post
    digest: str
    # What its own words came to.
    reason: Reason
    own: list[Match]
    inherited: Inherited | None
    # When it last changed, by the clock that `Threads.expire` is given.
    since: float = 0.0


_encode = msgspec.json.Encoder().encode
_decode_reply, _decode_offer = msgspec.json.Decoder(Reply).decode, msgspec.json.Decoder(Offer).decode


class Offers:
    """The latest offer of each post, whichever ledger has it."""

    def __init__(self) -> None:
        self._offers: dict[str, Offer] = {}
        self.get = self._offers.get
        self.followers: list[Threads] = []

    def set(self, post_id: str, offer: Offer | None) -> None:
        """Note an offer, and make the post's replies due. None only forgets it, and they keep what they have."""
        if offer is None:
            self._offers.pop(post_id, None)
            return
        self._offers[post_id] = offer
        for threads in self.followers:
            if replies := threads.by_parent.get(post_id):
                threads.due.update(dict.fromkeys(replies, offer.move))

    def restore(self, post_id: str, value: tuple[str, ...] | None) -> None:
        """Take up an `offer` fact of a ledger elsewhere. Raises ValueError if it is damaged."""
        self.set(post_id, _decode_offer(value[0]) if value else None)


class _Table(Generic[_Value]):
    """Values in the order in which they were put, with a limit on their number and their size."""

    def __init__(self, capacity: int, characters: Callable[[str, _Value], int]) -> None:
        self.rows, self._characters = OrderedDict[str, _Value](), characters
        self._capacity, self._spare = capacity, max(capacity, 100) * _CHARACTERS_A_POST

    def put(self, name: str, value: _Value) -> None:
        self.rows[name] = value
        self._spare -= self._characters(name, value)

    def pop(self, name: str) -> _Value | None:
        if (value := self.rows.pop(name, None)) is not None:
            self._spare += self._characters(name, value)
        return value

    def excess(self) -> str | None:
        """The oldest name, while the table holds too much."""
        return next(iter(self.rows)) if len(self.rows) > self._capacity or self._spare < 0 else None


class Threads:
    """One ledger's share.

    It keeps `capacity` of each: offers of a post's own matches, offers that pass a parent's on, replies that have a
    parent's match, and replies that wait for one. So a viral post's replies cannot push out the post, nor chatter them.
    """

    def __init__(self, capacity: int, *, journal: bool) -> None:
        # The replies whose parent has made a new offer, and why it did.
        self.due = OrderedDict[str, Move | None]()
        self.by_parent: dict[str, dict[str, None]] = {}
        self._by_author: dict[str, dict[str, None]] = {}
        self._waiting, self._matched = _Table(capacity, _size_of_reply), _Table(capacity, _size_of_reply)
        self._own, self._passed = _Table(capacity, _size_of_offer), _Table(capacity, _size_of_offer)
        self._journal: dict[tuple[str, str], Reply | Offer | None] | None = {} if journal else None
        self._now = 0.0
        self.join(Offers())

    def join(self, offers: Offers) -> None:
        """Share these offers with other ledgers from now on."""
        self.offers = offers
        for table in (self._own, self._passed):
            for post_id, own in table.rows.items():
                offers.set(post_id, own)
        offers.followers.append(self)
        for parent, replies in self.by_parent.items():
            if offer := offers.get(parent):
                self.due.update(dict.fromkeys(replies, offer.move))

    def reply(self, post_id: str) -> Reply | None:
        """The reply of that id, if it is remembered."""
        return self._waiting.rows.get(post_id) or self._matched.rows.get(post_id)

    def offered_to(self, post: Post) -> Iterator[Inherited]:
        """What each parent has for the post. Of one that is forgotten, the post keeps what it took."""
        for via, parent in parents_of(post):
            if offer := self.offers.get(parent):
                yield Inherited(via, parent, offer.matches, offer.level + 1)
            elif (reply := self.reply(post.id)) and reply.inherited and reply.inherited[:2] == (via, parent):
                yield reply.inherited

    def replies_by(self, author: str) -> list[Post]:
        """The author's replies."""
        return [reply.post for reply in map(self.reply, self._by_author.get(author, ())) if reply]

    def set_reply(self, post_id: str, reply: Reply | None) -> None:
        """Remember a reply as it now stands, or with None forget it."""
        before = self.reply(post_id)
        self.due.pop(post_id, None)
        if before is reply or (before and reply and replace(reply, since=before.since) == before):
            return
        reply = reply and replace(reply, post=shortened(reply.post), since=self._now)
        self._note("reply", post_id, reply)
        self._put_reply(post_id, reply)

    def set_offer(self, post_id: str, offer: Offer | None) -> None:
        """Remember a post's offer and tell its replies, or with None forget it."""
        self._note("offer", post_id, offer)
        self._put_offer(post_id, offer)

    def expire(self, now: float, waiting: float, matched: float) -> None:
        """Forget the replies with no match, and those with one, that have not changed for so many seconds."""
        self._now = now
        for table, seconds in ((self._waiting, waiting), (self._matched, matched)):
            while table.rows and (oldest := next(iter(table.rows.values()))).since < now - seconds:
                self.set_reply(oldest.post.id, None)

    def take_journal(self) -> Iterator[tuple[tuple[str, str], tuple[str] | None]]:
        """As `Facts.take_journal`."""
        if journal := self._journal:
            self._journal = {}
            yield from ((fact, (_encode(value).decode(),) if value else None) for fact, value in journal.items())

    def restore(self, kind: str, post_id: str, value: tuple[str, ...] | None) -> None:
        """As `Facts.restore`. Raises ValueError if the value is damaged."""
        if self._journal:
            # Made to leave by the limits while this later value was still to be read.
            self._journal.pop((kind, post_id), None)
        if kind == "offer":
            self._put_offer(post_id, _decode_offer(value[0]) if value else None)
            return
        reply = _decode_reply(value[0]) if value else None
        self._put_reply(post_id, reply)
        for _, parent in parents_of(reply.post) if reply else ():
            if offer := self.offers.get(parent):
                self.due[post_id] = offer.move

    def _note(self, kind: str, post_id: str, value: Reply | Offer | None) -> None:
        if self._journal is not None:
            self._journal.pop((kind, post_id), None)
            self._journal[kind, post_id] = value

    def _put_reply(self, post_id: str, reply: Reply | None) -> None:
        if before := self._waiting.pop(post_id) or self._matched.pop(post_id):
            for index, key in self._places_of(before.post):
                del index[key][post_id]
                if not index[key]:
                    del index[key]
        if reply:
            for index, key in self._places_of(reply.post):
                index.setdefault(key, {})[post_id] = None
            table = self._matched if reply.inherited else self._waiting
            table.put(post_id, reply)
            while (oldest := table.excess()) is not None:
                self.set_reply(oldest, None)

    def _put_offer(self, post_id: str, offer: Offer | None) -> None:
        if not self._own.pop(post_id):
            self._passed.pop(post_id)
        self.offers.set(post_id, offer)
        if offer:
            table = self._passed if offer.level else self._own
            table.put(post_id, offer)
            while (oldest := table.excess()) is not None:
                self.set_offer(oldest, None)

    def _places_of(self, post: Post) -> list[tuple[dict[str, dict[str, None]], str]]:
        places = [(self.by_parent, parent) for parent in {parent for _, parent in parents_of(post)}]
        return [*places, (self._by_author, post.author)] if post.author else places


def _size_of_reply(_: str, reply: Reply) -> int:
    matches = len(reply.own) + (len(reply.inherited.matches) if reply.inherited else 0)
    return characters_of(reply.post) + matches * _CHARACTERS_A_MATCH


def _size_of_offer(post_id: str, offer: Offer) -> int:
    return len(post_id) + len(offer.matches) * _CHARACTERS_A_MATCH
