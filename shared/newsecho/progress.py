"""How long jobs report progress without knowing about terminals."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

_Step = TypeVar("_Step")


class Progress(Protocol):
    def __call__(self, steps: Sequence[_Step], description: str, /) -> Iterable[_Step]:
        """Yield the steps, showing how many are done."""


def silent(steps: Sequence[_Step], description: str, /) -> Iterable[_Step]:
    return steps
