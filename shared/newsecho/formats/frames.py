"""Data frames of pandas, Polars and Arrow, in and out. Import it late: narwhals is slow to load."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from newsecho.core.arrays import Longs
from newsecho.core.errors import InputError
from newsecho.formats.objects import as_text, is_missing

TEXT, WHOLE, NUMBER, FLAG, TIME = nw.String(), nw.Int64(), nw.Float64(), nw.Boolean(), nw.Datetime("us", "UTC")
_PANDAS_TYPES = {TEXT: "str", WHOLE: "int64", NUMBER: "float64", FLAG: "bool", TIME: "datetime64[us, UTC]"}

# A column's type, and its values with None for a missing one. Whole numbers and flags are never missing.
Column = tuple[nw.dtypes.DType, Sequence[Any] | np.ndarray[Any, Any]]


class Frame:
    """A user's table. A lone column counts as the texts, and a pandas index that has a name as a column.

    Raises InputError if it is no table, or is one that has yet to be computed.
    """

    def __init__(self, native: Any) -> None:
        if nw.dependencies.get_pyarrow() and type(native).__name__ == "RecordBatch":
            native = nw.dependencies.get_pyarrow().Table.from_batches([native])
        try:
            table = nw.from_native(native, allow_series=True, pass_through=True)
        except DuplicateError:
            raise InputError("Two columns of the data frame have the same name. Rename or drop one.") from None
        if isinstance(table, nw.LazyFrame):
            raise InputError(f"A {type(native).__name__} holds no rows yet. Collect it into a data frame first.")
        if not isinstance(table, nw.DataFrame | nw.Series):
            raise InputError(f"Expected a pandas, Polars or Arrow table, not {type(native).__name__}.")
        self._table = table.alias("text").to_frame() if isinstance(table, nw.Series) else table
        self._index = nw.maybe_get_index(self._table)
        self._columns = {str(name): self._table.get_column(name) for name in self._table.columns}
        if self._index is not None:
            for name in self._index.names:
                if name is not None and str(name) not in self._columns:
                    level: Any = self._index.get_level_values(name).to_series()
                    self._columns[str(name)] = nw.from_native(level, allow_series=True)
        self.names = tuple(self._columns)

    def __len__(self) -> int:
        return len(self._table)

    def rows(self, size: int) -> Iterator[list[dict[str, Any]]]:
        """The rows by column name, so many at a time."""
        for start in range(0, len(self), size):
            columns = [_values(column[start : start + size]) for column in self._columns.values()]
            yield list(map(dict, map(zip, repeat(self.names), zip(*columns, strict=True))))

    def cells(self, name: str, rows: Sequence[int]) -> list[Any]:
        """A column's values in those rows, with None for a missing one. A time is in UTC, and has no zone."""
        column = self._columns[name][np.asarray(rows, np.int64)]
        if column.dtype == nw.Datetime:
            return _instants(column).tolist()
        return [None if is_missing(value) else value for value in column.to_list()]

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


def _values(column: nw.Series[Any]) -> list[Any]:
    if column.dtype == nw.Datetime:
        # As text from NumPy, since making each one a Python object costs a tenth of what matching its post does.
        instants = _instants(column)
        has_zone = getattr(column.dtype, "time_zone", None) is not None
        texts = np.datetime_as_string(instants, timezone="UTC" if has_zone else "naive").astype(object)
        texts[np.isnat(instants)] = None
        return texts.tolist()
    values = column.to_list()
    return list(map(as_text, values)) if bytes in set(map(type, values)) else values


def _instants(column: nw.Series[Any]) -> np.ndarray[Any, Any]:
    """In UTC if they have a zone."""
    if getattr(column.dtype, "time_zone", None):
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return column.to_numpy().astype("datetime64[us]")
