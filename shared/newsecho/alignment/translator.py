"""The news model's word for a word of another language or space."""

from collections.abc import Callable, Sequence

import faiss
import numpy as np

from newsecho.alignment.neighbours import hubness, nearest_less_penalty
from newsecho.core.arrays import Floats, Longs, unit_rows
from newsecho.vectors.cache import cached_array
from newsecho.vectors.model import Model

# Translations are chosen among this many words, whose hubness is measured against that many of the other side.
TARGET_WORDS, HUBNESS_WORDS = 30_000, 5000
_CACHED_WORDS = 500_000
# Of two near-synonyms, an article is likelier to use the commoner.
_RARITY_PENALTY, _RANK_SMOOTHING = 0.06, 300


def penalties(targets: Floats, sources: Floats) -> Floats:
    """What CSLS takes off each target, commonest first, and a little more off the rare ones."""
    rarity = np.log1p(np.arange(len(targets), dtype=np.float32) / _RANK_SMOOTHING)
    return (hubness(targets, sources) + _RARITY_PENALTY * rarity).astype(np.float32)


class Translator:
    """Translates into the model's words of those `rows`, which come commonest first.

    `sources` gives the other side's commonest words as vectors of the model's space. It is called only if the cache
    has nothing under `key`.
    """

    def __init__(self, model: Model, rows: Longs, sources: Callable[[], Floats], key: str, least_cosine: float) -> None:
        self._rows = rows[model.in_table(rows)][:TARGET_WORDS]
        self._targets = unit_rows(model.table[self._rows])
        self._least_cosine = least_cosine
        self._found: dict[str, int] = {}
        name = f"penalties-v1-{model.fingerprint}-{key}"
        stored = cached_array(name, lambda: penalties(self._targets, unit_rows(sources())))
        self._best = nearest_less_penalty(self._targets, stored)

    def translate(self, words: Sequence[str], vectors: Floats) -> Longs:
        """Each word's translation as a row of the model, or -1 if no word is near enough."""
        # Another thread may start a new cache meanwhile.
        found = self._found = self._found if len(self._found) < _CACHED_WORDS else {}
        if new := [place for place, word in enumerate(words) if word not in found]:
            queries = unit_rows(vectors[new])
            # In a forked worker, FAISS would wait for ever on its parent's threads.
            threads = faiss.omp_get_max_threads()
            faiss.omp_set_num_threads(1)
            best = self._best(queries)
            faiss.omp_set_num_threads(threads)
            is_near = np.einsum("wd,wd->w", queries, self._targets[best]) >= self._least_cosine
            rows = np.where(is_near, self._rows[best], -1).tolist()
            found.update(zip([words[place] for place in new], rows, strict=True))
        return np.fromiter(map(found.__getitem__, words), np.int64, len(words))
