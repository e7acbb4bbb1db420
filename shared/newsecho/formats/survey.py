"""What a file's first rows hold that its records lack, so that no column is passed over in silence."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from newsecho.core.records import Article, Post
from newsecho.formats.dates import DateReader
from newsecho.formats.field_names import ARTICLE_NAMES, POST_NAMES, find_fields
from newsecho.formats.remedies import Remedies
from newsecho.text.wrappers import HIDDEN_ADDRESSES, hides_address

_ROWS = 200
_MOST_COLUMNS, _DEEPEST, _MOST_NAMED, _LONGEST_NAME = 300, 4, 5, 80
# A spreadsheet keeps 15 digits of a number, and JavaScript 17.
_SPREADSHEET_DIGITS, _JAVASCRIPT_DIGITS = 15, 17
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_WRITTEN_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d|\d:\d\d|[a-zA-Z]{3}\W+\d\d")
_TIME_WORDS = re.compile(r"date|time|creat|publi|posted|when|epoch|\b(?:at|on|ts|dt|day|data|dia|hora|quando)\b")
_AUTHOR_WORDS = re.compile(
    r"author|autor|usu[aá]rio|handle|screen ?name|nick|writer|sender|poster|owner|creator|account|profile|perfil"
    r"|\b(?:user(?:name|id)?|by|from|who|channel|conta|login|member)\b"
)
_OUTLET_WORDS = re.compile(r"source|outlet|publisher|domain|fonte|ve[ií]culo|\b(?:site|paper|media)\b")
# These describe an author or a post, and are not its name or a link that it shares.
_ASIDE = re.compile(r"image|photo|avatar|thumb|picture|count|follow|verified|description|location|reply|quot|retweet")


class _Field(NamedTuple):
    name: str
    meaning: str
    # Whether a column with these words in its name, and this value, may hold the field.
    fits: Callable[[str, Any], object]


def _is_time(words: str, value: Any) -> bool:
    if not (_TIME_WORDS.search(words) or (isinstance(value, str) and _WRITTEN_DATE.search(value[:80]))):
        return False
    try:
        DateReader().read(value)
    except ValueError:
        # The user may know how to give one that has the look of a date.
        return isinstance(value, str) and len(value) < 40 and bool(_WRITTEN_DATE.search(value)) and len(value) > 7
    return True


def _is_link(words: str, value: Any) -> bool:
    is_address = isinstance(value, str) and value.lstrip("[\"'").startswith(("http://", "https://", "www."))
    return is_address and not _ASIDE.search(words) and not _AUTHOR_WORDS.search(words)


def _is_name(pattern: re.Pattern[str]) -> Callable[[str, Any], object]:
    return lambda words, value: (
        type(value) in (str, int) and pattern.search(words) and not _ASIDE.search(words.replace("account", ""))
    )


_FIELDS = {
    Post: (
        _Field("created_at", "date", _is_time),
        _Field("urls", "link", _is_link),
        _Field("author", "author", _is_name(_AUTHOR_WORDS)),
    ),
    Article: (
        _Field("published", "date", _is_time),
        _Field("url", "link", _is_link),
        _Field("source", "outlet", _is_name(_OUTLET_WORDS)),
    ),
}


class Survey:
    """Give it the first rows with all their columns, and every record. Notes name columns and never quote a value."""

    def __init__(self, kind: type[Post] | type[Article], named: Mapping[str, str], remedies: Remedies) -> None:
        self._kind, self._named = kind, named
        self._noun = "post" if kind is Post else "article"
        self._naming = partial(remedies.name_column, "post" if kind is Post else "news")
        self._rows = 0
        # Each column's first value, under the name that the option takes.
        self._columns: dict[str, Any] = {}
        self._first: list[Any] = []
        self._has_content = self._hides_addresses = self._columns_noted = False
        self._notes: list[str] = []
        self._rare_notes: set[str] = set()

    @property
    def wants_rows(self) -> bool:
        """Whether the sample of rows is still short."""
        return self._rows < _ROWS

    def add_row(self, row: Mapping[str, Any]) -> None:
        """Note a row's columns, each with its first value."""
        self._rows += 1
        for name, value in islice(_cells(row, "", _DEEPEST), _MOST_COLUMNS):
            if len(self._columns) < _MOST_COLUMNS:
                self._columns.setdefault(name, value)

    def add_note(self, note: str) -> None:
        """Have the next `notes` say this too."""
        self._notes.append(note)

    def add_rare_note(self, note: str) -> None:
        """The same for a note that many records may give. Only the first few different ones are said."""
        if len(self._rare_notes) < _MOST_NAMED and note not in self._rare_notes:
            self._rare_notes.add(note)
            self.add_note(note)

    def notes(self, records: Sequence[Any]) -> list[str]:
        """What is to be said once these records have been read too."""
        if not self._has_content:
            self._has_content = any(
                self._kind is Article or one.deleted or one.text.strip() or one.context or one.quote_of
                for one in records
            )
        if self._kind is Article and not self._hides_addresses:
            self._hides_addresses = any(hides_address(one.url) for one in records if one.url)
            if self._hides_addresses:
                self.add_note(HIDDEN_ADDRESSES)
        self._first += records[: _ROWS - len(self._first)]
        if len(self._first) == _ROWS:
            self._note_columns()
        notes, self._notes = self._notes, []
        return notes

    def last_notes(self, *, any_bad: bool) -> list[str]:
        """What is to be said at the file's end."""
        self._note_columns()
        if self._first and not self._has_content:
            self.add_note(f"no post has any text; if another column holds it, give {self._naming('text')}")
        elif not (self._first or any_bad):
            self.add_note(f"the file holds no {self._noun}")
        return self.notes(())

    def _note_columns(self) -> None:
        if self._columns_noted:
            return
        self._columns_noted = True
        records = [record for record in self._first if not record.deleted]
        if not (records and self._rows):
            return
        fields = find_fields(self._columns, POST_NAMES if self._kind is Post else ARTICLE_NAMES, self._named)
        used = {key for field in ("id", "text", "title", "edited_at") for key in fields.get(field, ())[:1]}
        used.update(key for field in _FIELDS[self._kind] for key in fields[field.name])
        used.update(key for field in ("permalink", "reply_to", "quote_of") for key in fields.get(field, ()))
        for field in _FIELDS[self._kind]:
            if not any(getattr(record, field.name) for record in records):
                self._note_missing(field, used)
        if self._kind is Post and fields["title"] and not fields["text"] and self._has_unused_prose(used):
            self.add_note(
                f"the posts' text is taken from {fields['title'][0]!r}; "
                f"if another column holds it, give {self._naming('text')}"
            )
        self._note_rounding("ids", [record.id for record in records])
        if self._kind is Post:
            self._note_rounding("authors' ids", [record.author or "" for record in records])
            self._note_rounding("parents' ids", [record.reply_to or record.quote_of or "" for record in records])

    def _has_unused_prose(self, used: set[str]) -> bool:
        return any(name not in used and str(value).count(" ") > 2 for name, value in self._columns.items())

    def _note_missing(self, field: _Field, used: set[str]) -> None:
        lack = f"the {'' if self.wants_rows else 'first '}{self._noun}s have no {field.meaning}"
        if field.name in self._named:
            self.add_note(f"{lack}: nothing was found under {self._named[field.name]!r}")
            return
        names = [
            name
            for name, value in self._columns.items()
            if name not in used and field.fits(_WORD_START.sub(" ", name).lower(), value)
        ]
        if names:
            shown = ", ".join(map(repr, names[:_MOST_NAMED]))
            self.add_note(f"{lack}, but {shown} may hold it; to use one, give {self._naming(field.name)}")

    def _note_rounding(self, what: str, ids: list[str]) -> None:
        long = [one for one in ids if _SPREADSHEET_DIGITS < len(one) < 25 and one.isascii() and one.isdigit()]
        # Each of these digits is a zero by chance one time in ten.
        if sum(len(one) - _SPREADSHEET_DIGITS for one in long) >= 4 and all(map(_looks_rounded, long)):
            self.add_note(
                f"the long {what} all end in zeros, as when a spreadsheet has rounded them, so that different ones "
                "may now be equal; export that column as text"
            )


def _looks_rounded(digits: str) -> bool:
    if len(digits) > _JAVASCRIPT_DIGITS:
        return Decimal(repr(float(digits))) == int(digits)
    return len(digits.rstrip("0")) <= _SPREADSHEET_DIGITS


def _cells(row: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in islice(row.items(), _MOST_COLUMNS):
        first = value[0] if value and isinstance(value, list) else value
        if len(key) > _LONGEST_NAME:
            continue
        if isinstance(first, dict) and depth:
            yield from _cells(first, f"{prefix}{key}.", depth - 1)
        elif first and type(first) in (str, int, float):
            yield prefix + key, first[:_LONGEST_NAME] if isinstance(first, str) else first
