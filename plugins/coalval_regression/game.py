"""Variables as players, and a model's fit as their worth."""

from collections.abc import Hashable, Iterable
from typing import Any

import coalval as cv
from coalval import Array
from coalval_regression.candidates import as_names, build_design
from coalval_regression.fits import Fits, fit
from coalval_regression.rows import Rows
from coalval_regression.tree import Tree

_MOST_SUMMED = 40


class RegressionGame(cv.Game):
    """The game whose worth is the R² of least squares on a coalition of variables, with an intercept.

    It takes the arguments of ``importance`` that describe the models.
    """

    auto_players = 24
    self_contained = True
    player_noun = "variable"
    coalition_noun = "model"

    def __init__(
        self,
        data: Any,
        target: Hashable,
        *,
        features: Iterable[Hashable] | None = None,
        criteria: Iterable[str] = ("r2",),
        categorical: Iterable[Hashable] | None = None,
    ) -> None:
        for name in as_names(criteria):
            if name != "r2":
                raise cv.unknown("criterion", name, ["r2"])
        self.design = build_design(data, target, features, categorical)
        self.rows = Rows(self.design)
        self.reduction = self.rows.reduction
        super().__init__(self.design.players, criteria)
        self.notes = (
            *self.design.notes,
            f"Least squares of {self.design.target.name} on {len(self.design.rows):,} rows.",
        )

    def _worths(self, fits: Fits) -> Array:
        return (1 - self.reduction.unexplained * fits.residual)[:, None]

    def evaluate(self, coalitions: Array) -> Array:
        return self._worths(fit(self.reduction, coalitions))

    def blocks(self, run: cv.Run) -> cv.Blocks:
        tree = Tree(self.reduction, residual_floor=1)
        return cv.Blocks(tree.order, map(self._worths, tree.fits(run)))

    def solve(self, question: cv.Question) -> cv.Answer | None:
        n = len(self.players)
        weights = question.size_weights(n)
        if weights is None or n > _MOST_SUMMED or not question.enumerates(n, _MOST_SUMMED):
            return None
        tree = Tree(self.reduction, summed=True)
        return (
            cv.Answer.from_profile(tree.r2_profile(question.run), weights, evaluations=1 << n)
            if tree.compiled
            else None
        )
