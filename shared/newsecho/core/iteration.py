"""Taking items in batches, and reporting progress without knowing about terminals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol, TypeVar

_Item = TypeVar("_Item")


def batched(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    """Lists of `size` items, and a last one of those left."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


_Step = TypeVar("_Step")


class Progress(Protocol):
    """A function that shows how far a long loop has come."""

    def __call__(self, steps: Sequence[_Step], description: str, /) -> Iterable[_Step]:
        """Yield the steps, showing how many are done."""


def silent(steps: Sequence[_Step], description: str, /) -> Iterable[_Step]:
    """The `Progress` that shows nothing."""
    return steps
