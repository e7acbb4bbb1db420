"""Times as English and Portuguese sources spell them. Nothing is guessed, and the locale plays no part."""

import contextlib
import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from newsecho.formats.options import DateOrder
from newsecho.formats.remedies import RemediableError

_MONTH_NAMES = (
    "january janeiro, february fevereiro, march março marco, april abril, may maio, june junho, july julho, "
    "august agosto, september setembro, october outubro, november novembro, december dezembro"
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES.split(","), 1)
    for name in names.split()
    for length in (3, 4, None)
}
_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday "
    "segunda terça terca quarta quinta sexta sábado sabado domingo"
)
_FILLERS = {name[:length] for name in _WEEKDAYS.split() for length in (3, 4, 5, None)} | set(
    "feira de às as at of t st nd rd th º hs hora horário horario".split()  # noqa: SIM905
)
# Names with several meanings in the news (IST, AMT, AST) are left out, so they are refused.
_ZONE_HOURS = {
    **dict.fromkeys(("z", "ut", "utc", "gmt", "wet"), 0),
    **{"brt": -3, "brst": -2, "fnt": -2, "art": -3, "west": 1, "bst": 1, "cet": 1, "cest": 2},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"eet": 2, "eest": 3, "msk": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}
# These follow daylight saving.
_REGIONS = {"et": "America/New_York", "brasília": "America/Sao_Paulo", "brasilia": "America/Sao_Paulo"}
_CLOCK = re.compile(
    r"(?<![\d:+])(?P<hour>\d{1,2})(?:[:h](?P<minute>\d\d)(?:min)?(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?h?"
    r"|h\b|(?= ?[ap]\.?m\b))(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?\(?(?:utc|gmt)? ?(?P<offset>[+-]\d{1,2}(?::?\d\d)?)(?![\d/.-])\)?(?: \([^()]*\))?)?"
)
# As version 1.1 of X's API writes every date.
_X_DATE = re.compile(r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) (\w{3}) (\d\d) (\d\d:\d\d:\d\d) \+0000 (\d{4})", re.ASCII)
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])([01]?\d):?([0-5]\d)?")
# XML Schema's date. Python would take the sign for a separator, and the offset for a time of day.
_DAY_WITH_OFFSET = re.compile(r"(\d{4}-\d\d-\d\d) ?([+-](?:0\d|1[0-4])(?::?(?:00|30|45))?)")
_ZONE_KEY = re.compile(r"[A-Za-z][\w+-]*(?:/[A-Za-z][\w+-]*){0,2}")
_WORD_OR_NUMBER = re.compile(r"\d+|[^\W\d]+")
# What stands for a value of a data frame or a Parquet file that Python cannot hold.
OUT_OF_RANGE = "(out of range)"
_FAR_YEAR = re.compile(r"(?:-\d{3,7}|\d{5,7})-\d\d-\d\d")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_MIDNIGHT = datetime.min.time()
_LONGEST = 80


class AmbiguousDateError(RemediableError):
    """Day and month could be either way round."""


class _UnsettledOrderError(Exception):
    """The same, before the date is at hand for the message."""


class _Day(datetime):
    """The start of a day that came with no time."""


def _zone_named(name: str) -> tzinfo | None:
    """The zone of an abbreviation (BRT), a region (Brasília) or an offset (-03:00, GMT-3)."""
    name = name.strip().lower()
    if name in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name]))
    if region := _REGIONS.get(name.rpartition(" ")[2]):
        return ZoneInfo(region)
    if (found := _OFFSET.fullmatch(name)) is None:
        return None
    sign, hours, minutes = found.groups()
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return timezone(-offset if sign == "-" else offset)


def parse_zone(name: str) -> tzinfo:
    """The zone that a user names. Raises ValueError if there is none."""
    with contextlib.suppress(LookupError, ValueError, OSError):
        # ZoneInfo imports the parts of a name as packages.
        if zone := _zone_named(name) or (_ZONE_KEY.fullmatch(name) and ZoneInfo(name)):
            return zone
    raise ValueError(f"{name!r} is not a zone such as America/Sao_Paulo, BRT or -03:00")


class DateReader:
    """Reads one file's times as UTC. With `learns`, a date such as 20/01 settles the order for the rest."""

    def __init__(self, order: DateOrder | None = None, zone: tzinfo = UTC, *, learns: bool = True) -> None:
        self.order = order
        self._zone = zone
        self._learns = learns
        # A file has few days.
        self._day_in = lru_cache(1024)(self._read_day)

    def read(self, value: object, zone: tzinfo | None = None) -> datetime:
        """Raises ValueError with the cause. `zone` replaces the reader's own, for a time that names none."""
        return self.span(value, zone)[0]

    def span(self, value: object, zone: tzinfo | None = None) -> tuple[datetime, datetime | None]:
        """A time and None, or the first and last moment of a date with no time. Otherwise as `read`."""
        # The quick way for what nearly every network sends: ISO 8601 with a Z.
        if type(value) is str and value[-1:] == "Z":
            try:
                return datetime.fromisoformat(value), None
            except ValueError:
                pass
        try:
            moment = self._moment(value)
            if moment.tzinfo is UTC and type(moment) is datetime:
                return moment, None
            # Spreadsheets and data frames write a date alone as a midnight with no zone.
            if type(moment) is _Day or not (moment.tzinfo or moment.hour or moment.time() != _MIDNIGHT):
                start = datetime.combine(moment, _MIDNIGHT, moment.tzinfo or zone or self._zone)
                return start.astimezone(UTC), (start + timedelta(days=1)).astimezone(UTC) - timedelta.resolution
            return (moment if moment.tzinfo else moment.replace(tzinfo=zone or self._zone)).astimezone(UTC), None
        except _UnsettledOrderError:
            raise AmbiguousDateError(
                lambda remedies: (
                    f"the date{_shown(value)} could be day first or month first; give {remedies.date_order}"
                )
            ) from None
        except (ValueError, OverflowError) as error:
            raise ValueError(f"the date{_shown(value)} cannot be read: {error}") from None

    def needs_zone(self, value: object) -> bool:
        """Whether the value is a time that names no zone of its own."""
        try:
            return self._moment(value).tzinfo is None
        except (ValueError, OverflowError, _UnsettledOrderError):
            return False

    def _moment(self, value: object) -> datetime:
        if not isinstance(value, str):
            # Jetstream's microseconds.
            if type(value) is int and 3e14 <= value < 5e15:
                return _EPOCH + timedelta(microseconds=value)
            if type(value) not in (int, float):
                raise ValueError("it is neither text nor a number")
            value = str(value)
        if value[4:5] == "-":
            if len(value) < 18 and value[10:11] != "T" and (day := _DAY_WITH_OFFSET.fullmatch(value)):
                return _Day.fromisoformat(f"{day[1]}T00:00{day[2]}")
            try:
                return datetime.fromisoformat(value)
            except ValueError:
                pass
        if (x_date := _X_DATE.fullmatch(value)) and (month := _MONTHS.get(x_date[1].lower())):
            return datetime.fromisoformat(f"{x_date[4]}-{month:02}-{x_date[2]}T{x_date[3]}Z")
        if len(value) > _LONGEST:
            raise ValueError("it is too long")
        if value == OUT_OF_RANGE or _FAR_YEAR.match(value):
            raise ValueError("its year is not between 1 and 9999")
        text = " ".join(value.lower().split())
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        if text[:8].isdigit():
            with contextlib.suppress(ValueError):
                return datetime.fromisoformat(text.upper())
        return self._from_words(text)

    def _from_words(self, text: str) -> datetime:
        time, zone = (0, 0, 0, 0), None
        if clock := _CLOCK.search(text):
            text = f"{text[: clock.start()]} {text[clock.end() :]}"
            time = _time_of_day(clock)
            if clock["offset"] and not (zone := _zone_named(clock["offset"])):
                raise ValueError("its offset is out of range")
        day, named_zone = self._day_in(text)
        return (datetime if clock else _Day)(*day, *time, tzinfo=zone or named_zone)

    def _read_day(self, text: str) -> tuple[tuple[int, int, int], tzinfo | None]:
        numbers, month, zone = [], None, None
        for token in _WORD_OR_NUMBER.findall(text):
            if token.isdecimal():
                numbers.append(token)
            elif token in _MONTHS and month is None:
                month = _MONTHS[token]
            elif token in _ZONE_HOURS or token in _REGIONS:
                zone = zone or _zone_named(token)
            elif token not in _FILLERS:
                raise ValueError("it has a word that is no known month, weekday or zone")
        if not month and len(numbers) == 1 and len(numbers[0]) == 5:
            counted = _from_number(numbers[0])
            return (counted.year, counted.month, counted.day), zone
        if len(numbers) != (2 if month else 3):
            raise ValueError("it needs one day, one month and one year")
        day = _named_date(numbers, month) if month else self._numeric_date(*numbers)
        if self._learns and not (self.order or month or len(numbers[0]) == 4) and date(*day).day > 12:
            self.order = "dmy" if int(numbers[0]) > 12 else "mdy"
        return day, zone

    def _numeric_date(self, first: str, second: str, third: str) -> tuple[int, int, int]:
        left, middle = int(first), int(second)
        if len(first) == 4:
            return left, middle, int(third)
        year = _full_year(third)
        if self.order is None and left != middle and max(left, middle) <= 12:
            raise _UnsettledOrderError
        day_first = self.order == "dmy" if self.order else left > 12
        day, month = (left, middle) if day_first else (middle, left)
        if month > 12 >= day:
            raise ValueError(f"dates here have the {'day' if day_first else 'month'} first")
        return year, month, day


def _named_date(numbers: list[str], month: int) -> tuple[int, int, int]:
    year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    return _full_year(year), month, int(day)


def _full_year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError("its year needs two or four digits")
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 69 else 1900)


def _time_of_day(clock: re.Match[str]) -> tuple[int, int, int, int]:
    digits, minute, second, part, half, _ = clock.groups("")
    hour = int(digits)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    return hour, int(minute or 0), int(second or 0), int(part.ljust(6, "0")[:6]) if part else 0


def _from_number(digits: str) -> datetime:
    """A spreadsheet's day count, 20270102, or Unix time in seconds down to nanoseconds."""
    number = float(digits.replace(",", "."))
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if digits.isdigit() and len(digits) in (8, 12, 14) and digits.startswith(("19", "20")):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    for per_second in (1, 10**3, 10**6, 10**9):
        if 3e8 <= number / per_second < 5e9:
            return _EPOCH + timedelta(microseconds=round(number * (10**6 / per_second)))
    raise ValueError("as a number it is neither Unix time nor a spreadsheet date")


def _shown(value: object) -> str:
    """The value in quotes, unless it could be a post's text in the wrong column."""
    text = str(value)
    like_a_date = len(text) <= 40 and sum(map(str.isdigit, text)) * 3 >= len(text)
    return f" {text!r}" if like_a_date else ""
