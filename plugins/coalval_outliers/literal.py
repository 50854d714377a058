"""The paper's own score: a row's D-value when a subsample is worth the determinant of its covariance.

With z = (1, x), that worth is det(Σ zzᵀ) / (t (t − 1)^p) for t rows and p columns. By the Cauchy-Binet formula,
det(Σ zzᵀ) is a sum over all sets of p + 1 rows, and the sets that hold a row make up its leverage's share.
"""

import numpy as np

import coalval as cv


def relative_values(leverage: cv.Array, columns: int, prior: cv.Prior) -> dict[str, cv.Array]:
    """Each row's value, gain and loss, as multiples of the determinant of all the rows' covariance."""
    n = len(leverage)
    if (weights := cv.size_weights(prior, n)) is None:
        raise cv.CoalvalError(f"Outliers need a prior that depends on size alone, and {prior} does not.")
    sizes = np.arange(n + 1)
    log_scale = -np.log(np.maximum(sizes, 1) / n) - columns * np.log(np.maximum(sizes - 1, 1) / (n - 1))
    without, beside = _log_chances(n - 1, columns + 1), _log_chances(n - 1, columns)
    # Each size's mean marginal is (1 − leverage) × diluted + leverage × added.
    diluted = np.exp(without + log_scale[1:]) - np.exp(without + log_scale[:-1])
    added = np.exp(beside + log_scale[1:])
    return {
        name: (1 - leverage) * (weights[name] @ diluted) + leverage * (weights[name] @ added)
        for name in ("value", "gain", "loss")
    }


def _log_chances(rows: int, wanted: int) -> cv.Array:
    """For t = 0..rows, the log-probability that a random t of the rows include ``wanted`` given ones."""
    logs = np.full(rows + 1, -np.inf)
    logs[: wanted - 1 : -1] = np.r_[0, np.log1p(-wanted / np.arange(rows, wanted, -1)).cumsum()]
    return logs
