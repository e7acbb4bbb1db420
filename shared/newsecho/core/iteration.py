"""Taking items in batches, and reporting progress without knowing about terminals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol, TypeVar

_Item = TypeVar("_Item")


def batched(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


_Step = TypeVar("_Step")


class Progress(Protocol):
    def __call__(self, steps: Sequence[_Step], description: str, /) -> Iterable[_Step]:
        """Yield the steps, showing how many are done."""


def silent(steps: Sequence[_Step], description: str, /) -> Iterable[_Step]:
    return steps
