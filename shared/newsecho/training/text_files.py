"""Plain text and WikiExtractor output, streamed a line at a time."""

import bz2
import gzip
import html
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import msgspec

from newsecho.errors import InputError

_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_LONGEST_LINE = 1 << 23
_LONGEST_WORD = 1000
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_WIKI_TAG = re.compile(r"<doc id=.*>\s*$|</doc>\s*$")


class _WikiPage(msgspec.Struct):
    text: str


def numbered_lines(path: Path, encoding: str = "UTF-8") -> Iterator[tuple[int, str]]:
    """A file's lines. One of over 8 million characters comes in pieces, cut between words."""
    number = 1
    opener = _OPENERS.get(path.suffix.lower(), open)
    with opener(path, "rt", encoding=encoding, errors="surrogateescape") as file:
        try:
            while line := file.readline(_LONGEST_LINE):
                for _ in range(_LONGEST_WORD):
                    if line[-1].isspace() or not (letter := file.read(1)):
                        break
                    line += letter
                if _NOT_TEXT.search(line):
                    raise InputError(f"{path}:{number}: not {encoding} text. Save the file as UTF-8.")
                yield number, line.removeprefix("\ufeff")
                number += line.endswith("\n")
        except (OSError, UnicodeError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{path}:{number}: cannot be read: {error}") from error


def read_documents(path: Path, encoding: str = "UTF-8") -> Iterator[str]:
    """Each line of a text file, or each page of WikiExtractor's output: one file of it, or its folder."""
    files = sorted(file for file in path.rglob("wiki_*") if file.is_file()) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: no WikiExtractor files (wiki_00, ...) here. Name text files one by one.")
    for file in files:
        yield from _documents_in(file, encoding)


def _documents_in(path: Path, encoding: str) -> Iterator[str]:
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
