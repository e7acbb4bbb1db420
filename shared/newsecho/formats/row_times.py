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
_TIME_OF_DAY = re.compile(r"\d{1,2}(?::\d\d| ?h| ?[ap]\.?m)", re.IGNORECASE)
# What a spreadsheet adds to a column of dates alone.
_MIDNIGHT = re.compile(r"[ T]0?0:00(?::00(?:\.0+)?)?$")
# With a clock, or as Unix time.
_HAS_TIME = re.compile(r":|\d(?:\d{8}|[hH]| ?[apAP]\.?[mM]\b)")
# A spreadsheet's date and time of day, when their cells have lost their format.
_DAY_COUNT, _PART_OF_DAY = re.compile(r"(\d{5})(?:[.,]0*(\d*))?"), re.compile(r"0[.,]\d+")
_WESTERN_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?(?:GMT|UTC)?-(\d\d):?(\d\d)?$")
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


def is_clock(value: object) -> bool:
    """Whether it is a time of day with no date."""
    return type(value) is str and len(value) <= len("12:00:00 a.m.") and bool(_TIME_OF_DAY.match(value))


def with_clock(date: object, clock: object) -> object:
    """The date at that time of day. It is left as it is if it has a time, or if `clock` is none."""
    day, time = str(date), str(clock)
    # The quick way for 2027-01-20 and 20/01/2027.
    if len(day) == 10 and (day[7] == "-" or day[5] == "/"):
        return f"{day} {time}" if _TIME_OF_DAY.match(time) else date
    if count := _DAY_COUNT.fullmatch(day):
        if count[2]:
            return date
        day = count[1]
        if _PART_OF_DAY.fullmatch(time):
            return day + time[1:]
    if not _TIME_OF_DAY.match(time):
        return date
    day = _MIDNIGHT.sub("", day)
    return date if _HAS_TIME.search(day) else f"{day} {time}"


def is_on_day(moment: datetime, start: datetime) -> bool:
    """Whether the moment is on the day with that start, in some zone."""
    return -WIDEST_ZONE <= moment - start < _DAY_ENDS_BY


def behind_utc(time: object) -> timedelta:
    """How far west the offset is that a time is written with. Zero if it has none, or one in the east."""
    found = _WESTERN_OFFSET.search(str(time))
    return timedelta(hours=int(found[1]), minutes=int(found[2] or 0)) if found else timedelta()


def joined_date(row: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    """The date that the keys of its parts give, from the year down. None if it has no day."""
    parts = ["" if (value := row.get(key)) is None else str(value).removesuffix(".0") for key in keys]
    year, month, day, hour, minute, second = parts + [""] * (6 - len(parts))
    if not (year and month and day):
        return None
    clock = f"{hour}:{minute:0>2}:{second:0>2}" if hour.isdecimal() else hour
    return f"{'20' * (len(year) == 2)}{year}-{month}-{day} {clock}".rstrip()
