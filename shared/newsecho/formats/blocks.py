"""A stream as blocks of bytes, text or lines, each handed on as soon as it has arrived."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from newsecho.formats.entries import MAX_INFLATION, MAX_RECORD, UnreadableError

_BLOCK_BYTES = 1 << 19
_OPENERS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
_OTHER_CONTAINERS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet workbook; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it in through zstdcat",
    b"PAR1": "a Parquet file; export it as CSV or JSON Lines",
}


def byte_blocks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """The stream's content, inflated if it is gzip, bzip2 or xz."""
    magic = stream.read(4)
    if magic in _OTHER_CONTAINERS:
        raise UnreadableError(f"this is {_OTHER_CONTAINERS[magic]}")
    if opener := _OPENERS.get(magic[:3]):
        packed = _Packed(magic, stream)
        yield from _inflated(opener(packed), packed)
    else:
        yield from chain([magic], iter(lambda: stream.read1(_BLOCK_BYTES), b""))


class _Packed:
    """A compressed stream from its start, though a pipe cannot be rewound, and how much of it was read."""

    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head, self._rest, self.count = io.BytesIO(head), rest, 0

    def read(self, size: int) -> bytes:
        # Reads start small, since all that is read ahead counts towards what a bomb may inflate to.
        size = min(size, 512 + self.count // 8)
        data = self._head.read(size)
        data += self._rest.read(size - len(data))
        self.count += len(data)
        return data


def _inflated(file: io.BufferedIOBase, packed: _Packed) -> Iterator[bytes]:
    block, count = b"", 0
    try:
        # `read` would drop what it had gathered when it came to damage.
        while piece := file.read1(_BLOCK_BYTES):
            block, count = block + piece, count + len(piece)
            if count > 2 * _BLOCK_BYTES + MAX_INFLATION * packed.count:
                raise UnreadableError(
                    f"inflates to over {MAX_INFLATION} times its size, as a compression bomb does; "
                    "if you trust it, unpack it first"
                )
            if len(block) >= _BLOCK_BYTES // 2:
                yield block
                block = b""
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        yield block
        flaw = "ends early: the file is cut short" if isinstance(error, EOFError) else f"is damaged ({error})"
        raise UnreadableError(f"the compressed data {flaw}") from None
    yield block


def text_blocks(blocks: Iterator[bytes], encoding: str | None) -> Iterator[str]:
    """Text with every line end as \\n. Bytes that do not decode become surrogates, to fail one record."""
    first = next(blocks, b"")
    decoder = codecs.getincrementaldecoder(encoding or json.detect_encoding(first))("surrogateescape")
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    try:
        yield newlines.decode(first).removeprefix("\ufeff")
        yield from map(newlines.decode, blocks)
        yield newlines.decode(b"", final=True)
    except UnicodeError:
        raise UnreadableError("the text is cut short, or not in the encoding it was read with") from None


def line_blocks(blocks: Iterable[str]) -> Iterator[list[str | None]]:
    """Whole lines. One that is too long is None, given at once, and is never held whole."""
    pieces: list[str] = []
    length = 0
    for block in blocks:
        head, *lines = block.split("\n")
        was_too_long, length = length > MAX_RECORD, length + len(head)
        if length <= MAX_RECORD:
            pieces.append(head)
        elif not was_too_long:
            pieces.clear()
            yield [None]
        if lines:
            rest = lines.pop()
            yield ["".join(pieces), *lines] if length <= MAX_RECORD else [*lines]
            pieces, length = [rest], len(rest)
    if 0 < length <= MAX_RECORD:
        yield ["".join(pieces)]
