"""Independent rows, reduced to cells, and the bootstrap of those cells."""

import numpy as np

import coalval as cv
from coalval_effects.grid import Grid, ratio

_BORROWED = 2  # Degrees of freedom that a cell's variance takes from the pooled one.
_ENOUGH, _LEAST = 8, 3  # Degrees of freedom for the pooled variance to stand alone, and to be usable.


class Cells:
    """Each cell's mass, mean, number of observations and the standard error of its mean.

    Resampling rows would empty small cells, which changes what is estimated, and would see no noise in a cell
    of one row. So a replicate redraws each cell's mass (Rubin's Bayesian bootstrap, with one observation held
    in place) and its mean (from a normal law). Its cost does not grow with the rows.
    """

    def __init__(self, grid: Grid, outcome: cv.Array, weights: cv.Array, weighting: str) -> None:
        self.grid, self.masses = grid, grid.total(weights)
        self.means = grid.total(weights * outcome) / self.masses
        squares = weights * (outcome - self.means[grid.cell]) ** 2
        if weighting == "sampling":
            self.counts = self.masses**2 / grid.total(weights**2)  # Kish's effective size.
            scatter = grid.total(weights * squares) * (self.counts / self.masses) ** 2
        else:
            self.counts, scatter = self.masses, grid.total(squares)
        free = np.maximum((np.bincount(grid.cell) if weighting == "means" else self.counts) - 1.0, 0)
        total, self.freedom = scatter.sum(), free.sum()
        self.from_misfit = bool(self.freedom < _ENOUGH)
        if self.from_misfit:
            misfit, spare = self._misfit()
            total, self.freedom = total + misfit, self.freedom + spare
        self.has_errors = bool(self.freedom >= _LEAST)
        pooled = total / max(self.freedom, 1)
        self.errors = np.sqrt(ratio(scatter + _BORROWED * pooled, (free + _BORROWED) * self.counts))

    def _misfit(self) -> tuple[float, int]:
        """The means' squared distance from an additive model, and its degrees of freedom. Interactions add to it."""
        from scipy import sparse
        from scipy.sparse.linalg import lsqr

        root, rows = np.sqrt(self.counts), np.arange(self.grid.size)
        codes = [np.unique(column, return_inverse=True)[1] for column in self.grid.codes]
        spare = self.grid.size - 1 - sum(int(column.max()) for column in codes)
        if spare <= 0:
            return 0.0, 0
        design = sparse.hstack([sparse.csr_array((root, (rows, column))) for column in codes])
        target = root * (self.means - self.means.mean())
        return float(lsqr(design, target, atol=1e-10, btol=1e-10)[3] ** 2), spare

    def estimate(self) -> cv.Array:
        return self.grid.steps(self.masses[:, None], self.means[:, None])[0]

    def resampled(self, rng: np.random.Generator, count: int) -> cv.Array:
        shape, counts = (self.grid.size, count), np.maximum(self.counts, 1)[:, None]
        masses = (1 + rng.standard_gamma(counts - 1, shape)) * (self.masses[:, None] / counts)
        doubt = np.sqrt(self.freedom / rng.chisquare(self.freedom, count))  # Makes the law Student's.
        return self.grid.steps(
            masses, self.means[:, None] + self.errors[:, None] * doubt * rng.normal(size=shape)
        )
