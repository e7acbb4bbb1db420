"""The distance between two texts."""

from collections import Counter
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np

from newsecho.core.arrays import Floats, nonzero_rows
from newsecho.core.errors import InputError
from newsecho.core.records import WordPair
from newsecho.core.settings import Weighting
from newsecho.text.idf import general_idf
from newsecho.text.tokenizer import Tokenizer
from newsecho.transport.clouds import CloudPairs, Clouds
from newsecho.transport.solver import relax, solve, word_costs
from newsecho.vectors.loading import DEFAULT_MODEL, load_model
from newsecho.vectors.model import Model

# Time grows with the cube of this, and memory with its square.
MAX_DISTINCT_WORDS = 3000

_tokenize = Tokenizer()


class Distance(msgspec.Struct, frozen=True):
    """WMD between two texts, its lower bound, and the plan's moves, the heaviest first."""

    wmd: float
    rwmd: float
    plan: tuple[WordPair, ...]
    # Words left out because the model has no vector for them.
    dropped: tuple[str, ...]


def distance(
    first: str, second: str, model: str | Path | Model = DEFAULT_MODEL, weights: Weighting = "idf"
) -> Distance:
    """Measure the exact Word Mover's Distance between two texts.

    Args:
        first: One text.
        second: The other.
        model: As in `Matcher`. A name is loaded on each call, so for many pairs pass the result of `load_model`.
        weights: "idf" weighs a word by how rare it is in general use, and "tf" by its count alone.

    Returns:
        An object with `wmd`, its lower bound `rwmd`, the `plan` of moves between words, heaviest first, and the
        words that were `dropped` for having no vector.

    Raises:
        InputError: If a text has no word to compare, or over 3,000 distinct ones.
    """
    if weights not in get_args(Weighting):
        raise InputError(f"weights is tf or idf, not {weights!r}.")
    if not isinstance(model, Model):
        model = load_model(model)
    left, left_vectors, left_dropped = _embed(first, "first", model, weights)
    right, right_vectors, right_dropped = _embed(second, "second", model, weights)
    costs = word_costs(left_vectors, right_vectors)
    wmd, plan = solve(left.weights, right.weights, costs)
    rwmd = min(relax(left.weights, right.weights, costs).rwmd, wmd)
    moves = CloudPairs(left, right, costs.ravel(), np.array([0, costs.size])).explain({0: plan})[0]
    return Distance(wmd, rwmd, moves, (*left_dropped, *right_dropped))


def _embed(text: str, which: str, model: Model, weighting: Weighting) -> tuple[Clouds, Floats, list[str]]:
    if not isinstance(text, str):
        raise InputError(f"The {which} text must be a string, not {type(text).__name__}.")
    counts = Counter(_tokenize(text))
    if len(counts) > MAX_DISTINCT_WORDS:
        raise InputError(f"The {which} text has {len(counts):,} distinct words; the limit is {MAX_DISTINCT_WORDS:,}.")
    vectors = model.vectors(list(counts))
    known = nonzero_rows(vectors)
    words = [word for word, has_vector in zip(counts, known, strict=True) if has_vector]
    if not words:
        cause = "the model knows none of its words" if counts else "it has only stop words, links or symbols"
        raise InputError(f"The {which} text has nothing to compare: {cause}.")
    weights = np.array([counts[word] for word in words], np.float64)
    if weighting == "idf":
        weights *= general_idf(model.surprisal(model.rows(words)))
    cloud = Clouds(words, np.arange(len(words), dtype=np.int32), np.array([0, len(words)]), weights / weights.sum())
    return cloud, vectors[known], sorted(counts.keys() - set(words))
