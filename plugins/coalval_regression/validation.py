"""Cross-validated and hold-out mean squared error."""

from dataclasses import replace

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.centring import add_by_group
from coalval_regression.design import Design
from coalval_regression.fits import Fits, fit
from coalval_regression.generalised import GeneralisedModels
from coalval_regression.linear import LinearModels
from coalval_regression.prediction import errors, prediction_basis
from coalval_regression.reduction import Reduction, triangular
from coalval_regression.rows import Rows


def _dealt(design: Design, by_time: bool, seed: int) -> tuple[Array, int, str]:
    """A rank for each row of the data that keeps periods or clusters whole, how many ranks, and their noun."""
    if design.panel is not None and (by_time or design.clusters is None):
        units, noun = design.panel.period, "period"
    elif design.clusters is not None:
        units, noun = design.clusters, "cluster"
    else:
        units, noun = np.arange(len(design.target.values)), "row"
    seen = np.unique(units[design.sample])
    order = np.arange(len(seen)) if noun == "period" else np.random.default_rng(seed).permutation(len(seen))
    return order[np.searchsorted(seen, units[design.rows])], len(seen), noun


def folds(design: Design, count: int, seed: int) -> tuple[list[Array], str]:
    """Which rows each fold holds out: whole clusters, else runs of periods, else rows. Also a note."""
    ranks, units, noun = _dealt(design, False, seed)
    if units < 2:
        raise cv.CoalvalError(f"Cross-validation needs at least two {noun}s.")
    count = min(count, units)
    held = [ranks * count // units == fold for fold in range(count)]
    return [each for each in held if each.any()], f"cv_mse is over {count} folds of whole {noun}s."


def holdout(design: Design, fraction: float, seed: int) -> tuple[list[Array], str]:
    """Which rows to hold out: the last periods, else whole clusters, else rows. Also a note."""
    ranks, units, noun = _dealt(design, True, seed)
    count = max(1, round(fraction * units))
    which = f"the last {cv.counted(count, noun)}" if noun == "period" else cv.counted(count, f"random {noun}")
    return [ranks >= units - count], f"holdout_mse is on {which} of {units:,}."


def _reduced_fold(design: Design, held: Array) -> tuple[Reduction, Array]:
    """The training rows' reduction, and a small basis with the held-out rows' sums of squared errors."""
    training, positions, weights = (
        Rows(replace(design, rows=design.rows[~held])),
        design.rows[held],
        design.row_weights[held],
    )
    basis, new_entity, new_period = prediction_basis(training, positions)
    # No model can know the effect of a new entity or period, so the held-out rows supply their own.
    for new, labels in (
        (new_entity, design.absorbed),
        (new_period, design.panel.period if design.panel else None),
    ):
        if new.any() and labels is not None:
            group = np.unique(labels[positions[new]], return_inverse=True)[1]
            totals = np.zeros((len(basis), group.max() + 1))
            add_by_group(totals, group, basis[:, new] * weights[new])
            basis[:, new] -= (totals / np.bincount(group, weights[new]))[:, group]
    return training.reduction, triangular((basis * np.sqrt(weights)).T).T


class HeldOutError:
    """The criterion −MSE, over rows that each fit leaves out."""

    def __init__(self, models: LinearModels, held: list[Array]) -> None:
        if any((~each).sum() < 2 or not each.any() for each in held):
            raise cv.CoalvalError("Too few rows, periods or clusters are left to fit and to test a model on.")
        self._models, self._held = models, held
        self._weight = sum(models.design.row_weights[each].sum() for each in held)
        if not isinstance(models, GeneralisedModels):
            self._folds = [_reduced_fold(models.design, each) for each in held]

    def __call__(self, coalitions: Array, fits: Fits) -> Array:
        models, total = self._models, np.zeros(len(coalitions))
        if isinstance(models, GeneralisedModels):
            for held in self._held:
                predicted = models.predicted(models.maxima(coalitions, models.weights * ~held)[1])
                total += (predicted - models.y)[:, held] ** 2 @ models.weights[held]
        else:
            for reduction, basis in self._folds:
                total += (errors(basis, fit(reduction, coalitions, coefficients=True).coefficients) ** 2).sum(
                    axis=1
                )
        return -total / self._weight
