import numpy as np
import pytest
from scipy.stats import ortho_group

from newsecho.alignment.mapping import Centre
from newsecho.alignment.space import Space
from newsecho.offline.alignment.fitting import fit_unsupervised, objection
from newsecho.offline.alignment.procrustes import orthogonalised
from newsecho.offline.settings import UnsupervisedSettings
from tests.alignment.spaces import WORDS, meanings, share_right, space


@pytest.mark.parametrize(("direction", "dim"), [("forward", 16), ("backward", 24)])
def test_self_learning_finds_the_turn_whatever_the_order_of_words(direction, dim):
    source, target = space("s", meanings(0), 1), space("t", meanings(0), 2, dim=dim)
    shuffled = Space(target.words, target.vectors[np.random.default_rng(0).permutation(WORDS)])
    alignment = fit_unsupervised(source, shuffled, UnsupervisedSettings(direction=direction, epochs=0))
    assert objection(alignment.quality) is None
    assert share_right(alignment.mapping, source, target) > 0.95


@pytest.mark.parametrize("start", ["self-learning", "identity", "random"])
@pytest.mark.parametrize("centring", [True, False])
def test_unrelated_spaces_do_not_converge(start, centring):
    source, target = space("s", meanings(0), 1), space("t", meanings(1), 2)
    alignment = fit_unsupervised(source, target, UnsupervisedSettings(start, epochs=0), centring=centring)
    assert "did not converge" in objection(alignment.quality)


def test_adversarial_training_alone_improves_a_poor_matrix():
    pytest.importorskip("torch")
    from newsecho.offline.alignment.adversarial import Game

    vectors = space("s", meanings(0), 1).vectors
    sources = Centre.of(vectors).remove(vectors)
    turn = ortho_group.rvs(16, random_state=0).astype(np.float32)
    start = orthogonalised(turn + np.random.default_rng(0).normal(0, 0.25, turn.shape))
    game = Game(start, sources, sources @ turn, seed=0)

    def mean_cosine(matrix):
        return (sources @ matrix * (sources @ turn)).sum(axis=1).mean()

    assert mean_cosine(start) < 0.75
    assert max(mean_cosine(orthogonalised(game.train_epoch(100, 0.01))) for _ in range(3)) > 0.9


def test_the_orthogonality_update_draws_singular_values_to_one():
    torch = pytest.importorskip("torch")
    from newsecho.offline.alignment.adversarial import keep_orthogonal

    matrix = torch.tensor(np.random.default_rng(0).normal(0, 0.3, (6, 9)))
    expected = orthogonalised(matrix.numpy())
    for _ in range(1000):
        matrix = keep_orthogonal(matrix, beta=0.01)
    np.testing.assert_allclose(matrix, expected, atol=1e-4)
