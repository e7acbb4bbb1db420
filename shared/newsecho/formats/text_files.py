"""Plain text and WikiExtractor output, streamed a line at a time."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import msgspec

from newsecho.core.errors import InputError
from newsecho.formats.blocks import PARQUET, ZIP, byte_blocks, text_blocks
from newsecho.formats.entries import UNDECODED, UnreadableError

_LONGEST_LINE = 1 << 23
_WIKI_TAG = re.compile(r"<doc id=.*>\s*$|</doc>\s*$")


class _WikiPage(msgspec.Struct):
    text: str


def numbered_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """A file's lines. One of over 8 million characters comes in pieces, cut between words."""
    number, rest = 1, ""
    with path.open("rb") as stream:
        try:
            if stream.peek(len(ZIP)).startswith((ZIP, PARQUET)):
                raise UnreadableError("this is a zip archive, a workbook or a Parquet file; save it as plain text")
            for block in chain(text_blocks(byte_blocks(stream), encoding), ["\n"]):
                if flaw := UNDECODED.search(block):
                    number += block.count("\n", 0, flaw.start())
                    raise UnreadableError(f"not {encoding or 'UTF-8'} text. Save the file as UTF-8")
                *lines, rest = (rest + block).split("\n")
                yield from enumerate(lines, number)
                number += len(lines)
                if len(rest) > _LONGEST_LINE:
                    piece, _, rest = rest.rpartition(" ") if " " in rest else (rest, "", "")
                    yield number, piece
        except UnreadableError as error:
            raise InputError(f"{path}:{number}: {error}.") from None


def read_documents(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Each line of a text file, or each page of WikiExtractor's output: one file of it, or its folder."""
    files = sorted(file for file in path.rglob("wiki_*") if file.is_file()) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: no WikiExtractor files (wiki_00, ...) here. Name text files one by one.")
    for file in files:
        yield from _documents_in(file, encoding)


def _documents_in(path: Path, encoding: str | None) -> Iterator[str]:
    first = ""
    for number, line in numbered_lines(path, encoding):
        if not line.strip():
            continue
        first = first or line.lstrip()
        if first.startswith('{"'):
            try:
                yield html.unescape(msgspec.json.decode(line, type=_WikiPage).text)
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(f"{path}:{number}: not a page of WikiExtractor's JSON: {error}") from None
        elif not first.startswith("<doc id="):
            yield line
        elif not _WIKI_TAG.match(line):
            yield html.unescape(line)
