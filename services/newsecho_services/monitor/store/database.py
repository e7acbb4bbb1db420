"""The SQLite file that holds a monitor's state: its connection, its failures and its notes."""

import contextlib
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from newsecho.core.arrays import Longs
from newsecho.core.errors import InputError, NewsechoError
from newsecho_services.infra.health import log

_Value = TypeVar("_Value")

STATE_FILE = "state.sqlite"
# A condition whose one value is made by `listed`.
AMONG = "IN (SELECT value FROM json_each(?))"
_DAMAGE_LOGGED = 10
# A commit and another process's query wait for each other this many seconds.
_LONGEST_WAIT = 60

pack = msgspec.msgpack.encode


class StateError(NewsechoError):
    """The state's folder cannot be read or written."""


def unpack(blob: bytes, kind: type[_Value]) -> _Value:
    """The inverse of `pack`. Raises ValueError if the blob is not of that kind."""
    return msgspec.msgpack.decode(blob, type=kind)


class Database(sqlite3.Connection):
    """A connection whose failures are `StateError`s. After one it commits nothing, since work may be half done."""

    # What messages call it.
    name = "a temporary file"
    failure: StateError | None = None
    damaged_rows = 0
    # Another process may be writing the file, and this one must not.
    is_reader = False

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        return self._guarded(super().execute, sql, parameters)

    def executemany(self, sql: str, parameters: Iterable[Any], /) -> sqlite3.Cursor:
        return self._guarded(super().executemany, sql, parameters)

    def commit(self) -> None:
        self._guarded(super().commit)

    def rows(self, sql: str, parameters: Any = ()) -> list[Any]:
        """All the rows of a query."""
        return self._guarded(self.execute(sql, parameters).fetchall)

    def load(
        self, table: str, columns: str, decode: Callable[..., _Value], rest: str = "", parameters: Any = ()
    ) -> Iterator[_Value]:
        """Each row's columns, passed to `decode`. A row that it refuses is reported and removed.

        Left in place, such a row could hold text that no deletion would reach.
        """
        damaged = []
        for rowid, *values in self.execute(f"SELECT rowid, {columns} FROM {table} {rest}", parameters):
            try:
                yield decode(*values)
            except (ValueError, TypeError, OverflowError, RecursionError, InputError):
                damaged.append(rowid)
        for rowid in damaged:
            if not self.is_reader:
                self.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
            self.damaged_rows += 1
            if self.damaged_rows <= _DAMAGE_LOGGED:
                log.error("Row %d of %s is damaged. %s", rowid, table, self.damage_report())

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let the block's queries see one state of the file. A writer in another process waits until it ends."""
        self.execute("SAVEPOINT snapshot")
        yield
        self.execute("RELEASE snapshot")

    def damage_report(self) -> str | None:
        """What the user should know, if `load` has met damaged rows."""
        if not self.damaged_rows:
            return None
        return (
            f"Damaged rows left out of {self.name}: {self.damaged_rows:,}. All else is kept. "
            "Check the disk; to have them back, restore the folder from a backup."
        )

    def numbers(self, columns: Sequence[str], source: str, values: Sequence[object] = ()) -> Longs:
        """Whole numbers, as (columns, rows). Each column comes as one text, several times faster than row by row."""
        texts = ", ".join(f"group_concat(coalesce({column} | 0, 0))" for column in columns)
        [row] = self.rows(f"SELECT {texts} FROM {source}", values)
        return np.array([np.fromstring(text or "", np.int64, sep=",") for text in row])

    def read_note(self, name: str, kind: type[_Value]) -> _Value | None:
        """One of the single values that the state holds, or None."""
        values = list(self.load("notes", "value", lambda blob: unpack(blob, kind), f"WHERE name = '{name}'"))
        return values[0] if values else None

    def write_note(self, name: str, value: object) -> None:
        """Set one of the single values. An unchanged one costs no write."""
        upsert = (
            "INSERT INTO notes VALUES (:name, :value) ON CONFLICT DO UPDATE SET value = :value WHERE value != :value"
        )
        self.execute(upsert, {"name": name, "value": pack(value)})

    def _guarded(self, call: Callable[..., _Value], *arguments: object) -> _Value:
        if self.failure:
            raise self.failure
        try:
            return call(*arguments)
        except sqlite3.DatabaseError as error:
            self.failure = _explained(error, self.name)
            raise self.failure from error


def listed(numbers: Iterable[int]) -> str:
    """The value for `AMONG`."""
    return str(list(numbers))


@contextlib.contextmanager
def open_database(path: Path | None, *, copy: bool = False) -> Iterator[Database]:
    """The file, or with None one that ends with the process. What is not committed is lost.

    With `copy`, the file is only read, and all that is written goes to a copy that ends with the process.
    """
    with _connected("" if copy else str(path or ""), str(path or Database.name)) as database:
        if path and copy:
            _copy(path, database)
        # Freed pages are zeroed and there is no write-ahead log, so a deleted post's text leaves the files.
        for setting in ("secure_delete = ON", "journal_mode = TRUNCATE"):
            database.rows(f"PRAGMA {setting}")
        yield database


@contextlib.contextmanager
def open_reader(path: Path) -> Iterator[Database]:
    """The file as another process last committed it. Only the rollback of a writer that was killed changes it."""
    with _connected(f"{path.resolve().as_uri()}?mode=rw", str(path), uri=True) as database:
        database.is_reader = True
        database.execute("PRAGMA query_only = ON")
        yield database


@contextlib.contextmanager
def _connected(address: str, name: str, *, uri: bool = False) -> Iterator[Database]:
    try:
        with contextlib.closing(sqlite3.connect(address, timeout=_LONGEST_WAIT, factory=Database, uri=uri)) as database:
            database.name = name
            # Damaged text must not keep the rows after it from being read.
            database.text_factory = lambda text: text.decode(errors="replace")
            database.execute("PRAGMA cache_size = -32768")
            yield database
    except sqlite3.DatabaseError as error:
        raise _explained(error, name) from error


def _copy(path: Path, target: Database) -> None:
    """SQLite cannot read a file that was killed in mid-commit without rolling it back, so it gets copies."""
    with tempfile.TemporaryDirectory(prefix="newsecho-") as folder:
        for file in filter(Path.exists, (path, path.with_name(f"{path.name}-journal"))):
            shutil.copyfile(file, Path(folder, file.name))
        with contextlib.closing(sqlite3.connect(Path(folder, path.name))) as source:
            source.backup(target)


def _explained(error: sqlite3.DatabaseError, name: str) -> StateError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        remedy = "Check that its disk has room and works; what was saved before is kept."
    elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
        remedy = "Make it and its folder writable, or use another --state."
    elif code == sqlite3.SQLITE_BUSY:
        remedy = "Close the other program that has it open."
    else:
        remedy = "Restore it from a backup, or move it away to start afresh; the marks are kept apart."
    return StateError(f"Cannot use the state in {name}: {error}. {remedy}")
