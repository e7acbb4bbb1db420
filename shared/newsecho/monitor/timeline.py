"""Matched posts in order of time."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, Self

import msgspec
import numpy as np

from newsecho.core.records import Match, Post, WordPair
from newsecho.core.settings import KEPT_CHARACTERS, KEPT_LINKS

# An author's part in a story's repercussion halves in this many seconds.
HALF_LIFE = 3600.0
_HALF_LIVES_COUNTED = 12


class Mention(msgspec.Struct, frozen=True, eq=False, array_like=True, gc=False):
    """A match, with what the monitor shows of its post."""

    id: str
    post_id: str
    article_id: str
    story_id: str
    # Seconds since 1970.
    time: float
    author: str | None
    text: str
    lang: str | None
    urls: tuple[str, ...]
    score: float
    via: Literal["text", "link"]
    led_by: float | None
    # Packed, it takes a third of the memory, and few are ever read.
    packed_explanation: bytes

    @classmethod
    def of(cls, post: Post, match: Match, time: float) -> Self:
        pairs = msgspec.msgpack.encode([msgspec.structs.astuple(pair) for pair in match.explanation])
        ids = match.id, post.id, match.article_id, match.story_id
        text = post.text if len(post.text) <= KEPT_CHARACTERS else f"{post.text[:KEPT_CHARACTERS]}…"
        shown = post.author, text, post.lang, post.urls[:KEPT_LINKS]
        return cls(*ids, time, *shown, match.score, match.via, match.led_by, pairs)

    @property
    def explanation(self) -> tuple[WordPair, ...]:
        return tuple(WordPair(*pair) for pair in msgspec.msgpack.decode(self.packed_explanation))

    @property
    def voice(self) -> str:
        """Whom the post counts for. One with no author stands for itself."""
        return self.author or self.id


class Timeline:
    """Parallel lists, so that any span is two bisections and a slice. A span leaves out its start."""

    def __init__(self, mentions: Iterable[Mention] = ()) -> None:
        """`mentions` must be in order of time."""
        self.mentions = list(mentions)
        self.times = [mention.time for mention in self.mentions]
        self.voices = [mention.voice for mention in self.mentions]
        self._heat: float | None = None

    def __len__(self) -> int:
        return len(self.times)

    def add(self, mention: Mention) -> None:
        place = bisect_right(self.times, mention.time)
        self.mentions.insert(place, mention)
        self.times.insert(place, mention.time)
        self.voices.insert(place, mention.voice)
        self._heat = None

    def remove(self, mention: Mention) -> None:
        place = self.mentions.index(mention, bisect_left(self.times, mention.time))
        self._cut(slice(place, place + 1))

    def expire(self, before: float) -> list[Mention]:
        return self._cut(slice(bisect_left(self.times, before))) if self.times and self.times[0] < before else []

    def span(self, start: float, end: float) -> slice:
        return slice(bisect_right(self.times, start), bisect_right(self.times, end))

    def authors(self, start: float = -math.inf, end: float = math.inf) -> int:
        return len(set(self.voices[self.span(start, end)]))

    def steps(self, start: float, step: float, count: int) -> list[slice]:
        """The places of the posts in each of `count` steps, from `start` itself on."""
        edges = [bisect_left(self.times, start + step * number) for number in range(count + 1)]
        return [slice(*pair) for pair in pairwise(edges)]

    def repercussion(self, now: float) -> float:
        """Distinct authors, each fading from 1 since their latest post."""
        return 2 ** (self.standing() - max(now, self.times[-1]) / HALF_LIFE) if self.times else 0.0

    def standing(self) -> float:
        """Orders timelines as `repercussion` does at any later time, and never underflows."""
        if self._heat is None:
            last = self.times[-1]
            recent = self.span(last - _HALF_LIVES_COUNTED * HALF_LIFE, last)
            latest = dict(zip(self.voices[recent], self.times[recent], strict=True)).values()
            weights = np.exp2((np.fromiter(latest, np.float64, len(latest)) - last) / HALF_LIFE)
            self._heat = math.log2(weights.sum()) + last / HALF_LIFE
        return self._heat

    def _cut(self, places: slice) -> list[Mention]:
        cut = self.mentions[places]
        del self.mentions[places], self.times[places], self.voices[places]
        self._heat = None
        return cut
