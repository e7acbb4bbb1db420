"""fastText and word2vec models, trained with negative sampling."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import fasttext
import numpy as np

from newsecho.core.arrays import Floats
from newsecho.core.errors import InputError, ModelError
from newsecho.offline.settings import TrainingSettings
from newsecho.offline.training.corpus import Corpus, spooled
from newsecho.vectors.cache import write_atomically
from newsecho.vectors.fasttext_file import FastTextFile, write_fasttext
from newsecho.vectors.subwords import average_rows, ngram_buckets

_FEWEST_WORDS = 10
# fastText's own two million buckets would make 800 MB of even the smallest model.
_BUCKETS_A_WORD = 10
_MOST_BUCKETS = 2_000_000


def train(documents: Iterable[Sequence[str]], settings: TrainingSettings) -> FastTextFile:
    """A model of the tokenised documents, which are read once."""
    with spooled(documents) as corpus:
        return train_on(corpus, settings)


def train_on(corpus: Corpus, settings: TrainingSettings, *, verbose: bool = False) -> FastTextFile:
    """With `verbose`, fastText shows its progress on standard error."""
    size = corpus.vocabulary_size(settings.min_count)
    if size < _FEWEST_WORDS:
        raise InputError(
            f"Too little text to train on: of {corpus.counts.total():,} words, {size} occur at least "
            f"{settings.min_count} times, and {_FEWEST_WORDS} must. Give more text, or lower --min-count."
        )
    min_n, max_n = (settings.min_n, settings.max_n) if settings.subwords else (0, 0)
    arguments = {
        "model": settings.architecture,
        "dim": settings.dim,
        "ws": settings.window,
        "epoch": settings.epochs,
        "lr": settings.learning_rate,
        "minCount": settings.min_count,
        "neg": settings.negatives,
        "t": settings.subsample,
        "minn": min_n,
        "maxn": max_n,
        "bucket": min(_BUCKETS_A_WORD * size, _MOST_BUCKETS),
        "thread": settings.threads,
        "verbose": 2 if verbose else 0,
    }
    try:
        trained = _interruptibly(lambda: fasttext.train_unsupervised(str(corpus.path), **arguments))
    except MemoryError as error:
        raise ModelError("Training ran out of memory. Lower --dim, or raise --min-count.") from error
    except RuntimeError as error:
        raise ModelError(f"Training diverged ({error}) Lower --learning-rate.") from error
    return _without_line_end(trained, min_n, max_n)


def _interruptibly(job: Callable[[], Any]) -> Any:
    """fastText looks at no signal until it is done, so Ctrl-C needs another thread to land on."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(job())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()


def _without_line_end(trained: Any, min_n: int, max_n: int) -> FastTextFile:
    """fastText counts the end of a line as a word."""
    words, counts = trained.get_words(include_freq=True)
    line_end = [row for row, word in enumerate(words) if word == fasttext.EOS]
    return FastTextFile(
        words=[word for word in words if word != fasttext.EOS],
        counts=np.delete(counts, line_end).astype(np.int64),
        matrix=np.delete(np.asarray(trained.f.getInputMatrix()), line_end, axis=0),
        min_n=min_n,
        max_n=max_n,
    )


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
