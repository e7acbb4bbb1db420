"""What a monitor hands to its store."""

import math
from dataclasses import dataclass, field

import msgspec

from newsecho.core.records import Article
from newsecho.monitor.mention import Mention


class Progress(msgspec.Struct):
    """How far a monitor has come. Times are seconds since 1970."""

    # The clock's.
    anchor: tuple[float, float] | None = None
    # The latest time of a post or a move.
    newest: float = -math.inf
    # The rules have seen the spans that end up to this time.
    checked: float = -math.inf
    # No post from this time on has been let go, but for those of flooding accounts.
    complete_since: float = -math.inf
    # For each sequence of changes: its newest date, and the time of the posts with none that have come since.
    reached: dict[int, tuple[float, float]] = {}
    last_number: int = 0


@dataclass
class Journal:
    """What a store must write to be in step with a monitor."""

    # By number. None for one that is gone.
    mentions: dict[int, Mention | None] = field(default_factory=dict)
    # Each mention that adds 1 to the counts of its hour, or takes 1 away. Expiry takes nothing away.
    tallies: list[tuple[Mention, int]] = field(default_factory=list)
    # The counted mentions that have expired. Only a sketch of their authors outlasts them.
    expired: list[Mention] = field(default_factory=list)
    # Articles known only from a match, with their stories.
    learnt: list[tuple[Article, str]] = field(default_factory=list)
    # The ids of articles, with their stories, that are of no more use in memory.
    forgotten: list[tuple[str, str]] = field(default_factory=list)
    # The stories whose entry in `Monitor.dirty` has changed.
    dirty: set[str] = field(default_factory=set)
