"""word2vec's text (`.vec`) and binary formats, and GloVe's, which is the text with no header."""

import gzip
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from newsecho.core.arrays import Floats
from newsecho.core.errors import ModelError
from newsecho.vectors.fasttext_file import MAGIC, FastTextFile, is_early_fasttext

# These files list words by frequency but give no counts, so counts follow Zipf's law from this one.
_COMMONEST_COUNT = 10**9
_LONGEST_LINE = 1 << 20
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*([1-9]\d*)[ \t]+([1-9]\d*)\s*")
_GLOVE_LINE = re.compile(rb"\S+(?:[ \t][-+.\deE]+){2,}\s*")
# With the comma, so that decimal commas are reported and not taken for binary.
_IN_NUMBERS = b"0123456789.,eE+- \tnaifNI"


def read_word2vec(path: Path) -> FastTextFile:
    """The file as a fastText model with no subwords."""
    words, numbers = [], bytearray()
    with io.BufferedReader(gzip.GzipFile(path) if path.suffix == ".gz" else io.FileIO(path)) as file:
        count, entries = _open_entries(file, path)
        for word, vector in islice(entries, count):
            words.append(word.decode(errors="replace"))
            numbers += vector.data
    if count and len(words) < count:
        raise ModelError(f"{path}: cut short after {len(words):,} of {count:,} words. Fetch it again.")
    matrix = np.frombuffer(numbers, np.float32).reshape(len(words), -1)
    return FastTextFile(words, _COMMONEST_COUNT // np.arange(1, len(words) + 1), matrix)


def _open_entries(file: "io.BufferedReader[Any]", path: Path) -> tuple[int | None, Iterator[tuple[bytes, Floats]]]:
    """The number of words, if the file gives it, and the words with their vectors."""
    first = file.readline(_LONGEST_LINE)
    if first.startswith(MAGIC):
        raise ModelError(f"{path}: a fastText model is read in place, so unpack it first with gunzip.")
    if header := _HEADER.fullmatch(first):
        count, dim = map(int, header.groups())
        values = re.sub(rb"\A\s*\S*\s", b"", file.peek(4 * dim))[: 2 * dim - 1]
        return count, _binary_entries(file, dim) if values.strip(_IN_NUMBERS) else _text_entries(file, dim, path, 2)
    if _GLOVE_LINE.fullmatch(first):
        file.seek(0)
        return None, _text_entries(file, len(first.split()) - 1, path, 1)
    file.seek(0)
    if is_early_fasttext(file.read(_LONGEST_LINE)):
        raise ModelError(
            f"{path}: an older fastText .bin, in a format that fastText itself no longer reads. "
            "Give the .vec file that came with it, or a newer .bin."
        )
    raise ModelError(f"{path}: not a fastText .bin, nor a .vec, word2vec or GloVe file.")


def _text_entries(file: io.BufferedIOBase, dim: int, path: Path, start: int) -> Iterator[tuple[bytes, Floats]]:
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), start):
        if line.isspace():
            continue
        word, *values = line.rstrip().replace(b"\t", b" ").rsplit(b" ", dim)
        try:
            yield word, np.array(values, np.float32).reshape(dim)
        except ValueError:
            raise ModelError(f"{path}:{number}: expected a word and {dim} numbers such as -0.25.") from None


def _binary_entries(file: io.BufferedIOBase, dim: int) -> Iterator[tuple[bytes, Floats]]:
    while True:
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        values = file.read(4 * dim)
        if len(values) < 4 * dim:
            return
        yield bytes(word.lstrip(b"\n")), np.frombuffer(values, np.float32)
