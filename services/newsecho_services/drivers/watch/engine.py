"""The matcher and the look-back in front of the monitor, with what they need stored beside it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np
from msgspec.structs import replace

from newsecho.batches.kinds import Decisions, Reason, Tally
from newsecho.core.records import Article, Post
from newsecho.core.settings import BACKLOG
from newsecho.lookback.held import HeldPost
from newsecho.lookback.lookback import HeldChanges, Lookback
from newsecho.stages.ledger import Ledger
from newsecho.stages.matcher import Matcher
from newsecho.stages.setup import Setup
from newsecho_services.drivers.arrival import dated
from newsecho_services.monitor import metrics
from newsecho_services.monitor.service import MonitorService
from newsecho_services.monitor.store.database import pack, unpack

# The monitor counts from decisions, so the ledger serves only to keep a repeat from reviving a deleted post.
_DELETIONS_REMEMBERED = 100_000
_RESTORED_AT_ONCE = 8192


class Engine:
    """With no look-back it is a replay: it holds all its news, and gives the matches that `match` gives."""

    def __init__(
        self, setup: Setup, monitor: MonitorService, lookback: Lookback | None, backlog: timedelta = BACKLOG
    ) -> None:
        window = setup.settings.window
        self.matcher = Matcher(setup, keep=window + backlog if window and lookback else None)
        self.monitor = monitor
        self.lookback = lookback
        self._database = monitor.store.matcher_database
        self._ledger = Ledger(_DELETIONS_REMEMBERED)
        self._restore()
        if lookback:
            metrics.HELD.set_function(lookback.held.__len__)

    def add_news(self, articles: Sequence[Article]) -> None:
        entries = self.monitor.apply(self.matcher.indexer.index(articles, self._arrival() if self.lookback else None))
        self.matcher.window.apply(entries)
        if self.lookback:
            self.lookback.nominate(entries)
            while nominees := self.lookback.take():
                self._decide(nominees)
                metrics.NOMINEES.inc(len(nominees))

    def add_posts(self, posts: Sequence[Post]) -> None:
        if self.lookback:
            posts = dated(posts, self._arrival())
        self._store_deletions([post for post in posts if post.deleted])
        self.monitor.posts_seen += len(posts)
        self._decide(posts)

    def tick(self) -> None:
        """Let time pass, so that posts expire on a quiet stream too."""
        if self.lookback:
            self._store_held(self.lookback.observe(_deleted([]), self.monitor.clock.present()))
        self.monitor.save()

    def _arrival(self) -> datetime:
        return datetime.fromtimestamp(self.monitor.clock.present(), UTC)

    def _decide(self, posts: Sequence[Post]) -> None:
        decisions, _, changes = self._ledger.settle(self.matcher.decide(posts))
        self.monitor.count(changes)
        if self.lookback:
            self._store_held(self.lookback.observe(decisions, self.monitor.clock.present()))

    def _store_held(self, changes: HeldChanges) -> None:
        rows = [(number, arrived, pack(post)) for number, arrived, post in changes.added]
        self._database.executemany("INSERT INTO held VALUES (?, ?, ?)", rows)
        self._database.executemany("DELETE FROM held WHERE number = ?", [(number,) for number in changes.removed])
        self._database.execute("DELETE FROM held WHERE number < ?", (changes.first,))

    def _store_deletions(self, deletions: list[Post]) -> None:
        if deletions:
            rows = [(pack(replace(post, text="", urls=())),) for post in deletions]
            self._database.executemany("INSERT INTO deletions (post) VALUES (?)", rows)
            oldest = "DELETE FROM deletions WHERE number <= (SELECT max(number) FROM deletions) - ?"
            self._database.execute(oldest, (_DELETIONS_REMEMBERED,))

    def _restore(self) -> None:
        entries = self.monitor.store.window_log()
        self.matcher.indexer.restore(entries)
        self.matcher.window.apply(entries)
        rows = self._database.execute("SELECT post FROM deletions ORDER BY number")
        self._ledger.settle(_deleted([unpack(blob, Post) for (blob,) in rows]))
        if self.lookback is None:
            # A replay would not take deleted posts out of them.
            self._database.execute("DELETE FROM held")
            return
        rows = self._database.execute("SELECT number, arrived, post FROM held ORDER BY number")
        while some := rows.fetchmany(_RESTORED_AT_ONCE):
            self.lookback.restore([HeldPost(number, arrived, unpack(blob, Post)) for number, arrived, blob in some])


def _deleted(deletions: list[Post]) -> Decisions:
    return Decisions(deletions, np.full(len(deletions), Reason.DELETED, np.uint8), {}, Tally())
