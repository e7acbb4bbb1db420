"""Taking the word distances of posts to their candidates, and keeping the pairs that may still match."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import Doubles, Flags, Floats, Longs, hot_kernel, kernel
from newsecho.retrieval.queries import Queries, distinct_words, dot
from newsecho.scoring.candidates import Candidates
from newsecho.scoring.clouds import compare, post_cloud
from newsecho.scoring.conflicts import post_names
from newsecho.scoring.feature_table import FEATURE_COUNT, WMD
from newsecho.scoring.features import add_distances, is_sibling, most_gain, unmarked_terms
from newsecho.text.numbering import used_words
from newsecho.transport.clouds import CloudPairs, Clouds
from newsecho.window.window import Window, WindowArrays

# Words, offsets and weights, as in `Clouds`.
_Flat = tuple[Longs, Longs, Doubles]
# Features are rounded to single precision, so a pair is outranked only by more than this.
_ROUNDING = 1e-3


class PruneBounds(NamedTuple):
    """A pair is kept while its features, so weighted, may add up to `least` and be among its post's `wanted` best."""

    weights: Doubles
    least: float
    wanted: int
    # Rows whose pairs are all kept.
    exempt: Flags


class Compared(NamedTuple):
    """What is left of the candidates after pruning."""

    # Which of the candidates' slots are kept, and those pairs' clouds, row by row.
    kept: Flags
    clouds: CloudPairs
    # How many were dropped for a better pair, rather than for the threshold.
    outranked: int


def compare_pairs(
    window: Window,
    queries: Queries,
    names: list[str],
    candidates: Candidates,
    by_idf: bool,
    bounds: PruneBounds | None = None,
) -> Compared:
    """Completes the kept pairs' features in place. `names` are the batch's words. With no bounds, all are kept."""
    bounds = bounds or _no_bounds(candidates)
    kept, outranked, own, leads, costs = _compare(window.arrays(), queries, candidates, by_idf, bounds, True)
    clouds = CloudPairs(_clouds(names, *own), _clouds(window.leads.vocabulary.names, *leads), *costs)
    return Compared(kept, clouds, outranked)


def complete_features(window: Window, queries: Queries, candidates: Candidates, by_idf: bool) -> Floats:
    """The same for all pairs, where the features alone are wanted."""
    _compare(window.arrays(), queries, candidates, by_idf, _no_bounds(candidates), False)
    return candidates.features


def _clouds(names: list[str], words: Longs, offsets: Longs, weights: Doubles) -> Clouds:
    return Clouds(*used_words(names, words), offsets, weights)


def _no_bounds(candidates: Candidates) -> PruneBounds:
    return PruneBounds(np.zeros(FEATURE_COUNT), 0.0, 1, np.ones(len(candidates.posts), np.bool_))


@kernel
def _compare(
    window: WindowArrays, queries: Queries, candidates: Candidates, by_idf: bool, bounds: PruneBounds, with_clouds: bool
) -> tuple[Flags, int, _Flat, _Flat, tuple[Floats, Longs]]:
    kept, outranked, place_of_term = np.zeros(candidates.slots.shape, np.bool_), 0, unmarked_terms(window)
    # Each list starts with an empty row, which gives numba its type and the offsets their 0.
    own_words, lead_words = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    own_weights, lead_weights, all_costs = [np.empty(0)], [np.empty(0)], [np.empty(0, np.float32)]
    for row, post in enumerate(candidates.posts):
        words, cloud = distinct_words(queries, post)[0], post_cloud(queries, post, by_idf)
        own_names = post_names(window, queries, post, words)
        # What the best pairs so far are sure to score, the lowest first.
        floors = np.full(bounds.wanted, -np.inf)
        for column, slot in enumerate(candidates.slots[row]):
            if slot < 0:
                break
            pair = candidates.features[row, column]
            most = dot(pair, bounds.weights) + most_gain(queries, words, pair, bounds.weights) + _ROUNDING
            if most < max(floors[0], bounds.least) and not bounds.exempt[row]:
                outranked += most >= bounds.least
                continue
            lead, weights, costs = compare(window, cloud, slot, by_idf)
            # Only a link brings a pair with no words to compare.
            if costs.size:
                add_distances(
                    window, queries, words, own_names, slot, (cloud.weights, weights, costs), place_of_term, pair
                )
            most = dot(pair, bounds.weights)
            kept[row, column] = bounds.exempt[row] or most >= bounds.least
            # A story gives one match, so it may hold only one of the floors.
            if not is_sibling(window, candidates.slots[row], column):
                _raise_floors(floors, float(most), bounds.weights[WMD], pair[WMD], costs)
            if kept[row, column] and with_clouds:
                own_words.append(cloud.words)
                own_weights.append(cloud.weights)
                lead_words.append(lead)
                lead_weights.append(weights)
                all_costs.append(costs.ravel())
    own, leads = (*_joined(own_words), _joined(own_weights)[0]), (*_joined(lead_words), _joined(lead_weights)[0])
    return kept, outranked, own, leads, _joined(all_costs)


@hot_kernel
def _raise_floors(floors: Doubles, most: float, wmd_weight: float, rwmd: float, costs: Floats) -> None:
    """Take in what a pair is sure to score, given its sum with RWMD for WMD."""
    costliest = np.float32(0)
    for cost in costs.flat:
        costliest = max(costliest, cost)
    # No plan costs more than its costliest move.
    floors[0] = max(floors[0], most + wmd_weight * (costliest - rwmd))
    for place in range(1, len(floors)):
        if floors[place] < floors[place - 1]:
            floors[place - 1], floors[place] = floors[place], floors[place - 1]


@kernel
def _joined(rows: list[NDArray[Any]]) -> tuple[NDArray[Any], Longs]:
    """The rows end to end, and where each ends."""
    ends, end = np.empty(len(rows), np.int64), 0
    for place, row in enumerate(rows):
        end = ends[place] = end + len(row)
    joined = np.empty(end, rows[0].dtype)
    for place, row in enumerate(rows):
        part = joined[ends[place] - len(row) :]
        for column in range(len(row)):
            part[column] = row[column]
    return joined, ends
