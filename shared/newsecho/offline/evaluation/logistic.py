"""Logistic regression with limits on chosen weights, which scikit-learn's lacks."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy.optimize
import scipy.special

from newsecho.core.arrays import Doubles, Flags, Floats
from newsecho.scoring.calibration import Linear

# On standardised features, as if each weight had a standard normal prior.
_PENALTY = 1.0
# A feature that barely varies in the labels must not get a huge weight.
_LEAST_SCALE = 0.02


def fit_logistic(
    values: Floats | Doubles,
    labels: Flags,
    names: Sequence[str],
    at_most: Mapping[str, float] | None = None,
    at_least: Mapping[str, float] | None = None,
) -> Linear:
    """Ridge-penalised weights for rows × `names` of values. `at_most` and `at_least` have limits by name."""
    means, scales = (
        values.mean(axis=0, dtype=np.float64),
        np.maximum(values.std(axis=0, dtype=np.float64), _LEAST_SCALE),
    )
    standard = np.column_stack([(values - means) / scales, np.ones(len(values))])
    penalties = np.append(np.full(len(names), _PENALTY), 1e-6)

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        odds = standard @ weights
        total = np.logaddexp(0, odds).sum() - odds[labels].sum() + penalties @ weights**2 / 2
        return total, (scipy.special.expit(odds) - labels) @ standard + penalties * weights

    limits = np.append(np.array([(at_most or {}).get(name, np.inf) for name in names]) * scales, np.inf)
    floors = np.append(np.array([(at_least or {}).get(name, -np.inf) for name in names]) * scales, -np.inf)
    bounds = scipy.optimize.Bounds(floors, limits)
    fitted = scipy.optimize.minimize(loss, np.clip(0, floors, limits), jac=True, method="L-BFGS-B", bounds=bounds).x
    weights = fitted[:-1] / scales
    return Linear(float(fitted[-1] - weights @ means), dict(zip(names, weights.tolist(), strict=True)))
