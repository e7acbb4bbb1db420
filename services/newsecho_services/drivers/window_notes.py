"""What a run says when its news and its posts lie too far apart in time, as with a dated archive."""

import math
from datetime import timedelta

import numpy as np

from newsecho.batches.kinds import Decisions, Reason
from newsecho.core.records import epoch_seconds, last_moment
from newsecho.core.settings import eligible_ages
from newsecho.window.window import Window

_REMEDY = "Give a longer --window, or --window none to ignore times."


class OutOfWindow:
    """Counts the posts that had news to meet, but none of their own time."""

    def __init__(self, window: Window, span: timedelta | None) -> None:
        self._window, self._span = window, span
        self._outside = self._inside = 0
        # The posts' first and last time. One with no time can meet any article.
        self._first, self._last = math.inf, -math.inf

    def count(self, decisions: Decisions) -> None:
        """Take in a batch. While there is no news at all, it says nothing."""
        if len(self._window):
            self._outside += decisions.count(Reason.NO_CANDIDATE)
            self._inside += decisions.count(Reason.MATCHED) + decisions.count(Reason.LOW_SCORE)
        if self._span and self._first > -math.inf and (posts := [one for one in decisions.posts if not one.deleted]):
            if len(times := list(filter(None, [post.time for post in posts]))) < len(posts):
                self._first, self._last = -math.inf, math.inf
            else:
                self._first = min(self._first, epoch_seconds(min(times)))
                self._last = max(self._last, last_moment(posts[times.index(max(times))]))

    def note(self) -> str | None:
        """The note, while it is true of most posts."""
        if self._outside <= self._inside:
            return None
        if self._outside == 1:
            return f"Note: 1 post has no article within the window of its date. {_REMEDY}"
        return f"Note: {self._outside:,} posts have no article within the window of their dates. {_REMEDY}"

    def final_note(self) -> str | None:
        """Once the files are done: that note, or else one if most articles were out of every post's reach."""
        if (note := self.note()) or not self._span or not math.isfinite(self._first):
            return note
        youngest, oldest = eligible_ages(self._span)
        _, [reached] = self._window.eligible(np.array([self._first - oldest]), np.array([self._last - youngest]))
        if (missed := len(self._window) - reached) <= reached:
            return None
        return f"Note: {missed:,} of the {len(self._window):,} articles lie outside the window of every post. {_REMEDY}"


def expired_note(expired: int, given: int) -> str:
    """For files of news that a live run could not keep."""
    return f"Note: {expired:,} of the {given:,} articles given lie outside the window, and were not kept. {_REMEDY}"
