"""Matched posts in order of time."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import compress, pairwise
from operator import attrgetter
from typing import Literal

import msgspec
import numpy as np

from newsecho.core.records import WordPair
from newsecho.core.settings import KEPT_CHARACTERS, KEPT_LINKS

# An author's part in a story's repercussion halves in this many seconds.
HALF_LIFE = 3600.0
_HALF_LIVES_COUNTED = 12
# Closing this many gaps in a list costs about as much as copying it.
_REMOVED_IN_PLACE = 64

_number_of = attrgetter("number")


class Mention(msgspec.Struct, frozen=True, eq=False, array_like=True, gc=False):
    """A match, with what the monitor shows of its post."""

    # Rises with each mention counted. It orders those that share a time.
    number: int
    # Seconds since 1970.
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
    via: Literal["text", "link", "reply", "quote"] = "text"
    led_by: float | None = None
    # Packed, it takes a third of the memory, and few are ever read.
    packed_explanation: bytes = b""
    ambiguous: bool = False
    urls: tuple[str, ...] = ()

    @property
    def credited(self) -> str | None:
        """The article that the post counts for. One that cannot tell the articles apart counts for the story alone."""
        return None if self.ambiguous else self.article_id

    @property
    def explanation(self) -> tuple[WordPair, ...]:
        """The match's word pairs."""
        return tuple(WordPair(*pair) for pair in _unpack_pairs(self.packed_explanation))

    @property
    def author_key(self) -> str:
        """Whom the post counts for. One with no author stands for itself."""
        return self.author or self.id

    def check_explanation(self) -> None:
        """Raise ValueError if its packed form is damaged."""
        _unpack_pairs(self.packed_explanation)


_unpack_pairs = msgspec.msgpack.Decoder(list[tuple[str, str, float, float]]).decode


def pack_explanation(pairs: Iterable[WordPair]) -> bytes:
    """The form in which a mention keeps its word pairs."""
    return msgspec.msgpack.encode([msgspec.structs.astuple(pair) for pair in pairs])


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


class Timeline:
    """Parallel lists, so that any span is two bisections and a slice. A span leaves out its start.

    Removals are gathered until the next read, so that many cost one pass over the lists.
    """

    def __init__(self, mentions: Iterable[Mention] = ()) -> None:
        """`mentions` must be in order of time, then of number."""
        self._mentions = list(mentions)
        self._times = [mention.time for mention in self._mentions]
        self._author_keys = [mention.author_key for mention in self._mentions]
        self._removed: list[Mention] = []
        self._standing: float | None = None

    def __len__(self) -> int:
        return len(self._times) - len(self._removed)

    @property
    def mentions(self) -> list[Mention]:
        """In order of time, then of number. Do not change the list."""
        return self._compact()._mentions

    @property
    def times(self) -> list[float]:
        """Each mention's."""
        return self._compact()._times

    @property
    def author_keys(self) -> list[str]:
        """Each mention's."""
        return self._compact()._author_keys

    def add(self, mention: Mention) -> None:
        """Its number must be above those of the others at its time."""
        place = bisect_right(self._times, mention.time)
        self._mentions.insert(place, mention)
        self._times.insert(place, mention.time)
        self._author_keys.insert(place, mention.author_key)
        self._standing = None

    def update(self, mention: Mention) -> None:
        """Put it in the place of the one with its time and number."""
        place = self._place(mention.time, mention.number)
        self._mentions[place], self._author_keys[place] = mention, mention.author_key
        self._standing = None

    def remove(self, mention: Mention) -> None:
        """The mention must be there."""
        self._removed.append(mention)
        self._standing = None

    def including(self, others: Iterable[Mention]) -> "Timeline":
        """A copy that also holds these mentions, which must be in order of time, then of number."""
        copy, done = Timeline(), 0
        for other in [*others, None]:
            stop = self.place(other.time, other.number) if other else len(self.times)
            copy._mentions += self._mentions[done:stop]
            copy._times += self._times[done:stop]
            copy._author_keys += self._author_keys[done:stop]
            done = stop
            if other:
                copy.add(other)
        return copy

    def place(self, time: float, number: int = 0) -> int:
        """How many mentions come before this time and number."""
        return self._compact()._place(time, number)

    def span(self, start: float, end: float) -> slice:
        """The places of the posts after `start`, up to and including `end`."""
        times = self.times
        return slice(bisect_right(times, start), bisect_right(times, end))

    def authors(self, start: float = -math.inf, end: float = math.inf) -> int:
        """How many distinct ones posted in the span."""
        return len(set(self.author_keys[self.span(start, end)]))

    def steps(self, start: float, step: float, count: int) -> list[slice]:
        """The places of the posts in each of `count` steps, from `start` itself on."""
        times = self.times
        edges = [bisect_left(times, start + step * number) for number in range(count + 1)]
        return [slice(*pair) for pair in pairwise(edges)]

    def repercussion(self, now: float) -> float:
        """Distinct authors, each fading from 1 since their latest post."""
        return 2 ** (self.standing(now) - now / HALF_LIFE) if len(self) else 0.0

    def standing(self, now: float) -> float:
        """Orders timelines as `repercussion` does, and never underflows. Posts after `now` count as made then."""
        if self._standing is None or self._times[-1] > now:
            last = min(self.times[-1], now)
            recent = self.span(last - _HALF_LIVES_COUNTED * HALF_LIFE, math.inf)
            latest = dict(zip(self._author_keys[recent], self._times[recent], strict=True)).values()
            ages = np.maximum(last - np.fromiter(latest, np.float64, len(latest)), 0)
            standing = math.log2(np.exp2(-ages / HALF_LIFE).sum()) + last / HALF_LIFE
            if self._times[-1] > now:
                return standing
            self._standing = standing
        return self._standing

    def _place(self, time: float, number: int) -> int:
        low, high = bisect_left(self._times, time), bisect_right(self._times, time)
        return bisect_left(self._mentions, number, low, high, key=_number_of)

    def _compact(self) -> "Timeline":
        if not self._removed:
            return self
        gaps: list[list[int]] = []
        for place in sorted(self._place(mention.time, mention.number) for mention in self._removed):
            if gaps and gaps[-1][1] == place:
                gaps[-1][1] += 1
            else:
                gaps.append([place, place + 1])
        if len(gaps) <= _REMOVED_IN_PLACE:
            for start, stop in reversed(gaps):
                del self._mentions[start:stop], self._times[start:stop], self._author_keys[start:stop]
        else:
            kept = bytearray([True]) * len(self._times)
            for start, stop in gaps:
                kept[start:stop] = bytes(stop - start)
            self._mentions = list(compress(self._mentions, kept))
            self._times = list(compress(self._times, kept))
            self._author_keys = list(compress(self._author_keys, kept))
        self._removed = []
        return self
