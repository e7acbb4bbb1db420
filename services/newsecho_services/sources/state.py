"""What the sources remember across restarts, in SQLite."""

import sqlite3
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, TypeVar

from newsecho.core.errors import InputError

Table = Literal["cursors", "feeds", "seen", "mastodon_uris", "bluesky_posts", "bluesky_resyncs", "pages", "pages_due"]
# None removes a row.
Changes = dict[tuple[Table, str], bytes | None]
Value = TypeVar("Value")

_VERSION = 1
# The oldest rows go first; 0 keeps all. Counting writes, not hours, means that a long stop forgets nothing.
_MOST_ROWS: dict[Table, int] = {
    "cursors": 0,
    "feeds": 0,
    "seen": 1_000_000,
    "mastodon_uris": 2_000_000,
    "bluesky_posts": 10_000_000,
    "bluesky_resyncs": 0,
    "pages": 30_000,
    "pages_due": 0,
}
_CHECK_DISK = (
    "Check that its disk has room and that it can be written, then start again; it resumes from the last save."
)
_START_AFRESH = (
    "Restore it, or remove it with its -wal and -shm files: the feeds are then read again, and the streams from now."
)
_REMEDIES = {
    sqlite3.SQLITE_CORRUPT: _START_AFRESH,
    sqlite3.SQLITE_NOTADB: _START_AFRESH,
    # As for a table that is missing.
    sqlite3.SQLITE_ERROR: _START_AFRESH,
    sqlite3.SQLITE_BUSY: "Stop the other program that is using it.",
}


class State:
    """One thread reads while another saves. A full disk or a damaged file raises InputError."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._writer = sqlite3.connect(path, timeout=30, check_same_thread=False)
            self._prepare()
            self._reader = sqlite3.connect(path, timeout=30)
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def get(self, table: Table, key: str, decode: Callable[[bytes], Value]) -> Value | None:
        """The row's value, decoded. `decode` raises ValueError if it is damaged."""
        try:
            rows = self._reader.execute(f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?", (key,)).fetchall()
            return decode(rows[0][0]) if rows else None
        except sqlite3.Error as error:
            raise self._failure(error) from None
        except (ValueError, TypeError):
            raise self._failure(ValueError(f"a row of the table {table} is damaged")) from None

    def keys(self, table: Table) -> list[str]:
        """Every key of that table."""
        try:
            return [key for (key,) in self._reader.execute(f"SELECT key FROM {table}")]
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def save(self, changes: Mapping[tuple[Table, str], bytes | None]) -> None:
        """All of the changes, or none."""
        try:
            with self._writer:
                for table in {table for table, _ in changes}:
                    self._write(table, [(key, value) for (name, key), value in changes.items() if name == table])
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def forget(self, table: Table) -> int:
        """Empty a table. Returns how many rows it had."""
        try:
            with self._writer:
                return self._writer.execute(f"DELETE FROM {table}").rowcount
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def close(self) -> None:
        """Close both connections."""
        self._reader.close()
        self._writer.close()

    def _write(self, table: Table, rows: list[tuple[str, bytes | None]]) -> None:
        write = self._writer.executemany
        write(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", [row for row in rows if row[1] is not None])
        write(f"DELETE FROM {table} WHERE key = ?", [(key,) for key, value in rows if value is None])
        if most := _MOST_ROWS[table]:
            write(f"DELETE FROM {table} WHERE rowid <= (SELECT max(rowid) FROM {table}) - ?", [(most,)])

    def _failure(self, error: Exception) -> InputError:
        # The low byte is SQLite's primary result code.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        return InputError(f"{self._path} cannot hold the sources' state: {error}. {_REMEDIES.get(code, _CHECK_DISK)}")

    def _prepare(self) -> None:
        [version] = self._writer.execute("PRAGMA user_version").fetchone()
        if version not in (0, _VERSION):
            raise InputError(f"{self._path}: its format is version {version}, and this program's is {_VERSION}.")
        # A power cut may undo the last saves, which only makes a source repeat itself.
        self._writer.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version = {_VERSION};"
            + "".join(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT UNIQUE, value BLOB);" for name in _MOST_ROWS)
        )
