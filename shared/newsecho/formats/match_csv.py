"""Matches as CSV that is safe to open in a spreadsheet."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import BinaryIO

from newsecho.core.records import Match, Retraction, WordPair

COLUMNS = (
    *("id", "post_id", "article_id", "story_id", "score", "wmd", "via", "title", "url", "source"),
    *("published", "led_by", "explanation", "model", "alignment", "text", "retracted"),
)
# Articles with ever new names for their own fields must not make a table without end.
MOST_EXTRA_COLUMNS = 100

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
# A spreadsheet set to semicolons starts a cell after each one, whatever the quotes say.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*+[=+\-@＝＋－＠])""")
# Spreadsheets keep 15 digits of a number, and drop the zeros before it.
_ALTERED_NUMBER = re.compile(r"\d{16,}|0\d+|\d+[eE]\d+")


class MatchCsvWriter:
    """Writes the header at once, after the byte-order mark that tells Excel the file is UTF-8."""

    def __init__(self, stream: BinaryIO, extra_names: Sequence[str] = ()) -> None:
        """Each of the articles' own fields that is named gets a column, after the others."""
        self._stream, self._extra_names = stream, extra_names
        stream.write(codecs.BOM_UTF8 + csv_rows([[*COLUMNS, *(f"extra.{name}" for name in extra_names)]]))

    def write(self, records: Iterable[Match | Retraction]) -> None:
        """Write a row for each record."""
        self._stream.write(csv_rows(map(self._row, records)))

    def _row(self, record: Match | Retraction) -> list[object]:
        extra = getattr(record, "extra", None) or {}
        return [*(getattr(record, name, None) for name in COLUMNS), *map(extra.get, self._extra_names)]


def csv_rows(rows: Iterable[Iterable[object]]) -> bytes:
    """The rows as CSV that is safe to open in a spreadsheet."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def inert(text: str) -> str:
    """Text that a spreadsheet shows as it is: an apostrophe goes before a formula or a long number."""
    text = _CONTROL.sub(" ", text)
    return f"'{text}" if _ALTERED_NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def explanation_text(pairs: Iterable[WordPair]) -> str:
    """A match's explanation in one cell."""
    return ", ".join([f"{pair.post_word} → {pair.article_word}" for pair in pairs])


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() | int():
            return str(round(value, 6))
        case datetime():
            return (value.astimezone(UTC) if value.tzinfo else value).strftime("%Y-%m-%dT%H:%M:%SZ")
        case tuple():
            return inert(explanation_text(value))
    return inert(str(value))
