"""A small triangular matrix that stands in for the rows, and gives every model's fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coalval import Array

ARITHMETIC_NOISE = 3e-14
EASY = 1e5
"""A cross-product matrix loses digits in proportion to variance inflation. Up to this much it keeps ten."""


@dataclass(frozen=True, eq=False)
class Reduction:
    """The regressors and the target, less what every model holds, each scaled to length 1 (or 0).

    Attributes
    ----------
    triangle : array (at most regressors + 1 × regressors + 1)
        R in their QR factorisation. The target is the last column.
    noise : array
        How much of each column may be rounding error. A column whose residual is no longer adds nothing.
    scale : array
        Each column's length in the user's units.
    widths : integer array
        How many regressors each player has.
    rows : float
    freedom : float
        The residual degrees of freedom of the empty model.
    unexplained : float
        1 − R² of the empty model.
    """

    triangle: Array
    noise: Array
    scale: Array
    widths: Array
    rows: float
    freedom: float
    unexplained: float = 1.0

    @cached_property
    def owner(self) -> Array:
        """The player that each regressor belongs to."""
        return np.repeat(np.arange(len(self.widths)), self.widths)

    @cached_property
    def gram(self) -> Array:
        """The correlation matrix of the regressors and the target."""
        return self.triangle.T @ self.triangle

    @cached_property
    def hard(self) -> Array:
        """Whether each column, the target too, is so nearly a blend of the others that it needs QR."""
        return inflation(self.gram) > np.minimum(EASY, 1e-3 / self.noise**2)

    def columns(self, ordering: Array) -> Array:
        """The regressors as an ordering of the players arranges them, and then the target."""
        return np.append(np.argsort(np.argsort(ordering)[self.owner], kind="stable"), -1)


def inflation(gram: Array) -> Array:
    """Variance inflation factors of a correlation matrix; huge, not infinite, for collinear columns."""
    return np.abs(np.diag(np.linalg.inv(gram + 1e-12 * np.eye(len(gram)))))


def triangular(matrix: Array) -> Array:
    """R in the QR factorisation of a matrix, or of each in a stack."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))
