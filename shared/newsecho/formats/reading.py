"""Reading files of posts and news as batches of records."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Generic, TypeVar

import msgspec

from newsecho.records import Article, Post

Record = TypeVar("Record", Post, Article)

_READ_BYTES = 1 << 19


class BadRecord(msgspec.Struct, frozen=True):
    """A record that could not be read. The cause never quotes a post's text."""

    source: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.cause}"


class Batch(msgspec.Struct, Generic[Record]):
    records: list[Record]
    bad: list[BadRecord]


def parse_message(payload: bytes, kind: type[Record]) -> list[Record]:
    """The records in one line or message. Raises ValueError with the cause."""
    return [msgspec.json.decode(payload, type=kind)]


def read_records(stream: io.BufferedReader, source: str, kind: type[Record]) -> Iterator[Batch[Record]]:
    """Batches of what has arrived so far, so that a slow pipe is not kept waiting."""
    data = gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
    number, rest = 0, b""
    while True:
        try:
            block = data.read1(_READ_BYTES)
        except (OSError, EOFError, zlib.error) as error:
            yield Batch([], [BadRecord(source, number + 1, str(error))])
            return
        *lines, rest = (rest + (block or b"\n")).split(b"\n")
        batch: Batch[Record] = Batch([], [])
        for line in lines:
            number += 1
            try:
                batch.records += parse_message(line, kind) if line.strip() else []
            except ValueError as error:
                batch.bad.append(BadRecord(source, number, str(error)))
        yield batch
        if not block:
            return
