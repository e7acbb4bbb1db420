"""Python's own values as entries. They pass through JSON, so that they are read exactly as a file's are."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

import msgspec

from newsecho.formats.dates import OUT_OF_RANGE
from newsecho.formats.entries import MAX_RECORD, Entries
from newsecho.formats.json_text import TOO_DEEP, decode_value

_EXACT_IN_FLOAT32 = 1 << 24


def object_entries(rows: Sequence[object], first: int, longest: int = MAX_RECORD) -> Entries:
    """Each row as JSON of `longest` bytes at most, numbered from `first`. NaN, NaT and NA become null."""
    try:
        encoded = list(map(_encode, rows))
        if max(map(len, encoded), default=0) <= longest:
            return list(enumerate(encoded, first))
    except (ValueError, TypeError, RecursionError):
        pass
    return [(number, _entry(row, longest)) for number, row in enumerate(rows, first)]


def is_missing(value: object) -> bool:
    """Whether it is one of the ways in which Python, NumPy and pandas say that there is no value."""
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    )


def as_text(value: object) -> object:
    """Bytes as the text that they spell, or None if they spell none. JSON would make them base64."""
    try:
        return value.decode() if isinstance(value, bytes) else value
    except UnicodeError:
        return None


def single_precision_ids(values: list[Any]) -> list[Any]:
    """Those that float32 is too narrow for are spelled as a spreadsheet's rounded ids are, and so reported."""
    return [f"{one:.7E}" if isinstance(one, float) and _EXACT_IN_FLOAT32 <= one < math.inf else one for one in values]


def column_values(column: Any, to_list: Callable[[Any], list[Any]]) -> list[Any]:
    """A column as Python's values. A date or a duration that Python cannot hold becomes a text that says so."""
    try:
        return to_list(column)
    except (ValueError, OverflowError):
        if len(column) == 1:
            return [OUT_OF_RANGE]
    middle = len(column) // 2
    return column_values(column[:middle], to_list) + column_values(column[middle:], to_list)


def as_read(value: object) -> object:
    """A cell as the readers of rows see it. Raises ValueError if they cannot."""
    entry = _entry(as_text(value), MAX_RECORD)
    if isinstance(entry, ValueError):
        raise entry
    return decode_value(entry)


def _entry(row: object, longest: int) -> bytes | ValueError:
    try:
        encoded = _encode_any_text(row)
    except RecursionError:
        return ValueError(TOO_DEEP)
    except (ValueError, TypeError) as error:
        return ValueError(f"it holds a value that cannot be read ({type(error).__name__})")
    if len(encoded) > longest:
        size = f"{longest >> 20} MiB" if longest >> 20 else f"{longest >> 10} KiB"
        return ValueError(f"longer than the limit of {size} for one record")
    return encoded


def _encode_any_text(row: object) -> bytes:
    try:
        return _encode(row)
    except UnicodeError:
        # Half an emoji, as a text that was cut short may end with. Escaped, it is read as it is in a file.
        return json.dumps(msgspec.to_builtins(row, enc_hook=_plain, str_keys=True)).encode()


def _plain(value: Any) -> object:
    if is_missing(value):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    # NumPy gives a time in nanoseconds as a bare number.
    if getattr(getattr(value, "dtype", None), "kind", None) == "M":
        value = value.astype("datetime64[us]")
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
