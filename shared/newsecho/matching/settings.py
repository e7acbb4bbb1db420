"""What a user can choose about matching."""

from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral, Real
from typing import Literal

from newsecho.errors import InputError

Weighting = Literal["tf", "idf"]

MAX_TOP = 50
# People post about an event before a feed lists the article.
HEAD_START = timedelta(hours=2)
VERIFIED_PAIRS = 3


@dataclass(frozen=True)
class Settings:
    # The least probability of a match. None is the calibration's threshold.
    min_score: float | None = None
    # The most matches for a post, each from a different story.
    top: int = 1
    # How long after publication an article can be matched. None ignores times.
    window: timedelta | None = timedelta(hours=48)
    rank: Literal["score", "wmd"] = "score"
    weights: Weighting = "idf"
    # Rescore the posts in doubt with a sentence encoder.
    verify: bool = False
    # Carry the post's text in its matches.
    include_text: bool = False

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
        if self.verify and self.rank == "wmd":
            raise InputError("verify rescores the fitted score, so it cannot be used with rank wmd.")

    @property
    def wanted_pairs(self) -> int:
        """How many of a post's best pairs need their exact score."""
        return max(self.top, VERIFIED_PAIRS) if self.verify else self.top
