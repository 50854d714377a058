"""statsmodels' fits of the form g(Xβ): the error of their coefficients, and closed forms for plain terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

import coalval as cv
from coalval import Array
from coalval_gradients.averages import Row, mean_of, spread
from coalval_gradients.points import Points

Curve = Callable[[Array], tuple[Array, Array]]


def _logit(index: Array) -> tuple[Array, Array]:
    mean = expit(index)
    return mean, mean * (1 - mean)


def _probit(index: Array) -> tuple[Array, Array]:
    return ndtr(index), np.exp(-(index**2) / 2) / np.sqrt(2 * np.pi)


def _log(index: Array) -> tuple[Array, Array]:
    return (np.exp(index),) * 2


def _identity(index: Array) -> tuple[Array, Array]:
    return index, np.ones_like(index)


_CURVES: dict[str, Curve] = {
    "Logit": _logit,
    "Probit": _probit,
    **dict.fromkeys(("Poisson", "NegativeBinomial", "NegativeBinomialP"), _log),
    **dict.fromkeys(("OLS", "WLS", "GLS", "RLM", "QuantReg"), _identity),
}


@dataclass
class IndexModel:
    """``curve`` gives g and g′. ``columns`` places each input among the terms, if each is one plain term."""

    results: Any
    points: Points
    curve: Curve
    beta: Array
    covariance: Array
    columns: list[int] | None

    def design(self, matrix: Array) -> Array:
        """The model's terms at some points."""
        if self.columns is None:
            return np.asarray(self.results._transform_predict_exog(self.points.table(matrix))[0], dtype=float)
        design = np.ones((len(matrix), len(self.beta)), order="F")
        design[:, self.columns] = matrix
        return design

    def tangent(self, matrix: Array, weights: Array) -> Array:
        """The gradient in β of the weighted sum of predictions."""
        design = self.design(matrix)
        return (weights * self.curve(design @ self.beta)[1]) @ design

    def closed_form(self, inputs: list[int]) -> list[Row]:
        """Average effects β·E[g′], with delta-method errors, in one pass over the rows."""
        assert self.columns is not None
        design = self.design(self.points.matrix)
        index, count = design @ self.beta, len(design)
        slope, h = self.curve(index)[1], 1e-5 * np.maximum(abs(index), 1e-3)
        bend = (self.curve(index + h)[1] - self.curve(index - h)[1]) / (2 * h) @ design / count
        mean, size, rows = slope.mean(), abs(slope).mean(), []
        for j in inputs:
            k = self.columns[j]
            x, beta = design[:, k], self.beta[k]
            row: Row = {"player": self.points.names[j], "sd": spread(x), "error": 0.0}
            if self.points.states(j):
                (off, off_slope), (on, on_slope) = (self.curve(index + beta * (s - x)) for s in (0, 1))
                change, direction = on - off, (on_slope - off_slope) @ design / count
                direction[k] = on_slope.mean()
                row |= {
                    "value": change.mean(),
                    "gain": mean_of(change[x == 1]),
                    "loss": mean_of(change[x == 0]),
                }
                row |= {"mean_abs": abs(change).mean(), "kind": "contrast", "contrast": "0 to 1"}
            else:
                direction = beta * bend
                direction[k] += mean
                row |= dict.fromkeys(("value", "gain", "loss"), beta * mean)
                row |= {"mean_abs": abs(beta) * size, "kind": "derivative"}
            rows.append(row | {"stderr": max(direction @ self.covariance @ direction, 0.0) ** 0.5})
        return rows


def index_model(results: Any, points: Points) -> IndexModel | None:
    """A statsmodels fit as an index model, if it is one and has a covariance."""
    if cv.models.library(results) != "statsmodels":
        return None
    bare = getattr(results, "_results", results)  # Without the labels, which are slow to attach.
    model = bare.model
    curve = _CURVES.get(type(model).__name__)
    if type(model).__name__ in ("GLM", "GEE"):
        link = model.family.link
        curve = lambda index: (link.inverse(index), link.inverse_deriv(index))  # noqa: E731
    if curve is None or getattr(bare, "normalized_cov_params", None) is None:
        return None
    count = model.exog.shape[1]
    terms, columns = list(model.exog_names)[:count], None
    if hasattr(model, "formula"):
        if not points.levels and set(terms) - {"Intercept"} == set(points.names):
            columns = [terms.index(name) for name in points.names]
    else:
        columns = [k for k, term in enumerate(terms) if count == len(points.names) or term != "const"]
        if len(columns) != len(points.names) or points.levels:
            return None
    covariance = np.asarray(bare.cov_params())[:count, :count]
    return IndexModel(results, points, curve, np.asarray(bare.params)[:count], covariance, columns)
