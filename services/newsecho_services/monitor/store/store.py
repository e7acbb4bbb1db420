"""The one writer of a monitor's state."""

import contextlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from newsecho.core.records import Article
from newsecho.monitor.alert import Alert
from newsecho.monitor.dirty import Dirty
from newsecho.monitor.journal import Progress
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.period import DAY
from newsecho.monitor.rules import Rule
from newsecho.window.log import Entry, Removal, Upsert
from newsecho_services.monitor.forms import RuleForm
from newsecho_services.monitor.store import rows
from newsecho_services.monitor.store.archive import Archive
from newsecho_services.monitor.store.catalogue import Catalogue
from newsecho_services.monitor.store.database import Database, StateError, open_database, open_reader, pack, unpack
from newsecho_services.monitor.store.matcher_state import MatcherState
from newsecho_services.monitor.store.migrations import VERSION, migrate, version_of
from newsecho_services.monitor.store.rollups import Rollups
from newsecho_services.monitor.store.topics import TopicState
from newsecho_services.monitor.store.watches import WatchState

# More than most batches write.
_PROBE_BYTES = 4 << 20
_MATCH_VALUES = ", ".join("?" for _ in rows.MATCH_COLUMNS.split(","))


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
        self.matcher_state = MatcherState(database)
        self.topics = TopicState(database)
        self.watches = WatchState(database)
        self._catalogue = Catalogue(database)
        self._rollups = Rollups(database, self._catalogue)
        self.archive = Archive(database, self._rollups.totals)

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
        with self._database.snapshot():
            mentions = list(load("matches", rows.MATCH_COLUMNS, rows.mention_from))
            articles = list(load("entries", "in_window, entry", _entry_from, "ORDER BY rowid"))
            places = (place for mention in mentions for place in (mention, mention.decided))
            named = {(place.article_id, place.story_id) for place in places}
            for key in sorted(named - {(article.id, story_id) for article, story_id, _ in articles}):
                found = load("articles", rows.ARTICLE_COLUMNS, rows.article_from, "WHERE id = ? AND story_id = ?", key)
                articles += [(article, key[1], False) for article in found]
            dirty = dict(load("dirty", "story_id, dirty", lambda story_id, blob: (story_id, unpack(blob, Dirty))))
            progress = self._database.read_note("progress", Progress) or Progress()
        monitor.restore(articles, mentions, dirty, progress)

    def write(self, monitor: Monitor) -> None:
        """Write what has changed in the monitor since the last call."""
        journal, many = monitor.take_journal(), self._database.executemany
        for article, story_id in journal.learnt:
            self._catalogue.put(article, story_id)
        many("DELETE FROM matches WHERE number = ?", [(key,) for key, one in journal.mentions.items() if one is None])
        standing = [rows.match_row(mention) for mention in journal.mentions.values() if mention is not None]
        many(f"REPLACE INTO matches ({rows.MATCH_COLUMNS}) VALUES ({_MATCH_VALUES})", standing)
        self._rollups.write(journal.tallies, journal.expired)
        if journal.forgotten:
            many("DELETE FROM entries WHERE id = ? AND story_id = ?", journal.forgotten)
            for article_id, story_id in journal.forgotten:
                self._catalogue.forget(article_id, story_id)
            self._rollups.add({})
        many("DELETE FROM dirty WHERE story_id = ?", [(key,) for key in journal.dirty if key not in monitor.dirty])
        dirty = [(key, pack(monitor.dirty[key])) for key in journal.dirty if key in monitor.dirty]
        many("REPLACE INTO dirty VALUES (?, ?)", dirty)
        self._database.write_note("progress", monitor.progress)

    def prune(self, before: float) -> None:
        """Drop the counts of the days before a time, and the articles kept only for them."""
        if (day := int(max(before, 0) // DAY) * DAY) > self._rollups.pruned_before:
            self._rollups.prune(day)
            self._catalogue.prune(day)
            self.watches.prune(day)

    def prune_alerts(self, before: float, posts_before: float) -> None:
        """Drop the alerts from before one time, and take the posts' words and ids out of those before another."""
        self._database.execute("DELETE FROM alerts WHERE at < ?", (before,))
        where = "WHERE names_posts AND at < ?"
        alerts = list(self._database.load("alerts", "alert", partial(unpack, kind=Alert), where, (posts_before,)))
        bare = [(pack(msgspec.structs.replace(alert, words=(), top_post_ids=())), alert.id) for alert in alerts]
        self._database.executemany("UPDATE alerts SET alert = ?, names_posts = 0 WHERE id = ?", bare)

    def write_entry(self, entry: Entry) -> bool:
        """Follow one entry of the window's log. False if it changes nothing."""
        database = self._database
        if isinstance(entry, Upsert):
            # An id that comes with a new subject takes a new place in the log.
            database.execute("DELETE FROM entries WHERE id = ? AND story_id != ?", (entry.id, entry.story_id))
            upsert = """
                INSERT INTO entries VALUES (?1, ?2, 1, ?3) ON CONFLICT DO UPDATE SET in_window = 1, entry = ?3
                WHERE NOT in_window OR entry != ?3
            """
            if changed := bool(database.execute(upsert, (entry.id, entry.story_id, pack(entry))).rowcount):
                self._catalogue.put(entry.article, entry.story_id)
            return changed
        if entry.expired is None:
            for (story_id,) in database.rows("SELECT story_id FROM entries WHERE id = ?", (entry.id,)):
                self._catalogue.withdraw(entry.id, story_id)
        else:
            database.write_note("expired", max(entry.expired, database.read_note("expired", float) or 0.0))
        database.execute("UPDATE entries SET in_window = 0 WHERE id = ?", (entry.id,))
        return True

    def window_log(self) -> list[Entry]:
        """Entries that rebuild the window as it was."""
        entries = self._database.load(
            "entries", "entry", partial(unpack, kind=Upsert), "WHERE in_window ORDER BY rowid"
        )
        return [Removal("", self._database.read_note("expired", float)), *entries]

    def entry_of(self, article_id: str) -> Upsert | None:
        """The article as the window has or had it, if that is still kept."""
        found = self._database.rows("SELECT entry FROM entries WHERE id = ?", (article_id,))
        return unpack(found[0][0], Upsert) if found else None

    def ours(self) -> tuple[str, ...]:
        """The user's own outlets, by name or site."""
        return self._database.read_note("ours", tuple[str, ...]) or ()

    def write_ours(self, outlets: tuple[str, ...]) -> None:
        """Replace them."""
        self._database.write_note("ours", outlets)

    def rules(self) -> dict[str, tuple[RuleForm, Rule]]:
        """The rules that users have stored, by id, in the order in which they were added."""
        return dict(self._database.load("rules", "id, rule", _rule_from, "ORDER BY rowid"))

    def write_rule(self, rule_id: str, form: RuleForm | None) -> None:
        """Store it, or with None remove it."""
        if form:
            upsert = "INSERT INTO rules VALUES (?1, ?2) ON CONFLICT DO UPDATE SET rule = ?2"
            self._database.execute(upsert, (rule_id, pack(form)))
        else:
            self._database.execute("DELETE FROM rules WHERE id = ?", (rule_id,))

    def add_alerts(self, alerts: Iterable[Alert]) -> list[Alert]:
        """Returns those that are new."""
        insert = "INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?, 1)"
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

    def reported_through(self) -> dict[str, float]:
        """The time up to which each destination has had its reports, in seconds since 1970."""
        return self._database.read_note("reported_through", dict[str, float]) or {}

    def note_reported_through(self, served: dict[str, float]) -> None:
        """Replace those of all destinations."""
        self._database.write_note("reported_through", served)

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


@contextlib.contextmanager
def read_store(path: Path) -> Iterator[Store]:
    """The state in a file that a monitor may be writing. It takes no writes."""
    if not path.is_file():
        raise StateError(f"There is no state in {path.parent}. Give --state the folder of a monitor.")
    with open_reader(path) as database:
        if version_of(database) == VERSION:
            yield Store(database)
            return
    with open_store(path, read_only=True) as migrated:
        yield migrated


def _entry_from(in_window: int, blob: bytes) -> tuple[Article, str, bool]:
    entry = unpack(blob, Upsert)
    return entry.article, entry.story_id, bool(in_window)


def _rule_from(rule_id: str, blob: bytes) -> tuple[str, tuple[RuleForm, Rule]]:
    form = unpack(blob, RuleForm)
    return rule_id, (form, form.rule())


def _delivery_from(number: int, queued: float, blob: bytes) -> Delivery:
    return Delivery(number, float(queued), unpack(blob, Alert))
