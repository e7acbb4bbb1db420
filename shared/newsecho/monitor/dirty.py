"""What the rules have yet to see of a story."""

import math
from operator import attrgetter
from typing import NamedTuple

import msgspec


class Stretch(NamedTuple):
    """The spans from the one that ends with the mention at `start` and `number`, to the last that holds `end`."""

    start: float
    number: int
    end: float


class Move(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A post left a story, or was edited into it, later than its own time. Neither its text nor its id is here."""

    at: float
    # Orders it among the mentions and moves at that time.
    order: int
    joins: bool
    # Of its mention.
    time: float
    number: int
    author_key: str


class Dirty(msgspec.Struct, array_like=True):
    """The stretches of time that gained posts or articles, and the moves, since a story was last checked."""

    stretches: list[Stretch] = []
    moves: list[Move] = []

    def __bool__(self) -> bool:
        return bool(self.stretches or self.moves)

    def tidy(self, shortest_span: float) -> None:
        """Put both lists in order, and join the stretches that have no clean span between them."""
        joined: list[Stretch] = []
        for stretch in sorted(self.stretches):
            if not joined or stretch.start > joined[-1].end + shortest_span:
                joined.append(stretch)
            elif stretch.end > joined[-1].end:
                joined[-1] = Stretch(joined[-1].start, joined[-1].number, stretch.end)
        self.stretches = joined
        self.moves.sort(key=attrgetter("at", "order"))

    def is_due(self, through: float) -> bool:
        """Whether anything is dated up to then. The lists must be tidy."""
        return bool(
            (self.stretches and self.stretches[0].start <= through) or (self.moves and self.moves[0].at <= through)
        )

    def after(self, through: float, longest_span: float, last_post: float) -> "Dirty":
        """What is left once the spans that end up to `through` are checked."""
        resume = math.nextafter(through, math.inf)
        stretches = [
            stretch if stretch.start > through else Stretch(resume, 0, stretch.end)
            for stretch in self.stretches
            if min(stretch.end + longest_span, last_post) > through
        ]
        return Dirty(stretches, [move for move in self.moves if move.at > through])
