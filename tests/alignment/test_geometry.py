import numpy as np
import pytest
import scipy.linalg

from newsecho.alignment import neighbours
from newsecho.alignment.space import Space
from newsecho.offline.alignment.fitting import fit_mapping
from newsecho.offline.alignment.precision import hold_out, precision_at_1
from newsecho.offline.alignment.procrustes import procrustes
from tests.alignment.spaces import WORDS, meanings, share_right, space

TRUE_PAIRS = np.column_stack([np.arange(WORDS)] * 2)


def csls_by_the_formula(sources, targets):
    cosines = sources.astype(np.float64) @ targets.T
    of_source, of_target = (np.sort(each, axis=1)[:, -10:].mean(axis=1) for each in (cosines, cosines.T))
    return 2 * cosines - of_source[:, None] - of_target


def test_procrustes_agrees_with_scipy():
    sources, targets = np.random.default_rng(0).normal(size=(2, 80, 12)).astype(np.float32)
    expected, _ = scipy.linalg.orthogonal_procrustes(sources, targets)
    np.testing.assert_allclose(procrustes(sources, targets), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("bounding_words", [10, 100, 4000])
def test_pruned_csls_equals_the_formula(monkeypatch, seed, bounding_words):
    monkeypatch.setattr(neighbours, "_BOUNDING_WORDS", bounding_words)
    sources, targets = (space("w", meanings(seed), seed, noise=noise).vectors for noise in (0.1, 1))
    expected = csls_by_the_formula(sources, targets).argmax(axis=1)
    assert (expected != (sources @ targets.T).argmax(axis=1)).any()
    np.testing.assert_array_equal(neighbours.csls_nearest(sources[::3], sources, targets), expected[::3])


def test_no_queries_against_a_large_space_find_nothing():
    base = np.ones((20_000, 8), np.float32)
    assert neighbours.nearest(base[:0], base, 10)[1].shape == (0, 10)


def test_mutual_pairs_equal_the_formula():
    sources, targets = (space("w", meanings(0), 0, noise=noise).vectors for noise in (0.1, 1))
    scores = csls_by_the_formula(sources, targets[:400])
    expected = [[row, best] for row, best in enumerate(scores.argmax(axis=1)) if scores[:, best].argmax() == row]
    assert neighbours.mutual_pairs(sources, targets[:400]).tolist() == expected


@pytest.mark.parametrize("centring", [True, False])
@pytest.mark.parametrize("dims", [(16, 16), (16, 24), (24, 16)])
def test_mapped_vectors_land_on_the_targets_own(dims, centring):
    source, target = space("s", meanings(0), 1, dim=dims[0]), space("t", meanings(0), 2, dim=dims[1])
    mapping = fit_mapping(source, target, TRUE_PAIRS[:100], centring=centring)
    mapped = mapping.apply(np.vstack([3 * source.vectors, np.zeros((1, dims[0]), np.float32)]))
    assert (mapped[:-1] * target.vectors).sum(axis=1).min() > 0.98
    np.testing.assert_allclose(np.linalg.norm(mapped, axis=1), [1] * WORDS + [0], atol=1e-5)
    assert share_right(mapping, source, target) > 0.99


def test_held_out_words_are_common_unseen_and_the_same_in_another_model():
    words = [f"w{row}" for row in range(8000)]
    pairs = np.array([(row, translation) for row in range(8000) for translation in (1, 2)])
    training, testing = hold_out(pairs, Space(words, np.empty((8000, 0))))
    assert not set(training[:, 0]) & set(testing[:, 0])
    assert len(training) + len(testing) == len(pairs)
    assert testing[:, 0].max() < 6500
    assert 1200 < len(set(testing[:, 0])) < 1400
    reordered = words[6499::-1] + words[6500:]
    _, again = hold_out(pairs, Space(reordered, np.empty((8000, 0))))
    assert {reordered[row] for row in again[:, 0]} == {words[row] for row in testing[:, 0]}


def test_precision_counts_words_and_accepts_any_listed_translation():
    source, target = space("s", meanings(0), 1), space("t", meanings(0), 2)
    mapping = fit_mapping(source, target, TRUE_PAIRS)
    precision = precision_at_1(mapping, source, target, np.array([(0, 9), (0, 0), (1, 1), (2, 9), (3, 9)]))
    assert (precision.words, precision.csls, precision.cosine) == (4, 0.5, 0.5)
