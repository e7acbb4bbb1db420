"""Which unmatched posts to hold, and which of them each new article sends through the stages again."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import repeat
from typing import NamedTuple

import numpy as np

from newsecho.batches.kinds import Decisions, Reason
from newsecho.core.records import Post, epoch_seconds, last_moment
from newsecho.core.settings import HEAD_START, HOLD_FOR, HOLD_POSTS, LONGEST_POST
from newsecho.lookback.held import HeldPost, HeldPosts, characters_of
from newsecho.text.links import links_of
from newsecho.window.leads import LEAD_WORDS
from newsecho.window.log import Entry, Upsert
from newsecho.window.urls import UrlIndex

# An article nominates this many different texts, and more for each that matches, up to a limit of posts.
FIRST_NOMINEES, MORE_FOR_A_MATCH, MOST_NOMINEES = 32, 4, 1000
_ARTICLE_WORDS = 200
_TITLE_EMPHASIS, _LEAD_EMPHASIS, _BODY_EMPHASIS = 1.0, 0.7, 0.35
# Nominees whose decision never comes, because the stages lost or refused them, must not pile up.
_MOST_AWAITED = 100_000

# Another article could change these decisions. Any post with a link could still match by it.
_HOPEFUL = (Reason.NO_CANDIDATE, Reason.LOW_SCORE, Reason.SOLVE_FAILED)
_WORDLESS = (Reason.TOO_FEW_WORDS, Reason.UNKNOWN_WORDS)


class HeldChanges(NamedTuple):
    """What a store must do to keep a copy: add these, drop those, and drop all numbered under `first`."""

    added: Iterable[HeldPost]
    removed: list[int]
    first: int


@dataclass(slots=True)
class _Awaited:
    """A nominee on its way through the stages."""

    post: Post
    # Posts of the same text, which follow it if it matches.
    copies: list[Post]
    # The article's other nominees, by text, best first.
    rest: deque[list[Post]]
    # An edit that was decided while the nominee was on its way.
    edit: Post | None = None
    # Two articles can each send it before it is back.
    sendings: int = 1


class Lookback:
    """Give it every settled decision and log entry, and send what `take` returns through the stages."""

    def __init__(self, window: timedelta | None, keep: timedelta = HOLD_FOR, capacity: int = HOLD_POSTS) -> None:
        self.held = HeldPosts(max(capacity, 1))
        self._window = window.total_seconds() if window else math.nan
        self._keep = keep.total_seconds() if capacity else 0
        self._awaited: dict[str, _Awaited] = {}
        self._ready: list[Post] = []

    def observe(self, decisions: Decisions, now: float) -> HeldChanges:
        """Hold the posts that found no article, and let go of those that have one or are deleted."""
        held, awaited = self.held, self._awaited
        held.drop_arrived_before(now - self._keep)
        entering: dict[str, Post] = {}
        removed: list[int] = []
        for place, (post, hopeful) in enumerate(zip(decisions.posts, self._hopeful(decisions), strict=True)):
            if post.id in awaited:
                self._follow_up(post, matched=place in decisions.matches)
            if post.id in held.numbers:
                if hopeful and held.get(post.id) == post:
                    continue
                removed += held.remove([post.id])
            if hopeful and characters_of(post) <= LONGEST_POST:
                entering[post.id] = post
            elif post.deletes_account:
                removed += held.remove([one.id for one in held.by_author(post.author or "")])
                entering = {key: one for key, one in entering.items() if one.author != post.author}
            else:
                entering.pop(post.id, None)
        posts = list(entering.values())
        numbers = range(held.end, held.end + len(posts))
        if posts:
            held.add(posts, numbers, now)
        return HeldChanges(map(HeldPost, numbers, repeat(now), posts), removed, held.first)

    def restore(self, rows: Sequence[HeldPost]) -> None:
        """Take up stored posts, in the order of their numbers."""
        if rows:
            numbers, arrivals, posts = zip(*rows, strict=True)
            if not self.held.end:
                self.held.first = numbers[0]
            self.held.add(posts, numbers, arrivals)

    def nominate(self, entries: Iterable[Entry], among: range | None = None) -> None:
        """Pick the held posts most like each new or edited article, of all or of those with certain numbers."""
        among = range(self.held.end) if among is None else among
        for entry in entries:
            if isinstance(entry, Upsert) and len(self.held):
                by_text: dict[tuple[str, tuple[str, ...]], list[Post]] = {}
                for post in self._nominees(entry, among):
                    by_text.setdefault((post.text, post.urls), []).append(post)
                self._send_next(deque(by_text.values()), FIRST_NOMINEES)

    def take(self) -> list[Post]:
        """The posts to match again. Their decisions may bring more, so ask again after `observe`."""
        ready, self._ready = self._ready, []
        return ready

    def _hopeful(self, decisions: Decisions) -> list[bool]:
        hopeful = np.isin(decisions.reasons, _HOPEFUL)
        for place in np.flatnonzero(np.isin(decisions.reasons, _WORDLESS)).tolist():
            hopeful[place] = bool(links_of(decisions.posts[place]))
        return (hopeful & (self._keep > 0)).tolist()

    def _nominees(self, entry: Upsert, among: range) -> list[Post]:
        published = epoch_seconds(entry.article.published)
        earliest = math.nan if math.isnan(self._window) else published - HEAD_START.total_seconds()
        latest = last_moment(entry.article) + self._window
        similar = self.held.sharing(_emphasis(entry), among, (earliest, latest), MOST_NOMINEES)
        linking = self._linking(entry.article.url, among) if entry.article.url else []
        return list({post.id: post for post in linking + similar}.values())[:MOST_NOMINEES]

    def _linking(self, url: str, among: range) -> list[Post]:
        page = UrlIndex()
        page.add(0, url)
        posts = self.held.linking_to(url, among)[:MOST_NOMINEES]
        return [post for post in posts if any(map(page.find, links_of(post)))]

    def _follow_up(self, post: Post, *, matched: bool) -> None:
        awaited = self._awaited[post.id]
        if post != awaited.post:
            awaited.edit = post
            return
        awaited.sendings -= 1
        if not awaited.sendings:
            del self._awaited[post.id]
        if awaited.edit and not awaited.edit.deleted:
            # The older text has just been decided last, so the edit must be decided again.
            self._ready.append(awaited.edit)
        if matched:
            copies, awaited.copies = awaited.copies, []
            self._send_next(deque([copy] for copy in copies), len(copies))
            self._send_next(awaited.rest, MORE_FOR_A_MATCH)

    def _send_next(self, texts: deque[list[Post]], count: int) -> None:
        while texts and count:
            posts = [post for post in texts.popleft() if self.held.get(post.id) is post]
            if posts:
                count -= 1
                # It may be on its way already, but perhaps too early for this article.
                earlier = self._awaited.get(posts[0].id)
                sendings = earlier.sendings + 1 if earlier and earlier.post == posts[0] else 1
                self._awaited[posts[0].id] = _Awaited(posts[0], posts[1:], texts, sendings=sendings)
                self._ready.append(posts[0])
        while len(self._awaited) > _MOST_AWAITED:
            del self._awaited[next(iter(self._awaited))]


def _emphasis(entry: Upsert) -> dict[str, float]:
    words = entry.words.split(maxsplit=_ARTICLE_WORDS)[:_ARTICLE_WORDS]
    return (
        dict.fromkeys(words, _BODY_EMPHASIS)
        | dict.fromkeys(words[:LEAD_WORDS], _LEAD_EMPHASIS)
        | dict.fromkeys(words[: entry.title_length], _TITLE_EMPHASIS)
    )
