"""A folder of published lexicons, and following it. A small file lists them; replacing it publishes one."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import filelock
import msgspec

from newsecho.core.errors import InputError, ModelError
from newsecho.lexicon.lexicon import Lexicon
from newsecho.vectors.cache import write_atomically
from newsecho.vectors.model import Model

KEPT_VERSIONS = 20


class _History(msgspec.Struct, frozen=True):
    format: Literal[1]
    versions: list[Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{16}\Z")]]


class Store:
    """The published versions in one folder. Writers take a lock; readers need none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._history = folder / "versions.json"

    def versions(self) -> list[str]:
        """Oldest first. The last is live."""
        try:
            return msgspec.json.decode(self._history.read_bytes(), type=_History).versions
        except FileNotFoundError:
            return []
        except (OSError, ValueError) as error:
            raise ModelError(f"{self._history} cannot be read ({error}). Delete it to start afresh.") from error

    def path(self, version: str) -> Path:
        """The version's file."""
        return self.folder / f"{version}.lexicon"

    def publish(self, lexicon: Lexicon, tested_against: list[str]) -> None:
        """Make it live, provided that the versions are still those it was tested against."""
        with self._writing() as versions:
            if versions != tested_against:
                raise ModelError(f"{self.folder} was changed during the refresh, so nothing was published.")
            write_atomically(self.path(lexicon.version), lambda partial: partial.write_bytes(lexicon.encode()))
            others = [version for version in versions if version != lexicon.version]
            self._list([*others, lexicon.version][-KEPT_VERSIONS:], instead_of=versions)

    def roll_back(self, to: str | None = None) -> tuple[list[str], str | None]:
        """Withdraw the live version, or all after `to`. Returns those, and the one now live."""
        if not self.versions():
            raise InputError(f"{self.folder} holds no version to roll back.")
        with self._writing() as versions:
            if to is not None and to not in versions:
                raise InputError(f"{self.folder} has no version {to}. It has: {' '.join(versions)}.")
            kept = versions[:-1] if to is None else versions[: versions.index(to) + 1]
            self._list(kept, instead_of=versions)
        return versions[len(kept) :], kept[-1] if kept else None

    @contextlib.contextmanager
    def _writing(self) -> Iterator[list[str]]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / ".lock"):
                yield self.versions()
        except OSError as error:
            raise ModelError(f"Cannot write to {self.folder}: {error.strerror}.") from error

    def _list(self, versions: list[str], instead_of: list[str]) -> None:
        write_atomically(self._history, lambda partial: partial.write_bytes(msgspec.json.encode(_History(1, versions))))
        for version in set(instead_of) - set(versions):
            self.path(version).unlink(missing_ok=True)


class LiveLexicon:
    """The newest version that loads. So all replicas agree on it, whether they saw a bad one come or start later."""

    def __init__(self, store: Store, news: Model, notify: Callable[[str], object]) -> None:
        # The versions that `current` answers for.
        self.versions: list[str] | None = None
        # Why the store's newest version is not in use, if it is not.
        self.refusal: str | None = None
        self.store, self._news, self._notify = store, news, notify
        self._lexicon: Lexicon | None = None
        self._lock = threading.Lock()

    def current(self) -> Lexicon | None:
        """Costs the reading of one small file, unless the store has changed."""
        with self._lock:
            try:
                versions = self.store.versions()
            except ModelError as error:
                if self.refusal != str(error):
                    self._refuse(error)
                self.versions = None
            else:
                if versions != self.versions:
                    self._swap(versions)
            return self._lexicon

    def _swap(self, versions: list[str]) -> None:
        before, self.refusal = self._lexicon, None
        self._lexicon = next(filter(None, map(self._load, reversed(versions))), None)
        if self._lexicon is None:
            self._notify(f"No refreshed version is live in {self.store.folder}.")
        elif self._lexicon is not before:
            self._notify(f"Refreshed version {self._lexicon.version}: {len(self._lexicon.meanings):,} new words.")
        self.versions = versions

    def _load(self, version: str) -> Lexicon | None:
        if self._lexicon and self._lexicon.version == version:
            return self._lexicon
        try:
            return Lexicon.load(self.store.path(version), self._news)
        except ModelError as error:
            self._refuse(error)
            return None

    def _refuse(self, error: ModelError) -> None:
        self.refusal = str(error)
        self._notify(f"Refused: {error}")
