import math
import random

import numpy as np
import pytest
import scipy.optimize
from gensim.models import KeyedVectors

from newsecho import NewsechoError, distance
from newsecho.core.errors import SolveError
from newsecho.transport import solver
from newsecho.transport.solver import relax, solve, word_costs


def linear_programme(left, right, costs):
    rows, columns = costs.shape
    sums = np.vstack([np.kron(np.eye(rows), np.ones(columns)), np.kron(np.ones(rows), np.eye(columns))])
    return scipy.optimize.linprog(costs.ravel(), A_eq=sums, b_eq=np.concatenate([left, right])).fun


@pytest.mark.parametrize("seed", range(40))
def test_wmd_is_the_optimum_and_rwmd_bounds_it(seed):
    draw = np.random.default_rng(seed)
    sizes = draw.integers(1, 15), draw.integers(1, 41)
    left, right = (draw.dirichlet(np.ones(size)) for size in sizes)
    one, other = (draw.normal(size=(size, 37)).astype(np.float32) / 6 for size in sizes)
    wmd, plan = solve(left, right, word_costs(one, other))
    plain_costs = np.linalg.norm(one[:, None].astype(float) - other, axis=2)
    assert wmd == pytest.approx(linear_programme(left, right, plain_costs), abs=1e-5)
    assert np.allclose(plan.sum(axis=1), left)
    assert np.allclose(plan.sum(axis=0), right)
    assert relax(left, right, word_costs(one, other)).rwmd <= wmd + 1e-9


def test_distance_equals_gensims(model):
    words = ["flood", "river", "storm", "bank", "rates", "vacina", "eleição", "governdor", "comet", "strike", "g20"]
    vectors = KeyedVectors(model.dim)
    vectors.add_vectors(words, model.vectors(words))
    draw = random.Random(0)
    for _ in range(60):
        first, second = draw.choices(words, k=draw.randint(2, 8)), draw.choices(words, k=draw.randint(2, 20))
        ours = distance(" ".join(first), " ".join(second), model, "tf")
        assert ours.wmd == pytest.approx(vectors.wmdistance(first, second), abs=1e-5)
        assert sum(move.mass * move.cost for move in ours.plan) == pytest.approx(ours.wmd, abs=1e-5)


def test_idf_gives_rare_words_more_mass(model):
    masses = {move.post_word: move.mass for move in distance("people tsunami", "wave", model).plan}
    assert masses["tsunami"] > 2 * masses["people"]


def test_equal_clouds_are_no_distance_apart(toy_model):
    model = toy_model({"enchente": (1, 2), "cheia": (2, 4)})
    assert distance("enchente", "enchente enchente", model).wmd == 0
    assert distance("enchente", "cheia", model).wmd == 0


@pytest.mark.parametrize("bad", [(0, 0), (math.nan, 1), (math.inf, 1)])
def test_a_word_with_a_bad_vector_is_dropped_and_named(toy_model, bad):
    model = toy_model({"flood": (1, 0), "comet": (0, 1), "void": bad})
    result = distance("flood void", "comet", model)
    assert (result.wmd, result.dropped) == (pytest.approx(math.sqrt(2)), ("void",))
    with pytest.raises(NewsechoError, match=r"first text .* knows none of its words"):
        distance("void", "comet", model)


def test_scale_follows_the_models_choice(toy_model):
    vectors = {"flood": (3, 0), "comet": (0, 4)}
    unit, raw = toy_model(vectors), toy_model(vectors, unit=False)
    assert distance("flood", "comet", unit).wmd == pytest.approx(1.414, abs=1e-3)
    assert distance("flood", "comet", raw).wmd == pytest.approx(5)
    assert unit.fingerprint != raw.fingerprint


def test_two_words_against_hundreds():
    left, right = np.full(2, 1 / 2, np.float32), np.full(292, 1 / 292, np.float32)
    assert solve(left, right, np.ones((2, 292), np.float32))[0] == pytest.approx(1)


@pytest.mark.parametrize(("weight", "cost"), [(0.5, math.nan), (0.0, 1.0), (math.nan, 1.0)])
def test_an_unsolvable_problem_is_an_error(weight, cost):
    costs = np.array([[cost, cost], [1, 1]], np.float32)
    with pytest.raises(SolveError):
        solve(np.full(2, weight), np.full(2, weight), costs)


def test_running_out_of_steps_is_an_error(monkeypatch):
    monkeypatch.setattr(solver, "MAX_STEPS", 50)
    with pytest.raises(SolveError):
        solve(np.full(20, 1 / 20), np.full(300, 1 / 300), np.random.default_rng(0).random((20, 300), np.float32))


def test_a_text_past_the_limit_is_refused(model):
    with pytest.raises(NewsechoError, match="limit is 3,000"):
        distance(" ".join(model.words[500:5000]), "flood", model)
