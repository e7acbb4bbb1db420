"""A stream as blocks of bytes, text or lines, each handed on as soon as it has arrived."""

import codecs
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from newsecho.formats.entries import UnreadableError
from newsecho.formats.limits import MAX_INFLATION, MAX_RECORD

_BLOCK_BYTES = 1 << 19
_OTHER_CONTAINERS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet workbook; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it in through zstdcat",
    b"\xfd7zX": "compressed with xz; pipe it in through xzcat",
    b"BZh9": "compressed with bzip2; pipe it in through bzcat",
    b"PAR1": "a Parquet file; export it as CSV or JSON Lines",
}


def byte_blocks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """The stream's content, inflated if it is gzip."""
    magic = stream.read(4)
    if magic in _OTHER_CONTAINERS:
        raise UnreadableError(f"this is {_OTHER_CONTAINERS[magic]}")
    blocks = chain([magic], iter(lambda: stream.read1(_BLOCK_BYTES), b""))
    yield from _inflate(blocks) if magic.startswith(b"\x1f\x8b") else blocks


def _inflate(blocks: Iterable[bytes]) -> Iterator[bytes]:
    member = zlib.decompressobj(wbits=31)
    allowance = 2 * _BLOCK_BYTES
    for packed in blocks:
        block = b""
        while packed or (len(block) == _BLOCK_BYTES and not member.eof):
            if member.eof:
                # Tape and block devices pad with zeros.
                if not (packed := packed.lstrip(b"\0")):
                    break
                member = zlib.decompressobj(wbits=31)
            try:
                block = member.decompress(packed, _BLOCK_BYTES)
            except zlib.error as error:
                raise UnreadableError(f"the gzip data is damaged ({error})") from None
            rest = member.unused_data if member.eof else member.unconsumed_tail
            allowance += MAX_INFLATION * (len(packed) - len(rest)) - len(block)
            if allowance < 0:
                raise UnreadableError(
                    f"inflates to over {MAX_INFLATION} times its size, as a compression bomb does; "
                    "if you trust it, pipe it in through zcat"
                )
            packed = rest
            if block:
                yield block
    if not member.eof:
        raise UnreadableError("the gzip data ends early: the file is cut short")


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
