"""word2vec's text (`.vec`) and binary formats."""

import gzip
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from newsecho.arrays import Floats
from newsecho.errors import ModelError
from newsecho.vectors.fasttext_file import FastTextFile

# These files list words by frequency but give no counts, so counts follow Zipf's law from this one.
_COMMONEST_COUNT = 10**9
_LONGEST_LINE = 1 << 20


def read_word2vec(path: Path) -> FastTextFile:
    """The file as a fastText model with no subwords."""
    with io.BufferedReader(gzip.GzipFile(path) if path.suffix == ".gz" else io.FileIO(path)) as file:
        header = file.readline(100).decode("utf-8-sig", "replace").split()
        if len(header) != 2 or not all(field.isdecimal() and int(field) for field in header):
            raise ModelError(
                f"{path}: not a fastText .bin, nor a .vec or word2vec file, "
                "whose first line is the number of words and the dimension."
            )
        count, dim = map(int, header)
        is_text = file.peek(4 * dim).split(b" ", 1)[-1][: 2 * dim - 1].strip(b"0123456789.eE+- naif") == b""
        entries = list(islice(_text_entries(file, dim, path) if is_text else _binary_entries(file, dim), count))
    if len(entries) < count:
        raise ModelError(f"{path}: cut short after {len(entries):,} of {count:,} words. Fetch it again.")
    return FastTextFile(
        words=[word.decode(errors="replace") for word, _ in entries],
        counts=_COMMONEST_COUNT // np.arange(1, count + 1),
        matrix=np.stack([vector for _, vector in entries]),
    )


def _text_entries(file: io.BufferedIOBase, dim: int, path: Path) -> Iterator[tuple[bytes, Floats]]:
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), start=2):
        if line.isspace():
            continue
        word, *values = line.rstrip().rsplit(b" ", dim)
        try:
            yield word, np.array(values, np.float32).reshape(dim)
        except ValueError:
            raise ModelError(f"{path}:{number}: expected a word and {dim} numbers.") from None


def _binary_entries(file: io.BufferedIOBase, dim: int) -> Iterator[tuple[bytes, Floats]]:
    while True:
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        values = file.read(4 * dim)
        if len(values) < 4 * dim:
            return
        yield bytes(word.lstrip(b"\n")), np.frombuffer(values, np.float32)
