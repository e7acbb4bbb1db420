"""The SQLite file that holds a monitor's state."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import filelock
import msgspec

from newsecho.core.errors import NewsechoError

_Value = TypeVar("_Value")

_VERSION = 1
# Values are MessagePack. Only `watch` fills `held` and `deletions`: under `serve`, topics keep those.
_SCHEMA = f"""
BEGIN;
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE articles (id TEXT PRIMARY KEY, in_window INTEGER NOT NULL, entry BLOB NOT NULL);
CREATE TABLE mentions (post_id TEXT PRIMARY KEY, mentions BLOB NOT NULL);
CREATE TABLE alerts (id TEXT PRIMARY KEY, at REAL NOT NULL, alert BLOB NOT NULL);
CREATE INDEX alerts_by_time ON alerts (at);
CREATE TABLE deliveries (number INTEGER PRIMARY KEY, destination TEXT NOT NULL, queued REAL NOT NULL, alert BLOB);
CREATE TABLE held (number INTEGER PRIMARY KEY, arrived REAL NOT NULL, post BLOB NOT NULL);
CREATE TABLE deletions (number INTEGER PRIMARY KEY, post BLOB NOT NULL);
PRAGMA user_version = {_VERSION};
COMMIT;
"""

pack = msgspec.msgpack.encode


class FolderInUseError(NewsechoError):
    """Another process has the state's folder."""


def unpack(blob: bytes, kind: type[_Value]) -> _Value:
    return msgspec.msgpack.decode(blob, type=kind)


@contextlib.contextmanager
def open_database(folder: Path | None) -> Iterator[sqlite3.Connection]:
    """The state in a folder, or with None one that ends with the process. What is not committed is lost."""
    path = folder / "state.sqlite" if folder else ""
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            _prepare(database, path)
            yield database
    except sqlite3.DatabaseError as error:
        raise NewsechoError(f"Cannot use the state in {path or 'a temporary file'}: {error}.") from error


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder that only its owner can read, and keep other processes out of it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise FolderInUseError(f"Another newsecho is using {folder}. Stop it, or use another --state.") from None
    with lock:
        yield


def read_note(database: sqlite3.Connection, name: str, kind: type[_Value]) -> _Value | None:
    row = database.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
    return unpack(row[0], kind) if row else None


def write_note(database: sqlite3.Connection, name: str, value: object) -> None:
    upsert = "INSERT INTO notes VALUES (:name, :value) ON CONFLICT DO UPDATE SET value = :value WHERE value != :value"
    database.execute(upsert, {"name": name, "value": pack(value)})


def _prepare(database: sqlite3.Connection, path: Path | str) -> None:
    # Freed pages are zeroed and there is no write-ahead log, so a deleted post's text leaves the files.
    database.executescript("PRAGMA secure_delete = ON; PRAGMA journal_mode = TRUNCATE; PRAGMA cache_size = -32768;")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if not version:
        database.executescript(_SCHEMA)
    elif version != _VERSION:
        raise NewsechoError(f"{path} has format {version} and this newsecho reads {_VERSION}. Use another --state.")
