"""Many neighbouring models' fits from one factorisation.

With z the target's coordinates in a factor R, adding a regressor explains (Σ r·z)² / Σ r² over its column of
R, and removing one loses the same over its row of R⁻¹. Running sums give both at every prefix of an ordering.
"""

from functools import cached_property

import numpy as np

from coalval import Array
from coalval_regression.fits import Fits
from coalval_regression.reduction import Reduction

_RIDGE, _NULL = 1e-11, 1e-8
_LARGE, _PANEL = 32, 16


def _explained(square: Array, cross: Array, least: Array | float = 0.0) -> tuple[Array, list[Array]]:
    """bᵀA⁻¹b and A's pivots, with A and b on the leading axes. Pivots up to ``least`` are skipped."""
    total, pivots = np.zeros(cross.shape[1:]), []
    while len(cross):
        pivots.append(square[0, 0])
        ratio = np.divide(cross[0], square[0, 0], out=np.zeros_like(total), where=square[0, 0] > least)
        total += ratio * cross[0]
        if len(cross) == 1:
            break
        column = square[1:, 0]
        scaled = np.divide(column, square[0, 0], out=np.zeros_like(column), where=square[0, 0] > least)
        square, cross = square[1:, 1:] - column[:, None] * scaled, cross[1:] - column * ratio
    return total, pivots


def _inverse(lower: Array) -> Array:
    """The inverses of a stack of lower triangles. LAPACK's routine for them repays its import on large ones."""
    if lower.shape[1] < _LARGE:
        return np.linalg.inv(lower)
    from scipy.linalg.lapack import dtrtri

    return np.array([dtrtri(each.T)[0].T for each in lower])


def _listed(chosen: Array) -> tuple[Array, Array]:
    """Each row's chosen columns, padded to one length, and which of them are no padding."""
    columns = np.argsort(~chosen, axis=1, kind="stable")[:, : max(1, chosen.sum(axis=1).max())]
    return columns, np.take_along_axis(chosen, columns, axis=1)


def _coordinates(lines: Array, columns: Array, real: Array, ridge: float) -> tuple[Array, Array]:
    """Every column's coordinates in each model's basis (models × basis × columns), and the models' ranks.

    ``lines`` holds the members' cross-products with every column. With L their Cholesky factor, a member's column
    of L⁻¹ stands in place of its coordinates.
    """
    lines, size = lines * real[..., None], columns.shape[1]
    square = np.take_along_axis(lines, columns[:, None, :], axis=2) * real[:, None, :]
    square[:, range(size), range(size)] += np.where(real, ridge, 1)
    lower = np.linalg.cholesky(square)
    inverse = _inverse(lower)
    vectors, (model, place) = inverse @ lines, np.nonzero(real)
    vectors[model, :, columns[real]] = inverse[model, :, place]
    return vectors, (real & (np.diagonal(lower, axis1=1, axis2=2) ** 2 > _NULL)).sum(axis=1, keepdims=True)


class Steps:
    """The changes in fit around an ordering or a model."""

    def __init__(self, reduction: Reduction) -> None:
        self.reduction = reduction

    @cached_property
    def _classes(self) -> list[tuple[Array, Array]]:
        """For each width: the players that have it, and their regressors (width × players)."""
        widths = self.reduction.widths
        classes = {width: np.flatnonzero(widths == width) for width in np.unique(widths)}
        starts = np.cumsum(widths) - widths
        return [(players, starts[players] + np.arange(width)[:, None]) for width, players in classes.items()]

    @cached_property
    def _slivers(self) -> Array:
        """The length of a private direction to add to each regressor.

        No pivot is then zero, and since the target has no part in those directions no fit changes.
        """
        reduction = self.reduction
        least = np.where(reduction.widths[reduction.owner] > 1, 1e-5, 0)
        return np.append(np.maximum(300 * reduction.noise[:-1], least), 0)

    def falls(self, ordering: Array) -> tuple[Array, Array]:
        """The fall in the residual as each player joins the first t others in an ordering (t × players), and
        the residual after each number of regressors in that ordering."""
        from scipy.linalg.lapack import dpotrf, dtpqrt, dtrtri

        from coalval_regression.prefix_kernel import sweep

        reduction = self.reduction
        columns = reduction.columns(ordering)
        if reduction.hard.any():
            slivers, rows = np.diag(self._slivers[columns]).T, reduction.triangle[:, columns]
            factor = dtpqrt(0, min(_PANEL, len(columns)), slivers, rows, overwrite_a=True)[0]
        else:
            shuffled = reduction.gram.take(columns, axis=0).take(columns, axis=1)
            factor = dpotrf(shuffled.T, lower=True, overwrite_a=True)[0].T
        factor, target = np.ascontiguousarray(factor), factor[:, -1].copy()
        edges, falls = np.append(0, np.cumsum(reduction.widths[ordering])), np.empty((len(ordering),) * 2)
        sweep(factor, target, edges, ordering, True, falls)
        factor[-1, -1] = 1  # The target's own pivot is not wanted, and is 0 in a perfect fit.
        inverse = dtrtri(factor.T, lower=True, overwrite_c=True)[0]
        sweep(np.ascontiguousarray(inverse), target, edges, ordering, False, falls)
        return falls, (target[::-1] ** 2).cumsum()[::-1]

    def along(self, ordering: Array) -> tuple[Fits, Fits]:
        """The fits without and with each player, beside the first t others in an ordering (t × players).

        Ranks count every regressor, so they are right only for a design without collinearity.
        """
        (falls, residuals), widths = self.falls(ordering), self.reduction.widths
        edges = np.append(0, np.cumsum(widths[ordering]))[:, None]
        later = np.arange(len(ordering))[:, None] <= np.argsort(ordering)
        without = np.where(later, residuals[edges[:-1]], residuals[edges[1:]] + falls)
        rank = np.where(later, edges[:-1], edges[1:] - widths)
        return Fits(without, rank), Fits(without - falls, rank + widths)

    def around(self, coalitions: Array) -> tuple[Fits, Fits]:
        """The fits without and with each player, beside the rest of each coalition (coalitions × players).

        This works on cross-products, and takes a regressor within 1e-4 of a blend of others as collinear.
        The regressors that all the models share, as most do in Markov chains, are factorised once.
        """
        reduction, gram = self.reduction, self.reduction.gram
        used, ridge = coalitions[:, reduction.owner], _RIDGE * reduction.hard[:-1].any()
        common: Array = np.logical_and.reduce(used)
        columns, real = _listed(common[None])
        (shared,), shared_rank = _coordinates(gram[columns], columns, real, ridge)
        columns, real = _listed(used & ~common)
        lines = gram[columns] * np.append(~common, True) - shared.T[columns] @ shared
        vectors, rank = _coordinates(lines, columns, real, ridge)
        target = vectors[..., -1].copy()
        change, width = np.empty(coalitions.shape), np.empty(coalitions.shape, dtype=int)
        for players, regressors in self._classes:
            own, first, inside = vectors[:, :, regressors], shared[:, regressors], coalitions[:, players]
            products, cross = np.einsum("csap,csbp->abcp", own, own), np.einsum("csap,cs->acp", own, target)
            # L⁻¹ is triangular, so a later member has no part in the shared basis.
            sharing = ~inside | common[regressors[0]]
            products += np.einsum("sap,sbp->abp", first, first)[:, :, None] * sharing
            cross += np.einsum("sap,s->ap", first, shared[:, -1])[:, None] * sharing
            products = np.where(
                inside, products, gram[regressors[:, None], regressors][:, :, None] - products
            )
            cross = np.where(inside, cross, gram[regressors, -1][:, None] - cross)
            change[:, players], pivots = _explained(products, cross, np.where(inside, 0, _NULL))
            width[:, players] = np.where(inside, np.less(pivots, 1 / _NULL), np.greater(pivots, _NULL)).sum(
                axis=0
            )
        residual = gram[-1, -1] - shared[:, -1] @ shared[:, -1] - (target**2).sum(axis=1, keepdims=True)
        without = Fits(residual + change * coalitions, shared_rank + rank - width * coalitions)
        return without, Fits(without.residual - change, without.rank + width)
