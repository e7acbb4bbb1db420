"""The one writer of a monitor's state."""

import contextlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from newsecho.core.records import Article
from newsecho.monitor.alert import Alert
from newsecho.monitor.dirty import Dirty
from newsecho.monitor.monitor import Monitor, Progress
from newsecho.window.log import Entry, Removal, Upsert
from newsecho_services.monitor.store import rows
from newsecho_services.monitor.store.archive import Archive
from newsecho_services.monitor.store.database import Database, StateError, open_database, pack, unpack
from newsecho_services.monitor.store.matcher_state import MatcherState
from newsecho_services.monitor.store.migrations import migrate, version_of

# More than most batches write.
_PROBE_BYTES = 4 << 20


class Delivery(NamedTuple):
    """An alert that waits for one destination."""

    number: int
    # Seconds since 1970.
    queued: float
    alert: Alert


class Store:
    """Writes reach the disk together, in `commit`. Use it from one thread. Any method may raise `StateError`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.archive = Archive(database)
        self.matcher_state = MatcherState(database)

    def commit(self) -> None:
        """Put all that was written since the last commit on disk, or none of it."""
        self._database.commit()

    def damage_report(self) -> str | None:
        """What the user should know, if damaged rows have been left out."""
        return self._database.damage_report()

    def probe(self) -> None:
        """Raise `StateError` unless the disk takes a sizeable write."""
        self._database.write_note("probe", bytes(_PROBE_BYTES))
        self.commit()
        self._database.execute("DELETE FROM notes WHERE name = 'probe'")
        self.commit()

    def restore(self, monitor: Monitor) -> None:
        """Give a new monitor what was stored."""
        load = self._database.load
        mentions = list(load("matches", rows.MATCH_COLUMNS, rows.mention_from))
        wanted = "WHERE entry IS NOT NULL OR id IN (SELECT article_id FROM matches) ORDER BY rowid"
        articles = list(load("articles", f"{rows.ARTICLE_COLUMNS}, in_window, entry", _article_from, wanted))
        dirty = dict(load("dirty", "story_id, dirty", lambda story_id, blob: (story_id, unpack(blob, Dirty))))
        monitor.restore(articles, mentions, dirty, self._database.read_note("progress", Progress) or Progress())

    def write(self, monitor: Monitor) -> None:
        """Write what has changed in the monitor since the last call."""
        journal, many = monitor.take_journal(), self._database.executemany
        learnt = [rows.article_row(article, story_id) for article, story_id in journal.learnt]
        many("INSERT OR IGNORE INTO articles VALUES (?, ?, ?, ?, ?, ?, 0, NULL)", learnt)
        many("DELETE FROM matches WHERE number = ?", [(key,) for key, one in journal.mentions.items() if one is None])
        standing = [rows.match_row(mention) for mention in journal.mentions.values() if mention is not None]
        many(f"REPLACE INTO matches VALUES ({'?, ' * 15}?)", standing)
        self._add_to_hours(rows.hourly_rows(journal.tallies))
        forgotten = [(article_id,) for article_id in journal.forgotten]
        many("UPDATE articles SET entry = NULL WHERE id = ?", forgotten)
        many(f"DELETE FROM articles WHERE id = ? AND {_UNUSED}", forgotten)
        many("DELETE FROM dirty WHERE story_id = ?", [(key,) for key in journal.dirty if key not in monitor.dirty])
        dirty = [(key, pack(monitor.dirty[key])) for key in journal.dirty if key in monitor.dirty]
        many("REPLACE INTO dirty VALUES (?, ?)", dirty)
        self._database.write_note("progress", monitor.progress)

    def prune(self, alerts_before: float, hours_before: float) -> None:
        """Drop the alerts and the hourly counts from before these times, and the articles kept only for them."""
        self._database.execute("DELETE FROM alerts WHERE at < ?", (alerts_before,))
        old = "FROM hourly WHERE kind = ? AND hour < ?"
        articles = self._database.rows(f"SELECT DISTINCT key {old}", ("article", hours_before))
        self._database.executemany(f"DELETE {old}", [(kind, hours_before) for kind in ("story", "article", "outlet")])
        self._database.executemany(f"DELETE FROM articles WHERE id = ? AND {_UNUSED}", articles)

    def write_entry(self, entry: Entry) -> bool:
        """Follow one entry of the window's log. False if it changes nothing."""
        if isinstance(entry, Upsert):
            upsert = """
                INSERT INTO articles VALUES (?1, ?2, ?3, ?4, ?5, ?6, 1, ?7) ON CONFLICT DO UPDATE
                SET outlet = ?3, title = ?4, url = ?5, published = ?6, in_window = 1, entry = ?7
                WHERE NOT in_window OR entry IS NOT ?7
            """
            row = *rows.article_row(entry.article, entry.story_id), pack(entry)
            retire = "UPDATE articles SET in_window = 0, entry = NULL WHERE id = ? AND story_id != ? AND entry NOT NULL"
            self._database.execute(retire, row[:2])
            return bool(self._database.execute(upsert, row).rowcount)
        self._database.execute("UPDATE articles SET in_window = 0 WHERE id = ?", (entry.id,))
        if entry.expired is not None:
            self._database.write_note("expired", max(entry.expired, self._database.read_note("expired", float) or 0.0))
        return True

    def window_log(self) -> list[Entry]:
        """Entries that rebuild the window as it was."""
        entries = self._database.load(
            "articles", "entry", partial(unpack, kind=Upsert), "WHERE in_window ORDER BY rowid"
        )
        return [Removal("", self._database.read_note("expired", float)), *entries]

    def entry_of(self, article_id: str) -> Upsert | None:
        """The article as the window has or had it, if that is still kept."""
        found = self._database.rows("SELECT entry FROM articles WHERE id = ? AND entry IS NOT NULL", (article_id,))
        return unpack(found[0][0], Upsert) if found else None

    def add_alerts(self, alerts: Iterable[Alert]) -> list[Alert]:
        """Returns those that are new."""
        insert = "INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?)"
        return [alert for alert in alerts if self._database.execute(insert, rows.alert_row(alert)).rowcount]

    def queue_deliveries(self, alerts: Iterable[Alert], destinations: Iterable[str], queued: float) -> None:
        """Queue each alert for each destination."""
        deliveries = [(name, queued, pack(alert)) for alert in alerts for name in destinations]
        self._database.executemany("INSERT INTO deliveries (destination, queued, alert) VALUES (?, ?, ?)", deliveries)

    def next_delivery(self, destination: str) -> Delivery | None:
        """The oldest that is queued for a destination."""
        first = "SELECT min(number) FROM deliveries WHERE destination = ?"
        while (number := self._database.rows(first, (destination,))[0][0]) is not None:
            columns, where = "number, queued, alert", f"WHERE number = {number}"
            if sound := list(self._database.load("deliveries", columns, _delivery_from, where)):
                return sound[0]
        return None

    def count_deliveries(self) -> dict[str, int]:
        """How many are queued, by destination."""
        return dict(self._database.rows("SELECT destination, count(*) FROM deliveries GROUP BY 1"))

    def remove_delivery(self, number: int) -> None:
        """It has arrived, or has been given up."""
        self._database.execute("DELETE FROM deliveries WHERE number = ?", (number,))

    def remove_deliveries_before(self, moment: float) -> None:
        """Drop those queued before this time, whatever their destination."""
        self._database.execute("DELETE FROM deliveries WHERE queued < ?", (moment,))

    def offsets(self, topic_id: str) -> dict[int, int]:
        """Where each Kafka partition is to be read from. Topics that are deleted and made again count from zero."""
        return (self._database.read_note("offsets", dict[str, dict[int, int]]) or {}).get(topic_id, {})

    def write_offsets(self, topic_id: str, offsets: dict[int, int]) -> None:
        """Replace those of any topic, since only one is followed."""
        self._database.write_note("offsets", {topic_id: offsets})

    def follows_feeds(self) -> bool:
        """Whether this file has the articles that the sources beside it remember having delivered."""
        return bool(self._database.read_note("follows_feeds", bool))

    def note_follows_feeds(self) -> None:
        """Make `follows_feeds` true from now on."""
        self._database.write_note("follows_feeds", True)

    def _add_to_hours(self, changes: list[tuple[str, int, str, int, int]]) -> None:
        add = "ON CONFLICT DO UPDATE SET posts = posts + excluded.posts, by_link = by_link + excluded.by_link"
        self._database.executemany(f"INSERT INTO hourly VALUES (?, ?, ?, ?, ?) {add}", changes)
        emptied = "DELETE FROM hourly WHERE kind = ? AND hour = ? AND key = ? AND posts <= 0"
        self._database.executemany(emptied, [change[:3] for change in changes if change[3] <= 0])


_UNUSED = """
    entry IS NULL AND NOT EXISTS (SELECT 1 FROM matches WHERE story_id = articles.story_id AND article_id = articles.id)
    AND NOT EXISTS (SELECT 1 FROM hourly INDEXED BY hourly_by_key WHERE kind = 'article' AND key = articles.id)
"""


@contextlib.contextmanager
def open_store(path: Path | None, *, read_only: bool = False) -> Iterator[Store]:
    """The state in a file, made or migrated if need be, or with None one that ends with the process.

    With `read_only`, the file must hold a state, and the store is a copy of it.
    """
    missing = StateError(f"There is no state in {path}. Give --state the folder of an earlier run, or give input too.")
    if read_only and not (path and path.is_file()):
        raise missing
    with open_database(path, copy=read_only) as database:
        if read_only and not version_of(database):
            raise missing
        migrate(database)
        yield Store(database)


def _article_from(*row: Any) -> tuple[Article, str, bool]:
    article_id, story_id, outlet, title, url, published, in_window, blob = row
    if blob is not None or in_window:
        entry = unpack(blob, Upsert)
        return entry.article, entry.story_id, bool(in_window)
    time = None if published is None else datetime.fromtimestamp(published, UTC)
    return Article(article_id, title, "", time, url, outlet), story_id, False


def _delivery_from(number: int, queued: float, blob: bytes) -> Delivery:
    return Delivery(number, float(queued), unpack(blob, Alert))
