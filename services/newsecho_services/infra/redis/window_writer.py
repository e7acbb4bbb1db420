"""Keeping the window's log no longer than the window."""

from collections.abc import Iterator, Sequence

import msgspec

from newsecho.window.log import Entry, Removal
from newsecho_services.infra.redis.window_store import START, Head, Place, WindowStore

_REMOVALS_KEPT = 10_000


class WindowWriter:
    """Keeps each article's last entry only, and only the latest removals. Of no further use after an error."""

    def __init__(self, store: WindowStore, head: Head, removals_kept: int = _REMOVALS_KEPT) -> None:
        self.head = head
        self._store, self._removals_kept = store, removals_kept
        self._upserts: dict[str, Place] = {}
        self._removals: dict[str, Place] = {}

    def existing(self) -> Iterator[Entry]:
        """The entries already in the log. Read them all before appending."""
        place = START
        while entries := self._store.read(place).entries:
            for place, entry in entries:
                self._note(place, entry)
                yield entry

    def append(self, entries: Sequence[Entry], offset: int) -> None:
        """Add the entries of the news up to that offset."""
        last: dict[str, Entry] = {}
        for entry in entries:
            last.pop(entry.id, None)
            last[entry.id] = entry
        dropped = [place for id_ in last if (place := self._upserts.pop(id_, None) or self._removals.pop(id_, None))]
        floor = self.head.floor
        for id_ in list(self._removals)[: max(len(self._removals) - self._removals_kept, 0)]:
            dropped.append(floor := self._removals.pop(id_))
        expiries = [self.head.expired_through, *(entry.expired for entry in entries if isinstance(entry, Removal))]
        head = msgspec.structs.replace(
            self.head,
            offset=offset,
            length=self.head.length + len(last) - len(dropped),
            floor=floor,
            expired_through=max((time for time in expiries if time is not None), default=None),
        )
        places = self._store.append(self.head, head, list(last.values()), dropped)
        for place, entry in zip(places, last.values(), strict=True):
            self._note(place, entry)
        self.head = head

    def _note(self, place: Place, entry: Entry) -> None:
        (self._removals if isinstance(entry, Removal) else self._upserts)[entry.id] = place
