"""The watches, their posts, and the hourly counts of their posts that are no longer kept."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from newsecho.monitor import sketch
from newsecho.monitor.counts import Counts
from newsecho.monitor.dirty import Dirty
from newsecho.monitor.journal import Progress
from newsecho.monitor.mention import UNDATED, Mention
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.period import Period, hour_of
from newsecho.monitor.watching.watch import Watch, WatchRecord
from newsecho.monitor.watching.watches import Watches
from newsecho_services.monitor.store import rows
from newsecho_services.monitor.store.archive import Hour
from newsecho_services.monitor.store.database import Database, pack, unpack

_ADD_HOUR = """
    INSERT INTO watch_hours VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET posts = posts + excluded.posts, authors = merged(authors, excluded.authors)
"""


class WatchState:
    """Its writes are committed with the store's."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def restore(self, stories: Monitor) -> Watches:
        """The watches as they were, beside the monitor of the stories."""
        database, watches = self._database, Watches()

        def stored(record: bytes, progress: bytes, dirty: bytes) -> tuple[Watch, Progress, dict[str, Dirty]]:
            watch = Watch(unpack(record, WatchRecord), stories)
            return watch, unpack(progress, Progress), unpack(dirty, dict[str, Dirty])

        with database.snapshot():
            for watch, progress, dirty in list(
                database.load("watches", "watch, progress, dirty", stored, "ORDER BY rowid")
            ):
                mentions = database.load("watched", "mention", rows.mention_in, "WHERE watch = ?", (watch.id,))
                watch.restore((), mentions, dirty, progress)
                watches.put(watch)
        if not database.is_reader:
            # The posts of a watch whose own row was damaged would be out of any deletion's reach.
            database.execute("DELETE FROM watched WHERE watch NOT IN (SELECT id FROM watches)")
        return watches

    def put(self, watch: Watch) -> None:
        """Write all of it but its posts."""
        self._database.execute(
            "INSERT INTO watches VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT DO UPDATE SET (watch, progress, dirty) = (?2, ?3, ?4)",
            (watch.id, pack(watch.record), pack(watch.progress), pack(watch.dirty)),
        )

    def write(self, watches: Iterable[Watch]) -> None:
        """Write what has changed in each since the last call."""
        for watch in watches:
            if watch.journal.mentions or watch.journal.dirty:
                journal, many = watch.take_journal(), self._database.executemany
                changed = [(watch.id, number, mention) for number, mention in journal.mentions.items()]
                many("DELETE FROM watched WHERE watch = ? AND number = ?", [row[:2] for row in changed if not row[2]])
                many("REPLACE INTO watched VALUES (?, ?, ?)", [(*row[:2], pack(row[2])) for row in changed if row[2]])
                many(_ADD_HOUR, map(partial(_hour_row, watch.id), _by_hour(journal.expired).items()))
                self.put(watch)

    def clear(self, watch_id: str) -> None:
        """Drop a watch's posts and counts."""
        for table in ("watched", "watch_hours"):
            self._database.execute(f"DELETE FROM {table} WHERE watch = ?", (watch_id,))

    def remove(self, watch_id: str) -> None:
        """Drop all of it."""
        self.clear(watch_id)
        self._database.execute("DELETE FROM watches WHERE id = ?", (watch_id,))

    def prune(self, before: int) -> None:
        """Drop the counts of the hours before a time."""
        self._database.execute("DELETE FROM watch_hours WHERE hour < ?", (before,))

    def expired_hours(self, watch_id: str, period: Period) -> list[Hour]:
        """The counts of the posts that are no longer kept, earliest first."""
        query = "SELECT hour, posts, authors FROM watch_hours WHERE watch = ? AND hour >= ? AND hour < ? ORDER BY hour"
        found = self._database.rows(query, (watch_id, *period))
        return [Hour(hour, Counts(posts), authors) for hour, posts, authors in found]

    def first_hour(self, watch_id: str) -> int | None:
        """The earliest of those hours."""
        return self._database.rows("SELECT min(hour) FROM watch_hours WHERE watch = ?", (watch_id,))[0][0]


def _by_hour(mentions: Iterable[Mention]) -> dict[int, list[str]]:
    authors = defaultdict(list)
    for mention in mentions:
        if mention.time != UNDATED:
            authors[hour_of(mention.time)].append(mention.author_key)
    return authors


def _hour_row(watch_id: str, cell: tuple[int, list[str]]) -> tuple[str, int, int, bytes]:
    hour, authors = cell
    return watch_id, hour, len(authors), sketch.merge(sketch.sketch_of(authors), b"")
