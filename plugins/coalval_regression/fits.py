"""Least squares for any batch of models, from the reduced rows."""

from dataclasses import dataclass, field

import numpy as np

from coalval import Array
from coalval_regression.reduction import Reduction, triangular

_BATCH_CELLS = 1 << 20
MOST_NOISE = 1e-5
"""Rounding bounds grow with each elimination. Past this they would overstate it, and hide real columns."""


@dataclass(frozen=True)
class Fits:
    """For each model: its residual sum of squares as a fraction of the empty model's, and its rank.

    ``coefficients`` (models × regressors) are on the reduction's scale, and 0 for a regressor that is out of
    the model or adds nothing to those before it.
    """

    residual: Array
    rank: Array
    coefficients: Array = field(default_factory=lambda: np.empty(0))


def _first_null(triangles: Array, noise: Array) -> Array:
    """In each factor, the first column whose pivot is within rounding of zero; one past the end if none."""
    count, width = noise.shape
    variance, first = noise**2, np.full(count, width)
    for k in range(width):
        pivot = triangles[:, k, k]
        null = np.abs(pivot) <= np.maximum(noise[:, k], np.minimum(np.sqrt(variance[:, k]), MOST_NOISE))
        first[null & (first == width)] = k
        if (first < width).all():
            break
        multiplier = triangles[:, k, k + 1 : width] / np.where(null, np.inf, pivot)[:, None]
        variance[:, k + 1 :] += multiplier**2 * np.minimum(variance[:, k, None], MOST_NOISE**2)
    return first


def factorise(reduction: Reduction, columns: Array) -> tuple[Array, Array, Array]:
    """QR factors of several orderings of regressors (orderings × regressors), with the target last.

    A regressor that adds nothing to those before it moves behind the rest. Returns the square triangles, the
    final orderings, and each one's rank.
    """
    count, width = columns.shape
    columns, rank, pending = columns.copy(), np.full(count, width), np.arange(count)
    triangles = np.zeros((count, width + 1, width + 1))
    while len(pending):
        picked = np.column_stack([columns[pending], np.full(len(pending), -1)])
        factors = triangular(reduction.triangle.T[picked].swapaxes(1, 2))
        triangles[pending, : factors.shape[1]] = factors
        if not reduction.hard[:-1].any():
            break
        null = _first_null(triangles[pending], reduction.noise[columns[pending]])
        # Once the rows are used up, nothing later can add to the fit.
        full = null >= min(len(reduction.triangle), reduction.freedom)
        rank[pending[full]] = np.minimum(rank[pending[full]], null[full])
        again = null < rank[pending]
        pending, null = pending[again], null[again, None]
        place = np.arange(width)
        rolled = np.where(place == width - 1, null, place + (place >= null))
        columns[pending] = np.take_along_axis(columns[pending], rolled, axis=1)
        rank[pending] -= 1
    return triangles, columns, rank


def _stable(
    reduction: Reduction, columns: Array, coefficients: bool
) -> tuple[Array, Array, Array, Array | None]:
    triangles, columns, rank = factorise(reduction, columns)
    target, dead = triangles[:, :, -1], np.arange(columns.shape[1] + 1) >= rank[:, None]
    solved = None
    if coefficients:
        square = np.where(dead[:, None, :-1], np.eye(columns.shape[1]), triangles[:, :-1, :-1])
        solved = np.linalg.solve(square, (target * ~dead)[:, :-1, None])[..., 0]
    return (target**2 * dead).sum(axis=1), rank, columns, solved


def _normal_equations(reduction: Reduction, columns: Array) -> tuple[Array, Array, Array, Array]:
    gram = reduction.gram
    cross = gram[columns, -1]
    solved = np.linalg.solve(gram[columns[:, :, None], columns[:, None, :]], cross[..., None])[..., 0]
    return (
        gram[-1, -1] - (solved * cross).sum(axis=1),
        np.full(len(columns), columns.shape[1]),
        columns,
        solved,
    )


def fit(reduction: Reduction, coalitions: Array, *, coefficients: bool = False) -> Fits:
    """Fit the models in a boolean matrix (models × players)."""
    used = coalitions[:, reduction.owner]
    sizes = used.sum(axis=1)
    residual, rank = np.ones(len(used)), np.zeros(len(used), dtype=int)
    solved = np.zeros(used.shape) if coefficients else None
    for size in np.unique(sizes[sizes > 0]):
        alike, step = np.flatnonzero(sizes == size), max(1, _BATCH_CELLS // (size * used.shape[1]))
        for models in np.split(alike, range(step, len(alike), step)):
            columns = np.nonzero(used[models])[1].reshape(-1, size)
            found = (
                _stable(reduction, columns, coefficients)
                if reduction.hard.any()
                else _normal_equations(reduction, columns)
            )
            residual[models], rank[models], columns, slopes = found
            if solved is not None:
                solved[models[:, None], columns] = slopes
    return Fits(residual, rank) if solved is None else Fits(residual, rank, solved)
