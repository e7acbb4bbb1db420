"""Posts and articles that a program hands over: records, dicts, texts or a data frame. Rows are read as in files."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol

import msgspec

from newsecho.core.errors import InputError
from newsecho.core.iteration import batched
from newsecho.core.records import Article, Post, stable_id
from newsecho.formats.entries import MAX_RECORD, Entries, Record
from newsecho.formats.entry_reader import ARTICLES_A_BATCH, POSTS_A_BATCH, BadRecord, EntryReader
from newsecho.formats.field_names import id_columns
from newsecho.formats.objects import as_text, is_missing, object_entries
from newsecho.formats.options import ReadOptions
from newsecho.formats.remedies import FOR_PYTHON, Remedies

if TYPE_CHECKING:
    from newsecho.formats.frames import Frame


class Table(Protocol):
    """A data frame of pandas, Polars or Arrow, or one of its columns."""

    def __len__(self) -> int: ...


Given = Iterable[Record | Mapping[str, Any] | str] | Table
OnBad = Callable[[BadRecord], object]

_NOUNS = {Post: "posts", Article: "articles"}
_MOST_NAMED = 5
_CONTENT = ("text", "title", "context", "card_title", "quote_of", "repost_of", "deleted")


class Rows(NamedTuple, Generic[Record]):
    """Records that were read together."""

    records: list[Record]
    # The position of each one's row. A row may hold no record, as a like does, or several, as a page of an API does.
    places: Iterable[int]
    bad: list[BadRecord]
    # The rows had no ids, and were given some.
    anonymous: bool = False


class RowReader(EntryReader[Record]):
    """Reads the rows of one call. A row is bad if it is longer than `longest` bytes as JSON.

    With `gives_ids`, a post that has no key for an id takes its position, and such an article a hash of its content.
    """

    def __init__(
        self,
        kind: type[Record],
        options: ReadOptions | None = None,
        *,
        gives_ids: bool = True,
        longest: int = MAX_RECORD,
        remedies: Remedies = FOR_PYTHON,
    ) -> None:
        if not isinstance(options, ReadOptions | None):
            raise InputError(f"options must be a ReadOptions, not {type(options).__name__}.")
        EntryReader.__init__(self, _NOUNS[kind], kind, options or ReadOptions(), may_wait=True, remedies=remedies)
        self._gives_ids, self._longest = gives_ids, longest
        # What a bare text is taken for.
        field = "text" if kind is Post else "title"
        self._text_key = self._options.columns.get(field, field)
        self._size = POSTS_A_BATCH if kind is Post else ARTICLES_A_BATCH
        self._fields = lru_cache(256)(self._parser.plain_fields)
        self._place = 0
        self._notes: list[str] = []
        self._has_surveyed = False

    def of_items(self, items: Iterable[object]) -> Iterator[Rows[Record]]:
        """The batches of any mix of records, dicts, named tuples, texts and tables. Records pass as they are."""
        for found, alike in groupby(
            items, lambda item: msgspec.Struct if isinstance(item, msgspec.Struct) else type(item)
        ):
            if found is msgspec.Struct:
                for records in batched(alike, self._size):
                    self._place += len(records)
                    yield Rows(records, range(self._place - len(records), self._place), [])  # type: ignore[arg-type]
            elif issubclass(found, Mapping | str) or hasattr(found, "_asdict"):
                for anonymous, rows in groupby(map(self._row, alike), lambda row: self._lacks_id(tuple(row))):
                    yield from self._of_rows(batched(rows, self._size), anonymous)
            elif hasattr(found, "columns"):
                for table in alike:
                    yield from self.of_frame(self.frame_of(table))
            else:
                for item in alike:
                    wanted = f"the {self._source[:-1]} must be an object with fields, not {found.__name__}"
                    cause = f"the {self._source[:-1]} is missing" if is_missing(item) else wanted
                    self._place += 1
                    yield Rows([], (), [BadRecord(self._source, self._place - 1, cause)])

    def frame_of(self, table: object) -> "Frame":
        """Raises InputError if it is no table."""
        from newsecho.formats.frames import Frame

        return table if isinstance(table, Frame) else Frame(table, self._text_key)

    def of_frame(self, frame: "Frame") -> Iterator[Rows[Record]]:
        """The batches of a data frame. Raises InputError if it has rows, but lacks their text or a named column."""
        if records := frame.records():
            return self.of_items(records)
        if len(frame) and (fields := self._fields(frame.names)) is not None:
            self._check_columns(frame.names, fields)
        return self._of_rows(
            frame.rows(self._size, id_columns(frame.names, self._options.columns)), self._lacks_id(frame.names)
        )

    def notes(self) -> list[str]:
        """What the user should know of the rows though none is bad. Ask once they are all read."""
        return self._notes + self.survey.last_notes(any_bad=True) if self._has_surveyed else []

    def _check_columns(self, columns: tuple[str, ...], fields: dict[str, list[str]]) -> None:
        names = ", ".join(map(repr, columns[:20])) or "it has none"
        for field, name in self._options.columns.items():
            if fields.get(field) == []:
                raise InputError(f"The data frame has no column {name!r} for the {field}, among {names}.")
        if not any(map(fields.get, _CONTENT)):
            raise InputError(
                f"None of the data frame's columns ({names}) is known to hold the text of the {self._source}. "
                "Give options=ReadOptions(columns={'text': NAME})."
            )

    def _row(self, item: Any) -> dict[str, Any]:
        if isinstance(item, str):
            return {self._text_key: item}
        cells = item if isinstance(item, Mapping) else item._asdict()
        return {str(key): as_text(value) if type(value) is bytes else value for key, value in cells.items()}

    def _lacks_id(self, keys: tuple[str, ...]) -> bool:
        fields = self._fields(keys) if self._gives_ids and "id" not in self._options.columns else None
        # A record with an author, no id and no text may close that account.
        return fields is not None and not fields["id"] and not (fields["deleted"] and not fields["text"])

    def _of_rows(self, chunks: Iterable[list[dict[str, Any]]], anonymous: bool) -> Iterator[Rows[Record]]:
        self._has_surveyed = True
        for batch in self.read(self._entries(rows, anonymous) for rows in chunks):
            self._notes += self.survey.notes(batch.records)
            records: list[Any] = batch.records
            if anonymous and self._kind is not Post:
                # By position, each call's articles would replace those of the call before.
                records = list(map(_with_id_of_content, records))
            if records or batch.bad:
                yield Rows(records, batch.lines, batch.bad, anonymous)

    def _entries(self, rows: list[dict[str, Any]], anonymous: bool) -> Entries:
        first, self._place = self._place, self._place + len(rows)
        for place, row in enumerate(rows if anonymous else (), first):
            row["id"] = str(place)
        return object_entries(rows, first, self._longest)


def read_given(
    given: Any, kind: type[Record], options: ReadOptions | None = None, on_bad: OnBad | None = None
) -> Iterator[Rows[Record]]:
    """The batches of whatever a Python caller gives. Notes come as warnings, and with no `on_bad` so do bad rows.

    Raises InputError if that is neither a data frame nor a collection.
    """
    if not (on_bad is None or callable(on_bad)):
        raise InputError(f"on_bad must be a function, such as print or a list's append, not {type(on_bad).__name__}.")
    reader, noun = RowReader(kind, options), _NOUNS[kind]
    first_bad: list[BadRecord] = []
    bad_count = 0
    for rows in _batches(reader, given, noun):
        for one in rows.bad if on_bad else ():
            on_bad(one)  # type: ignore[misc]
        first_bad += rows.bad[: _MOST_NAMED - len(first_bad)]
        bad_count += len(rows.bad)
        yield rows
    if first_bad and not on_bad:
        named = "".join(f"\n  row {one.line}: {one.cause}" for one in first_bad)
        more = "\n  Give on_bad to see them all." if bad_count > len(first_bad) else ""
        warn(f"Faults in the {noun}: {bad_count:,}. The other rows are used.{named}{more}")
    for note in reader.notes():
        warn(f"{noun}: {note}")


def warn(message: str) -> None:
    """Give a `UserWarning` that points at the caller's own line, however deep in the library it arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("newsecho."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def _with_id_of_content(article: Article) -> Article:
    """Its date counts, since a headline such as "Stocks close higher" comes again on other days."""
    date = article.published.isoformat() if article.published else ""
    return msgspec.structs.replace(article, id=stable_id(article.title, article.text, article.source or "", date))


def _batches(reader: RowReader[Record], given: Any, noun: str) -> Iterator[Rows[Record]]:
    # Told by its looks, so that a list of records never loads narwhals.
    if any(hasattr(type(given), name) for name in ("columns", "to_frame", "to_pylist", "rows")):
        return reader.of_frame(reader.frame_of(given))
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(
            f"Expected a list or a data frame of {noun}, not one {type(given).__name__}. "
            "Put a single one in a list, and read a file with read_file."
        )
    return reader.of_items(given)
