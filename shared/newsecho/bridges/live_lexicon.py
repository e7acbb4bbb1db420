"""Following a store, so that a running matcher takes up each new lexicon."""

import threading
from collections.abc import Callable

from newsecho.bridges.lexicon import Lexicon
from newsecho.bridges.lexicon_store import Store
from newsecho.errors import ModelError
from newsecho.vectors.model import Model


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
