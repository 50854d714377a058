"""The user's own criteria."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.fits import Fits
from coalval_regression.generalised import GeneralisedModels
from coalval_regression.linear import LinearModels
from coalval_regression.prediction import errors, prediction_basis


@dataclass(frozen=True, eq=False)
class Fit:
    """One fitted model, as a user's criterion sees it.

    Attributes
    ----------
    features : tuple of names
    parameters : int
        How many coefficients were estimated, counting intercepts and controls.
    rows : float
    r2 : float
    observed, residuals, weights : arrays over the rows in use
    """

    features: tuple[Hashable, ...]
    parameters: int
    rows: float
    r2: float
    observed: Array
    residuals: Array
    weights: Array

    @cached_property
    def fitted(self) -> Array:
        """The model's predictions."""
        return self.observed - self.residuals

    @cached_property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return float(self.weights @ self.residuals**2)


class CustomCriterion:
    """Calls a function of a ``Fit`` for each model."""

    def __init__(self, models: LinearModels, function: Callable[[Fit], float]) -> None:
        self._models, self._function, design = models, function, models.design
        self._observed, self._weights = design.target.values[design.rows], design.row_weights.copy()
        self._observed.flags.writeable = self._weights.flags.writeable = False
        if not isinstance(models, GeneralisedModels):
            self._basis = prediction_basis(models.rows, design.rows)[0]

    def __call__(self, coalitions: Array, fits: Fits) -> Array:
        models, reduction = self._models, self._models.reduction
        if isinstance(models, GeneralisedModels):
            residuals = self._observed - models.predicted(fits.coefficients)
        else:
            residuals = errors(self._basis, fits.coefficients)
        worths = np.empty(len(coalitions))
        for k, coalition in enumerate(coalitions):
            features = tuple(compress(models.design.players, coalition))
            parameters = round(reduction.rows - reduction.freedom + fits.rank[k])
            r2 = 1 - models.unexplained * fits.residual[k]
            try:
                worths[k] = self._function(
                    Fit(features, parameters, reduction.rows, r2, self._observed, residuals[k], self._weights)
                )
            except Exception as error:
                raise cv.CoalvalError(
                    f"Your criterion failed on the model {{{cv.listing(features)}}}: {type(error).__name__}: {error}"
                ) from error
        return worths
