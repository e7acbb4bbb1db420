"""Which recent posts each new article sends through the stages again."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from newsecho.batches.kinds import Reason
from newsecho.core.arrays import Flags, Floats, Longs
from newsecho.core.events import LONGEST_LINK, digest_of
from newsecho.core.records import Post
from newsecho.core.settings import HOLD_FOR, HOLD_POSTS, LONGEST_POST
from newsecho.core.sizes import characters_of
from newsecho.core.times import Span, is_within, span_of
from newsecho.lookback.held import HeldPost, HeldPosts
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched
from newsecho.stages.inheritance import is_inherited
from newsecho.text.links import address_of, links_of
from newsecho.text.terms import key_of, term_of
from newsecho.window.article_links import canonical_of
from newsecho.window.leads import LEAD_WORDS
from newsecho.window.log import Entry, Upsert
from newsecho.window.urls import UrlIndex

# An article first nominates this many different texts of unmatched posts, and fewer of matched ones, which cost more
# to decide. Each whose best article then changes brings its copies and a few more, so a burst is followed to its end.
FIRST_NOMINEES, _FIRST_MATCHED, MORE_FOR_A_MOVE = 16, 6, 6
# Posts are ranked this many times as deep as the texts wanted, since some are copies.
_RANKED_FOR_A_TEXT, _SAMPLE_STEP = 8, 61
_ARTICLE_WORDS = 200
_TITLE_EMPHASIS, _LEAD_EMPHASIS, _BODY_EMPHASIS = 1.0, 0.7, 0.35
# Nominees whose decision never comes, because the stages lost or refused them, must not pile up.
_MOST_AWAITED = 100_000
# How a held post stands. No text can beat a link.
_UNMATCHED, _BY_TEXT, _BY_LINK = range(3)


class HeldChanges(NamedTuple):
    """What a store must do to keep a copy: add these, drop those, and drop all numbered under `first`."""

    added: list[HeldPost]
    removed: list[int]
    first: int


@dataclass(slots=True)
class _Search:
    """One article's search among the matched posts, or among the unmatched."""

    article: int
    # The article's place in the news.
    place: int
    kind: int
    emphasis: dict[int, float]
    among: range
    span: Span
    # The numbers of the posts that have been ranked, and of those not yet sent, by text, best first.
    ranked: set[int] = field(default_factory=set)
    waiting: deque[list[int]] = field(default_factory=deque)
    # How many posts the last ranking asked for, or 0 if it found fewer.
    reach: int = 0


class Lookback:
    """Give it the ledger's changes and the log's entries, and send what `take` returns through the stages.

    It holds matched posts as well as unmatched ones, since a later article may suit them better.
    """

    def __init__(self, window: timedelta | None, keep: timedelta = HOLD_FOR, capacity: int = HOLD_POSTS) -> None:
        self.held = HeldPosts(max(capacity, 1))
        self._window = window
        self._keep = keep.total_seconds() if capacity else 0
        # By slot: how the post stands, and the hash of its best article's id. A restored post counts as unmatched
        # until it is next decided, which costs only that decision.
        self._kinds, self._best = np.zeros(self.held.capacity, np.uint8), np.zeros(self.held.capacity, np.int64)
        # By a nominee's number: the searches that sent it, each with the numbers of the posts that have the same text.
        self._awaited: dict[int, list[tuple[_Search, list[int]]]] = {}
        self._ready: dict[int, None] = {}

    def observe(self, changes: Iterable[Change], now: float, met: float = math.inf) -> HeldChanges:
        """Hold each standing post under its latest text, and let go of those that are gone or have waited enough.

        `met` says that the posts were decided with only the articles before that place in the news.
        """
        held, removed, entering = self.held, list[int](), dict[str, Matched | Unmatched]()
        held.drop_arrived_before(now - self._keep)
        for change in filter(_is_own, changes):
            if isinstance(change, Closed):
                leaving = [held.numbers[post.id] for post in held.by_author(change.author) if change.takes(post)]
                entering = {key: one for key, one in entering.items() if not change.takes(one.post)}
            else:
                post_id = change.post_id if isinstance(change, Deleted) else change.post.id
                number = held.numbers.get(post_id)
                if isinstance(change, Deleted):
                    entering.pop(post_id, None)
                elif number is None or self._has_other_text(number, change.post):
                    entering[post_id] = change
                else:
                    self._follow_up(number, change, met)
                    continue
                if number is None:
                    continue
                leaving = [number]
            held.remove(leaving)
            self._pass_over(leaving)
            removed += leaving
        return HeldChanges(self._hold(entering.values(), now), removed, held.first)

    def restore(self, rows: Sequence[HeldPost]) -> None:
        """Take up stored posts, in the order of their numbers."""
        if rows:
            if not self.held.end:
                self.held.first = rows[0].number
            self.held.add(rows)

    def nominate(self, entries: Iterable[Entry], among: range | None = None, place: int = 0) -> None:
        """For each new or edited article, pick the held posts that link to it and those most like it.

        `among` limits that to the posts with those numbers. `place` is where the articles stand in the news.
        """
        among = range(self.held.end) if among is None else among
        for entry in entries:
            if isinstance(entry, Upsert) and len(self.held):
                article, emphasis = entry.article, _emphasis(entry)
                span = span_of(article, self._window)
                for url in filter(None, (article.url, canonical_of(article))):
                    self._ready.update(dict.fromkeys(self._linking(url, among, span)))
                likeness = self.held.likeness(emphasis, among, span)
                for kind, texts in ((_UNMATCHED, FIRST_NOMINEES), (_BY_TEXT, _FIRST_MATCHED)):
                    search = _Search(
                        hash(entry.id), place, kind, emphasis, among, span, reach=texts * _RANKED_FOR_A_TEXT
                    )
                    self._rank(search, *likeness)
                    self._send_next(search, texts)

    def send_again(self, changes: Iterable[Change]) -> None:
        """Nominate these changes' posts, which were decided on too little of the news."""
        decided = (one for one in filter(_is_own, changes) if isinstance(one, Matched | Unmatched))
        numbers = (self.held.numbers.get(one.post.id) for one in decided)
        self._ready.update((number, None) for number in numbers if number is not None)

    def first_unfinished(self) -> float:
        """The place of the first article that awaits a nominee's decision, which may bring more. Infinity if none."""
        searches = (search for number, sent in self._awaited.items() if self.held.get(number) for search, _ in sent)
        return min((search.place for search in searches), default=math.inf)

    def take(self) -> list[Post]:
        """The posts to match again. Their decisions may bring more, so ask again after `observe`."""
        ready, self._ready = self._ready, {}
        return [post for post in map(self.held.get, ready) if post]

    def _hold(self, changes: Iterable[Matched | Unmatched], now: float) -> list[HeldPost]:
        held, rows, standings = self.held, list[HeldPost](), list[tuple[int, int]]()
        for change in changes if self._keep else ():
            post = change.post
            keys = b"" if isinstance(change, Unmatched) and change.reason == Reason.UNKNOWN_WORDS else change.keys
            if post.urls and max(map(len, post.urls)) > LONGEST_LINK:
                post = replace(post, urls=tuple(url[:LONGEST_LINK] for url in post.urls))
            # A post of one word, a key of two bytes, matches only by a link.
            can_match = len(keys) > 2 or links_of(post)
            if can_match and characters_of(post) <= LONGEST_POST and not held.is_flooding(post.author, len(rows)):
                rows.append(HeldPost(held.end + len(rows), now, post, keys))
                standings.append(_standing(change))
        if rows:
            slots = np.arange(held.end, held.end + len(rows)) % held.capacity
            self._kinds[slots], self._best[slots] = zip(*standings, strict=True)
            held.add(rows)
        return rows

    def _has_other_text(self, number: int, post: Post) -> bool:
        """The ledger's `edited` would not do: it cannot tell for a post that it has forgotten, or that predates it."""
        before = self.held.get(number)
        return before is not None and (digest_of(before), before.context) != (digest_of(post), post.context)

    def _linking(self, url: str, among: range, span: Span) -> list[int]:
        """Only posts of the article's time: an older one, about a live page's earlier subject, would lose its match."""
        index, own = UrlIndex(), address_of(url)
        index.add(0, url)

        def may_name(link: str) -> bool:
            # Only the whole window can show that a link needs none of the parts that it leaves out.
            address = address_of(link)
            return bool(index.find(link)) or (address.page() == own.page() and address.parts.keys() < own.parts.keys())

        posts = ((number, self.held.get(number)) for number in self.held.linking_to(url, among))
        return [
            number for number, post in posts if post and is_within(post, span) and any(map(may_name, links_of(post)))
        ]

    def _rank(self, search: _Search, first: int, likeness: Floats) -> None:
        kinds = np.roll(self._kinds, -(first % len(self._kinds)))[: len(likeness)]
        numbers = (first + _highest(likeness, kinds == search.kind, search.reach)).tolist()
        search.reach *= len(numbers) == search.reach
        by_text: dict[tuple[str, str, tuple[str, ...]], list[int]] = {}
        for number in numbers:
            if number not in search.ranked and (post := self.held.get(number)):
                by_text.setdefault((post.text, post.context, post.urls), []).append(number)
        search.ranked.update(numbers)
        search.waiting.extend(by_text.values())

    def _send_next(self, search: _Search, count: int) -> None:
        while count and (search.waiting or search.reach):
            if not search.waiting:
                search.reach *= 4
                self._rank(search, *self.held.likeness(search.emphasis, search.among, search.span))
            elif numbers := [number for number in search.waiting.popleft() if self.held.get(number)]:
                count -= 1
                self._ready[numbers[0]] = None
                self._awaited.setdefault(numbers[0], []).append((search, numbers[1:]))
        while len(self._awaited) > _MOST_AWAITED:
            del self._awaited[next(iter(self._awaited))]

    def _pass_over(self, numbers: list[int]) -> None:
        """A nominee that was edited or deleted on its way tells nothing of its copies, so the next takes its turn."""
        for number in numbers:
            for search, copies in self._awaited.pop(number, ()):
                search.waiting.appendleft(copies)
                self._send_next(search, 1)

    def _follow_up(self, number: int, change: Matched | Unmatched, met: float) -> None:
        slot, (kind, best) = number % len(self._best), _standing(change)
        has_moved = best != self._best[slot]
        self._kinds[slot], self._best[slot] = kind, best
        for search, copies in self._awaited.pop(number, ()):
            if search.place >= met:
                # This decision was under way before the article came. The one that it asked for is still to come.
                self._awaited.setdefault(number, []).append((search, copies))
            elif has_moved or best == search.article:
                self._ready.update(dict.fromkeys(copies))
                self._send_next(search, MORE_FOR_A_MOVE)


def _is_own(change: Change) -> bool:
    """A parent's change is no decision on its reply, and must not pass for one that a search awaits."""
    return isinstance(change, Closed | Deleted) or not change.from_parent


def _standing(change: Matched | Unmatched) -> tuple[int, int]:
    # Any match of the post's own would beat one that it has from a parent.
    if isinstance(change, Unmatched) or is_inherited(change.matches[0]):
        return _UNMATCHED, 0
    best = change.matches[0]
    return _BY_LINK if best.via == "link" else _BY_TEXT, hash(best.article_id)


def _emphasis(entry: Upsert) -> dict[int, float]:
    keys = [key_of(term_of(word)) for word in entry.words.split(maxsplit=_ARTICLE_WORDS)[:_ARTICLE_WORDS]]
    return (
        dict.fromkeys(keys, _BODY_EMPHASIS)
        | dict.fromkeys(keys[:LEAD_WORDS], _LEAD_EMPHASIS)
        | dict.fromkeys(keys[: entry.title_length], _TITLE_EMPHASIS)
    )


def _highest(scores: Floats, eligible: Flags, count: int) -> Longs:
    """The places of the `count` highest eligible scores above 0, best first."""
    # Sorting a few thousand is quicker than selecting among all, and an even sample says where to cut.
    sample = np.sort(scores[::_SAMPLE_STEP] * eligible[::_SAMPLE_STEP])[::-1]
    enough = 2 * count // _SAMPLE_STEP + 8
    cut = sample[enough] if enough < len(sample) else 0
    places = np.flatnonzero((scores >= cut) & eligible) if cut else np.arange(0)
    if len(places) < count:
        places = np.flatnonzero((scores > 0) & eligible)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
