"""What a run says when its news and its posts lie too far apart in time, as with a dated archive."""

from newsecho.batches.kinds import Decisions, Reason
from newsecho.window.window import Window

_REMEDY = "Give a longer --window, or --window none to ignore times."


class OutOfWindow:
    """Counts the posts that had news to meet, but none of their own time."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._outside = self._inside = 0

    def count(self, decisions: Decisions) -> None:
        """Take in a batch. While there is no news at all, it says nothing."""
        if len(self._window):
            self._outside += decisions.count(Reason.NO_CANDIDATE)
            self._inside += decisions.count(Reason.MATCHED) + decisions.count(Reason.LOW_SCORE)

    def note(self) -> str | None:
        """The note, while it is true of most posts."""
        if self._outside <= self._inside:
            return None
        if self._outside == 1:
            return f"Note: 1 post has no article within the window of its date. {_REMEDY}"
        return f"Note: {self._outside:,} posts have no article within the window of their dates. {_REMEDY}"


def expired_note(expired: int, given: int) -> str:
    """For files of news that a live run could not keep."""
    return f"Note: {expired:,} of the {given:,} articles given lie outside the window, and were not kept. {_REMEDY}"
