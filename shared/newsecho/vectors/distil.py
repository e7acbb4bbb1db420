"""Distilling a subword fastText model from a sentence encoder."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import scipy.sparse
import wordfreq

from newsecho.core.arrays import Floats, unit_rows
from newsecho.core.errors import InputError, install_command
from newsecho.core.iteration import Progress, silent
from newsecho.text.languages import require_word_list
from newsecho.text.tokenizer import Tokenizer
from newsecho.vectors.fasttext_file import FastTextFile
from newsecho.vectors.subwords import ngram_buckets

Teacher = Callable[[Sequence[str]], Floats]

_MIN_N, _MAX_N = 3, 5
_LARGEST_NUMBER = 2100
_CORPUS_WORDS = 10**10
_TEACHER_BATCH = 256
_FIT_STEPS = 12
_RIDGE = 2e-3
_SEED_NOISE = 0.01


def common_words(sizes: Mapping[str, int]) -> dict[str, float]:
    """Each language's commonest words as the tokenizer spells them, with frequencies, commonest first."""
    tokenize = Tokenizer(stop_words=frozenset())
    frequencies: Counter[str] = Counter()
    numbers = [str(number) for number in range(_LARGEST_NUMBER)]
    for language, size in sizes.items():
        _check_language(language)
        for entry in wordfreq.top_n_list(language, size) + numbers:
            if len(words := tokenize(entry)) == 1:
                frequency = wordfreq.word_frequency(entry, language)
                frequencies[words[0]] = max(frequencies[words[0]], frequency)  # type: ignore[assignment]
    return dict(frequencies.most_common())


def distil(
    teacher: Teacher,
    frequencies: Mapping[str, float],
    *,
    dim: int = 256,
    buckets: int = 150_000,
    progress: Progress = silent,
) -> FastTextFile:
    """A model that gives the listed words the teacher's vectors, and other words those of their n-grams."""
    words = list(frequencies)
    targets = _half_whiten(_encode(teacher, words, progress), dim)
    found, offsets = ngram_buckets(words, _MIN_N, _MAX_N, buckets)
    ngrams = np.diff(offsets).astype(np.float32)[:, None]
    shares = np.repeat(1 / ngrams[:, 0], np.diff(offsets))
    averaging = scipy.sparse.csr_array((shares, found, offsets), shape=(len(words), buckets))
    bucket_rows = _fit_buckets(averaging, targets, progress)
    # fastText averages a word's own row with its n-grams', so the own row takes what they miss.
    own_rows = (ngrams + 1) * targets - ngrams * (averaging @ bucket_rows)
    counts = np.array([max(round(frequencies[word] * _CORPUS_WORDS), 1) for word in words], np.int64)
    return FastTextFile(words, counts, np.vstack([own_rows, bucket_rows]), _MIN_N, _MAX_N)


def _check_language(language: str) -> None:
    require_word_list(language)
    try:
        wordfreq.word_frequency("0", language)
    except ImportError as error:
        raise InputError(f"The word list for {language!r} needs: {install_command('wordfreq[cjk]')}") from error


def _encode(teacher: Teacher, words: list[str], progress: Progress) -> Floats:
    # Words of like length share a batch, so little of it is padding.
    order = sorted(range(len(words)), key=lambda index: len(words[index]))
    batches = [order[start : start + _TEACHER_BATCH] for start in range(0, len(order), _TEACHER_BATCH)]
    encoded = [teacher([words[index] for index in batch]) for batch in progress(batches, "Encoding words")]
    return np.vstack(encoded)[np.argsort(order)]


def _half_whiten(vectors: Floats, dim: int) -> Floats:
    """Keep the main axes and shrink the strongest, which all of an encoder's single words share."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    scaled_axes = axes[:, ::-1][:, :dim] / np.maximum(variances[::-1][:dim], 1e-9) ** 0.25
    return unit_rows(centred @ scaled_axes.astype(np.float32))


def _fit_buckets(averaging: scipy.sparse.csr_array, targets: Floats, progress: Progress) -> Floats:
    """Ridge regression by conjugate gradients, on all axes at once; SciPy's solvers take one at a time."""
    transposed = averaging.T.tocsr()
    # Buckets that no word uses keep this noise, so two unseen codes never share a vector.
    noise = np.random.default_rng(0).standard_normal((averaging.shape[1], targets.shape[1]), np.float32)
    solution: Floats = noise * np.float32(_SEED_NOISE)
    scale = (1 / (transposed.multiply(transposed).sum(axis=1) + _RIDGE)).astype(np.float32)[:, None]
    residual = transposed @ (targets - averaging @ solution)
    direction = scale * residual
    energy = np.vdot(residual, direction)
    for _ in progress(range(_FIT_STEPS), "Fitting subwords"):
        pushed = transposed @ (averaging @ direction) + _RIDGE * direction
        step = energy / np.vdot(direction, pushed)
        solution += step * direction
        residual -= step * pushed
        scaled = scale * residual
        energy, previous = np.vdot(residual, scaled), energy
        direction = scaled + energy / previous * direction
    return solution
