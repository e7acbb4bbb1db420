"""How long an HTTP server asks a client to stay away."""

import contextlib
import math
import time
from collections.abc import Mapping
from datetime import datetime
from email.utils import parsedate_to_datetime

from newsecho.core.records import epoch_seconds

# X writes the first, Mastodon the second and Bluesky the third.
_RATE_LIMIT_PREFIXES = ("X-Rate-Limit", "X-RateLimit", "RateLimit")
# A greater number is a Unix time, not a count of seconds.
_MOST_SECONDS = 10**9


def retry_after(status: int, headers: Mapping[str, str], longest: float) -> float:
    """The seconds, from 0 to `longest`, in `Retry-After`, or else until a spent rate limit is reset.

    `headers` must ignore case, as aiohttp's do. A value that cannot be read asks for nothing.
    """
    values = [headers.get("Retry-After", "")]
    if status == 429:
        spent = (prefix for prefix in _RATE_LIMIT_PREFIXES if headers.get(f"{prefix}-Remaining", "0") == "0")
        values += [headers.get(f"{prefix}-Reset", "") for prefix in spent]
    for value in values:
        if (number := _number(value)) is not None:
            # The server's own clock says how far off its deadline is, even if ours is wrong.
            wait = number if number <= _MOST_SECONDS else number - (_number(headers.get("Date", "")) or time.time())
            return min(max(wait, 0), longest)
    return 0


def _number(value: str) -> float | None:
    """The number itself, or the Unix time of an HTTP or ISO 8601 date."""
    with contextlib.suppress(ValueError):
        return None if math.isnan(number := float(value)) else number
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        with contextlib.suppress(ValueError, OverflowError):
            seconds = epoch_seconds(parse(value))
            return seconds if seconds > _MOST_SECONDS else 0
    return None
