"""What time it is for the monitor."""

import time
from collections.abc import Callable, Sequence

from newsecho.core.records import Post, epoch_seconds


class Clock:
    """The time of the newest post, never past the present.

    A running clock goes on from there as real time passes. So it is the present on a live stream, even a quiet
    one, and the posts' own time in a backlog. A replay's clock does not run.
    """

    def __init__(self, *, running: bool, present: Callable[[], float] = time.time) -> None:
        self.running = running
        self.present = present
        # A time of the posts, and the real time at which it was reached.
        self.reading: tuple[float, float] | None = None

    def now(self) -> float:
        if self.reading is None:
            return self.present()
        reached, then = self.reading
        return reached + max(self.present() - then, 0) * self.running

    def follow(self, posts: Sequence[Post]) -> float:
        """Move on to the newest of these posts, and tell the time."""
        present = self.present()
        newest = max([post.created_at for post in posts if post.created_at and not post.deleted], default=None)
        if newest and (self.reading is None or epoch_seconds(newest) > self.now()):
            self.reading = min(epoch_seconds(newest), present), present
        elif self.reading is None and not all(post.deleted for post in posts):
            self.reading = present, present
        return self.now()
