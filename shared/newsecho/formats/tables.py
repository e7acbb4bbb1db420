"""CSV and TSV as spreadsheets and monitoring tools export them."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from newsecho.formats.blocks import line_blocks
from newsecho.formats.entries import MAX_RECORD, NOT_TEXT, TOO_LONG, UNDECODED, Entries, Entry, UnreadableError
from newsecho.formats.field_names import OTHER_IDS, find_fields
from newsecho.formats.survey import Survey

_SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
_LONGEST_HEADER = 50_000
_ROWS_AT_ONCE = 4096
_THE_ID = "the id"
_SUMS = frozenset({"Total", "TOTAL", "Totals", "Grand Total", "Total Geral"})
_CONTEXT = ("context", "quoted_text")
# The ways in which exports keep a spreadsheet from rounding a long number, and 12.0 for 12.
_GUARDED_NUMBER = re.compile(r"""(?:=?"|')?(\d+)(?:"|\.0)?""")
_ESCAPED_BREAK = re.compile(r"(?P<path>(?<!\S)(?:[C-F]:|\\)\\\S*)|(?:\\r)?\\n")

# How R, pandas, databases and spreadsheets write an empty cell.
_NO_VALUE = frozenset({"NA", "N/A", "n/a", "#N/A", "#N/D", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N", "-"})


class _Lines:
    """Lines for `csv.reader`, which can be put back when a stray quote has swallowed them."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self._blocks = line_blocks(self._noting_the_end(blocks))
        # A line that is given after this has no line end.
        self.ended = False
        self.waiting: deque[str | None] = deque()
        self.number = 0
        self.taken: list[str] = []
        self._length = 0
        self._put_back = 0

    def _noting_the_end(self, blocks: Iterable[str]) -> Iterator[str]:
        yield from blocks
        self.ended = True

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        while not self.waiting:
            self.waiting.extend(next(self._blocks))
        line = self.waiting.popleft()
        self.number += 1
        self.taken.append(line or "")
        self._length += len(line or "")
        if line is None or self._length > MAX_RECORD:
            raise OverflowError
        return line + "\n"

    def start_row(self) -> int:
        self.taken, self._length = [], 0
        return self.number + 1

    def keep_only_first(self) -> bool:
        """Put back the row's other lines, unless so many were put back that reading would be quadratic."""
        self._put_back += len(self.taken) - 1
        if self._put_back > 3 * self.number:
            return False
        self.waiting.extendleft(reversed(self.taken[1:]))
        self.number -= len(self.taken) - 1
        return True


class Columns:
    """Turns the cells under a header into entries."""

    def __init__(self, names: list[str], fields: dict[str, list[str]], survey: Survey) -> None:
        self.names = names
        self.field_count = sum(map(bool, fields.values()))
        self._survey = survey
        self._surveying = True
        self._places = {key: names.index(key) for keys in fields.values() for key in keys}
        self._id = fields["id"][0]
        self._numbers = [self._id, *(key for field in OTHER_IDS for key in fields.get(field, ()))]
        self._language = next(iter(fields["lang"]), "")
        self._texts = [*fields["text"], *fields["title"], *(key for field in _CONTEXT for key in fields.get(field, ()))]
        # An article keeps the columns that no field takes.
        self._others = [
            (name, place) for place, name in enumerate(names) if "source" in fields and name not in self._places
        ]
        self._optional = [key for key in self._places if key != self._id and key not in fields["text"]]

    def entry(self, cells: list[str]) -> Entry | None:
        """The row, the reason why it is bad, or None for one that is empty, repeats the header or sums up."""
        row = {
            key: cells[place].replace("\xa0", " ").strip() for key, place in self._places.items() if place < len(cells)
        }
        joined = "".join(row.values())
        if not joined and not any(map(str.strip, cells)):
            return None
        if self._id in row.get(self._id, "") and all(key == cell.lstrip("\ufeff") for key, cell in row.items()):
            return None
        if row.get(self._id) in _SUMS and not any(map(row.get, self._texts)):
            return None
        try:
            joined.encode()
        except UnicodeEncodeError:
            return ValueError(NOT_TEXT)
        if self._surveying:
            self._survey.add_row(
                {name: cell for name, cell in zip(self.names, cells, strict=False) if cell not in _NO_VALUE}
            )
            self._surveying = self._survey.wants_rows
        if "\\n" in joined:
            row |= {key: _with_line_breaks(row[key]) for key in self._texts if key in row}
        for name, place in self._others:
            if place < len(cells) and (cell := cells[place].replace("\xa0", " ").strip()) not in _NO_VALUE:
                row.setdefault(name, cell)
        return self._tidied(row)

    def _tidied(self, row: dict[str, str]) -> dict[str, str]:
        for key in self._numbers:
            if not (cell := row.get(key, "")).isalnum() and (number := _GUARDED_NUMBER.fullmatch(cell)):
                row[key] = number[1]
        for key in self._optional:
            if row.get(key) in _NO_VALUE:
                row[key] = ""
        if len(language := row.get(self._language, "")) in (2, 3):
            row[self._language] = language.lower()
        return row


def _with_line_breaks(text: str) -> str:
    """twarc-csv and databases write a line break as a backslash and an n. So a cell with real ones has none such."""
    return text if "\n" in text else _ESCAPED_BREAK.sub(lambda found: found["path"] or "\n", text)


class HeaderSearch:
    """Finds the first row that names the needed columns: titles and export details may come before it."""

    def __init__(self, usual: Mapping[str, str], named: Mapping[str, str], option: str, survey: Survey) -> None:
        """`option` is how the user names columns, for messages."""
        self._usual, self._named, self._option, self._survey = usual, named, option, survey
        self._nearest, self._most_found, self._lacks_only_id = "", 0, False

    def columns_in(self, cells: list[str], number: int) -> Columns | None:
        """The fields' columns if this row is the header, and otherwise None."""
        names = [cell.strip() for cell in cells]
        fields = find_fields(names, self._usual, self._named)
        missing = [f"{name!r}" for field, name in self._named.items() if not fields.get(field)]
        missing += [] if fields["id"] or "id" in self._named else [_THE_ID]
        if not (
            fields["text"] or fields["title"] or fields["deleted"] or fields.get("context") or "text" in self._named
        ):
            missing.append("the text")
        if any(fields.values()) and len(names) > 1 and UNDECODED.search("".join(names)):
            # A column with an accent in its name would be missed.
            raise UnreadableError(f"line {number} is {NOT_TEXT}")
        if not missing:
            return Columns(names, fields, self._survey)
        if (found := sum(map(bool, fields.values()))) > self._most_found:
            self._nearest = f"line {number} has no column for {missing[0]}"
            self._lacks_only_id, self._most_found = missing == [_THE_ID], found
        return None

    def failure(self, otherwise: str) -> UnreadableError:
        """What the row that came nearest lacks, or else that cause."""
        cause, option = self._nearest or otherwise, self._option
        if self._lacks_only_id:
            return UnreadableError(f"{cause}; add one named id, or name another as in {option} id=NAME")
        return UnreadableError(f"{cause}; name the columns as in {option} id=NAME {option} text=NAME")


def table_entries(blocks: Iterable[str], search: HeaderSearch) -> Iterator[Entries]:
    """The rows under the header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = _Lines(blocks)
    table = _Table(lines, *_find_header(lines, search))
    entries: Entries = []
    while True:
        number = lines.start_row()
        try:
            entry = table.next_row()
        except StopIteration:
            break
        except UnreadableError:
            yield entries
            raise
        if entry is not None:
            entries.append((number, entry))
        if not lines.waiting or len(entries) >= _ROWS_AT_ONCE:
            yield entries
            entries = []
    yield entries


def _find_header(lines: _Lines, search: HeaderSearch) -> tuple[str, Columns]:
    try:
        for line in islice(lines, HEADER_WITHIN):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
                if columns := search.columns_in(cells, lines.number):
                    return separator, columns
    except OverflowError:
        raise UnreadableError(f"a line is {TOO_LONG}") from None
    raise search.failure("it is not JSON or a feed, and no line names a table's columns")


class _Table:
    def __init__(self, lines: _Lines, separator: str, columns: Columns) -> None:
        self._lines = lines
        self._separator = separator
        self._columns = columns
        self._rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        # A separator at the end of the header makes no column.
        self._width = max(place for place, name in enumerate(columns.names) if name) + 1
        self._rows_are_full: bool | None = None

    def next_row(self) -> Entry | None:
        """The next row, the reason why it is bad, or None for one that holds nothing."""
        try:
            return self._row(next(self._rows))
        except OverflowError:
            if len(self._lines.taken) == 1:
                return ValueError(TOO_LONG)
        except csv.Error:
            pass
        return self._row_with_stray_quote()

    def _row_with_stray_quote(self) -> Entry | None:
        line = self._lines.taken[0]
        if not self._lines.keep_only_first():
            return ValueError(f"a quote is never closed; the lines up to {self._lines.number} were skipped")
        cells = line.split(self._separator)
        # Tab-separated files often use no quoting, and a typed text may open with a quotation.
        unquoted = self._separator == "\t" or all(cell.count('"') % 2 == 0 for cell in cells)
        if unquoted and len(cells) == len(self._columns.names):
            return self._row(cells)
        return ValueError("a quote is never closed, or a quote inside a cell is not doubled")

    def _row(self, cells: list[str]) -> Entry | None:
        if not any(map(str.strip, cells)) or cells == ["```"]:
            return None
        if len(cells) > self._width and any(map(str.strip, cells[self._width :])):
            return ValueError(
                f"the row has {len(cells)} cells and the header {self._width}; "
                f"a cell that holds {self._separator!r} needs quotes"
            )
        is_full = len(cells) >= self._width
        if not is_full and self._rows_are_full and self._lines.ended:
            return ValueError("only this last row lacks cells and a line end: the file may be cut short")
        self._rows_are_full = is_full and self._rows_are_full is not False
        return self._columns.entry(cells)
