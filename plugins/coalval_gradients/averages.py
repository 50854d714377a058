"""Expected slopes under a prior that is a set of equally likely points."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import coalval as cv
from coalval import Array
from coalval_gradients.points import Points, moved, scale_of
from coalval_gradients.slopes import Slopes, slopes, wide
from coalval_gradients.surface import Surface

Row = dict[str, Any]
_CHECKED = 16


def mean_of(figures: Array) -> float:
    """The mean of the figures that exist."""
    found = figures[~np.isnan(figures)]
    return float(found.mean()) if found.size else np.nan


@dataclass(frozen=True)
class Averager:
    """Values one input at a time. ``batches`` counts independent groups of points; 0 takes the points as given."""

    surface: Surface
    points: Points
    batches: int
    step: float | None
    level: Array
    precision: float
    given: Array | None

    def __call__(self, j: int) -> list[Row]:
        if states := self.points.states(j):
            return self._contrasts(j, states)
        matrix, name = self.points.matrix, self.points.names[j]
        x = matrix[:, j]
        if self.step is not None:
            found = wide(self.surface, matrix, self.level, j, self.step * (x.std() or scale_of(x)))
        elif self.given is not None and self.given[:, j].any():
            if self.surface.coefficients is None:
                self._check_gradient(j, self.given[:, j])
            h = 1e-5 * scale_of(x)
            found = Slopes(self.given[:, j], self.given[:, j], x - h, x + h)
        else:
            found = slopes(self.surface, matrix, self.level, j, self.precision)
        if np.isnan(found.value).any():
            raise cv.CoalvalError(
                f"The model has no output on either side of {name}={x[np.isnan(found.value)][0]:g}. "
                "If that input is a category, name it with --categorical (categorical= in Python)."
            )
        kind = "derivative" if found.step is None else "wide step"
        return [self._row(j, found) | {"player": name, "kind": kind, "step": found.step, "sd": spread(x)}]

    def _check_gradient(self, j: int, given: Array) -> None:
        rows = slice(None, None, max(len(given) // _CHECKED, 1))
        found = slopes(self.surface, self.points.matrix[rows], self.level[rows], j, self.precision)
        slack = 1e-3 * abs(given[rows]).mean() + 100 * found.error + abs(found.gain - found.loss)
        slack += 1e4 * self.precision * abs(self.level).max() / scale_of(self.points.matrix[:, j])
        if found.step is None and (abs(found.value - given[rows]) > slack).mean() > 0.25:
            raise cv.CoalvalError(
                f"The gradient does not match the function in input {self.points.names[j]!r}. "
                "Correct it, or leave it out."
            )

    def _contrasts(self, j: int, states: list[float]) -> list[Row]:
        """Each level against the first. Points at the level give its gain, and the others its loss."""
        matrix, rows = self.points.matrix, []
        base = self.surface.defined(moved(matrix, j, states[0]), self.points)
        for state in states[1:]:
            change = self.surface.defined(moved(matrix, j, state), self.points) - base
            at = matrix[:, j] == state
            ends = np.full(len(at), states[0]), np.full(len(at), state)
            found = Slopes(np.where(at, change, np.nan), np.where(at, np.nan, change), *ends)
            name, step = self.points.contrast_name(j, state, states[0])
            labels = {"player": name, "kind": "contrast", "contrast": step, "sd": spread(at)}
            rows.append(self._row(j, found, contrast=True) | labels)
        return rows

    def _row(self, j: int, found: Slopes, contrast: bool = False) -> Row:
        value = found.value
        weights = np.ones(len(value)) / len(value) / (1.0 if contrast else found.high - found.low)
        variance = self.surface.fitting_variance(self.points.matrix, j, found.low, found.high, weights)
        if self.batches:
            variance += value.reshape(self.batches, -1).mean(axis=1).var(ddof=1) / self.batches
        return {
            "value": value.mean(),
            "gain": mean_of(found.gain),
            "loss": mean_of(found.loss),
            "stderr": variance**0.5,
            "error": found.error,
            "mean_abs": abs(value).mean(),
        }


def spread(column: Array) -> float:
    """An input's standard deviation, if there is more than one point."""
    centred = column - column.sum() / len(column)
    return float(centred @ centred / (len(column) - 1)) ** 0.5 if len(column) > 1 else np.nan


def averages(
    surface: Surface, points: Points, inputs: list[int], batches: int, step: float | None, run: cv.Run
) -> list[Row]:
    """A row of figures for each continuous input, and for each level but the first of the others."""
    level = surface.defined(points.matrix, points)
    given = surface.gradient(points.matrix) if surface.gradient else None
    averager = Averager(
        surface, points, batches, step, level, surface.precision(points.matrix, points), given
    )
    rows = []
    with run.bar("Inputs", len(inputs)) as advance:
        for found in run.map(averager, inputs):
            rows += found
            advance(1)
    return rows
