"""One watch: a monitor of its own, whose only story is the subject."""

from collections.abc import Iterable

import msgspec

from newsecho.core.records import Article, Match, Post, stable_id
from newsecho.monitor.mention import UNDATED, Mention
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.timeline import Timeline
from newsecho.monitor.watching.subject import Subject, SubjectFilter
from newsecho.stages.changes import Matched, Unmatched


class WatchRecord(msgspec.Struct):
    """What is stored of a watch besides its posts."""

    id: str
    name: str
    subject: Subject
    # Seconds since 1970. It has seen every post from this time on, and of earlier ones those that were still kept.
    since: float
    # Whether it has yet to see some of the posts that were held when it began.
    filling: bool = True


class Watch(Monitor):
    """It follows edits, deletions and closings as a story does. Raises InputError if the subject is empty."""

    def __init__(self, record: WatchRecord, stories: Monitor) -> None:
        """It has the clock and the history of the monitor of the stories."""
        super().__init__(stories.clock)
        self.history = stories.history
        self.id, self.record, self.filter = record.id, record, SubjectFilter(record.subject)
        # A story lasts as long as one of its articles is in the window.
        self._story(self.id).articles[self.id], self.in_window[self.id] = Article(self.id), self.id

    @property
    def timeline(self) -> Timeline:
        """The posts that are kept."""
        return self.stories[self.id].timeline

    @property
    def baselines_from(self) -> float:
        """Before the watch began it knows only some of the posts, which would make any talk look like a spike."""
        return max(super().baselines_from, self.record.since)

    def match(self, post: Post) -> Match:
        """What makes a post count for it."""
        return Match(stable_id(post.id, self.id), post.id, self.id, self.id, 1.0, 0.0, "text", "", None, "", ())

    def take_earlier(self, posts: Iterable[tuple[Post, float]]) -> None:
        """Count posts, with their times, that came before the watch. No rule is checked for their sake."""
        unchecked = self.dirty.pop(self.id, None)
        for post, time in posts:
            if not self.mentions_of(post.id) and (time == UNDATED or time >= self.horizon):
                self._place(post.id, [Mention.of(post, self.match(post), self._next_number(), time, "")], None)
        self.dirty = {self.id: unchecked} if unchecked else {}

    def now_within(self, through: float) -> float:
        """Its own posts cannot tell whether others are yet to be checked."""
        return min(self.clock.now(), through)

    def _follow(self, change: Matched | Unmatched, time: float, reached: float) -> None:
        # An earlier post may repeat one that was counted and let go.
        is_final = UNDATED < time <= self.progress.complete_since
        if self.mentions_of(change.post.id) or not is_final:
            super()._follow(change, time, reached)

    def _resume_clock(self) -> None:
        """The clock is that of the stories."""
