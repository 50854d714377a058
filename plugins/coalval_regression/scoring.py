"""From the names of criteria to the functions that score models."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.criteria import MARGINALS, WORTHS
from coalval_regression.custom import CustomCriterion
from coalval_regression.fits import Fits
from coalval_regression.forecasts import FORECASTS, ForecastError
from coalval_regression.linear import LinearModels
from coalval_regression.specification import Specification, as_names
from coalval_regression.validation import HeldOutError, folds, holdout

BUILT_IN = (*WORTHS, *MARGINALS, "cv_mse", "holdout_mse", *FORECASTS)
_ANY_FAMILY = ("r2", "loglik", "aic", "bic", "cv_mse", "holdout_mse")
_SPELLINGS = {"adjusted_r2": "adj_r2", "log_likelihood": "loglik", "u2": "theil_u2"}

Scorer = Callable[[Array, Fits], Array]


def named_criteria(criteria: Any) -> dict[str, Any]:
    """Each criterion's label, with the built-in name or the function that it stands for."""
    named: dict[str, Any] = {}
    for each in [criteria] if isinstance(criteria, Mapping) else as_names(criteria):
        label: Any = getattr(each, "__name__", "custom") if callable(each) else each
        for name, criterion in each.items() if isinstance(each, Mapping) else [(label, each)]:
            if not callable(criterion):
                criterion = _SPELLINGS.get(cv.reading.folded(criterion), criterion)
                criterion = cv.reading.find_name(criterion, BUILT_IN, "criterion")
            if named.setdefault(name, criterion) != criterion:
                raise cv.CoalvalError(f"Two criteria are named {name!r}. Give them in a mapping from names.")
    if not named:
        raise cv.CoalvalError(f"Name at least one criterion from: {cv.listing(BUILT_IN, 30)}.")
    return named


def check_criteria(kinds: list[Any], models: LinearModels, spec: Specification) -> None:
    """Refuse criteria that this kind of model or data leaves undefined."""
    for kind in kinds:
        if spec.family != "linear" and isinstance(kind, str) and kind not in _ANY_FAMILY:
            raise cv.CoalvalError(
                f"The criterion {kind} is defined for least squares only. A {spec.family} model takes "
                f"{cv.listing(_ANY_FAMILY)}."
            )
        if spec.rows is not None and kind not in (*WORTHS, *MARGINALS):
            raise cv.CoalvalError(
                "Forecast, held-out and custom criteria need the rows, not a covariance matrix."
            )
    fragile = [kind for kind in kinds if kind in (*WORTHS, *MARGINALS) and kind != "r2"]
    if fragile and spec.family == "linear":
        full = models.fit(np.ones((1, len(models.design.players)), dtype=bool))
        if full.rank[0] >= models.reduction.freedom or (
            full.residual[0] < 1e-22 and set(fragile) != {"adj_r2"}
        ):
            raise cv.CoalvalError(
                f"The largest model fits the {models.reduction.rows:,.0f} rows exactly, so {cv.listing(fragile)} "
                "is undefined for it. Use r2 or cv_mse, or fewer candidates."
            )


def row_scorer(kind: Any, models: LinearModels, spec: Specification, seed: int) -> tuple[Scorer, list[str]]:
    """The scorer of a criterion that needs more than a model's residual sum of squares, and notes on it."""
    if callable(kind):
        return CustomCriterion(models, kind), []
    if kind in FORECASTS:
        own = spec.forecast_sample == "own" and spec.lags > 0
        notes = ["Each model's forecasts are scored on all the rows that its own lags allow."] if own else []
        return ForecastError(models, kind, own), notes
    design = models.design
    held, note = folds(design, spec.folds, seed) if kind == "cv_mse" else holdout(design, spec.holdout, seed)
    return HeldOutError(models, held), [note]
