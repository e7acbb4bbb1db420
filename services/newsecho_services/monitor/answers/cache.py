"""Sharing figures among requests, so that many open pages cost as much as one."""

import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

_Value = TypeVar("_Value")

# Figures over fewer posts are never out of date. Those over more may be, by a second for each so many posts.
ALWAYS_FRESH = 5_000
_POSTS_A_SECOND, _MOST_STALE = 10_000, 10.0
_LONGEST_KEPT = 60.0
_MOST_POSTS_HELD, _LEAST_WEIGHT = 1_000_000, 500


class _Entry(NamedTuple):
    value: Any
    revision: int
    made: float
    posts: int


class Cache:
    """A value is used again while its revision stands, and one that was costly for a few seconds after that."""

    def __init__(self) -> None:
        # Oldest first.
        self._entries: dict[Hashable, _Entry] = {}
        self._weight = 0

    def get(self, key: Hashable, revision: int, posts: int, compute: Callable[[], _Value]) -> _Value:
        """The value, whose cost goes with the number of `posts`."""
        now = time.monotonic()
        self._drop_old(now)
        if entry := self._entries.get(key):
            is_recent = posts > ALWAYS_FRESH and now - entry.made < min(posts / _POSTS_A_SECOND, _MOST_STALE)
            if is_recent or entry.revision == revision:
                return entry.value
            self._drop(key)
        value = compute()
        self._entries[key] = entry = _Entry(value, revision, now, max(posts, _LEAST_WEIGHT))
        self._weight += entry.posts
        return value

    def clear(self) -> None:
        """Make the next answers show all that has changed."""
        self._entries, self._weight = {}, 0

    def _drop_old(self, now: float) -> None:
        while self._entries:
            key, oldest = next(iter(self._entries.items()))
            if self._weight <= _MOST_POSTS_HELD and now - oldest.made < _LONGEST_KEPT:
                break
            self._drop(key)

    def _drop(self, key: Hashable) -> None:
        self._weight -= self._entries.pop(key).posts
