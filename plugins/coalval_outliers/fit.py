"""The inliers' mean and covariance, and each row's standing against them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import coalval as cv
from coalval_outliers.preparation import Prepared
from coalval_outliers.search import find_inliers
from coalval_outliers.subsets import RIDGE, growth, p_values, truncation


@dataclass(frozen=True)
class Fit:
    """``residuals`` are rows × columns from the inliers' mean, with NaN for missing values.

    ``root`` is a square root of the inliers' scatter: W = rootᵀ root. ``correction`` undoes their truncation.
    """

    inliers: cv.Array
    mean: cv.Array
    residuals: cv.Array
    root: cv.Array
    correction: float
    flat: bool

    @property
    def covariance(self) -> cv.Array:
        return self.root.T @ self.root * self.correction / (self.inliers.sum() - 1)

    def patterns(self, rows: cv.Array) -> Iterator[tuple[cv.Array, cv.Array, cv.Array]]:
        """Rows that have the same columns, those columns, and the matrix that whitens them by the scatter."""
        seen = ~np.isnan(self.residuals[rows])
        complete = seen.all(axis=1)
        groups: dict[bytes, list[int]] = {}
        for k in np.flatnonzero(~complete & seen.any(axis=1)).tolist():
            groups.setdefault(seen[k].tobytes(), []).append(k)
        for group in (np.flatnonzero(complete), *map(np.array, groups.values())):
            if len(group):
                columns = np.flatnonzero(seen[group[0]])
                yield rows[group], columns, np.linalg.inv(np.linalg.qr(self.root[:, columns], mode="r"))

    def standing(self) -> tuple[cv.Array, cv.Array, cv.Array]:
        """Each row's determinant ratio, p-value and distance, against the inliers other than itself."""
        count, members = len(self.inliers), self.inliers.sum()
        leverage, present = np.full(count, np.nan), np.ones(count)
        for rows, columns, whiten in self.patterns(np.arange(count)):
            white = self.residuals[rows][:, columns] @ whiten
            leverage[rows], present[rows] = np.einsum("np,np->n", white, white) + 1 / members, len(columns)
        grown, others = growth(leverage, self.inliers) / self.correction, members - self.inliers
        ratio = (1 + grown) * (1 - 1 / others) ** present
        return ratio, p_values(grown, others, present), np.sqrt(grown * (others**2 - 1) / others)


def fit(prepared: Prepared, run: cv.Run, robust: bool) -> Fit:
    """Fit the learnt inliers, or every complete row."""
    inliers, columns = prepared.usable.copy(), len(prepared.columns)
    rows = prepared.scaled[inliers]
    centred = rows - rows.mean(axis=0)
    basis = np.linalg.qr(centred, mode="r") / np.sqrt(len(rows))
    design = np.ones((len(rows), columns + 1))
    design[:, 1:] = centred @ np.linalg.inv(basis)
    kept = find_inliers(design, rows, run) if robust else np.ones(len(rows), dtype=bool)
    inliers[prepared.usable] = kept
    white = design[kept, 1:] - design[kept, 1:].mean(axis=0)
    scatter, axes = np.linalg.eigh(white.T @ white)
    floor = 1e-3 * RIDGE * len(rows)
    root = (axes * np.sqrt(np.maximum(scatter, floor))).T @ basis
    mean, correction = rows[kept].mean(axis=0), truncation(columns) if robust else 1.0
    return Fit(inliers, mean, prepared.scaled - mean, root, correction, bool(scatter[0] < floor))
