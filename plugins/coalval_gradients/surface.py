"""The function whose slopes are wanted: one output of a model, at any points."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

import coalval as cv
from coalval import Array
from coalval_gradients.points import Points

_CELLS = 1 << 21


class Coefficients(Protocol):
    """The estimated coefficients of a fitted model, through which its error reaches the values."""

    covariance: Array

    def tangent(self, matrix: Array, weights: Array) -> Array:
        """The gradient in the coefficients of the weighted sum of predictions at some points."""


@dataclass(frozen=True)
class Surface:
    """``function`` maps rows × inputs to a figure a row, which is NaN outside its domain."""

    name: str
    function: Callable[[Array], Array]
    gradient: Callable[[Array], Array] | None = None
    coefficients: Coefficients | None = None
    known: Array | None = None

    def __call__(self, matrix: Array) -> Array:
        try:
            return self._evaluate(matrix)
        except cv.CoalvalError:
            if self.known is None:
                raise
        # Some models, such as splines, raise an error past the range of the known points.
        inside = ((matrix >= self.known.min(axis=0)) & (matrix <= self.known.max(axis=0))).all(axis=1)
        found = np.full(len(matrix), np.nan)
        if inside.any():
            found[inside] = self._evaluate(matrix[inside])
        return found

    def _evaluate(self, matrix: Array) -> Array:
        size = max(_CELLS // matrix.shape[1], 1)
        with np.errstate(all="ignore"):
            found = np.concatenate([self.function(matrix[k : k + size]) for k in range(0, len(matrix), size)])
        return np.where(np.isfinite(found), found, np.nan)

    def defined(self, matrix: Array, points: Points) -> Array:
        """The function at points where it must have a value."""
        found = self._evaluate(matrix)
        if (gaps := np.isnan(found)).any():
            row = points.table(matrix[gaps][:1]).iloc[0]
            raise cv.CoalvalError(
                f"The model has no finite output at {cv.listing(f'{k}={v}' for k, v in row.items())}. "
                "Keep the points within its domain."
            )
        return found

    def precision(self, matrix: Array, points: Points) -> float:
        """The relative rounding of the outputs: single precision if it holds them all, away from round inputs."""
        factors = [1.0 if j in points.levels else 1.000123456789 for j in range(matrix.shape[1])]
        found = self(matrix[:: max(len(matrix) // 32, 1)] * factors)
        with np.errstate(over="ignore"):
            single = (found == found.astype(np.float32)).all() and (found % 1).any()
        return float(np.finfo(np.float32 if single else np.float64).eps)

    def fitting_variance(self, matrix: Array, j: int, low: Any, high: Any, weights: Array) -> float:
        """By the delta method, the variance of Σ weight · (v at input j high − v at input j low)."""
        if self.coefficients is None:
            return 0.0
        ends = [matrix.copy(), matrix.copy()]
        ends[0][:, j], ends[1][:, j] = low, high
        direction = self.coefficients.tangent(ends[1], weights) - self.coefficients.tangent(ends[0], weights)
        return max(float(direction @ self.coefficients.covariance @ direction), 0.0)


def row_by_row(function: Callable[[Any], Any]) -> Callable[[Any], Array]:
    """A function of a table, from a function of one point."""

    def each(table: Any) -> Array:
        rows = table if isinstance(table, np.ndarray) else (row for _, row in table.iterrows())
        return np.array([function(row) for row in rows])

    return each


def surfaces(
    model: cv.models.Model, gradient: Any, points: Points, arrays: bool, coefficients: Coefficients | None
) -> list[Surface]:
    """A surface for each output of a model. Of two classes' probabilities, only the second is needed."""

    def table(matrix: Array) -> Any:
        return matrix.copy() if arrays and not points.levels else points.table(matrix)

    def slopes(matrix: Array) -> Array:
        found, labels = cv.models.as_model(gradient).labelled(table(matrix))
        if found.shape != matrix.shape:
            raise cv.CoalvalError(
                f"The gradient must have a column for each of the {matrix.shape[1]} inputs, not {found.shape[1]}."
            )
        own = [str(name) for name in points.names]
        return found[:, [labels.index(name) for name in own]] if set(labels) == set(own) else found

    def output(k: int) -> Callable[[Array], Array]:
        return lambda matrix: model.labelled(table(matrix), finite=False)[0][:, k]

    if coefficients is not None:  # Only models of one output have them.
        return [Surface(model.quantity, output(0), slopes if gradient else None, coefficients, points.matrix)]
    try:
        # No function of one point can pass for a function of a table with this many rows.
        with np.errstate(all="ignore"):
            trial = np.resize(np.arange(len(points.matrix)), len(points.names) + 1)
            names = model.labelled(table(points.matrix[trial]), finite=False)[1]
    except cv.CoalvalError as error:
        if hasattr(model.source, "predict"):
            raise
        kind = "an array (rows × inputs)" if arrays else "a DataFrame"
        raise cv.CoalvalError(
            f"{error} It is called with {kind}. For a function of one point, pass vectorized=False."
        ) from error
    if gradient is not None and len(names) > 1:
        raise cv.CoalvalError("A gradient can be given only for a model with one output.")
    classes = model.response == "predict_proba"
    return [
        Surface(
            f"probability of {name}" if classes else name,
            output(k),
            None if gradient is None else slopes,
            coefficients,
            points.matrix,
        )
        for k, name in enumerate(names)
        if k or not (classes and len(names) == 2)
    ]
