"""The state's tables. A new file takes the same steps as an old one, from the first."""

from collections.abc import Callable

from newsecho.monitor.alert import Alert
from newsecho.monitor.monitor import Progress
from newsecho.monitor.story import outlet_of
from newsecho.monitor.timeline import Mention, kept_links
from newsecho.window.log import Upsert
from newsecho_services.monitor.store import rows
from newsecho_services.monitor.store.database import Database, StateError, unpack
from newsecho_services.monitor.store.matcher_state import MatcherState

# Blobs are MessagePack, and times are seconds since 1970.
_VERSION_1 = """
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE articles (id TEXT PRIMARY KEY, in_window INTEGER NOT NULL, entry BLOB NOT NULL);
CREATE TABLE mentions (post_id TEXT PRIMARY KEY, mentions BLOB NOT NULL);
CREATE TABLE alerts (id TEXT PRIMARY KEY, at REAL NOT NULL, alert BLOB NOT NULL);
CREATE INDEX alerts_by_time ON alerts (at);
CREATE TABLE deliveries (number INTEGER PRIMARY KEY, destination TEXT NOT NULL, queued REAL NOT NULL, alert BLOB);
CREATE TABLE held (number INTEGER PRIMARY KEY, arrived REAL NOT NULL, post BLOB NOT NULL);
CREATE TABLE deletions (number INTEGER PRIMARY KEY, post BLOB NOT NULL);
"""
_VERSION_2 = """
ALTER TABLE articles RENAME TO articles_1;
ALTER TABLE alerts RENAME TO alerts_1;
DROP INDEX alerts_by_time;

-- `entry` is the window's. It is NULL for an article that is kept only to name its matches or its hourly counts.
-- An id that came again with a new subject has a row in each of its stories.
CREATE TABLE articles (
    id TEXT NOT NULL, story_id TEXT NOT NULL, outlet TEXT NOT NULL, title TEXT NOT NULL, url TEXT, published REAL,
    in_window INTEGER NOT NULL, entry BLOB, PRIMARY KEY (id, story_id)
);
CREATE INDEX articles_by_time ON articles (published);
CREATE INDEX articles_by_outlet ON articles (outlet, published);

-- A row for each story of a post. `urls` is a JSON list, or NULL for none. An ambiguous match has no outlet.
CREATE TABLE matches (
    number INTEGER PRIMARY KEY, time REAL NOT NULL, author TEXT, id TEXT NOT NULL, post_id TEXT NOT NULL,
    article_id TEXT NOT NULL, story_id TEXT NOT NULL, outlet TEXT NOT NULL, text TEXT NOT NULL, lang TEXT,
    score REAL NOT NULL, via TEXT NOT NULL, led_by REAL, explanation BLOB NOT NULL, ambiguous INTEGER NOT NULL,
    urls TEXT
);
CREATE INDEX matches_by_time ON matches (time);
CREATE INDEX matches_by_author ON matches (author);
CREATE INDEX matches_by_story ON matches (story_id, article_id);

-- `kind` is story, article or outlet, `key` its id or name, and `hour` the hour's start.
CREATE TABLE hourly (
    kind TEXT, hour INTEGER, key TEXT, posts INTEGER NOT NULL, by_link INTEGER NOT NULL, PRIMARY KEY (kind, hour, key)
) WITHOUT ROWID;
CREATE INDEX hourly_by_key ON hourly (kind, key, hour);

CREATE TABLE alerts (
    id TEXT PRIMARY KEY, at REAL NOT NULL, rule TEXT NOT NULL, story_id TEXT NOT NULL, alert BLOB NOT NULL
);
CREATE INDEX alerts_by_time ON alerts (at);

-- What the rules have yet to see of each story.
CREATE TABLE dirty (story_id TEXT PRIMARY KEY, dirty BLOB NOT NULL);
"""
# Of version 1: the match's id, the post's, the article's and the story's, then time, author, text, lang, urls,
# score, via, led_by and the packed explanation.
_Mention1 = tuple[str, str, str, str, float, str | None, str, str | None, list[str], float, str, float | None, bytes]


def version_of(database: Database) -> int:
    """0 for a file with no state."""
    return database.rows("PRAGMA user_version")[0][0]


def migrate(database: Database) -> None:
    """Bring the file to the present version, in one transaction, so that a kill leaves it as it was."""
    version = version_of(database)
    if not 0 <= version <= len(_STEPS):
        formats = f"has format {version} and this newsecho reads up to {len(_STEPS)}"
        raise StateError(f"{database.name} {formats}. Use a later newsecho, or another --state.")
    if version < len(_STEPS):
        database.execute("BEGIN IMMEDIATE")
        for step in _STEPS[version:]:
            step(database)
        database.execute(f"PRAGMA user_version = {len(_STEPS)}")
        database.commit()


def _run(database: Database, script: str) -> None:
    # `executescript` would commit.
    for statement in script.split(";\n"):
        database.execute(statement)


def _create(database: Database) -> None:
    _run(database, _VERSION_1)


def _give_columns(database: Database) -> None:
    _run(database, _VERSION_2)
    outlets = _move_articles(database)
    newest = _move_mentions(database, outlets)
    MatcherState(database).migrate_from_1()
    alerts = database.load("alerts_1", "alert", lambda blob: rows.alert_row(unpack(blob, Alert)))
    database.executemany("INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?)", list(alerts))
    progress = Progress(database.read_note("clock", tuple[float, float]))
    progress.complete_since = database.read_note("complete_since", float) or progress.complete_since
    if newest is not None:
        progress.newest = progress.checked = newest
        progress.reached = {0: (newest, newest)}
    database.write_note("progress", progress)
    if outlets:
        database.write_note("follows_feeds", True)
    database.execute("DELETE FROM notes WHERE name IN ('clock', 'complete_since')")
    _run(database, "DROP TABLE articles_1;\nDROP TABLE alerts_1;\nDROP TABLE mentions")


def _move_articles(database: Database) -> dict[str, str]:
    """Returns each article's outlet."""
    outlets = {}
    stored = database.load(
        "articles_1", "in_window, entry", lambda kept, blob: (kept, blob, unpack(blob, Upsert)), "ORDER BY rowid"
    )
    for in_window, blob, entry in stored:
        row = *rows.article_row(entry.article, entry.story_id), in_window, blob
        database.execute("INSERT OR IGNORE INTO articles VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        outlets[entry.id] = outlet_of(entry.article)
    return outlets


def _move_mentions(database: Database, outlets: dict[str, str]) -> float | None:
    """Returns the time of the newest."""
    mentions: list[Mention] = []
    for stored in database.load("mentions", "mentions", lambda blob: unpack(blob, list[_Mention1]), "ORDER BY rowid"):
        for match, post, article, story, time, author, text, lang, urls, *decided in stored:
            ids = match, post, article, story, outlets.get(article, "")
            fields = len(mentions) + 1, time, author, *ids, text, lang, *decided, False, kept_links(urls)
            mentions.append(Mention(*fields))  # type: ignore[arg-type]
    database.executemany(f"INSERT INTO matches VALUES ({'?, ' * 15}?)", map(rows.match_row, mentions))
    database.executemany("INSERT INTO hourly VALUES (?, ?, ?, ?, ?)", rows.hourly_rows((one, 1) for one in mentions))
    return max([mention.time for mention in mentions], default=None)


_STEPS: tuple[Callable[[Database], None], ...] = (_create, _give_columns)
