"""All the least-squares models of a design."""

import math
from itertools import compress

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.design import Design
from coalval_regression.fits import Fits, fit
from coalval_regression.reduction import Reduction
from coalval_regression.refit import LinearModel
from coalval_regression.rows import Rows
from coalval_regression.steps import Steps

_FEW = 28
_LEAST_SPARE, _LARGEST_G = 5, 1e9
_BATCH_CELLS = 1 << 22


def neighbour_pairs(figures: Array, coalitions: Array) -> tuple[Array, Array]:
    """Figures in the order of ``with_neighbours``, as those without and with each player."""
    figures = figures.reshape(len(coalitions), coalitions.shape[1] + 1, *figures.shape[1:])
    inside = coalitions.reshape(*coalitions.shape, *(1,) * (figures.ndim - 2))
    return np.where(inside, figures[:, 1:], figures[:, :1]), np.where(inside, figures[:, :1], figures[:, 1:])


def _least_g(reduction: Reduction) -> float:
    """1 / (1 − R²) of the full model, adjusted. Under a smaller g, the prior and not the noise would limit how well
    a model can fit, and variables with enormous t statistics would be dropped."""
    spare = reduction.freedom - len(reduction.owner)
    if spare < _LEAST_SPARE or len(reduction.triangle) <= len(reduction.owner):
        return 0
    return 1 / max(reduction.triangle[-1, -1] ** 2 * reduction.freedom / spare, 1 / _LARGEST_G)


class LinearModels:
    """Fits and likelihoods. A family of generalised linear models overrides them.

    Attributes
    ----------
    unexplained : float
        1 − R² of the empty model.
    g : float
        The scale of Zellner's prior on the coefficients.
    penalty : float
        What each regressor costs in log marginal likelihood.
    statistic_freedom : float
        ν, where a test statistic W gains ν/2·log(1 + W/ν) in log marginal fit.
    """

    title = "Least squares"
    notes: tuple[str, ...] = ()

    def __init__(self, design: Design) -> None:
        self.design, self.rows = design, Rows(design)
        self.reduction = self.rows.reduction
        self.steps, self.unexplained = Steps(self.reduction), self.reduction.unexplained
        self.g = max(design.effective_rows, _least_g(self.reduction))
        self.penalty = math.log1p(self.g) / 2
        self.statistic_freedom = self.reduction.freedom * design.effective_rows / design.observations

    def fit(self, coalitions: Array, *, coefficients: bool = False) -> Fits:
        """Fit the models in a boolean matrix (models × players)."""
        return fit(self.reduction, coalitions, coefficients=coefficients)

    def around(self, coalitions: Array) -> tuple[Fits, Fits]:
        """The fits without and with each player, beside the rest of each coalition (coalitions × players)."""
        if self.reduction.hard.any() and coalitions.shape[1] <= _FEW:
            return self._each_neighbour(coalitions)
        step = max(1, _BATCH_CELLS // len(self.reduction.owner) ** 2)
        parts = [
            self.steps.around(coalitions[start : start + step]) for start in range(0, len(coalitions), step)
        ]
        without, within = (
            Fits(np.vstack([fits.residual for fits in side]), np.vstack([fits.rank for fits in side]))
            for side in zip(*parts, strict=True)
        )
        return without, within

    def _each_neighbour(self, coalitions: Array) -> tuple[Fits, Fits]:
        models, which = cv.coalitions.distinct(cv.coalitions.with_neighbours(coalitions))
        fits = self.fit(models)
        residuals, ranks = (neighbour_pairs(each[which], coalitions) for each in (fits.residual, fits.rank))
        return Fits(residuals[0], ranks[0]), Fits(residuals[1], ranks[1])

    def log_likelihood(self, fits: Fits) -> Array:
        """The maximised log-likelihood under normal errors."""
        rows = self.reduction.rows
        empty = 2 * math.log(self.reduction.scale[-1]) + math.log(2 * math.pi / rows) + 1
        return -rows / 2 * (np.log(fits.residual) + empty) + self.design.log_weight_sum / 2

    def log_marginal_fit(self, fits: Fits) -> Array:
        """The g-prior's log Bayes factor against the empty model, before the penalty for size."""
        g = self.g
        logs = np.log(np.maximum(fits.residual, 0) * (g / (1 + g)) + 1 / (1 + g))
        logs *= -self.statistic_freedom / 2
        return logs

    def chance_r2(self) -> Array:
        """By player: the R² that as many regressors of pure noise are expected to add to the empty model."""
        return self.unexplained * np.minimum(self.reduction.widths / self.reduction.freedom, 1)

    def idle(self) -> Array:
        """By player: whether it is constant, once the controls and effects are taken out."""
        varies = self.reduction.triangle[:, :-1].any(axis=0)
        return np.bincount(self.reduction.owner, varies) == 0

    def summary(self) -> list[str]:
        """Which variables cannot count, and what was fitted."""
        notes, fixed = [], len(self.design.controls) or self.design.absorbed is not None
        if idle := list(compress(self.design.players, self.idle())):
            why = "Absorbed by the effects or controls" if fixed else "Constant"
            notes.append(f"{why}, and so of no value: {cv.listing(idle)}.")
        base = f" (R² {max(1 - self.unexplained, 0):.3f} before any candidate)" if fixed else ""
        return [*notes, f"{self.title} of {self.design.summary()}{base}."]

    def model(self, coalition: Array) -> LinearModel:
        """One model, with its variances."""
        return LinearModel(self.rows, coalition)
