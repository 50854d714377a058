"""Static and dynamic forecasts of the rows that a model was fitted to (section 5.1)."""

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.fits import Fits
from coalval_regression.linear import LinearModels
from coalval_regression.prediction import errors, prediction_basis

FORECASTS = ("static_mse", "dynamic_mse", "theil_u2")


class ForecastError:
    """One of the criteria −MSE of static forecasts, −MSE of dynamic ones, and −U2.

    A static forecast uses the target's actual lags. A dynamic one feeds its own forecasts back, from an
    entity's first scored row and again after each gap. With ``own_sample`` a model is scored on every row
    that its longest lag allows, as in the paper; otherwise on the rows that all models share.
    """

    def __init__(self, models: LinearModels, name: str, own_sample: bool) -> None:
        design, panel = models.design, models.design.panel
        if panel is None and name != "static_mse":
            raise cv.CoalvalError(
                f"The criterion {name} needs --time, which says which row comes before which."
            )
        self._name = name
        self._player_lags = (
            np.array([max(v.lag for v in group) for group in design.players.values()]) * own_sample
        )
        positions, reach = design.rows, np.zeros(len(design.rows))
        if self._player_lags.any():
            positions, reach = self._reachable(models)
        if panel is not None:
            order = np.argsort(panel.period[positions], kind="stable")
            positions, reach = positions[order], reach[order]
        self._basis = np.nan_to_num(prediction_basis(models.rows, positions)[0])
        self._weights = design.weights_of(positions) * (
            reach >= np.arange(self._player_lags.max() + 1)[:, None]
        )
        self._scored = self._weights > 0
        self._feedback: list[tuple[int, float, Array]] = []
        if panel is not None and name == "dynamic_mse":
            place = np.full(len(panel.period) + 1, -1)
            place[positions] = np.arange(len(positions))
            scale = models.reduction.scale
            self._feedback = [
                (k, scale[-1] / scale[k], place[panel.earlier(lag)[positions]])
                for k, lag in design.target_lags
            ]
            starts = np.unique(panel.period[positions], return_index=True)[1]
            self._periods = list(map(slice, starts, [*starts[1:], len(positions)], strict=False))
        self._totals = self._weights.sum(axis=1)
        if panel is not None and name == "theil_u2":
            target = np.append(design.target.values, np.nan)
            changes = target[positions] - target[panel.earlier(1)[positions]]
            self._weights *= ~np.isnan(changes)
            self._totals = self._weights @ np.nan_to_num(changes) ** 2
            if not self._totals.all():
                raise cv.CoalvalError("theil_u2 needs a target that changes between consecutive periods.")

    @staticmethod
    def _reachable(models: LinearModels) -> tuple[Array, Array]:
        """The rows that the model with no lags can forecast, and the longest lag that each allows."""
        design = models.design
        reach = np.full(len(design.target.values), np.inf)
        for variable in design.variables:
            if not (design.time_effects and variable is design.controls[-1]):
                reach = np.where(np.isnan(variable.values), np.minimum(reach, variable.lag - 1), reach)
        known = design.weights_of(np.arange(len(reach))) > 0
        if design.panel is not None:
            known &= ~np.isnan(design.panel.period) & np.isin(
                design.panel.entity, design.panel.entity[design.rows]
            )
        positions = np.flatnonzero(known & (reach >= 0))
        return positions, reach[positions]

    def __call__(self, coalitions: Array, fits: Fits) -> Array:
        longest = (coalitions * self._player_lags).max(axis=1)
        missed = errors(self._basis, fits.coefficients) * self._scored[longest]
        if self._feedback:
            # A forecast's error is the static one, plus its coefficient times the error in each lag it was fed.
            missed = np.column_stack([missed, np.zeros(len(missed))])
            with np.errstate(over="ignore", invalid="ignore"):
                for rows in self._periods:
                    for column, units, earlier in self._feedback:
                        missed[:, rows] += (
                            fits.coefficients[:, column, None] * units * missed[:, earlier[rows]]
                        )
                    missed[:, rows] *= self._scored[longest, rows]
            missed = missed[:, :-1]
        ratio = (missed**2 * self._weights[longest]).sum(axis=1) / self._totals[longest]
        return -np.sqrt(ratio) if self._name == "theil_u2" else -ratio
