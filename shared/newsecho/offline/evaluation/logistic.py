"""Logistic regression with limits on chosen weights and a prior to start from, which scikit-learn's lacks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy.optimize
import scipy.special

from newsecho.core.arrays import Doubles, Flags, Floats, Longs
from newsecho.scoring.calibration import Linear

# A feature that barely varies in the labels must not get a huge weight.
_LEAST_SCALE = 0.02
_INTERCEPT_PENALTY = 1e-6
Limits = Mapping[str, tuple[float, float]]


class Rows(NamedTuple):
    """What to fit on. `values` is rows × features. Each group of rows, numbered from 0, has an intercept of its own."""

    values: Floats | Doubles
    labels: Flags
    weights: Doubles
    groups: Longs | None = None


def fit_logistic(
    rows: Rows, names: Sequence[str], limits: Limits | None = None, penalty: float = 1.0, prior: Linear | None = None
) -> Linear:
    """Weights within their `limits`, and the groups' mean intercept.

    A ridge `penalty` on the standardised features draws the weights towards the prior's, or else towards 0.
    """
    means = np.average(rows.values, axis=0, weights=rows.weights).astype(np.float64)
    scales = np.maximum(np.sqrt(np.average((rows.values - means) ** 2, axis=0, weights=rows.weights)), _LEAST_SCALE)
    groups = np.zeros(len(rows.labels), np.int64) if rows.groups is None else rows.groups
    standard = np.column_stack([(rows.values - means) / scales, np.eye(groups.max() + 1)[groups]])
    count = len(names)
    centre, penalties = np.zeros(standard.shape[1]), np.full(standard.shape[1], _INTERCEPT_PENALTY)
    penalties[:count] = penalty
    if prior:
        centre[:count] = prior.vector(tuple(names)) * scales
        centre[count:] = prior.log_odds(means, tuple(names))
        # Labels that are all right, or all wrong, would otherwise drive the intercept to infinity.
        penalties[count:] = 1.0
    lower, upper = np.full((2, standard.shape[1]), [[-np.inf], [np.inf]])
    for place, name in enumerate(names):
        lower[place], upper[place] = np.multiply((limits or {}).get(name, (-np.inf, np.inf)), scales[place])

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        odds, away = standard @ weights, weights - centre
        total = rows.weights @ (np.logaddexp(0, odds) - odds * rows.labels) + penalties @ away**2 / 2
        return float(total), (rows.weights * (scipy.special.expit(odds) - rows.labels)) @ standard + penalties * away

    start, bounds = np.clip(centre, lower, upper), scipy.optimize.Bounds(lower, upper)
    fitted = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}).x
    weights = fitted[:count] / scales
    return Linear(float(fitted[count:].mean() - weights @ means), dict(zip(names, weights.tolist(), strict=True)))
