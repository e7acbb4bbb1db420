"""fastText's `.bin` format, read through a memory map.

The fastText library copies the whole matrix into each process, which is 7 GB for a published model.
Mapping the file lets every process on a host share the pages that it touches.
"""

import mmap
import re
import struct
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from newsecho.core.arrays import Floats, Longs
from newsecho.core.errors import ModelError

MAGIC = struct.pack("<i", 793712314)
_VERSION = 12
# Magic, version, dim, ws, epoch, minCount, neg, wordNgrams, loss, model, bucket, minn, maxn, lrUpdateRate, t.
_ARGUMENTS = struct.Struct("<4s13id")
# Entries, words, labels, tokens, pruned n-grams.
_DICTIONARY = struct.Struct("<3i2q")
# A word, its count and its type.
_ENTRY = re.compile(rb"([^\0]*)\0(.{8}).", re.DOTALL)
# Quantised or not, rows, columns.
_MATRIX = struct.Struct("<?2q")
_NEGATIVE_SAMPLING = _SKIP_GRAM = 2


@dataclass(frozen=True)
class FastTextFile:
    """Words, commonest first, and a matrix with a row for each word followed by the n-gram buckets."""

    words: list[str]
    counts: Longs
    matrix: Floats
    min_n: int = 0
    max_n: int = 0

    @property
    def buckets(self) -> int:
        """How many rows the n-grams share; 0 for a model with no subwords."""
        return len(self.matrix) - len(self.words)


def is_early_fasttext(opening: bytes) -> bool:
    """Whether a file opens as those from before the format had a magic number: with the training's arguments."""
    if len(opening) < _ARGUMENTS.size:
        return False
    _, _, dim, *_, loss, model, buckets, min_n, max_n, _, sampling = _ARGUMENTS.unpack_from(bytes(8) + opening)
    return dim > 0 and {loss, model} <= {1, 2, 3} and min(buckets, min_n, max_n) >= 0 and 0 <= sampling <= 1


def read_fasttext(path: Path) -> FastTextFile:
    """Map the file. Raises ModelError if it is cut short, quantised or of a newer format."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        return _parse(data, path)
    except (struct.error, ValueError) as error:
        raise ModelError(
            f"{path}: the fastText model is cut short or damaged ({len(data):,} bytes). Fetch it again."
        ) from error


def _parse(data: mmap.mmap, path: Path) -> FastTextFile:
    _, version, dim, *_, buckets, min_n, max_n, _, _ = _ARGUMENTS.unpack_from(data)
    if version > _VERSION:
        raise ModelError(f"{path}: fastText format {version} is newer than the supported {_VERSION}.")
    entry_count, word_count, _, _, pruned = _DICTIONARY.unpack_from(data, _ARGUMENTS.size)
    position = _ARGUMENTS.size + _DICTIONARY.size
    words, counts = [], bytearray()
    for entry in islice(_ENTRY.finditer(data, position), entry_count):
        words.append(entry[1].decode(errors="replace"))
        counts += entry[2]
        position = entry.end()
    quantised, rows, columns = _MATRIX.unpack_from(data, position + 8 * max(pruned, 0))
    if quantised:
        raise ModelError(f"{path}: quantised (.ftz) models hold no usable word vectors. Use the .bin file.")
    if (rows, columns) != (word_count + buckets, dim):
        raise ValueError("the matrix does not fit the dictionary")
    matrix = np.frombuffer(data, np.float32, rows * dim, position + _MATRIX.size).reshape(rows, dim)
    return FastTextFile(words[:word_count], np.frombuffer(counts, np.int64)[:word_count], matrix, min_n, max_n)


def write_fasttext(model: FastTextFile, path: Path) -> None:
    """Write a model that fastText itself can query. It has no output layer, so it cannot be trained on."""
    rows, dim = model.matrix.shape
    training = (5, 5, 1, 5, 1, _NEGATIVE_SAMPLING, _SKIP_GRAM)
    with path.open("wb") as file:
        file.write(_ARGUMENTS.pack(MAGIC, _VERSION, dim, *training, model.buckets, model.min_n, model.max_n, 100, 1e-4))
        file.write(_DICTIONARY.pack(len(model.words), len(model.words), 0, int(model.counts.sum()), -1))
        for word, count in zip(model.words, model.counts.tolist(), strict=True):
            file.write(word.encode() + struct.pack("<xqx", count))
        file.write(_MATRIX.pack(False, rows, dim))
        model.matrix.astype(np.float32, copy=False).tofile(file)
        file.write(_MATRIX.pack(False, 0, dim))
