"""A linear model's marginal likelihood under Zellner's g-prior, with g = rows."""

from collections.abc import Hashable, Iterable

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.fits import Fits, fit
from coalval_regression.reduction import Reduction
from coalval_regression.tree import Tree


class MarginalLikelihood(cv.Game):
    """A model's worth is its log Bayes factor against the empty one; −inf with no residual degree of freedom."""

    max_players = 26
    player_noun = "variable"
    coalition_noun = "model"

    def __init__(self, players: Iterable[Hashable], reduction: Reduction, effective_rows: float) -> None:
        super().__init__(players, ["log_likelihood"])
        self.reduction, self._g = reduction, effective_rows
        self._freedom = reduction.freedom * effective_rows / reduction.rows
        self.penalty = np.log1p(effective_rows) / 2
        """What each regressor costs."""

    def _worths(self, fits: Fits) -> Array:
        worths = np.log(np.maximum(fits.residual, 0) * (self._g / (1 + self._g)) + 1 / (1 + self._g))
        worths *= -self._freedom / 2
        worths -= self.penalty * fits.rank
        if self.reduction.freedom <= len(self.reduction.owner):
            worths[fits.rank >= self.reduction.freedom] = -np.inf
        return worths[..., None]

    def ranks(self, coalitions: Array) -> Array:
        """How many regressors each model pays for."""
        return fit(self.reduction, coalitions).rank

    def evaluate(self, coalitions: Array) -> Array:
        return self._worths(fit(self.reduction, coalitions))

    def blocks(self, run: cv.Run) -> cv.Blocks:
        tree = Tree(self.reduction, residual_floor=1 / self._g)
        return cv.Blocks(tree.order, map(self._worths, tree.fits(run)))
