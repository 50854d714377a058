"""``outliers``: from a table to each row's score, p-value and flag."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval_outliers.fit import Fit, fit
from coalval_outliers.literal import relative_values
from coalval_outliers.outcome import Outliers
from coalval_outliers.preparation import Prepared, prepare


def outliers(
    data: Any,
    *,
    level: float = 0.025,
    columns: Iterable[Hashable] | None = None,
    log: Iterable[Hashable] = (),
    prior: cv.Prior | str | None = None,
    seed: int = 0,
) -> Outliers:
    """Score each row by its effect on the covariance determinant, and flag the unusual ones.

    Parameters
    ----------
    data : DataFrame, array or path
    level : the share of rows that would be flagged in normal data with no outliers
    columns : the columns to use; by default, all numeric ones
    log : columns to take logarithms of first
    prior : a prior over subsamples that depends on size alone, for the paper's literal value
        By default the prior is learnt, so that outliers cannot hide each other.
    seed : fixes which rows of a large table are searched first
    """
    if not (isinstance(level, Real) and 0 < float(level) <= 0.5):
        raise cv.CoalvalError(f"level must be above 0 and at most 0.5, such as 0.025, and not {level!r}.")
    frame, fixed = _logged(cv.reading.as_frame(data), log), None if prior is None else cv.as_prior(prior)
    prepared = prepare(frame, columns, robust=fixed is None)
    fitted = fit(prepared, cv.Run(seed=seed), robust=fixed is None)
    score, p_value, distance = fitted.standing()
    figures = {"score": score, "p_value": p_value, "outlier": p_value < level, "distance": distance}
    if fixed is not None:
        figures |= _literal(prepared, fitted, fixed)
    return Outliers(
        pd.DataFrame(figures, frame.index), level, fixed, prepared, fitted, "source" in frame.attrs
    )


def _logged(frame: pd.DataFrame, names: Iterable[Hashable]) -> pd.DataFrame:
    found = cv.reading.find_names(names, frame.columns)
    frame = frame.copy(deep=False) if found else frame
    for name in found:
        frame[name] = cv.reading.logarithms(frame[name])
    return frame


def _literal(prepared: Prepared, fitted: Fit, prior: cv.Prior) -> dict[str, cv.Array]:
    rows, columns = int(prepared.usable.sum()), len(prepared.columns)
    white = np.linalg.solve(fitted.root.T, fitted.residuals[prepared.usable].T)
    relative = relative_values((white**2).sum(axis=0) + 1 / rows, columns, prior)
    log_determinant = np.linalg.slogdet(fitted.covariance)[1] + 2 * np.log(prepared.scale).sum()
    figures = {name: np.full(len(prepared.usable), np.nan) for name in ("score", *relative)}
    figures["score"][prepared.usable] = relative["value"]
    if abs(log_determinant) < 650:  # Otherwise a float cannot hold the values, and only the score is given.
        for name, each in relative.items():
            figures[name][prepared.usable] = each * np.exp(log_determinant)
    return figures
