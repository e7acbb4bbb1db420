"""What a user can choose, and the defaults. A command's help reads these without loading a numerical library."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Integral, Real
from pathlib import Path
from typing import Literal

from newsecho.core.errors import InputError

Weighting = Literal["tf", "idf"]

MAX_TOP = 50
# People post about an event before a feed lists the article.
HEAD_START = timedelta(hours=2)


def eligible_ages(window: timedelta) -> tuple[float, float]:
    """The least and the most seconds by which a post may follow an article that it matches."""
    return -HEAD_START.total_seconds(), window.total_seconds()


@dataclass(frozen=True)
class Settings:
    """What counts as a match, and how it is ranked.

    Attributes:
        min_score: The least probability of a match. None is the calibration's threshold.
        top: The most matches for a post, each from a different story. It can be 50 at most.
        window: How long after publication an article can be matched. None ignores times.
        rank: "score" ranks by the probability, and "wmd" by the Word Mover's Distance alone.
        weights: How much each word weighs in that distance: by its rarity with "idf", or its count alone with "tf".
        verify: Rescore the posts in doubt with a sentence encoder. WMD alone is never rescored.
        include_text: Carry the post's text in its matches.
        inherit: A reply or a quote with no match of its own takes its parent's.

    Raises:
        InputError: If a value is of the wrong type or out of range.
    """

    min_score: float | None = None
    top: int = 1
    window: timedelta | None = timedelta(hours=48)
    rank: Literal["score", "wmd"] = "score"
    weights: Weighting = "idf"
    verify: bool = True
    include_text: bool = False
    inherit: bool = True

    def __post_init__(self) -> None:
        if self.min_score is not None and not (isinstance(self.min_score, Real) and 0 <= self.min_score <= 1):
            raise InputError(f"min_score is a probability, from 0 to 1, not {self.min_score!r}.")
        if not (isinstance(self.top, Integral) and 1 <= self.top <= MAX_TOP):
            raise InputError(f"top must be a whole number from 1 to {MAX_TOP}, not {self.top!r}.")
        if not isinstance(self.window, timedelta | None):
            raise InputError(f"window must be a timedelta or None, not {self.window!r}.")
        if self.window is not None and self.window <= timedelta(0):
            raise InputError(f"window must be longer than zero, not {self.window}.")
        if self.rank not in ("score", "wmd") or self.weights not in ("tf", "idf"):
            raise InputError(f"rank is score or wmd, and weights tf or idf, not {self.rank} and {self.weights}.")

    @property
    def reranks(self) -> bool:
        """Whether the sentence encoder has a part."""
        return self.verify and self.rank == "score"


@dataclass(frozen=True)
class Bridging:
    """How the words of posts reach the news model's space, when they are not already in it.

    Attributes:
        post_models: A post model and its matrix, by the posts' language. The pair under None takes every other post.
        news_lang: What a model of several languages translates into, or "none". The multilingual model's default
            is "en".
        refreshed: The folder that `newsecho align refresh` publishes to.
        notify: Called with a message when a refreshed version is taken up or refused.
    """

    post_models: Mapping[str | None, tuple[str | Path, str | Path]] = field(default_factory=dict)
    news_lang: str | None = None
    refreshed: str | Path | None = None
    notify: Callable[[str], object] = lambda _: None


# Articles stay this long past the window, for the posts that a source sends after an outage.
BACKLOG = timedelta(hours=24)
HOLD_FOR = timedelta(hours=2)
HOLD_POSTS = 400_000
# Held posts may have this many characters on average, ids and links included. Bluesky's longest text has 300.
CHARACTERS_A_POST = 500
# A longer post is not held, since a few such would push all others out. X's longest text has 25,000.
LONGEST_POST = 50_000


HISTORY = timedelta(hours=72)
MOST_POSTS = 300_000
KEEP_COUNTS = timedelta(days=400)
# Of each post. Cutting a long one bounds memory, where letting posts go sooner would lower the counts.
KEPT_CHARACTERS, KEPT_LINKS = 2000, 20
