"""A multimap from 64-bit hashes to offsets, in 16 bytes an entry."""

from collections.abc import Sequence

import numpy as np

# Not from `newsecho.core.arrays`, which loads the compiler.
Longs = np.ndarray[tuple[int, ...], np.dtype[np.int64]]


class HashRuns:
    """Sorted runs that are merged as they grow, as in a log-structured tree."""

    def __init__(self) -> None:
        # Each run is its hashes and their offsets. Older runs come first and are longer.
        self._runs: list[tuple[Longs, Longs]] = []

    def add(self, ids: Sequence[str], given: Sequence[int]) -> None:
        """Keep each offset under the hash of the id at its place."""
        hashes, offsets = _hashes(ids), np.asarray(given, np.int64)
        while True:
            order = hashes.argsort(kind="stable")
            hashes, offsets = hashes[order], offsets[order]
            if not self._runs or len(self._runs[-1][0]) > 2 * len(hashes):
                break
            hashes, offsets = map(np.append, self._runs.pop(), (hashes, offsets))
        self._runs.append((hashes, offsets))

    def find(self, ids: Sequence[str]) -> dict[int, list[int]]:
        """For the place of each id that is kept: its offsets, lowest first."""
        hashes = _hashes(ids)
        order = hashes.argsort()
        hashes = hashes[order]
        places, offsets = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for run_hashes, run_offsets in self._runs:
            starts = run_hashes.searchsorted(hashes)
            hits = np.flatnonzero(run_hashes.take(starts, mode="clip") == hashes)
            counts = run_hashes.searchsorted(hashes[hits], "right") - starts[hits]
            places.append(order[hits].repeat(counts))
            offsets.append(
                run_offsets[(starts[hits] - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())]
            )
        found: dict[int, list[int]] = {}
        all_places, all_offsets = np.concatenate(places), np.concatenate(offsets)
        order = all_offsets.argsort()
        for place, offset in zip(all_places[order].tolist(), all_offsets[order].tolist(), strict=True):
            found.setdefault(place, []).append(offset)
        return found


def _hashes(ids: Sequence[str]) -> Longs:
    return np.fromiter(map(hash, ids), np.int64, len(ids))
