"""Parquet files and Excel workbooks, which are read by libraries that must be able to seek."""

import contextlib
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from itertools import islice, repeat
from typing import IO, Any

from newsecho.core.errors import how_to_install
from newsecho.core.iteration import batched
from newsecho.formats.entries import Entries, UnreadableError, check_inflation
from newsecho.formats.field_names import id_columns
from newsecho.formats.objects import column_values, object_entries, single_precision_ids
from newsecho.formats.survey import Survey
from newsecho.formats.tables import HEADER_WITHIN, Columns, HeaderSearch

_ROWS_AT_ONCE = 1024
_MOST_BYTES_AT_ONCE = 1 << 28
# Excel's own limit. A damaged sheet can name any row, and the empty ones before it would take for ever.
_MOST_SHEET_ROWS = 1 << 20


@contextlib.contextmanager
def _spooled(blocks: Iterable[bytes], kind: str) -> Iterator[tuple[IO[bytes], int]]:
    """The content as a file, though it came through a pipe or was compressed, and its size."""
    with tempfile.TemporaryFile() as file:
        file.writelines(blocks)
        try:
            yield file, file.tell()
        except UnreadableError:
            raise
        except Exception as error:  # The libraries fail in many ways on damage, and may quote a cell.
            raise UnreadableError(f"the {kind} is damaged or cut short ({type(error).__name__})") from None


def parquet_entries(blocks: Iterable[bytes], named: Mapping[str, str]) -> Iterator[Entries]:
    """Each row as JSON, under its number, since a column may hold lists and objects."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise UnreadableError(f"this is a Parquet file; to read it, {how_to_install('parquet')}") from None
    with _spooled(blocks, "Parquet file") as (file, size):
        table = parquet.ParquetFile(file)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
        # A run of one value takes almost no room, so values count as well as bytes.
        check_inflation(sum(chunk.total_uncompressed_size + chunk.num_values for chunk in chunks), size)
        # Every row of a batch may repeat one value that is as long as its chunk.
        longest = max([1, *(chunk.total_uncompressed_size for chunk in chunks)])
        rows_at_once = min(max(_MOST_BYTES_AT_ONCE // longest, 16), _ROWS_AT_ONCE)
        number, inflated, names = 1, 0, table.schema_arrow.names
        ids = id_columns(names, named)
        for batch in table.iter_batches(rows_at_once, use_threads=False):
            inflated += batch.nbytes
            check_inflation(inflated, size)
            columns = [_values(batch.column(place), name in ids) for place, name in enumerate(names)]
            yield object_entries(list(map(dict, map(zip, repeat(names), zip(*columns, strict=True)))), number)
            number += batch.num_rows


def _values(column: Any, are_ids: bool) -> list[Any]:
    """Python has no nanoseconds, and older writers store text as bytes."""
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    elif pyarrow.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    elif column.type in (pyarrow.binary(), pyarrow.large_binary()):
        try:
            column = column.cast(pyarrow.large_string())
        except pyarrow.ArrowInvalid:
            column = pyarrow.nulls(len(column))
    values = column_values(column, pyarrow.Array.to_pylist)
    return single_precision_ids(values) if are_ids and column.type == pyarrow.float32() else values


def workbook_entries(blocks: Iterable[bytes], search: HeaderSearch, survey: Survey) -> Iterator[Entries]:
    """The rows of the sheet whose header names most fields, and of any other with the same header."""
    import openpyxl

    with _spooled(blocks, "workbook") as (file, size):
        members = zipfile.ZipFile(file).infolist()
        if not any(member.filename.endswith("workbook.xml") for member in members):
            raise UnreadableError(
                "this is a zip archive, or a workbook that is not .xlsx; unpack it, or save it as CSV"
            )
        # No member is inflated past the size that it declares.
        check_inflation(sum(member.file_size for member in members), size)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = _Sheets(size)
        tables = sheets.tables([sheet for sheet in book.worksheets if sheet.sheet_state == "visible"], search)
        best = max((columns for _, _, columns in tables), key=lambda columns: columns.field_count)
        for sheet, header_row, columns in tables:
            if columns.names != best.names:
                survey.add_note(
                    f"the sheet {sheet.title!r} has other columns and was not read; save it as its own file"
                )
                continue
            rows = islice(sheets.rows(sheet), header_row, None)
            for some in batched(rows, _ROWS_AT_ONCE):
                yield [(at, entry) for at, cells in some if (entry := columns.entry(cells)) is not None]


class _Sheets:
    """Counts what it gives, since many cells may share one long string."""

    def __init__(self, size: int) -> None:
        self._size, self._inflated = size, 0

    def tables(self, sheets: list[Any], search: HeaderSearch) -> list[tuple[Any, int, Columns]]:
        """The sheets that have a header, each with that row's number and its columns."""
        tables = []
        for sheet in sheets:
            for number, cells in islice(self.rows(sheet), HEADER_WITHIN):
                if columns := search.columns_in(cells, number):
                    tables.append((sheet, number, columns))
                    break
        if not tables:
            raise search.failure("no row of the workbook names a table's columns")
        return tables

    def rows(self, sheet: Any) -> Iterator[tuple[int, list[str]]]:
        # Some writers declare a sheet smaller than it is.
        sheet.reset_dimensions()
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if number > _MOST_SHEET_ROWS:
                raise UnreadableError(f"a sheet has more than Excel's {_MOST_SHEET_ROWS:,} rows")
            cells = ["" if value is None else _cell_text(value) for value in values]
            self._inflated += len(cells) + sum(map(len, cells))
            check_inflation(self._inflated, self._size)
            yield number, cells


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("_x000D_", "")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and abs(value) >= 1e15:
        return f"{value:.14E}"
    return str(value)
