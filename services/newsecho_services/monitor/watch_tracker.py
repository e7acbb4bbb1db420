"""The watches as the monitor runs them: stored, changed by the user, and started with the posts still held."""

import secrets
from collections.abc import Callable, Iterator
from itertools import chain, islice

from newsecho.core.errors import InputError
from newsecho.core.records import Post
from newsecho.monitor.alert import Alert
from newsecho.monitor.alerter import Alerter
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.watching import earlier
from newsecho.monitor.watching.sieve import Sieve
from newsecho.monitor.watching.subject import Subject
from newsecho.monitor.watching.watch import Watch, WatchRecord
from newsecho.monitor.watching.watches import MOST_WATCHES
from newsecho.topics.detector import TopicDetector
from newsecho_services.monitor.answers.watches import watch_in
from newsecho_services.monitor.store.store import Store

# Matching and the page get a turn after this many earlier posts are read.
_POSTS_A_TURN = 2000


class WatchTracker:
    """What it writes to the store is committed with the alerts, so a restart neither repeats nor loses one."""

    def __init__(self, store: Store, counts: Monitor, topics: TopicDetector) -> None:
        self.watches = store.watches.restore(counts)
        # The look-back's posts in order of arrival, if this process has them.
        self.held: Callable[[], Iterator[Post]] = lambda: iter(())
        self._state, self._counts, self._topics = store.watches, counts, topics
        self._fillings: dict[str, Iterator[tuple[Post, float]]] = {}

    def get(self, watch_id: str) -> Watch:
        """Raises `NotFoundError` if there is none."""
        return watch_in(self.watches, watch_id)

    def put(self, watch_id: str | None, name: str, subject: Subject) -> Watch:
        """Add a watch, or change the one with that id. One with a new subject is counted anew, through `fill`.

        Raises InputError, with nothing changed, if the name is taken, the subject is empty or there are too many.
        """
        old, others = None if watch_id is None else self.get(watch_id), self.watches.by_id.values()
        if any(one is not old and one.record.name.casefold() == name.casefold() for one in others):
            raise InputError(f"Another watch is named {name!r}.")
        if old is None and len(others) >= MOST_WATCHES:
            raise InputError(f"There can be {MOST_WATCHES} watches at most. Remove one first.")
        if old is not None and old.record.subject == subject:
            old.record.name, watch = name, old
        else:
            since = earlier.all_kept_since(self._counts, self._topics, self.held())
            watch = Watch(WatchRecord(watch_id or secrets.token_hex(8), name, subject, since), self._counts)
            self._state.clear(watch.id)
            self.watches.put(watch)
            self._start_filling(watch)
            if old is not None:
                # They are read at once, since nothing keeps them up to date from here on.
                _show(watch, list(earlier.counted_posts(old)))
        self._state.put(watch)
        return watch

    def remove(self, watch_id: str) -> None:
        """Drop it, with its posts and counts."""
        self.watches.remove(self.get(watch_id).id)
        self._fillings.pop(watch_id, None)
        self._state.remove(watch_id)

    def fill(self, watch_id: str) -> bool:
        """Show a new watch some more of the earlier posts. False once there are no more."""
        if watch_id not in self._fillings:
            return False
        watch, some = self.get(watch_id), list(islice(self._fillings[watch_id], _POSTS_A_TURN))
        _show(watch, some)
        if len(some) < _POSTS_A_TURN:
            del self._fillings[watch_id]
            watch.record.filling = False
            self._state.put(watch)
        return watch.record.filling

    def check(self, alerter: Alerter, through: float) -> list[Alert]:
        """Give the new alerts of the spans that end up to `through`, and let old posts go."""
        alerts, now = [], self._counts.now_within(through)
        for watch in self.watches.by_id.values():
            if watch.record.filling and watch.id not in self._fillings:
                # A restart cut it short.
                self._start_filling(watch)
                while self.fill(watch.id):
                    pass
            # Otherwise whoever added it is filling it, unless they have gone. Until that ends, its spans lack posts.
            if not self.fill(watch.id):
                alerts += alerter.check(watch, through)
                watch.expire(now)
        return sorted(alerts, key=lambda alert: (alert.at, alert.id))

    def _start_filling(self, watch: Watch) -> None:
        # The fullest records come first, since a post is taken once.
        self._fillings[watch.id] = chain(
            earlier.counted_posts(self._counts),
            earlier.held_posts(self.held(), self._counts.clock.present()),
            chain.from_iterable(self._posts_of(one) for one in list(self.watches.by_id.values()) if one is not watch),
            earlier.talk_posts(self._topics),
        )

    def _posts_of(self, other: Watch) -> Iterator[tuple[Post, float]]:
        """Those of a watch that has been changed or removed meanwhile follow no deletion."""
        return (one for one in earlier.counted_posts(other) if self.watches.by_id.get(other.id) is other)


def _show(watch: Watch, posts: list[tuple[Post, float]]) -> None:
    watch.take_earlier(posts[place] for place, _ in Sieve([watch]).sift([post.text for post, _ in posts]))
