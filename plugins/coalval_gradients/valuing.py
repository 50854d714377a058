"""The ``gradients`` function."""

import math
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np

import coalval as cv
from coalval_gradients import priors
from coalval_gradients.averages import Row, averages, spread
from coalval_gradients.outcome import Gradients
from coalval_gradients.path import path_values
from coalval_gradients.preparing import Problem, as_table, fitted_model, given_model
from coalval_gradients.surface import Surface, row_by_row


def _averages(problem: Problem, surface: Surface, batches: int, step: float | None, run: cv.Run) -> list[Row]:
    plain: Any = surface.coefficients
    if getattr(plain, "columns", None) is not None and not batches and step is None:
        return plain.closed_form(problem.inputs)
    return averages(surface, problem.points, problem.inputs, batches, step, run)


def _scaled(rows: list[Row]) -> tuple[Row, ...]:
    if not rows:
        raise cv.CoalvalError("No input can be valued: each is a category that never varies.")
    for row in rows:
        distance = row["step"] if row["kind"] == "path" else 1.0
        row["per_unit"] = row["value"] / distance if distance else np.nan
        row["per_sd"], row["step"] = row["per_unit"] * row["sd"], row.get("step") or np.nan
    return tuple(rows)


def gradients(
    model: Any = None,
    data: Any = None,
    *,
    target: Hashable | None = None,
    gradient: Any = None,
    baseline: Any = None,
    row: int | None = None,
    features: Sequence[Hashable] | None = None,
    categorical: Sequence[Hashable] = (),
    response: str | None = None,
    contrasts: bool = True,
    vectorized: bool = True,
    step: float | None = None,
    draws: int = priors.DRAWS,
    **options: Any,
) -> Gradients:
    """Value each input as the expected partial derivative of a model, under a prior over points.

    Parameters
    ----------
    model : function, or fitted statsmodels or scikit-learn model
        A function takes a DataFrame if the data has names, and otherwise an array (rows × inputs).
    data : table, array, scipy distribution, or a list or mapping of independent distributions
        The prior. With ``baseline``, the point. For statsmodels, the rows that it was fitted on by default.
    target : column name
        Fit a smooth model of this column: ``gradients(data, target="y")``.
    gradient : function, optional
        Takes what ``model`` takes, and returns rows × inputs. Paths do not need it.
    baseline : number, sequence, mapping, "mean" or "median"
        Where the path to the point starts (Aumann-Shapley values).
    row : int
        The point's position in the data, counted from 0, if there are several rows.
    features, categorical : column names
        The columns to use, and numeric ones that stand for categories.
    response : str
        A model's ``predict``, ``predict_proba``, ``decision_function`` or ``raw`` output.
    contrasts : bool
        False takes a given model's derivative in a 0/1 input, and not its change from 0 to 1.
    vectorized : bool
        False for functions of one point.
    step : float
        Take slopes over this many standard deviations, and not derivatives.
    draws : int
        How many points to draw from a distribution.
    **options
        ``seed``, ``workers``, ``progress``, and ``tol``, the relative error to aim for on a path or in draws.
    """
    if target is not None and data is None:
        model, data = None, model
    if model is None and (gradient or response or not contrasts):
        raise cv.CoalvalError(
            "--gradient, --response and --no-contrasts describe a model. Give it with --model."
        )
    if (model is None) == (target is None):
        raise cv.CoalvalError("Give either a model (--model), or a column to fit one to (--target).")
    run, drawn, path = cv.Run(**options), priors.is_distribution(data), baseline is not None
    if run.budget is not None or run.method != "auto":
        raise cv.CoalvalError("Gradients take no budget or method. Use draws or tol.")
    if step is not None and (path or not (isinstance(step, Real) and 0 < step < np.inf)):
        raise cv.CoalvalError("step must be a number of standard deviations above 0, and a path takes none.")
    if drawn and (path or model is None):
        raise cv.CoalvalError("A distribution needs a model, and takes no baseline.")
    if row is not None and not path:
        raise cv.CoalvalError("A row is the end of a path. Say where it starts with --baseline.")
    if not vectorized:
        model, gradient = row_by_row(model), gradient and row_by_row(gradient)
    while True:
        if drawn:
            frame, arrays = priors.draw(data, draws, run), not isinstance(data, dict)
        else:
            frame, arrays = as_table(data, model, path)
        if (
            features is not None
            and arrays
            and len(features) == frame.shape[1]
            and isinstance(features[0], str)
        ):
            frame = frame.set_axis(list(features), axis=1)
        chosen = frame if features is None else frame[cv.reading.find_names(features, frame.columns)]
        categories = cv.reading.find_names(categorical, frame.columns)
        if model is None:
            y = frame[cv.reading.find_name(target, frame.columns)]
            inputs = chosen.drop(columns=y.name, errors="ignore")
            problem = fitted_model(inputs, y, categories, features is not None, run)
        else:
            problem = given_model(model, chosen, arrays, categories, gradient, response, contrasts)
        if path:
            return _along_path(problem, row, baseline, run)
        count = len(problem.points.matrix)
        # A model that was fitted here stands for a population, of which the rows are a sample.
        batches = priors.BATCHES if drawn else count if model is None else 0
        found = _scaled(
            [
                figures | {"criterion": surface.name}
                for surface in problem.surfaces
                for figures in _averages(problem, surface, batches, step, run)
            ]
        )
        error, size = (math.hypot(*(each[key] for each in found)) for key in ("stderr", "value"))
        met = not drawn or run.tol is None or error <= run.tol * size
        if met or count >= priors.MOST_DRAWS:
            notes = (*problem.notes, *([] if met else ["The tolerance was not met."]))
            fitted = problem.surfaces[0].coefficients is not None
            return Gradients(found, "distribution" if drawn else "rows", count, fitted, problem.r2, notes)
        draws = min(4 * count, priors.MOST_DRAWS)


def _along_path(problem: Problem, row: int | None, baseline: Any, run: cv.Run) -> Gradients:
    ends, rows, changes = priors.segment(problem.everything, row, baseline), [], {}
    for surface in problem.surfaces:
        changes[surface.name] = tuple(surface.defined(ends.matrix, ends))
        for j, figures in zip(
            problem.inputs, path_values(surface, ends, problem.inputs, run.tol), strict=True
        ):
            rows.append(figures | {"criterion": surface.name, "sd": spread(problem.points.matrix[:, j])})
    fitted, count = problem.surfaces[0].coefficients is not None, len(problem.points.matrix)
    return Gradients(_scaled(rows), "path", count, fitted, problem.r2, tuple(problem.notes), changes)
