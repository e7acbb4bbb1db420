import importlib.util
import platform
import random

import pytest

from newsecho.offline.evaluation.measures import mean_measures

NAMES = ("hit_at_1", "mrr", "p_at_5", "p_at_10")


def test_a_worked_example_with_a_tie_and_a_query_without_results():
    run = {"first": {"a": 3, "b": 2, "c": 1}, "tied": {"a": 1, "b": 1}, "unlabelled": {"a": 1}}
    relevant = {"first": {"a", "c", "unranked"}, "tied": {"a"}, "missing": {"a"}}
    assert mean_measures(run, relevant, *NAMES) == pytest.approx(
        {"hit_at_1": 1 / 3, "mrr": 1.5 / 3, "p_at_5": 3 / 15, "p_at_10": 3 / 30}
    )
    assert mean_measures(run, {}, "mrr") == {"mrr": None}


@pytest.mark.xfail(
    platform.machine() == "aarch64" and not importlib.util.find_spec("ir_measures"),
    reason="trec_eval's binding has no wheel for Linux on arm64",
    run=False,
)
def test_random_rankings_with_ties_and_near_ties_score_as_in_trec_eval():
    import ir_measures

    oracles = dict(zip(NAMES, map(ir_measures.parse_measure, ["Success@1", "RR", "P@5", "P@10"]), strict=True))
    draw, ids = random.Random(0), [*map(str, range(20)), "a", "B", "é", "字"]
    for _ in range(300):
        found = draw.sample(ids, draw.randint(1, len(ids)))
        run = {"q": {name: draw.randint(-3, 3) + draw.choice([0, 0, 1e-10, 1e-3]) for name in found}}
        wanted = set(draw.sample(ids, draw.randint(1, 8)))
        expected = ir_measures.calc_aggregate(oracles.values(), {"q": dict.fromkeys(wanted, 1)}, run)
        assert mean_measures(run, {"q": wanted}, *NAMES) == pytest.approx(
            {name: expected[oracle] for name, oracle in oracles.items()}
        )
