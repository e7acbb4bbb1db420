"""Data frames of pandas, Polars and Arrow, in and out. Import it late: narwhals is slow to load."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import msgspec
import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from newsecho.core.arrays import Longs
from newsecho.core.errors import InputError
from newsecho.formats.objects import as_text, column_values, is_missing, single_precision_ids

TEXT, WHOLE, NUMBER, FLAG, TIME = nw.String(), nw.Int64(), nw.Float64(), nw.Boolean(), nw.Datetime("us", "UTC")
_PANDAS_TYPES = {TEXT: "str", WHOLE: "int64", NUMBER: "float64", FLAG: "bool", TIME: "datetime64[us, UTC]"}

# A column's type, and its values with None for a missing one. Whole numbers and flags are never missing.
Column = tuple[nw.dtypes.DType, Sequence[Any] | np.ndarray[Any, Any]]


class Frame:
    """A user's table. A lone column takes the name `lone`, and a pandas index that has a name counts as a column.

    Raises InputError if it is no table, or is one that has yet to be computed.
    """

    def __init__(self, native: Any, lone: str = "text") -> None:
        try:
            table = nw.from_native(_table_or_column(native), allow_series=True, pass_through=True)
        except DuplicateError:
            raise InputError("Two columns of the data frame have the same name. Rename or drop one.") from None
        if isinstance(table, nw.LazyFrame):
            raise InputError(f"A {type(native).__name__} holds no rows yet. Collect it into a data frame first.")
        if not isinstance(table, nw.DataFrame | nw.Series):
            raise InputError(f"Expected a pandas, Polars or Arrow table, not {type(native).__name__}.")
        self._table = table.alias(lone).to_frame() if isinstance(table, nw.Series) else table
        self._lone = table if isinstance(table, nw.Series) else None
        self._index = nw.maybe_get_index(self._table)
        self._columns = {_name(name): self._table.get_column(name) for name in self._table.columns}
        if self._index is not None:
            # By number, since two levels may share a name.
            unnamed = self._index.set_names([None] * self._index.nlevels)
            for number, name in enumerate(self._index.names):
                if name is not None and _name(name) not in self._columns:
                    level: Any = unnamed.get_level_values(number).to_series()
                    self._columns[_name(name)] = nw.from_native(level, allow_series=True)
        self.names = tuple(self._columns)

    def __len__(self) -> int:
        return len(self._table)

    def records(self) -> list[Any] | None:
        """The values of a lone column that holds dicts or records. None for one of texts, and for any table."""
        first = None if self._lone is None else next(iter(self._lone.drop_nulls()[:1].to_list()), None)
        return self._lone.to_list() if self._lone is not None and isinstance(first, Mapping | msgspec.Struct) else None

    def rows(self, size: int, ids: Container[str]) -> Iterator[list[dict[str, Any]]]:
        """The rows by column name, so many at a time. `ids` are the columns that must have kept every digit."""
        for start in range(0, len(self), size):
            columns = [_values(column[start : start + size], name in ids) for name, column in self._columns.items()]
            yield list(map(dict, map(zip, repeat(self.names), zip(*columns, strict=True))))

    def cells(self, name: str, rows: Sequence[int], *, are_ids: bool = False) -> list[Any]:
        """A column's values in those rows, with None for a missing one. A time is in UTC, and has no zone."""
        column = self._columns[name]
        # Arrow cannot pick rows from a column of string views.
        is_arrow_text = column.implementation.is_pyarrow() and column.dtype == TEXT
        column = (column.cast(TEXT) if is_arrow_text else column)[np.asarray(rows, np.int64)]
        if column.dtype == nw.Datetime:
            return _instants(column).tolist()
        return [None if is_missing(value) else value for value in _values(column, are_ids)]

    def filled(self, name: str) -> list[int]:
        """The rows in which that column has a value."""
        return np.flatnonzero(~self._columns[name].is_null().to_numpy()).tolist()

    def like(self, columns: Mapping[str, Column]) -> nw.DataFrame[Any]:
        """A new table of the same library."""
        backend = self._table.implementation
        if backend.is_pandas_like():
            # Through narwhals, a time would lose its zone, and a column with no text its type.
            pandas = backend.to_native_namespace()
            typed = {name: pandas.Series(values, dtype=_PANDAS_TYPES[kind]) for name, (kind, values) in columns.items()}
            return nw.from_native(pandas.DataFrame(typed, copy=False), eager_only=True)
        series = {name: nw.new_series(name, values, kind, backend=backend) for name, (kind, values) in columns.items()}
        return nw.from_dict(series, backend=backend)

    def beside(self, parts: Sequence[nw.DataFrame[Any]], rows: Longs) -> Any:
        """The parts side by side, in the user's library. With pandas, they take the index of those rows."""
        native = nw.concat([nw.maybe_reset_index(part) for part in parts], how="horizontal").to_native()
        if self._index is not None:
            native.index = self._index.take(rows)
        return native


def _table_or_column(native: Any) -> Any:
    """The kin of tables and columns that narwhals does not know, as ones that it does."""
    if arrow := nw.dependencies.get_pyarrow():
        if isinstance(native, arrow.RecordBatch):
            return arrow.Table.from_batches([native])
        if isinstance(native, arrow.Array):
            return arrow.chunked_array([native])
    pandas = nw.dependencies.get_pandas()
    return pandas.Series(native.array) if pandas and type(native) is pandas.Index else native


def _name(label: object) -> str:
    """A pandas column may have any label, or one for each level."""
    return ".".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def _values(column: nw.Series[Any], are_ids: bool) -> list[Any]:
    if column.dtype == nw.Datetime:
        # As text from NumPy, since making each one a Python object costs a tenth of what matching its post does.
        instants = _instants(column)
        has_zone = getattr(column.dtype, "time_zone", None) is not None
        texts = np.datetime_as_string(instants, timezone="UTC" if has_zone else "naive").astype(object)
        texts[np.isnat(instants)] = None
        return texts.tolist()
    values = column_values(column, nw.Series.to_list)
    if are_ids and column.dtype == nw.Float32:
        return single_precision_ids(values)
    return list(map(as_text, values)) if bytes in set(map(type, values)) else values


def _instants(column: nw.Series[Any]) -> np.ndarray[Any, Any]:
    """In UTC if they have a zone."""
    if getattr(column.dtype, "time_zone", None):
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return column.to_numpy().astype("datetime64[us]")
