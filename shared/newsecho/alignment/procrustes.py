"""The orthogonal matrix that best carries paired vectors onto each other."""

import numpy as np

from newsecho.alignment.neighbours import mutual_pairs
from newsecho.arrays import Floats, Longs, unit_rows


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
