"""What the sources remember across restarts, in SQLite."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from newsecho.core.errors import InputError

Table = Literal["cursors", "feeds", "seen", "mastodon_uris"]
Changes = dict[tuple[Table, str], bytes]

_VERSION = 1
# The oldest rows go first; 0 keeps all. Counting rows, not hours, means that a long stop forgets nothing.
_MOST_ROWS: dict[Table, int] = {"cursors": 0, "feeds": 0, "seen": 1_000_000, "mastodon_uris": 2_000_000}


class State:
    """One thread reads while another saves."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._writer = sqlite3.connect(path, timeout=30, check_same_thread=False)
            self._prepare()
        except sqlite3.Error as error:
            raise InputError(f"{path} cannot hold the sources' state: {error}") from None
        self._reader = sqlite3.connect(path, timeout=30)

    def get(self, table: Table, key: str) -> bytes | None:
        rows = self._reader.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchall()
        return rows[0][0] if rows else None

    def save(self, changes: Mapping[tuple[Table, str], bytes]) -> None:
        with self._writer:
            for table in {table for table, _ in changes}:
                rows = [(key, value) for (name, key), value in changes.items() if name == table]
                self._writer.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", rows)
                if most := _MOST_ROWS[table]:
                    newest = f"(SELECT max(rowid) FROM {table})"
                    self._writer.execute(f"DELETE FROM {table} WHERE rowid <= {newest} - ?", (most,))

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def _prepare(self) -> None:
        [version] = self._writer.execute("PRAGMA user_version").fetchone()
        if version not in (0, _VERSION):
            raise sqlite3.DatabaseError(f"its format is version {version}, and this program's is {_VERSION}")
        # A power cut may undo the last saves, which only makes a source repeat itself.
        self._writer.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version = {_VERSION};"
            + "".join(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT UNIQUE, value BLOB);" for name in _MOST_ROWS)
        )
