"""What a file's first rows hold that its records lack, so that no column is passed over in silence."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from newsecho.core.records import Article, Post
from newsecho.formats.dates import DateReader
from newsecho.formats.field_names import ARTICLE_NAMES, POST_NAMES, find_fields
from newsecho.formats.look_alikes import FIELDS, Field, words_of
from newsecho.formats.remedies import Remedies
from newsecho.formats.row_times import zone_in_name
from newsecho.text.wrappers import HIDDEN_ADDRESSES, hides_address

_ROWS = 200
_MOST_COLUMNS, _DEEPEST, _MOST_NAMED, _LONGEST_NAME, _LONGEST_VALUE = 300, 4, 5, 80, 2000
# A spreadsheet keeps 15 digits of a number, and JavaScript 17.
_SPREADSHEET_DIGITS, _JAVASCRIPT_DIGITS = 15, 17
_HAVE_OTHER_USES = ("permalink", "reply_to", "quote_of", "until", "zone", "doubtful_zone", "date_parts")

_Pairs = list[tuple[dict[str, Any], Any]]


class Survey:
    """Give it the first rows with all their columns, and every record. Notes name columns and never quote a value."""

    def __init__(self, kind: type[Post] | type[Article], named: Mapping[str, str], remedies: Remedies) -> None:
        self._kind, self._named = kind, named
        self._noun = "post" if kind is Post else "article"
        self._naming = partial(remedies.name_column, "post" if kind is Post else "news")
        self._giving_zone = remedies.zone
        # Those of the first row, empty ones too.
        self._keys: list[str] = []
        self._rows: list[dict[str, Any]] = []
        # Each column's first value, under the name that the option takes.
        self._columns: dict[str, Any] = {}
        self._first: list[Any] = []
        self._has_content = self._hides_addresses = self._columns_noted = False
        self._notes: list[str] = []
        self._rare_notes: set[str] = set()

    @property
    def wants_rows(self) -> bool:
        """Whether the sample of rows is still short."""
        return len(self._rows) < _ROWS

    def add_row(self, row: Mapping[str, Any]) -> None:
        """Note a row's columns, each with its first value."""
        self._keys = self._keys or list(islice(row, _MOST_COLUMNS))
        self._rows.append(dict(islice(_cells(row, "", _DEEPEST), _MOST_COLUMNS)))
        for name, value in self._rows[-1].items():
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
        outer = [name.partition(".")[0] for name in self._columns]
        usual = POST_NAMES if self._kind is Post else ARTICLE_NAMES
        fields = find_fields(dict.fromkeys([*self._columns, *outer]), usual, self._named)
        used = {key for field in ("id", "text", "title", "edited_at") for key in fields.get(field, ())[:1]}
        used.update(key for field in _HAVE_OTHER_USES for key in fields.get(field, ()))
        # The other members of an object for a link are its short and shown forms.
        of_links = tuple(f"{key}." for field in ("urls", "entities") for key in fields.get(field, ()))
        if any(record.urls for record in records if self._kind is Post):
            used.update(name for name in self._columns if name.startswith(of_links))
        pairs = self._with_records(fields["id"], records)
        for field in FIELDS[self._kind]:
            of_others = used.union(*(fields[other.name] for other in FIELDS[self._kind] if other is not field))
            if not any(getattr(record, field.name) for record in records):
                self._note_missing(field, of_others.union(fields[field.name]), pairs)
            elif field.name not in self._named:
                self._note_unused(field, of_others, pairs)
        if self._kind is Post and (fields["zone"] or fields["doubtful_zone"]):
            self._note_doubtful_zone(find_fields(dict.fromkeys([*self._keys, *outer]), usual, self._named))
        if self._kind is Post and fields["title"] and not fields["text"] and self._has_unused_prose(used):
            self.add_note(
                f"the posts' text is taken from {fields['title'][0]!r}; "
                f"if another column holds it, give {self._naming('text')}"
            )
        self._note_rounding("ids", [record.id for record in records])
        if self._kind is Post:
            self._note_rounding("authors' ids", [record.author or "" for record in records])
            self._note_rounding("parents' ids", [record.reply_to or record.quote_of or "" for record in records])

    def _note_doubtful_zone(self, fields: Mapping[str, list[str]]) -> None:
        """Only if some time would move with it."""
        names = [name for name in fields["doubtful_zone"] if name in self._columns]
        time = next((key for key in fields["created_at"] if key in self._columns), None)
        if not (names and time) or fields["zone"] or zone_in_name(time):
            return
        readers = DateReader("dmy"), DateReader("mdy")
        if fields["date_parts"] or any(dates.needs_zone(row.get(time)) for row in self._rows for dates in readers):
            self.add_note(
                f"the posts' zone is not taken from {_listed(names)}, which may be a setting of the account; "
                f"if the times are local, rename the column to post_timezone, or give {self._giving_zone}"
            )

    def _has_unused_prose(self, used: set[str]) -> bool:
        return any(name not in used and str(value).count(" ") > 2 for name, value in self._columns.items())

    def _with_records(self, id_keys: list[str], records: list[Any]) -> _Pairs:
        """The rows whose record is known. A spreadsheet's marks around an id are not part of it."""
        by_id = {record.id: record for record in reversed(records)}
        ids = (
            str(next(filter(None, map(row.get, id_keys)), 0)).strip("=\"' ").removesuffix(".0") for row in self._rows
        )
        return [(row, by_id.pop(one)) for row, one in zip(self._rows, ids, strict=True) if one in by_id]

    def _look_alikes(self, field: Field, used: set[str]) -> list[str]:
        found = {
            name: one for name, one in self._columns.items() if name not in used and field.fits(words_of(name), one)
        }
        # A row that was reached by a path also has the keys around its text, which only the whole path names.
        copies = {name.partition(".")[2] for name, one in found.items() if found.get(name.partition(".")[2]) == one}
        return [name for name in found if name not in copies]

    def _note_missing(self, field: Field, used: set[str], pairs: _Pairs) -> None:
        lack = f"the {'' if self.wants_rows else 'first '}{self._noun}s have no {field.meaning}"
        if field.name in self._named:
            self.add_note(f"{lack}: nothing was found under {self._named[field.name]!r}")
            return
        own = {name for row, post in pairs if self._kind is Post for name in row if row[name] == post.permalink}
        if names := self._look_alikes(field, used | own):
            self.add_note(f"{lack}, but {_listed(names)} may hold it; to use one, give {self._naming(field.name)}")

    def _note_unused(self, field: Field, used: set[str], pairs: _Pairs) -> None:
        """Of a field that the records have. A column counts as used if they have its values, whatever its name."""
        # An article's own fields are not lost.
        carried = {name for _, article in pairs if self._kind is Article for name in article.extra or ()}
        names = [
            name
            for name in self._look_alikes(field, used | carried)
            if field.differs(words_of(name), [(row[name], record) for row, record in pairs if name in row])
        ]
        if names:
            self.add_note(
                f"the {self._noun}s' {field.meaning} is not taken from {_listed(names)}, which may hold it; "
                f"to use one, give {self._naming(field.name)}"
            )

    def _note_rounding(self, what: str, ids: list[str]) -> None:
        long = [one for one in ids if _SPREADSHEET_DIGITS < len(one) < 25 and one.isascii() and one.isdigit()]
        # Each of these digits is a zero by chance one time in ten.
        if sum(len(one) - _SPREADSHEET_DIGITS for one in long) >= 4 and all(map(_looks_rounded, long)):
            self.add_note(
                f"the long {what} all end in zeros, as when a spreadsheet has rounded them, so that different ones "
                "may now be equal; export that column as text"
            )


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:_MOST_NAMED]))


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
            yield prefix + key, first[:_LONGEST_VALUE] if isinstance(first, str) else first
