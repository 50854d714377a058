"""Checks on the numbers that define a prior."""

from typing import Any

import numpy as np

from coalval.coalitions import Array
from coalval.errors import CoalvalError


def as_weights(numbers: Any, what: str, most: float = np.inf) -> Array:
    """A vector of finite numbers between 0 and ``most``."""
    try:
        weights = np.array(list(numbers), dtype=float)
    except TypeError, ValueError:
        raise CoalvalError(f"{what} must be a list of numbers, not {numbers!r}.") from None
    if weights.ndim != 1 or not weights.size:
        raise CoalvalError(f"{what} must be a list of one or more numbers.")
    if (bad := ~(np.isfinite(weights) & (weights >= 0) & (weights <= most))).any():
        bounds = "finite and not negative" if most == np.inf else f"between 0 and {most:g}"
        raise CoalvalError(f"{what} must be {bounds}, not {weights[bad][0]:g}.")
    return weights


def log_shares(weights: Array, what: str) -> Array:
    """The logs of weights rescaled to sum to 1."""
    if not weights.sum() > 0:
        raise CoalvalError(f"{what} are all zero, so no coalition can form.")
    with np.errstate(divide="ignore"):
        return np.log(weights / weights.sum())
