"""A row's time, which may be spread over several columns: the date or its parts, the time of day and the zone."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from newsecho.formats.dates import parse_zone
from newsecho.formats.field_names import remark_of, simplified

# -300 may be minutes, or -0300 after a spreadsheet, and -1800 may be seconds.
_UNCLEAR_OFFSET = re.compile(r"[+-](?:\d{3}|1[5-9]\d\d)")
WIDEST_ZONE = timedelta(hours=14)
_DAY_ENDS_BY = timedelta(days=1) + WIDEST_ZONE


def zone_in_name(key: str | None) -> tzinfo | None:
    """The zone of a column named as `Date (GMT-3)` or `date_utc` is."""
    with contextlib.suppress(ValueError):
        return parse_zone(remark_of(key or ""))
    return UTC if simplified(key or "").endswith(("utc", "gmt")) else None


@lru_cache(256)
def zone_in_cell(cell: str) -> tzinfo | None:
    """None unless the cell plainly names one."""
    with contextlib.suppress(ValueError):
        return None if _UNCLEAR_OFFSET.fullmatch(cell) else parse_zone("UTC" if cell == "0" else cell)
    return None


def is_on_day(moment: datetime, start: datetime) -> bool:
    """Whether the moment is on the day with that start, in some zone."""
    return -WIDEST_ZONE <= moment - start < _DAY_ENDS_BY


def joined_date(row: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    """The date that the keys of its parts give, from the year down. None if it has no day."""
    parts = ["" if (value := row.get(key)) is None else str(value).removesuffix(".0") for key in keys]
    year, month, day, hour, minute, second = parts + [""] * (6 - len(parts))
    if not (year and month and day):
        return None
    clock = f"{hour}:{minute:0>2}:{second:0>2}" if hour.isdecimal() else hour
    return f"{'20' * (len(year) == 2)}{year}-{month}-{day} {clock}".rstrip()
