"""Reading bytes as a file."""

import io
import json

from msgspec.structs import astuple

from newsecho.core.records import Post
from newsecho.formats.options import ReadOptions
from newsecho.formats.reading import read_records


class Pipe(io.RawIOBase):
    """Gives its content in the given pieces, and notes how many are left."""

    def __init__(self, pieces):
        self.pieces = list(pieces)

    def readable(self):
        return True

    def readinto(self, buffer):
        piece = self.pieces.pop(0) if self.pieces else b""
        buffer[: len(piece)] = piece
        return len(piece)


def read(content, kind=Post, *, piece=None, **options):
    """The records, and each bad one as (line, cause). With `piece`, through a pipe in pieces of that size."""
    data = content.encode() if isinstance(content, str) else content
    pieces = (data[at : at + piece] for at in range(0, len(data), piece or 1))
    stream = io.BufferedReader(Pipe(pieces) if piece else io.BytesIO(data))
    batches = list(read_records(stream, "file", kind, ReadOptions(**options)))
    records = [record for batch in batches for record in batch.records]
    return records, [(bad.line, bad.cause) for batch in batches for bad in batch.bad]


def read_clean(content, kind=Post, **options):
    records, bad = read(content, kind, **options)
    assert bad == [], (bad, content[:500])
    return records


def read_basics(content, kind=Post, **options):
    return basics(read_clean(content, kind, **options))


def basics(records):
    """Without context, parents, reach and own fields, which have tests of their own."""
    return [type(record)(*astuple(record)[: 10 if type(record) is Post else 9]) for record in records]


def notes_on(content, kind=Post, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return [note for batch in read_records(stream, "file", kind, ReadOptions(**options)) for note in batch.notes]


def json_lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)
