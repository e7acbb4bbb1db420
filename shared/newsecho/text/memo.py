"""A bounded cache for functions of one short string."""

from collections.abc import Callable
from typing import TypeVar

_Value = TypeVar("_Value")

_LONGEST_KEY = 48


class Memo(dict[str, _Value]):
    """`memo[key]` is `function(key)`. A hit is a plain dict look-up, several times cheaper than an LRU's."""

    def __init__(self, function: Callable[[str], _Value], capacity: int = 500_000) -> None:
        self._function = function
        self._capacity = capacity

    def __missing__(self, key: str) -> _Value:
        value = self._function(key)
        if len(key) <= _LONGEST_KEY:
            if len(self) >= self._capacity:
                self.clear()
            self[key] = value
        return value
