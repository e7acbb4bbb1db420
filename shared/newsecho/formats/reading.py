"""Reading files and messages of posts and news, in whichever shape they come."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from newsecho.core.errors import InputError
from newsecho.core.records import Article, Post
from newsecho.formats.blocks import PARQUET, ZIP, byte_blocks, text_blocks
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import MAX_FEED_BYTES, MAX_RECORD, TOO_LONG, Entries
from newsecho.formats.entries import Record as Record
from newsecho.formats.entry_reader import ARTICLES_A_BATCH, POSTS_A_BATCH, EntryReader
from newsecho.formats.entry_reader import BadRecord as BadRecord
from newsecho.formats.entry_reader import Batch as Batch
from newsecho.formats.field_names import ARTICLE_NAMES, POST_NAMES
from newsecho.formats.json_text import document_entries, line_entries, unfinished_list
from newsecho.formats.options import ReadOptions
from newsecho.formats.shapes import Parser
from newsecho.formats.tables import HeaderSearch, table_entries
from newsecho.formats.x_archive import Archive

_BATCH_SIZES = {Post: POSTS_A_BATCH, Article: ARTICLES_A_BATCH}
_OPENING_BYTES = 1 << 16
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
_REMARKS = re.compile(r"\A(?:(?://|```)[^\n]*\n\s*)+")
_JSON_DOCUMENT = re.compile(r"\[\s*(?:[\[\]{]|\Z)|\{(?:[^\n]*(?:[\[{]|[^}\s],))?[ \t]*\n")
_JSON_LINES = re.compile(r'\{|(?:[^\n]*\n){1,5}?\s*\{\s*"')


def read_file(
    path: str | os.PathLike[str],
    kind: type[Record],
    options: ReadOptions | None = None,
    *,
    on_bad: Callable[[BadRecord], object] | None = None,
) -> Iterator[Record]:
    """Read the posts or articles in a file of any format that the commands read.

    A note about the file, such as that a column with dates was not used, is given as a `UserWarning`. With no
    `on_bad`, so is the cause when a record is kept without one of its fields.

    Args:
        path: The file, which may be compressed. Its format is told from its content.
        kind: The class `Post` or `Article`.
        options: Column names, the order of dates and the like, for a file that needs them.
        on_bad: Called with each record that cannot be read, after which reading goes on.

    Yields:
        The records, in the file's order, as they are read.

    Raises:
        InputError: For the first bad record, unless `on_bad` is given.
        OSError: If the file cannot be opened.
    """
    with Path(path).open("rb") as stream:
        for batch in read_records(stream, os.fspath(path), kind, options):
            for bad in batch.bad:
                if on_bad:
                    on_bad(bad)
                elif bad.kept:
                    warnings.warn(str(bad), stacklevel=2)
                else:
                    raise InputError(str(bad))
            for note in batch.notes:
                warnings.warn(note, stacklevel=2)
            yield from batch.records


def read_records(
    stream: io.BufferedIOBase, source: str, kind: type[Record], options: ReadOptions | None = None
) -> Iterator[Batch[Record]]:
    """Batches of what has arrived so far, so that a slow pipe is not kept waiting."""
    if kind not in _BATCH_SIZES:
        raise InputError(f"kind must be the class Post or Article, not {kind!r}.")
    reader = _FileReader(source, kind, options or ReadOptions(), may_wait=stream.seekable())
    size = _BATCH_SIZES[kind]
    any_bad = False
    for batch in reader.batches(byte_blocks(stream)):
        any_bad = any_bad or bool(batch.bad)
        for start in range(0, max(len(batch.records), len(batch.bad) and 1), size):
            yield Batch(batch.records[start : start + size], [] if start else batch.bad, batch.gave_up)
        if notes := reader.survey.notes(batch.records):
            yield Batch([], [], notes=[f"{source}: {note}" for note in notes])
    if notes := reader.survey.last_notes(any_bad=any_bad):
        yield Batch([], [], notes=[f"{source}: {note}" for note in notes])


def parse_message(payload: bytes, kind: type[Record]) -> list[Record]:
    """The records in one message, where a like or a notice has none. Raises ValueError with the cause."""
    if len(payload) > MAX_RECORD:
        raise ValueError(TOO_LONG)
    if payload[:1] != b"{" and _MARKUP.match(payload):
        batch = _feed_batch(payload, "", kind, DateReader())
        if batch.bad:
            raise ValueError(batch.bad[0].cause)
        return batch.records
    return _message_parser(kind).parse(payload)


def encode_records(records: Iterable[Post] | Iterable[Article]) -> bytes:
    """JSON Lines in the plain form, which read back as the same records."""
    return _encode_lines([record if record.text else _plain_form(record) for record in records])


_encode_lines = msgspec.json.Encoder().encode_lines


def _plain_form(record: Post | Article) -> object:
    """Of a record with no text."""
    if isinstance(record, Article):
        return record
    if record.deletes_account:
        return {name: value for name, value in msgspec.to_builtins(record).items() if name != "id"}
    return record if record.deleted else {"id": record.id, "text": "", **msgspec.to_builtins(record)}


@cache
def _message_parser(kind: type[Record]) -> Parser[Record]:
    # Messages come from many senders, so one's dates say nothing about another's. An encoded
    # `Post` leaves out an empty text.
    return Parser(kind, DateReader(learns=False), {}, text_needed=False)


def _feed_batch(document: bytes, source: str, kind: type[Record], dates: DateReader) -> Batch[Record]:
    # Here and for Parquet and workbooks, a late import spares other files the start-up time.
    from newsecho.formats.feeds import read_feed

    items = read_feed(document, dates)
    if kind is not Article:
        raise ValueError("this is a news feed, and posts were expected")
    articles: list[Any] = [item.article for item in items if not item.problem]
    return Batch(articles, [BadRecord(source, item.line, item.problem) for item in items if item.problem])


class _FileReader(EntryReader[Record]):
    def batches(self, blocks: Iterator[bytes]) -> Iterator[Batch[Record]]:
        return self._with_parents(self._batches(blocks))

    def _batches(self, blocks: Iterator[bytes]) -> Iterator[Batch[Record]]:
        failure = []
        try:
            yield from self._recognise(blocks)
        except (ValueError, OSError) as error:
            failure = [BadRecord(self._source, self._line + 1, str(error))]
        yield self._stop_waiting()
        yield Batch([], failure, gave_up=bool(failure))

    def _recognise(self, blocks: Iterator[bytes]) -> Iterator[Batch[Record]]:
        magic = next(blocks, b"")
        blocks = chain([magic], blocks)
        cut: Iterable[Entries]
        if magic.startswith((PARQUET, ZIP)):
            from newsecho.formats.containers import parquet_entries, workbook_entries

            if magic.startswith(ZIP):
                cut = workbook_entries(blocks, self._header_search(), self.survey)
            else:
                cut = parquet_entries(blocks, self._options.columns)
        else:
            head, opening = _opening(blocks, self._options.encoding)
            blocks = chain([head], blocks)
            if opening.startswith("<"):
                yield _feed_batch(_whole(blocks), self._source, self._kind, self._dates)
                return
            cut = self._cut(opening, text_blocks(blocks, self._options.encoding)) if opening else ()
        for entries in filter(None, cut):
            yield self._convert_in_order(entries)

    def _header_search(self) -> HeaderSearch:
        usual, option = (POST_NAMES, "--post-column") if self._kind is Post else (ARTICLE_NAMES, "--news-column")
        return HeaderSearch(usual, self._options.columns, option, self.survey)

    def _cut(self, opening: str, text: Iterator[str]) -> Iterator[Entries]:
        columns = self._options.columns
        if opening.startswith("window.YTD."):
            archive = Archive(Path(self._source).parent if Path(self._source).is_file() else None)
            self._parser = Parser(self._kind, self._dates, columns, archive=archive)
            return chain([[(1, problem) for problem in archive.problems]], document_entries(text))
        opening = _REMARKS.sub("", opening)
        if _JSON_DOCUMENT.match(opening) or unfinished_list(opening):
            return document_entries(text)
        if _JSON_LINES.match(opening):
            return line_entries(text)
        return table_entries(text, self._header_search())


def _opening(blocks: Iterator[bytes], encoding: str | None) -> tuple[bytes, str]:
    """Enough of a file to tell its format, a whole line at least: as bytes, and as text."""
    head, opening = b"", ""
    for block in blocks:
        head += block
        opening = next(text_blocks(iter([head[:_OPENING_BYTES]]), encoding)).lstrip()
        if "\n" in opening or len(head) >= _OPENING_BYTES:
            return head, opening or "{"
    return head, opening


def _whole(blocks: Iterable[bytes]) -> bytes:
    document = bytearray()
    for block in blocks:
        document += block
        if len(document) > MAX_FEED_BYTES:
            break
    return bytes(document)
