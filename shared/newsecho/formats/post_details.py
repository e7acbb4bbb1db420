"""What a post has besides its words: context, parents and reach. A detail of an odd shape never costs the post."""

import re
from collections.abc import Iterable
from typing import Any

from newsecho.formats.entries import LostFieldError, identifier

MAX_CONTEXT_LINES, MAX_CONTEXT_LINE = 8, 1000
_LONGEST_HANDLE, _LONGEST_ADDRESS, _HIGHEST_COUNT = 300, 2000, 10**12
_GROUPED = re.compile(r"(\d{1,3}(?:([ ,.'\xa0\u202f])\d{3})(?:\2\d{3}){0,2}|\d{1,12})(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"\d(?:[.,]\d{1,15})?[eE]\+?\d\d?")
_SHORTENED = re.compile(r"(\d{1,4}(?:[.,]\d{1,2})?) ?(k|mil|mi?)", re.IGNORECASE)


def member(value: Any, *keys: str) -> Any:
    """What nested objects hold under these keys, or None."""
    for key in keys:
        if type(value) is not dict:
            return None
        value = value.get(key)
    return value


def each(items: Any, key: str) -> list[Any]:
    """What each object of a list holds under a key."""
    return [item.get(key) for item in items if type(item) is dict] if type(items) is list else []


def context_of(passages: Iterable[object]) -> str:
    """A line for each different text, within the limits."""
    lines: list[str] = []
    for passage in passages:
        if passage and type(passage) is str:
            line = " ".join(passage[:MAX_CONTEXT_LINE].split())
            if line and line not in lines:
                lines.append(line)
                if len(lines) == MAX_CONTEXT_LINES:
                    break
    return "\n".join(lines)


def card_text(headline: object, description: object) -> str:
    """A link card as one passage."""
    headline = headline.strip() if type(headline) is str else ""
    description = description.strip() if type(description) is str else ""
    if description in headline or not headline:
        return headline or description
    return f"{headline} {description}" if headline[-1] in ".!?…" else f"{headline}. {description}"


def parent_id(value: object, flaws: list[ValueError]) -> str | None:
    """The id of the post that is answered or quoted. The cause of a rounded one is added to `flaws`."""
    if type(value) not in (str, int, float) or value == "":
        return None
    try:
        return identifier(value, "parent's id")
    except ValueError as error:
        flaws.append(LostFieldError(error))
        return None


def handle_of(value: object) -> str | None:
    """A name on a network, without its @."""
    return (value.removeprefix("@") or None) if type(value) is str and len(value) <= _LONGEST_HANDLE else None


def web_address(value: object) -> str | None:
    """The value, if a page may link to it."""
    if type(value) is str and value.startswith(("https://", "http://")) and len(value) <= _LONGEST_ADDRESS:
        return value
    return None


def count_of(value: object) -> int | None:
    """A whole number, also as people write one: 1,200, 1.200, 1200.0, 1.2E+03 or 1.2K."""
    if type(value) is int:
        return value if 0 <= value < _HIGHEST_COUNT else None
    if type(value) is float:
        return count_of(int(value)) if value.is_integer() else None
    if type(value) is not str or not value:
        return None
    if len(value) <= 12 and value.isdecimal():
        return int(value)
    if grouped := _GROUPED.fullmatch(value):
        return int(grouped[1].replace(grouped[2] or " ", ""))
    if _EXPONENT.fullmatch(value):
        return count_of(round(float(value.replace(",", "."))))
    if short := _SHORTENED.fullmatch(value):
        return round(float(short[1].replace(",", ".")) * (1000 if short[2].lower() in ("k", "mil") else 1_000_000))
    return None
