"""Criteria that follow from a model's residual sum of squares and its size. Larger is always better."""

import math
from collections.abc import Callable

import numpy as np

from coalval import Array
from coalval_regression.fits import Fits
from coalval_regression.linear import LinearModels


def _r2(models: LinearModels, fits: Fits) -> Array:
    return 1 - models.unexplained * fits.residual


def _adjusted_r2(models: LinearModels, fits: Fits) -> Array:
    reduction = models.reduction
    return 1 - models.unexplained * fits.residual * (reduction.rows - 1) / (reduction.freedom - fits.rank)


def f_statistic(models: LinearModels, without: Fits, within: Fits) -> Array:
    """The F statistic for what one model adds to another; t², if that is one regressor."""
    added, fall = within.rank - without.rank, np.maximum(without.residual - within.residual, 0)
    return (
        fall * (added > 0) / np.maximum(added, 1) / within.residual * (models.reduction.freedom - within.rank)
    )


def _f(models: LinearModels, fits: Fits) -> Array:
    return f_statistic(models, Fits(np.ones(1), np.zeros(1, dtype=int)), fits)


def _loglik(models: LinearModels, fits: Fits) -> Array:
    return models.log_likelihood(fits)


def _penalised(models: LinearModels, fits: Fits, cost: float) -> Array:
    return 2 * models.log_likelihood(fits) - cost * (
        models.reduction.rows - models.reduction.freedom + fits.rank
    )


def _aic(models: LinearModels, fits: Fits) -> Array:
    return _penalised(models, fits, 2)


def _bic(models: LinearModels, fits: Fits) -> Array:
    return _penalised(models, fits, math.log(models.reduction.rows))


def _abs_t(models: LinearModels, without: Fits, within: Fits) -> Array:
    return np.sqrt(f_statistic(models, without, within))


WORTHS: dict[str, Callable[[LinearModels, Fits], Array]] = {
    "r2": _r2,
    "adj_r2": _adjusted_r2,
    "f": _f,
    "loglik": _loglik,
    "aic": _aic,
    "bic": _bic,
}
MARGINALS: dict[str, Callable[[LinearModels, Fits, Fits], Array]] = {"t2": f_statistic, "abs_t": _abs_t}
"""The paper takes the entering variable's statistic as the marginal itself. It is no difference of worths."""
