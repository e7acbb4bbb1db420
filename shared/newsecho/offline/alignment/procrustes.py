"""The orthogonal matrix that best carries paired vectors onto each other, and self-learning with it."""

import numpy as np

from newsecho.alignment.neighbours import hubness, mutual_pairs
from newsecho.core.arrays import Floats, Longs, unit_rows


def procrustes(sources: Floats, targets: Floats) -> Floats:
    """The W that minimises ‖sources · W − targets‖: UVᵀ, from the SVD of sourcesᵀ · targets."""
    return orthogonalised(sources.T @ targets)


def orthogonalised(matrix: Floats) -> Floats:
    """The nearest matrix whose rows or columns, whichever are fewer, are orthonormal."""
    left, _, right = np.linalg.svd(matrix.astype(np.float64), full_matrices=False)
    nearest: Floats = (left @ right).astype(np.float32)
    return nearest


def refine(matrix: Floats, sources: Floats, targets: Floats, rounds: int) -> tuple[Floats, Longs]:
    """Refit on mutual nearest neighbours under CSLS, until they settle. Also gives the last pairs."""
    pairs = np.empty((0, 2), np.int64)
    for _ in range(rounds):
        previous, pairs = pairs, mutual_pairs(unit_rows(sources @ matrix), targets)
        if np.array_equal(previous, pairs):
            break
        matrix = procrustes(sources[pairs[:, 0]], targets[pairs[:, 1]])
    return matrix, pairs


_WORDS = 2500
# Each word picks its partner from this share of the other space. The noise lets a poor start escape.
_SCHEDULE = ((0.1, 120), (0.2, 40), (0.4, 15), (1.0, 5))
_GROUPS = 8


def self_learned(sources: Floats, targets: Floats, random: np.random.Generator) -> Floats:
    """Both spaces are unit rows, commonest word first."""
    size = min(len(sources), len(targets), _WORDS)
    sources, targets = sources[:size], targets[:size]
    left, right = _profiles(sources), _profiles(targets)
    matrix = _refit(sources, targets, left, right, _SCHEDULE[0][0], random)
    for share, rounds in _SCHEDULE:
        for _ in range(rounds):
            matrix = _refit(sources, targets, unit_rows(sources @ matrix), targets, share, random)
    return matrix


def _profiles(vectors: Floats) -> Floats:
    """For each word, its sorted similarities to the rest. No rotation of the space changes them."""
    axes, strengths, _ = np.linalg.svd(vectors, full_matrices=False)
    profiles = unit_rows(np.sort((axes * strengths) @ axes.T, axis=1))
    return unit_rows(profiles - profiles.mean(axis=0))


def _refit(
    sources: Floats, targets: Floats, left: Floats, right: Floats, share: float, random: np.random.Generator
) -> Floats:
    """Procrustes on the partners that words pick, both ways, when compared as `left` and `right`."""
    forward, backward = _partners(left, right, share, random), _partners(right, left, share, random)
    return procrustes(np.vstack([sources, sources[backward]]), np.vstack([targets[forward], targets]))


def _partners(words: Floats, others: Floats, share: float, random: np.random.Generator) -> Longs:
    """Each word's best by CSLS among a random share of the others."""
    offered = max(round(share * len(others)), 1)
    penalty = hubness(others, words[random.choice(len(words), offered, replace=False)]) / 2
    partners = np.empty(len(words), np.int64)
    for group in np.array_split(random.permutation(len(words)), _GROUPS):
        choice = random.choice(len(others), offered, replace=False)
        partners[group] = choice[(words[group] @ others[choice].T - penalty[choice]).argmax(axis=1)]
    return partners
