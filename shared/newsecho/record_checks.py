"""Checks of records that a caller built by hand. The readers' records always pass."""

from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from types import UnionType
from typing import Any

from newsecho.errors import InputError
from newsecho.records import Article, Post

_TEXT, _OPTIONAL_TEXT = (str, "a string"), (str | None, "a string or None")
_TIME = (datetime | None, "a datetime or None")
_FIELDS: dict[type, dict[str, tuple[type | UnionType, str]]] = {
    Post: {"id": _TEXT, "text": _TEXT, "created_at": _TIME, "urls": (tuple | list, "a tuple of strings")},
    Article: {"id": _TEXT, "title": _TEXT, "text": _TEXT, "published": _TIME, "url": _OPTIONAL_TEXT},
}
_TIME_FIELD = {Post: "created_at", Article: "published"}


def check_records(records: Sequence[Any], kind: type[Post] | type[Article]) -> None:
    """Raise InputError for the first fault. Each field's distinct types are tested, not each of its values."""
    for found in set(map(type, records)):
        if not issubclass(found, kind):
            raise InputError(f"Expected {kind.__name__} records, not {found.__name__}.")
    for field, (allowed, wanted) in _FIELDS[kind].items():
        get = attrgetter(field)
        for found in set(map(type, map(get, records))):
            if not issubclass(found, allowed):
                record = next(record for record in records if type(get(record)) is found)
                raise InputError(f"{_named(record)}: {field} must be {wanted}, not {found.__name__}.")
    get = attrgetter(_TIME_FIELD[kind])
    # Python means local time by a naive datetime. Read as UTC, it could miss the window in silence.
    if None in map(attrgetter("tzinfo"), filter(None, map(get, records))):
        record = next(record for record in records if get(record) and get(record).tzinfo is None)
        raise InputError(f"{_named(record)}: {_TIME_FIELD[kind]} needs a time zone, as in datetime.now(UTC).")


def _named(record: Post | Article) -> str:
    return f"{type(record).__name__} {record.id!r:.80}"
