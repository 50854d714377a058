"""From what the user gave to points and surfaces."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_gradients.points import Points
from coalval_gradients.priors import is_point
from coalval_gradients.surface import Surface, surfaces

_MOST_LEVELS = 30


@dataclass
class Problem:
    """``everything`` holds all the rows, and ``points`` the complete ones. ``inputs`` are those to value."""

    everything: Points
    points: Points
    surfaces: list[Surface]
    inputs: list[int]
    notes: list[str] = field(default_factory=list)
    r2: float | None = None


def as_table(data: Any, model: Any, one_point: bool) -> tuple[pd.DataFrame, bool]:
    """The data as a table, and whether it came without names. statsmodels' fits bring their own."""
    if data is None and cv.models.library(model) == "statsmodels" and hasattr(model, "model"):
        own = model.model.data
        if hasattr(own, "frame"):
            frame = cv.reading.as_frame(own.frame)
            return frame.iloc[np.setdiff1d(range(len(frame)), getattr(own, "missing_row_idx", []))], False
        data = own.orig_exog if isinstance(own.orig_exog, pd.DataFrame) else model.model.exog
    if data is None:
        raise cv.CoalvalError("Give the points to average over: a table, an array or a scipy distribution.")
    if not isinstance(data, PathLike) and (one_point or isinstance(data, Mapping)) and is_point(data):
        data = [dict(data)] if isinstance(data, Mapping | pd.Series) else np.reshape(data, (1, -1))
    frame = cv.reading.as_frame(data)
    if frame.empty:
        raise cv.CoalvalError("The data is empty. Give at least one point.")
    return frame, not isinstance(data, pd.DataFrame) and list(frame.columns) == list(range(frame.shape[1]))


def _encoded(step: Any) -> Iterator[Hashable]:
    """The columns that scikit-learn's encoders take as categories."""
    if hasattr(step, "categories_"):
        yield from getattr(step, "feature_names_in_", ())
    for _, inner, *_ in getattr(step, "transformers_", None) or getattr(step, "steps", ()):
        yield from _encoded(inner)


def _complete(everything: Points, targets: Mapping[Hashable, Array]) -> tuple[Points, Array, list[str]]:
    gaps: Any = np.isnan(everything.matrix)
    gaps = np.column_stack([gaps, *map(np.isnan, targets.values())]) if targets else gaps
    kept = ~gaps.any(axis=1)
    if kept.all():
        return everything, kept, []
    where = cv.listing(compress((*everything.names, *targets), gaps.any(axis=0)))
    if not kept.any():
        raise cv.CoalvalError(f"No row is complete. Fill in or leave out: {where}.")
    note = f"Left out {cv.counted((~kept).sum(), 'row')} with missing values ({where})."
    return everything.only(kept), kept, [note]


def given_model(
    source: Any,
    frame: pd.DataFrame,
    arrays: bool,
    categorical: Sequence[Hashable],
    gradient: Any,
    response: Any,
    contrasts: bool,
) -> Problem:
    """Adapt the user's model. A classifier's default response is its probabilities."""
    model = cv.models.as_model(
        source, response or ("predict_proba" if hasattr(source, "predict_proba") else None)
    )
    frame, categorical = model.select(frame), list(categorical)
    if not frame.shape[1]:
        raise cv.CoalvalError("The data has none of the model's variables.")
    for step in cv.models.unwrap(model.source)[0]:
        categorical += _encoded(step)
    fit = model.source.model if cv.models.library(model.source) == "statsmodels" else None
    formula = str(getattr(fit, "formula", ""))
    categorical += [
        name for name in frame if formula and re.search(rf"\bC\(\s*{re.escape(str(name))}\s*[,)]", formula)
    ]
    if fit is not None and not formula and any(kind.kind == "b" for kind in frame.dtypes):
        frame = frame.astype(float)
    everything = replace(Points.of(frame, categorical), contrasts=contrasts)
    points, _, notes = _complete(everything, {})
    inputs, index = list(range(frame.shape[1])), None
    if fit is not None:
        from coalval_gradients.index_models import index_model

        index = index_model(model.source, points)
        if not formula and fit.exog.shape[1] == len(inputs) and fit.data.const_idx is not None:
            inputs.remove(fit.data.const_idx)
        if any(np.any(getattr(fit, name, None)) for name in ("offset", "exposure")):
            notes.append("The effects are for an offset of 0 and an exposure of 1.")
    found = surfaces(model, gradient, points, arrays and model.features is None, index)
    return Problem(everything, points, found, inputs, notes)


def _unfit(column: pd.Series, named: bool) -> str | None:
    """Why a column cannot carry a smooth model. One that the user ``named`` is never taken for labels."""
    if not column.count():
        return "empty"
    if column.dtype.kind in "mM":
        return "dates"
    if not named and (reason := cv.reading.identifies_rows(column)):
        return reason
    if cv.reading.holds_words(column) and column.nunique() > min(_MOST_LEVELS, column.count() / 2):
        return "too many categories"
    return None


def fitted_model(
    frame: pd.DataFrame, target: pd.Series, categorical: Sequence[Hashable], named: bool, run: cv.Run
) -> Problem:
    """Fit a smooth model of the target to the columns that can carry one."""
    from coalval_gradients.smooth import fit_smooth

    outcome, name = Points.of(target.to_frame()), str(target.name)
    if outcome.levels:
        if len(outcome.levels[0]) != 2:
            raise cv.CoalvalError(f"The target {name!r} must hold numbers, or exactly two categories.")
        name = f"probability of {name}={outcome.levels[0].iloc[1]}"
    y = outcome.matrix[:, 0]
    reasons = {column: _unfit(cells, named) for column, cells in frame.items() if column not in categorical}
    aside = {column: why for column, why in reasons.items() if why}
    frame = frame.drop(columns=list(aside))
    points, kept, notes = _complete(Points.of(frame, categorical), {target.name: y})
    constant = [column for column, x in zip(points.names, points.matrix.T, strict=True) if not np.ptp(x)]
    aside |= dict.fromkeys(constant, "constant")
    if not np.ptp(y[kept]) or len(constant) == frame.shape[1]:
        raise cv.CoalvalError(f"Nothing can be fitted unless {target.name!r} and another column both vary.")
    if aside:
        notes.append(f"Set aside: {cv.listing(f'{column} ({why})' for column, why in aside.items())}.")
    everything = Points.of(frame.drop(columns=constant), categorical)
    points = everything.only(kept)
    surface, r2 = fit_smooth(points, y[kept], name, run)
    return Problem(everything, points, [surface], list(range(len(points.names))), notes, r2)
