"""Writing a new model, and reading its word vectors before it is written."""

from pathlib import Path

import numpy as np

from newsecho.arrays import Floats
from newsecho.vectors.cache import write_atomically
from newsecho.vectors.fasttext_file import FastTextFile, write_fasttext
from newsecho.vectors.subwords import average_rows, ngram_buckets


def word_vectors(model: FastTextFile) -> Floats:
    """A row for each word. Unlike a `Model`, this leaves no table in the cache."""
    buckets, offsets = ngram_buckets(model.words, model.min_n, model.max_n, model.buckets)
    return average_rows(model.matrix, np.arange(len(model.words)), buckets + len(model.words), offsets)


def save_model(model: FastTextFile, path: Path) -> None:
    """As fastText's `.bin`, or as word2vec's text if the name ends in `.vec`."""
    write = _write_vec if path.suffix == ".vec" else write_fasttext
    write_atomically(path, lambda partial: write(model, partial))


def _write_vec(model: FastTextFile, path: Path) -> None:
    vectors = word_vectors(model)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{len(vectors)} {vectors.shape[1]}\n")
        for word, vector in zip(model.words, vectors, strict=True):
            file.write(" ".join([word, *map("{:.6g}".format, vector.tolist())]) + "\n")
