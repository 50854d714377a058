"""Reduce a design's rows once, and read them again on the reduction's scale."""

from collections.abc import Iterator

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.centring import Centring
from coalval_regression.design import Design
from coalval_regression.fits import factorise
from coalval_regression.reduction import ARITHMETIC_NOISE, EASY, Reduction, inflation, triangular

_STORAGE_NOISE = 4 * float(np.finfo(float).eps)


def _reciprocal(lengths: Array, where: Array) -> Array:
    return np.divide(1, lengths, out=np.zeros(len(lengths)), where=where)


class Rows:
    """A design with the intercepts and controls taken out of every other column.

    Attributes
    ----------
    reduction : Reduction
    controls : integer array
        The control regressors that are not collinear with earlier ones.
    on_controls : array (controls × regressors and target)
        The coefficients of each other column on those controls, in the user's units.
    from_basis : array (controls × controls)
        Takes coefficients on the controls' orthonormal basis to coefficients on the controls.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.centring = design, Centring(design)
        whole = self._factor()
        first = design.control_width
        self.controls, triangle = np.arange(0), whole.triangle[:, first:]
        self._control_inverse, self._loadings = np.empty((0, 0)), np.empty((0, triangle.shape[1]))
        if first:
            _, (columns,), (rank,) = factorise(whole, np.arange(first)[None])
            self.controls = columns[:rank]
            factor = triangular(np.hstack([whole.triangle[:, self.controls], triangle]))
            self._control_inverse, self._loadings = np.linalg.inv(factor[:rank, :rank]), factor[:rank, rank:]
            triangle = factor[rank:, rank:]
        slopes = self._control_inverse @ self._loadings
        self.from_basis = self._control_inverse / whole.scale[self.controls, None]
        self.on_controls = slopes * whole.scale[first:] / whole.scale[self.controls, None]
        noise = whole.noise[first:] + np.minimum(whole.noise[self.controls] @ np.abs(slopes), 1e-5)
        lengths = np.linalg.norm(triangle, axis=0)
        self._stretch = _reciprocal(lengths, lengths > noise)
        if not self._stretch[-1]:
            fixed = first or design.absorbed is not None
            raise cv.CoalvalError(
                f"The target {design.target.name!r} is constant in the {len(design.rows):,} rows used"
                f"{', once the controls and effects are taken out' if fixed else ''}: there is nothing to explain."
            )
        within = (whole.scale[-1] / self.centring.unit[-1]) ** 2
        self.reduction = Reduction(
            triangle * self._stretch,
            np.where(self._stretch > 0, noise * self._stretch, ARITHMETIC_NOISE),
            whole.scale[first:] * np.where(self._stretch > 0, lengths, 1),
            design.widths,
            design.observations,
            whole.freedom - len(self.controls),
            lengths[-1] ** 2 * within / (within + self.centring.between(-1)),
        )

    def _factor(self) -> Reduction:
        """Factorise all the centred columns: from cross-products if that is safe, and else by QR."""
        centring, count = self.centring, self.design.observations
        gram = sum((chunk @ chunk.T for _, chunk in centring.chunks()), np.zeros(1))
        lengths = np.sqrt(np.diag(gram))
        rounding = _STORAGE_NOISE * np.sqrt(count) * (np.abs(centring.means).max(axis=1) / centring.unit)
        if self.design.absorbed is not None:
            rounding += ARITHMETIC_NOISE * np.sqrt(count)
        self._shrink = shrink = _reciprocal(lengths, lengths > rounding)
        gram = gram * shrink * shrink[:, None]
        if inflation(gram).max() < EASY / 10:
            triangle = np.linalg.cholesky(gram).T
        else:
            triangle = np.empty((0, len(gram)))
            for _, chunk in centring.chunks():
                triangle = triangular(np.vstack([triangle, chunk.T * shrink]))
        scale = np.where(shrink > 0, lengths * centring.unit, 1.0)
        freedom = count - len(centring.group_weights)
        return Reduction(
            triangle, ARITHMETIC_NOISE + rounding * shrink, scale, self.design.widths, count, freedom
        )

    def chunks(self, columns: Array) -> Iterator[tuple[slice, Array, Array]]:
        """Runs of rows: their place, some of the reduction's columns (columns × rows), and an orthonormal
        basis of the controls (controls × rows)."""
        lines = columns % len(self._stretch) + self.design.control_width
        for part, chunk in self.centring.chunks():
            basis = self._control_inverse.T @ (chunk[self.controls] * self._shrink[self.controls, None])
            own = chunk[lines] * self._shrink[lines, None] - self._loadings[:, columns].T @ basis
            yield part, own * self._stretch[columns, None], basis
