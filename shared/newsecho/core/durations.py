"""Lengths of time as users write them: a number and a unit."""

import re
from datetime import timedelta

from newsecho.core.errors import InputError

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_WRITTEN = re.compile(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])")


def parse_duration(text: str) -> timedelta:
    """Such as `90m`, `48h` or `7d`. Raises InputError for anything else."""
    if not (found := _WRITTEN.fullmatch(text.strip().lower())):
        raise InputError(f"{text!r} is not a number and a unit (s, m, h, d or w), such as 48h")
    return timedelta(seconds=float(found[1]) * _SECONDS[found[2]])


def duration_text(duration: timedelta) -> str:
    """In the largest unit, up to days, of which it is a whole number."""
    seconds = duration.total_seconds()
    unit = next((unit for unit in "dhm" if not seconds % _SECONDS[unit]), "s")
    return f"{seconds / _SECONDS[unit]:g}{unit}"
