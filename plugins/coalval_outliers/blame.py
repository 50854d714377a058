"""Which columns make a row unusual."""

import numpy as np
from scipy import special

import coalval as cv
from coalval_outliers.fit import Fit

MOST_BLAMED = 3


def blame(fit: Fit, flagged: cv.Array, names: list[str], level: float) -> list[str]:
    """For each flagged row, the few columns without which it is ordinary, as ``high x, low y``; else ""."""
    texts = [""] * len(flagged)
    unit = np.sqrt((fit.inliers.sum() - 1) / fit.correction)
    for rows, columns, whiten in fit.patterns(np.flatnonzero(flagged)):
        picks, highs, left = _dropped(fit.residuals[rows][:, columns], unit**2 * whiten @ whiten.T)
        remaining = len(columns) - np.arange(1, picks.shape[1] + 1)
        ordinary = (left <= special.chdtri(np.maximum(remaining, 1), level)) | (remaining == 0)
        needed = np.where(ordinary.any(axis=1), ordinary.argmax(axis=1) + 1, MOST_BLAMED + 1)
        for row, picked, high, count in zip(rows, columns[picks], highs, needed, strict=True):
            words = [f"{'high' if up else 'low'} {names[k]}" for k, up in zip(picked, high, strict=True)]
            texts[row] = ", ".join([*words, "others"][:count])
    return texts


def _dropped(residuals: cv.Array, precision: cv.Array) -> tuple[cv.Array, cv.Array, cv.Array]:
    """Drop in turn the column that shortens each row's distance most, by one sweep of the precision matrix.

    Returns, as rows × steps: the column, whether it was too high given the rest, and the squared distance left.
    """
    lines, pivots = np.arange(len(residuals)), np.tile(precision.diagonal(), (len(residuals), 1))
    sweeps: list[cv.Array] = []
    picks, highs, left = [], [], []
    pull = residuals @ precision
    for _ in range(min(MOST_BLAMED, len(precision))):
        pick = np.where(np.isinf(pivots), -1, np.abs(pull) / np.sqrt(pivots)).argmax(axis=1)
        picks.append(pick)
        highs.append(pull[lines, pick] > 0)
        sweep = precision[pick] - sum(each * each[lines, pick, None] for each in sweeps)
        sweeps.append(sweep / np.sqrt(pivots[lines, pick, None]))
        pivots = np.maximum(pivots - sweeps[-1] ** 2, 1e-15 * pivots)
        # The cell is zeroed and the pull found anew, or a huge value would leave only its rounding behind.
        pivots[lines, pick], residuals[lines, pick] = np.inf, 0
        pull = residuals @ precision - sum(s * (s * residuals).sum(axis=1, keepdims=True) for s in sweeps)
        left.append((pull * residuals).sum(axis=1))
    return np.column_stack(picks), np.column_stack(highs), np.column_stack(left)
