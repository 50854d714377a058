"""A sigmoid of a weighted sum of the players, which suits votes and anything else that saturates."""

import numpy as np
from scipy.special import expit

from coalval.coalitions import Array
from coalval.engines.surrogates.fitted import Fitted, centred_moments

_FOLDS, _MOST_POINTS = 8, 10_000
_LEVELS = 1500
_RIDGE = 0.06


def _fit(x: Array, worths: Array, start: Array, steps: int, binary: bool) -> Array:
    """Damped Gauss-Newton for the weights, the offset, and the sigmoid's floor and height.

    Worths of 0 and 1 fix the last two, and are fitted by logistic likelihood.
    """
    n = x.shape[1] - 1
    penalty = np.zeros((n + 3, n + 3))
    penalty[:n, :n] = (_RIDGE if binary else 1e-5) * (np.eye(n) - 0.9 / n)

    def loss(at: Array) -> float:
        index = x @ at[:-2]
        if binary:
            return float(2 * (np.logaddexp(0, index) - worths * index).sum() + at @ penalty @ at)
        return float(((worths - at[-2] - at[-1] * expit(index)) ** 2).sum() + at @ penalty @ at)

    at, level, damping = start, loss(start), 1e-4
    for _ in range(steps):
        height = expit(x @ at[:-2])
        slope = height * (1 - height)
        if binary:
            lines = np.column_stack([x, np.zeros((len(x), 2))])
            curvature, pull = (lines.T * slope) @ lines, (worths - height) @ lines
        else:
            lines = np.column_stack([x * (at[-1] * slope)[:, None], np.ones(len(x)), height])
            curvature, pull = lines.T @ lines, (worths - at[-2] - at[-1] * height) @ lines
        before = level
        for _ in range(8):
            system = curvature + penalty + np.diag(damping * np.diag(curvature) + 1e-9)
            if (trial := loss(moved := at + np.linalg.solve(system, pull - penalty @ at))) < level:
                at, level, damping = moved, trial, damping / 10
                break
            damping *= 10
        if level > before * (1 - 2e-3):
            break
    return at


def _moments(steps: Array, curve: Array) -> Array:
    """The moments at sizes 0..n of ``curve[Σ steps]``, where a negative sum counts from the curve's end.

    Each player is divided out of the sum's distribution. That is stable up to half the players, and
    complements give the larger sizes.
    """
    n, half, length = len(steps), len(steps) // 2, len(curve)
    counts = np.zeros((half + 1, length))
    counts[0, 0] = 1
    for step in steps:
        counts[1:] += np.roll(counts[:-1], step, axis=1)
    chances = counts / counts.sum(axis=1, keepdims=True)
    curves = np.column_stack([curve, curve[(steps.sum() - np.arange(length)) % length]])
    shifted = (np.arange(length) - steps[:, None]) % length + length * np.arange(n)[:, None]
    inside, means, held = np.zeros((n + 1, n)), np.zeros(n + 1), np.zeros((n, length))
    for size in range(half + 1):
        if size:
            held = (chances[size - 1] - held).take(shifted) * (size / (n - size + 1))
        means[[size, n - size]], both = chances[size] @ curves, held @ curves
        inside[n - size], inside[size] = means[n - size] - both[:, 1], both[:, 0]
    return centred_moments(inside, means)


def threshold(members: Array, worths: Array) -> Fitted:
    """Fit coalitions (points × sides × players) and their worths (points × sides), in folds."""
    count, _, n = members.shape
    low, span = worths.min(), np.ptp(worths)
    x, scaled = np.concatenate([members - 0.5, np.ones((*worths.shape, 1))], axis=2), (worths - low) / span
    binary, folds = bool(np.isin(scaled, (0, 1)).all()), np.arange(count) % _FOLDS
    unseen, seen, moments = np.empty(worths.shape), np.zeros(worths.shape), np.zeros((n + 1, n + 1))
    at = np.append(np.zeros(n + 2), 1)
    for fold in range(_FOLDS):
        training = np.flatnonzero(folds != fold)[:_MOST_POINTS]
        at = _fit(x[training].reshape(-1, n + 1), scaled[training].ravel(), at, 15, binary)
        # Whole-number weights make the sum's distribution exact.
        unit = np.abs(at[:n]).sum() / _LEVELS + 1e-12
        steps = np.round(at[:n] / unit).astype(int)
        sums = np.arange(steps[steps < 0].sum(), steps[steps > 0].sum() + 1)
        curve = np.empty(len(sums))
        curve[sums] = low + span * (at[-2] + at[-1] * expit(unit * (sums - steps.sum() / 2) + at[n]))
        fitted = curve[members @ steps]
        unseen[folds == fold] = fitted[folds == fold]
        seen += fitted / _FOLDS
        moments += _moments(steps, curve) / _FOLDS
    return Fitted(unseen[..., None], seen[..., None], moments[..., None])
