"""Measures of rankings, as trec_eval defines them."""

from collections.abc import Callable, Mapping, Set

import numpy as np

# The last rank that P@k reads.
DEEPEST_CUT = 10
# Each takes the ranks of one query's relevant results, counted from 1, in rising order.
_MEASURES: dict[str, Callable[[list[int]], float]] = {
    "hit_at_1": lambda ranks: float(1 in ranks),
    "mrr": lambda ranks: 1 / ranks[0] if ranks else 0.0,
    "p_at_5": lambda ranks: sum(rank <= 5 for rank in ranks) / 5,
    "p_at_10": lambda ranks: sum(rank <= DEEPEST_CUT for rank in ranks) / DEEPEST_CUT,
}


def mean_measures(
    run: Mapping[str, Mapping[str, float]], relevant: Mapping[str, Set[str]], *names: str
) -> dict[str, float | None]:
    """The named measures' means over all the labelled queries. One that has no results counts as 0."""
    ranks = [_relevant_ranks(run.get(query, {}), wanted) for query, wanted in relevant.items()]
    return {name: sum(map(_MEASURES[name], ranks)) / len(ranks) if ranks else None for name in names}


def _relevant_ranks(scores: Mapping[str, float], wanted: Set[str]) -> list[int]:
    # trec_eval compares scores in single precision, and breaks a tie in favour of the greater id.
    ranking = sorted(zip(np.array(list(scores.values()), np.float32).tolist(), scores, strict=True), reverse=True)
    return [rank for rank, (_, found) in enumerate(ranking, 1) if found in wanted]
