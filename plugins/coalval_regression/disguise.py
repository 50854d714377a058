"""Find candidates that are the target in disguise: a copy, or its log, power or reciprocal."""

from collections.abc import Sequence

import numpy as np

from coalval import Array

_GLANCE = 48
_LEAST_ROWS = 10
_LEAST_R2 = 0.999
_SINGLE_PRECISION = 2e-7


def _forms(values: Array) -> tuple[Array, Array]:
    """x, log |x| and log(1 + x), NaN where undefined, and the size of their derivatives.

    A power or a reciprocal is a straight line between two logs.
    """
    with np.errstate(all="ignore"):
        forms = np.array([values, np.log(np.abs(values)), np.log1p(values)])
        slopes = np.array([np.ones_like(values), 1 / np.abs(values), 1 / np.abs(1 + values)])
    return np.where(np.isfinite(forms), forms, np.nan), slopes


def _line(x: Array, y: Array) -> tuple[Array, Array, Array]:
    """R², slope and mean squared residual of x on y along the last axis, where both are defined."""
    both = ~np.isnan(x + y)
    count = both.sum(axis=-1)
    with np.errstate(all="ignore"):
        x, y = (np.where(both, each, 0) for each in (x, y))
        x, y = ((each - (each.sum(axis=-1) / count)[..., None]) * both for each in (x, y))
        slope = (x * y).sum(axis=-1) / (y * y).sum(axis=-1)
        residual = ((x - slope[..., None] * y) ** 2).sum(axis=-1)
        r2 = np.where(count >= _LEAST_ROWS, 1 - residual / (x * x).sum(axis=-1), np.nan)
        return r2, slope, residual / count


def _rounding(values: Array) -> Array:
    """How far each value may be from the truth: its last written decimal, or single precision."""
    sample = values[:: max(1, len(values) // 2000)]
    written = (d for d in range(8) if np.allclose(sample, sample.round(d), rtol=_SINGLE_PRECISION, atol=0))
    return min(10.0 ** -next(written, 300), 0.02 * values.std()) + 10 * _SINGLE_PRECISION * np.abs(
        values - np.median(sample)
    )


def _confirmed(x: Array, y: Array) -> bool:
    """Whether some form of x is a line in some form of y, to within the rounding of the two."""
    both = ~np.isnan(x + y)
    x, y = x[both], y[both]
    (x_forms, x_slopes), (y_forms, y_slopes) = _forms(x), _forms(y)
    x_errors, y_errors = x_slopes * _rounding(x), y_slopes * _rounding(y)
    for j, k in np.ndindex(3, 3):
        r2, slope, residual = _line(x_forms[j], y_forms[k])
        defined = ~np.isnan(x_forms[j] + y_forms[k])
        # Logs may be undefined only where both columns are 0, and two distinct values lie on any line.
        curved = (j or k) and (
            (x[~defined] != 0).any() or (y[~defined] != 0).any() or len(np.unique(y[defined])) < 4
        )
        if r2 > _LEAST_R2 and not curved:
            allowed = (x_errors[j, defined] ** 2 + (slope * y_errors[k, defined]) ** 2).mean()
            if residual <= allowed / 4:
                return True
    return False


def disguised(candidates: Sequence[Array], target: Array) -> list[bool]:
    """Whether each candidate restates the target. A glance at a few rows clears nearly all of them."""
    known = np.flatnonzero(~np.isnan(target))
    if not len(candidates) or len(known) < _LEAST_ROWS:
        return [False] * len(candidates)
    rows = known[np.unique(np.linspace(0, len(known) - 1, _GLANCE).astype(int))]
    rows = np.unique([*rows, np.nanargmin(target), np.nanargmax(target)])
    glance = _forms(np.array([each[rows] for each in candidates]))[0]
    r2 = _line(glance[:, None], _forms(target[rows])[0][:, None])[0]
    suspects = (r2 > 0.99).any(axis=(0, 1)) | ((~np.isnan(glance[0])).sum(axis=1) < _LEAST_ROWS)
    enough = (
        bool(s) and np.count_nonzero(~np.isnan(x + target)) >= _LEAST_ROWS
        for x, s in zip(candidates, suspects, strict=True)
    )
    return [bool(ok) and _confirmed(x, target) for x, ok in zip(candidates, enough, strict=True)]
