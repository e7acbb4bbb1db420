"""Cutting JSON Lines, arrays and indented JSON into values, and decoding one."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from newsecho.formats.blocks import line_blocks
from newsecho.formats.entries import MAX_FEED_BYTES, MAX_RECORD, NOT_TEXT, TOO_LONG, Entries, UnreadableError

TOO_DEEP = "JSON nested too deeply"
# An X archive is a script: one assignment of an array.
_BETWEEN_VALUES = re.compile(r"(?:[\s,;\[\]]++|window\.YTD\.[\w.]++\s*+=|(?://|```)[^\n]*+\n|```\Z)*+")
_NO_VALUE = re.compile(r"\s*+(?:$|//|```)")
_ARRAYS_IN_A_ROW = re.compile(r"(?:\[\s*+){100}")
_INDENT = re.compile(r"[ \t]{0,100}")
# A value that breaks this close to the end of what has arrived may only be incomplete.
_NEAR_END = 40

# The keys under which an object may wrap records, and those that show it to be a record itself.
USUAL_LISTS = ("data", "posts", "statuses", "tweets", "articles", "news", "items", "results", "records")
# Telegram's and ActivityPub's wrappers have an id too.
LISTS_WITH_ID = ("messages", "orderedItems", "dataFeedElement")
LISTS = (*USUAL_LISTS, *LISTS_WITH_ID, "claims", "children", "response", "docs", "stories")
RECORD_KEYS = frozenset({"id", "id_str", "text", "url"})
_MEMBER = re.compile(r'\s*+[{,]\s*+"([^"]*+)"\s*+:\s*+')
# A page of X's API has its posts under `data`, and cannot be read without what follows them.
_X_PAGE = re.compile(r'"(?:edit_history|referenced)_')
_X_SHOWS_WITHIN = 10_000
# The items of a JSON Feed take their ids from the whole. With sorted keys, its version comes after them.
_JSON_FEED = re.compile(r'jsonfeed\.org|"(?:home_page_url|feed_url|content_html|content_text)"')
_FEED_SHOWS_WITHIN = 4000

_decode = msgspec.json.Decoder().decode
_decode_object = msgspec.json.Decoder(dict).decode
_scan = json.JSONDecoder().raw_decode


def decode_value(text: str | bytes) -> Any:
    """Raises ValueError with the cause."""
    try:
        return _decode(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except ValueError:
        return _decode_leniently(text)


def decode_objects(texts: list[Any]) -> list[dict[str, Any]]:
    """Raises ValueError, TypeError or RecursionError unless each is a flawless JSON object."""
    return list(map(_decode_object, texts))


def decode_object(text: str | bytes) -> dict[str, Any]:
    """A JSON object. Raises ValueError for any other value."""
    value = decode_value(text)
    if type(value) is not dict:
        raise ValueError("the JSON value is not an object")
    return value


def _decode_leniently(text: str | bytes) -> Any:
    """Lets pass NaN, a raw tab, half an emoji, and a comma after the value."""
    try:
        value = json.loads(
            (text.encode() if isinstance(text, str) else text).decode("utf-8-sig").rstrip().rstrip(","),
            parse_constant=lambda _: None,
            strict=False,
        )
        return _decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except UnicodeError:
        raise ValueError(NOT_TEXT if isinstance(text, str) else "not valid UTF-8") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except json.JSONDecodeError as cause:
        raise ValueError(f"not valid JSON: {_complaint(cause)} at character {cause.pos + 1}") from None


def unfinished_list(text: str, at: int = 0) -> int:
    """Where the list opens, if the object at `at` wraps one that `text` does not hold whole and sound. Else 0."""
    lists: tuple[str, ...] = (*USUAL_LISTS, *LISTS_WITH_ID, "claims")
    while (member := _MEMBER.match(text, at)) and member[1] != "text":
        lists = LISTS_WITH_ID if member[1] in RECORD_KEYS else lists
        try:
            at = _scan(text, member.end())[1]
        except (ValueError, RecursionError):
            at, sample = member.end(), text[member.end() :][:_X_SHOWS_WITHIN]
            may_be_x = member[1] == "data" and (len(sample) < _X_SHOWS_WITHIN or _X_PAGE.search(sample))
            return at if member[1] in lists and sample.startswith("[") and not may_be_x else 0
    return 0


def _complaint(error: json.JSONDecodeError) -> str:
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at")


def line_entries(blocks: Iterable[str]) -> Iterator[Entries]:
    """The lines that may hold a value, each with its number, as the blocks arrive."""
    number = 1
    for lines in line_blocks(blocks):
        yield [
            (at, ValueError(TOO_LONG) if line is None else line)
            for at, line in enumerate(lines, number)
            if line is None or line[:1] == "{" or not _NO_VALUE.match(line)
        ]
        number += len(lines)


def document_entries(blocks: Iterable[str]) -> Iterator[Entries]:
    """The items of arrays of any length, also of one that the first object wraps, and values that span lines."""
    cutter = _Cutter()
    for block in chain(blocks, [None]):
        yield list(cutter.feed(block))
        if len(cutter.text) > MAX_RECORD:
            raise UnreadableError(f"a JSON value is {TOO_LONG}; write one record a line, or export less at a time")


class _Cutter:
    def __init__(self) -> None:
        self.text = ""
        self._line = 1
        self._open_arrays = 0
        self._indent = ""
        self._retry_at = 0
        self._at_first_value, self._in_wrapper = True, False

    def feed(self, block: str | None) -> Iterator[tuple[int, str | ValueError]]:
        """The values that are whole once `block` is added. None ends the text."""
        self.text += block or ""
        if block is not None and len(self.text) < self._retry_at:
            return
        text, at = self.text, 0
        while (start := self._skip_to_value(text, at)) < len(text):
            if self._at_first_value and not self._open_arrays and (at := unfinished_list(text, start)):
                may_be_feed = '"items"' in text[start:at] and _JSON_FEED.search(text, start, at + _FEED_SHOWS_WITHIN)
                if may_be_feed and block is not None and len(text) < MAX_FEED_BYTES:
                    break
                self._line += text.count("\n", start, at)
                self._at_first_value, self._in_wrapper = False, True
                continue
            if self._in_wrapper and not self._open_arrays:
                # The rest of the wrapper is read as one whose list is empty.
                text, start = '{"items":[]' + ("" if text[start] == "}" else ",") + text[start:], 0
                self._in_wrapper = False
            if (cut := self._cut(text, start, last=block is None)) is None:
                break
            entry, at = cut
            self._at_first_value = False
            yield self._line, entry
            self._line += text.count("\n", start, at)
        self.text = text[start:]
        # Scanning a long value again for every block would be quadratic.
        self._retry_at = 2 * len(self.text) if len(self.text) > 1 << 20 else 0
        if len(self.text) < MAX_FEED_BYTES:
            self._retry_at = min(self._retry_at, MAX_FEED_BYTES)
        if block is None and self._open_arrays > 0:
            yield self._line, ValueError("the JSON array is never closed: the file may be cut short")

    def _skip_to_value(self, text: str, at: int) -> int:
        gap = _BETWEEN_VALUES.match(text, at)[0]  # type: ignore[index]
        if _ARRAYS_IN_A_ROW.search(gap):
            raise UnreadableError(TOO_DEEP)
        self._open_arrays += gap.count("[") - gap.count("]")
        if "\n" in gap:
            self._line += gap.count("\n")
            self._indent = _INDENT.match(gap, gap.rindex("\n") + 1)[0]  # type: ignore[index]
        return at + len(gap)

    def _cut(self, text: str, start: int, *, last: bool) -> tuple[str | ValueError, int] | None:
        """The value at `start` and where it ends, or None if more text is needed."""
        try:
            end = _scan(text, start)[1]
            return text[start:end], end
        except json.JSONDecodeError as error:
            if not last and (error.pos > len(text) - _NEAR_END or error.msg.startswith("Unterminated")):
                return None
            line = self._line + text.count("\n", start, error.pos)
            cause = f"not valid JSON: {_complaint(error)} on line {line}"
        except (RecursionError, ValueError) as error:
            cause = TOO_DEEP if isinstance(error, RecursionError) else "a number has too many digits"
        # The next value is the next object that opens at this one's indentation.
        following = re.compile(rf"\n{self._indent}(?:\}}, ?)?(?=\{{)").search(text, start)
        if following:
            return ValueError(cause), following.end()
        if not last:
            return None
        self._open_arrays = 0
        return ValueError(f"{cause}; nothing after it could be read"), len(text)
