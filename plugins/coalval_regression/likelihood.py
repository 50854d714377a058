"""The game whose posterior the evidence rule uses."""

from collections.abc import Iterator

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.fits import Fits
from coalval_regression.game import RegressionGame
from coalval_regression.tree import Tree

_BOUNDED_FROM = 19


class MarginalLikelihood(cv.Game):
    """A model's worth is its log Bayes factor against the empty one; −inf with no residual degree of freedom."""

    player_noun = "variable"
    coalition_noun = "model"

    def __init__(self, game: RegressionGame) -> None:
        super().__init__(game.players, ["log_likelihood"])
        self.models, self._linear = game.models, game.linear
        self.auto_players, self.max_players = (24, 28) if game.linear else game.slow_limits

    def _worths(self, fits: Fits) -> Array:
        worths, reduction = self.models.log_marginal_fit(fits), self.models.reduction
        worths -= self.models.penalty * fits.rank
        if reduction.freedom <= len(reduction.owner):
            worths[fits.rank >= reduction.freedom] = -np.inf
        return worths[..., None]

    def evaluate(self, coalitions: Array) -> Array:
        return self._worths(self.models.fit(coalitions))

    def marginals(self, coalitions: Array) -> Array:
        without, within = map(self._worths, self.models.around(coalitions))
        return np.subtract(within, without, out=within, where=without > -np.inf)

    def blocks(self, run: cv.Run) -> cv.Blocks | None:
        if not self._linear:
            return None
        models, n = self.models, len(self.players)
        bounded = n >= _BOUNDED_FROM and not models.reduction.hard[:-1].any()
        # With the strongest variables numbering the blocks, most blocks lack one and have no weight.
        strength = models.around(np.ones((1, n), dtype=bool))[0].residual[0] if bounded else None
        tree = Tree(models.reduction, residual_floor=1 / models.g, priority=strength)

        def pick(wanted: Array | None = None) -> Iterator[Array]:
            return map(self._worths, tree.fits(run, wanted))

        if not bounded:
            return cv.Blocks(tree.order, pick())
        smallest, largest = map(models.fit, tree.extremes())
        ceilings = models.log_marginal_fit(largest) - models.penalty * smallest.rank
        return cv.Blocks(tree.order, pick(), ceilings, pick)
