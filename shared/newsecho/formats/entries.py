"""What a file is cut into before its records are understood, and the sizes past which it is refused."""

import re
from collections import OrderedDict
from typing import Any, TypeVar

from newsecho.core.records import Article, Post
from newsecho.formats.remedies import RemediableError, worded

Record = TypeVar("Record", Post, Article)

# JSON text, a table row by column name, or the reason why a piece of the file could not be cut out.
Entry = str | bytes | dict[str, str] | ValueError
# Entries that arrived together, each with the number of its first line.
Entries = list[tuple[int, Entry]]

# What bytes that do not decode turn into.
UNDECODED = re.compile("[\ud800-\udfff]")
_ROUNDED_ID = re.compile(r"\d+(?:[.,]\d+)?[eE]\+\d+")
NOT_TEXT = "not valid text in this encoding; name the file's own, as in --encoding cp1252"


class UnreadableError(ValueError):
    """Nothing more can be read from this file."""


class LostFieldError(RemediableError):
    """A field is bad, and its record is kept without it."""

    def __init__(self, cause: ValueError) -> None:
        super().__init__(lambda remedies: f"{worded(cause, remedies)}. The record is kept without it")


class PartlyReadError(ValueError):
    """Some items of a page or list, or some fields, are bad; `records` holds the rest."""

    def __init__(self, records: list[Any], errors: list[ValueError]) -> None:
        super().__init__(str(errors[0]))
        self.records = records
        self.errors = errors


# One line, table row or JSON value, in characters. A full page of X's API is about a megabyte.
MAX_RECORD = 16 << 20
# Text deflates to about a fifth of its size, and a compression bomb to a thousandth.
MAX_INFLATION = 300
MAX_FEED_BYTES = 10 << 20
MAX_FEED_DEPTH = 1000
_REMEMBERED_IDS = 200_000

TOO_LONG = f"longer than the limit of {MAX_RECORD >> 20} MiB for one record"


def identifier(value: object, what: str = "id") -> str:
    """An id as a string. One that has passed through floating point has lost its last digits."""
    if type(value) is str and value and "+" not in value:
        return value
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 10**15):
        return str(int(value))
    if value is None or value == "":
        raise ValueError("the record has no id")
    if type(value) is float or (isinstance(value, str) and _ROUNDED_ID.fullmatch(value)):
        raise RemediableError(lambda remedies: f"the {what} {value} was rounded, {remedies.rounding}")
    if not isinstance(value, str):
        raise ValueError(f"the {what} is neither text nor a whole number")
    return value


def whole_or_partly(records: list[Any], flaws: list[ValueError]) -> list[Any]:
    """The records. If there are flaws, raises PartlyReadError with both."""
    if flaws:
        raise PartlyReadError(records, flaws)
    return records


def remember(memory: OrderedDict[str, str], key: str, value: str) -> None:
    """Keep what one id stands for. The oldest are forgotten."""
    memory[key] = value
    if len(memory) > _REMEMBERED_IDS:
        memory.popitem(last=False)


def check_inflation(inflated: int, packed: int) -> None:
    """Raise UnreadableError if so many bytes are too many to have come from so few. The first MiB is free."""
    if inflated > (1 << 20) + MAX_INFLATION * packed:
        raise UnreadableError(
            f"inflates to over {MAX_INFLATION} times its size, as a compression bomb does; "
            "if you trust it, unpack it or export it as plain text first"
        )
