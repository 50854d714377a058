"""Logistic and Poisson likelihoods, and Newton's method for a batch of models."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coalval import Array

_MOST_STEPS = 200
_CLOSE = 1e-8


@dataclass(frozen=True)
class Family:
    """A likelihood y·η − b(η) with its canonical link.

    ``moments`` maps η to b(η), the mean and the variance. ``saturated`` is the largest that y·η − b(η) can be,
    and ``constant`` is the rest of the log-likelihood. ``firth`` maps the mean to the shift in y, for each unit
    of leverage, that Firth's penalty amounts to.
    """

    title: str
    moments: Callable[[Array], tuple[Array, Array, Array]]
    link: Callable[[float], float]
    saturated: Callable[[Array], Array]
    constant: Callable[[Array], Array]
    firth: Callable[[Array], Array]


def _logistic(eta: Array) -> tuple[Array, Array, Array]:
    small = np.exp(-np.abs(eta))
    larger = 1 / (1 + small)
    return np.maximum(eta, 0) - np.log(larger), 0.5 + np.copysign(larger - 0.5, eta), small * larger * larger


def _poisson(eta: Array) -> tuple[Array, Array, Array]:
    mean = np.exp(np.minimum(eta, 300))
    return mean, mean, mean


def _log_factorials(counts: Array) -> Array:
    seen, which = np.unique(counts, return_inverse=True)
    return np.array([math.lgamma(count + 1) for count in seen])[which]


FAMILIES = {
    "logistic": Family(
        "Logistic regression",
        _logistic,
        lambda p: math.log(p / (1 - p)),
        np.zeros_like,
        np.zeros_like,
        lambda p: 0.5 - p,
    ),
    "poisson": Family(
        "Poisson regression",
        _poisson,
        math.log,
        lambda y: y * np.log(np.where(y > 0, y, 1)) - y,
        lambda y: -_log_factorials(y),
        lambda mean: np.full_like(mean, 0.5),
    ),
}


def newton_step(x: Array, residuals: Array, curvature: Array) -> tuple[Array, Array]:
    """The step for each of a stack of designs (models × regressors × rows), and the rise that it promises."""
    gradient, hessian = x @ residuals[..., None], (x * curvature[:, None, :]) @ x.swapaxes(1, 2)
    diagonal = np.einsum("mii->mi", hessian)
    diagonal += 1e-13 * diagonal + 1e-14  # Keeps the system solvable under collinearity and separation.
    step = np.linalg.solve(hessian, gradient)[..., 0]
    return step, (step * gradient[..., 0]).sum(axis=1) / 2


def maximise(family: Family, x: Array, y: Array, weights: Array, starts: list[Array]) -> tuple[Array, Array]:
    """Maximise y·η − b(η) for a stack of designs, from the first of ``starts`` unless it is worse than the last.

    Under separation the coefficients run off, but the likelihood still reaches its least upper bound.
    Returns the maxima and the coefficients.
    """

    def at(x: Array, coefficients: Array) -> list[Array]:
        eta = (coefficients[:, None, :] @ x)[:, 0]
        cumulant, mean, variance = family.moments(eta)
        return [(eta * y - cumulant) @ weights, weights * (y - mean), weights * variance]

    coefficients, floor = starts[0].copy(), at(x[:1], starts[-1][:1])[0]
    state = at(x, coefficients)
    if (worse := ~(state[0] >= floor)).any():
        coefficients[worse] = starts[-1][worse]
        state = at(x, coefficients)
    maxima, going = state[0].copy(), np.arange(len(x))
    for _ in range(_MOST_STEPS):
        step, rise = newton_step(x, *state[1:])
        close = rise < _CLOSE + 1e-13 * np.abs(state[0])
        maxima[going] = state[0] + rise * close
        coefficients[going[close]] += step[close]
        if close.all():
            break
        if close.any():
            going, x, step = going[~close], x[~close], step[~close]
        for _ in range(40):
            state = at(x, coefficients[going] + step)
            if not (fell := ~(state[0] >= maxima[going] - 1e-12 * np.abs(maxima[going]))).any():
                break
            step[fell] /= 2
        coefficients[going] += step
    return maxima, coefficients
