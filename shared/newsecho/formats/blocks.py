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

from newsecho.formats.entries import MAX_RECORD, UnreadableError, check_inflation

_BLOCK_BYTES = 1 << 19
PARQUET, ZIP = b"PAR1", b"PK\x03\x04"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
# Reddit's dumps need the largest window that the format has.
_ZSTD_WINDOW = 1 << 31
# zstd inflates all that it is given, by up to 32,768 times.
_ZSTD_STEP = 512


def byte_blocks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """The stream's content, inflated if it is gzip, bzip2, xz or zstd."""
    magic = stream.read(4)
    if magic == _OLD_WORKBOOK:
        raise UnreadableError("this is an old or password-protected Excel workbook; save it as .xlsx or CSV")
    if opener := _OPENERS.get(magic[:3]):
        packed = _Packed(magic, stream)
        yield from _inflated(opener(packed), packed)
    else:
        yield from chain([magic], iter(lambda: stream.read1(_BLOCK_BYTES), b""))


class _ZstdFile:
    """Frame after frame. The library's own reader takes a file that is cut short for a whole one."""

    def __init__(self, packed: "_Packed") -> None:
        import zstandard

        self._packed, self._error = packed, zstandard.ZstdError
        self._new_frame = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW).decompressobj
        self._frame = self._new_frame()

    def read1(self, _: int) -> bytes:
        while data := (self._frame.eof and self._frame.unused_data) or self._packed.read(_ZSTD_STEP):
            if self._frame.eof:
                self._frame = self._new_frame()
            try:
                if piece := self._frame.decompress(data):
                    return piece
            except self._error as error:
                raise OSError(str(error)) from None
        if not self._frame.eof:
            raise EOFError
        return b""


_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7z": lzma.open,
    b"\x28\xb5\x2f": _ZstdFile,
    # pzstd opens with a frame that is to be skipped.
    b"\x50\x2a\x4d": _ZstdFile,
}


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
    block, count = bytearray(), 0
    try:
        # `read` would drop what it had gathered when it came to damage.
        while piece := file.read1(_BLOCK_BYTES):
            block += piece
            count += len(piece)
            check_inflation(count, packed.count)
            if len(block) >= _BLOCK_BYTES // 2:
                yield bytes(block)
                block.clear()
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        yield bytes(block)
        flaw = "ends early: the file is cut short" if isinstance(error, EOFError) else f"is damaged ({error})"
        raise UnreadableError(f"the compressed data {flaw}") from None
    yield bytes(block)


def text_blocks(blocks: Iterator[bytes], encoding: str | None) -> Iterator[str]:
    """Text with every line end as \\n. Bytes that do not decode become surrogates, to fail one record."""
    first = next(blocks, b"")
    decoder = codecs.getincrementaldecoder(encoding or json.detect_encoding(first))("surrogateescape")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        yield newlines.decode(decoder.decode(first)).removeprefix("\ufeff")
        for text in map(decoder.decode, blocks):
            # Looking for a carriage return, here or held over from the last block, is far quicker than translating.
            yield newlines.decode(text) if "\r" in text or newlines.getstate()[1] else text
        yield newlines.decode(decoder.decode(b"", final=True), final=True)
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
