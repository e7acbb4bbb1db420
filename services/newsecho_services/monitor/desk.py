"""The monitor, its rules and its marks, kept in step with the stored state."""

import math
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path

from newsecho.batches.kinds import Decisions
from newsecho.core.records import Article
from newsecho.monitor.alert import Alert
from newsecho.monitor.alerter import Alerter
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.timeline import Mention
from newsecho.window.log import Entry, Removal, Upsert
from newsecho_services.monitor.clock import Clock
from newsecho_services.monitor.delivery.outbox import Outbox
from newsecho_services.monitor.metrics import ALERTS, TopStories
from newsecho_services.monitor.store.database import pack, read_note, unpack, write_note
from newsecho_services.monitor.store.marks import Marks, whole_article

_ALERTS_KEPT = timedelta(days=7)


class Desk:
    """Changes reach the disk together, in `save`. Use it from one thread."""

    def __init__(
        self,
        folder: Path,
        database: sqlite3.Connection,
        monitor: Monitor,
        alerter: Alerter,
        outbox: Outbox,
        clock: Clock,
    ) -> None:
        self.folder = folder
        self.database = database
        self.monitor = monitor
        self.alerter = alerter
        self.marks = Marks(folder / "marks")
        self.outbox = outbox
        self.clock = clock
        # Since the process started.
        self.posts_seen = self.alerts_raised = 0
        self._pruned_at = monitor.horizon
        self._top_stories = TopStories()
        for rule in alerter.rules:
            ALERTS.labels(rule.name)
        self._restore()

    def apply(self, entries: Sequence[Entry]) -> list[Entry]:
        """Follow the window's log. Returns the entries that change anything."""
        fresh = [entry for entry in entries if self._store(entry)]
        self.monitor.apply(fresh, self.clock.now())
        return fresh

    def count(self, decisions: Decisions) -> None:
        """Take in settled decisions."""
        self.monitor.count(decisions, self.clock.follow(decisions.posts))
        self.marks.honour([post for post in decisions.posts if post.deleted])

    def save(self) -> None:
        """Check the rules, expire, and commit, with whatever else the caller wrote to the database."""
        now = self.clock.now()
        alerts = self.alerter.check(self.monitor, self.clock.present())
        self.outbox.queue(self.remember(alerts))
        self.alerts_raised += len(alerts)
        for alert in alerts:
            ALERTS.labels(alert.rule).inc()
        # Until the first post, the clock cannot tell a live stream from a backlog.
        if self.clock.reading:
            self.monitor.expire(now)
            write_note(self.database, "clock", self.clock.reading)
            write_note(self.database, "complete_since", self.monitor.complete_since)
        self._write_changes()
        self.database.commit()
        self._top_stories.refresh(self.monitor, now)

    def remember(self, alerts: Iterable[Alert]) -> list[Alert]:
        """Store alerts. Returns those that are new."""
        insert = "INSERT OR IGNORE INTO alerts VALUES (?, ?, ?)"
        return [
            one for one in alerts if self.database.execute(insert, (one.id, one.at.timestamp(), pack(one))).rowcount
        ]

    def alerts(self, count: int = -1) -> list[Alert]:
        """The latest first."""
        rows = self.database.execute("SELECT alert FROM alerts ORDER BY at DESC LIMIT ?", (count,))
        return [unpack(blob, Alert) for (blob,) in rows]

    def window_log(self) -> list[Entry]:
        """Entries that rebuild the window as it was."""
        rows = self.database.execute("SELECT entry FROM articles WHERE in_window ORDER BY rowid")
        expired = Removal("", read_note(self.database, "expired", float))
        return [expired, *(unpack(blob, Upsert) for (blob,) in rows)]

    def mark(self, mention: Mention, right: bool | None) -> None:
        row = self.database.execute("SELECT entry FROM articles WHERE id = ?", (mention.article_id,)).fetchone()
        self.marks.set(mention, whole_article(unpack(row[0], Upsert)) if row else self.article_of(mention), right)

    def article_of(self, mention: Mention) -> Article:
        return self.monitor.stories[mention.story_id].articles.get(mention.article_id, Article(mention.article_id))

    def _store(self, entry: Entry) -> bool:
        if isinstance(entry, Upsert):
            upsert = (
                "INSERT INTO articles VALUES (?, 1, ?) ON CONFLICT DO UPDATE SET in_window = 1, entry = excluded.entry "
                "WHERE NOT in_window OR entry != excluded.entry"
            )
            return bool(self.database.execute(upsert, (entry.id, pack(entry))).rowcount)
        self.database.execute("UPDATE articles SET in_window = 0 WHERE id = ?", (entry.id,))
        if entry.expired is not None:
            write_note(self.database, "expired", max(entry.expired, read_note(self.database, "expired", float) or 0.0))
        return True

    def _write_changes(self) -> None:
        changes, many = self.monitor.take_changes().items(), self.database.executemany
        many("DELETE FROM mentions WHERE post_id = ?", [(post_id,) for post_id, mentions in changes if not mentions])
        many("REPLACE INTO mentions VALUES (?, ?)", [(post_id, pack(them)) for post_id, them in changes if them])
        many("DELETE FROM articles WHERE id = ?", [(article_id,) for article_id in self.monitor.take_forgotten()])
        if self._pruned_at != self.monitor.horizon:
            self._pruned_at = self.monitor.horizon
            kept = max([_ALERTS_KEPT, *(rule.cooldown + rule.within for rule in self.alerter.rules)])
            before = self.monitor.horizon - kept.total_seconds()
            self.database.execute("DELETE FROM alerts WHERE at < ?", (before,))
            self.alerter.forget_before(before)

    def _restore(self) -> None:
        for in_window, blob in self.database.execute("SELECT in_window, entry FROM articles ORDER BY rowid"):
            entry = unpack(blob, Upsert)
            self.monitor.apply([entry] if in_window else [entry, Removal(entry.id)])
        rows = self.database.execute("SELECT mentions FROM mentions")
        self.monitor.restore(unpack(blob, tuple[Mention, ...]) for (blob,) in rows)
        self.monitor.complete_since = read_note(self.database, "complete_since", float) or -math.inf
        self.alerter.restore(self.alerts())
        self.clock.reading = read_note(self.database, "clock", tuple[float, float])
