"""All the logistic or Poisson models of a design."""

import math
from dataclasses import replace

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.design import Design
from coalval_regression.families import FAMILIES, Family, maximise, newton_step
from coalval_regression.fits import Fits, fit
from coalval_regression.linear import LinearModels
from coalval_regression.refit import LinearModel, Refit
from coalval_regression.rows import Rows
from coalval_regression.variables import Variable

_BATCH_CELLS = 1 << 17
_REMEMBERED_CELLS = 1 << 23


class GeneralisedModels(LinearModels):
    """A fit's ``residual`` is its deviance as a fraction of the empty model's.

    Each model starts from the coefficients of a neighbour that is already fitted. Coefficients are on the
    lines of ``x``: the intercept, the controls, then the candidates, all standardised.
    """

    def __init__(self, design: Design, family: str) -> None:
        super().__init__(design)
        self.family_name, self.weights = family, design.row_weights
        self.title, self.penalty = self.family.title, math.log(design.effective_rows) / 2
        self.statistic_freedom = math.inf
        self.y = design.target.values[design.rows]
        self._fixed = 1 + len(self.rows.controls)
        self.x = np.empty((self._fixed + len(self.reduction.owner), len(design.rows)))
        for part, own, controls in self.rows.chunks(np.arange(len(self.reduction.owner))):
            self.x[1:, part] = np.vstack([controls, own]) * np.sqrt(design.observations / self.weights[part])
        self.x[0] = 1
        self._saturated = self.weights @ self.family.saturated(self.y)
        self._constant = self.weights @ self.family.constant(self.y)
        self._known: dict[int, tuple[float, Array]] = {}
        self._cold = np.zeros(len(self.x))
        self._cold[0] = self.family.link(np.average(self.y, weights=self.weights))
        null = self._saturated - self.weights @ (
            self.y * self._cold[0] - self.family.moments(self._cold[:1])[0]
        )
        (empty,), (self._cold,) = self.maxima(np.zeros((1, len(design.players)), dtype=bool))
        self._deviance = 2 * (self._saturated - empty)
        if self._deviance < 1e-6 * null:
            raise cv.CoalvalError(f"The controls alone predict {design.target.name!r} perfectly.")
        self.unexplained = self._deviance / 2 / null
        everybody = np.ones(len(design.players), dtype=bool)
        if len(self.x) < len(self.y) / 2 and (culprits := self._separating(everybody)) is not None:
            self.notes = (
                f"Separation: some outcomes are predicted perfectly by {cv.listing(culprits)}. Such models have "
                "no finite coefficients, and are valued at the limit of their likelihood.",
            )

    @property
    def family(self) -> Family:
        return FAMILIES[self.family_name]

    def _lines(self, coalitions: Array) -> Array:
        return np.column_stack(
            [np.ones((len(coalitions), self._fixed), dtype=bool), coalitions[:, self.reduction.owner]]
        )

    def maxima(self, coalitions: Array, weights: Array | None = None) -> tuple[Array, Array]:
        """Each model's maximum of y·η − b(η), and its coefficients; under other row weights if given."""
        known = self._known if weights is None else {}
        if len(known) * len(self.x) > _REMEMBERED_CELLS:
            known.clear()
        keys = [int.from_bytes(row, "little") for row in np.packbits(coalitions, axis=1, bitorder="little")]
        new = np.array(list({key: k for k, key in enumerate(keys) if key not in known}.values()), dtype=int)
        used, bits = self._lines(coalitions), [1 << i for i in range(coalitions.shape[1])]
        sizes, cold = used[new].sum(axis=1), (0.0, self._cold)

        def start(key: int) -> Array:
            return next((known[key ^ bit] for bit in reversed(bits) if key ^ bit in known), cold)[1]

        for size in np.unique(sizes):
            alike, step = new[sizes == size], max(1, _BATCH_CELLS // (size * len(self.y)))
            for models in np.split(alike, range(step, len(alike), step)):
                lines = np.nonzero(used[models])[1].reshape(-1, size)
                warm = np.take_along_axis(np.array([start(keys[k]) for k in models]), lines, axis=1)
                rows = self.weights if weights is None else weights
                maxima, found = maximise(self.family, self.x[lines], self.y, rows, [warm, self._cold[lines]])
                whole = np.zeros((len(models), len(self.x)))
                np.put_along_axis(whole, lines, found, axis=1)
                known.update(zip((keys[k] for k in models), zip(maxima, whole, strict=True), strict=True))
        return np.array([known[key][0] for key in keys]), np.array([known[key][1] for key in keys])

    def fit(self, coalitions: Array, *, coefficients: bool = False) -> Fits:
        maxima, found = self.maxima(coalitions)
        collinear = self.reduction.hard[:-1].any()
        rank = fit(self.reduction, coalitions).rank if collinear else coalitions @ self.reduction.widths
        return Fits(np.maximum(2 * (self._saturated - maxima) / self._deviance, 0), rank, found)

    def around(self, coalitions: Array) -> tuple[Fits, Fits]:
        self.maxima(coalitions)
        return self._each_neighbour(coalitions)

    def predicted(self, coefficients: Array) -> Array:
        """The mean of each row in use, for each model (models × rows)."""
        return self.family.moments(coefficients @ self.x)[1]

    def log_likelihood(self, fits: Fits) -> Array:
        return self._saturated + self._constant - fits.residual * self._deviance / 2

    def log_marginal_fit(self, fits: Fits) -> Array:
        """The gain in log-likelihood, which with the penalty makes −BIC/2."""
        return (
            (1 - fits.residual) * self._deviance / 2 * self.design.effective_rows / self.design.observations
        )

    def chance_r2(self) -> Array:
        _, mean, variance = self.family.moments(self._cold @ self.x)
        spread = self.weights @ ((self.y - mean) ** 2 / np.maximum(variance, 1e-12))
        return self.unexplained * self.reduction.widths * spread / self.reduction.freedom / self._deviance

    def _separating(self, coalition: Array) -> list | None:
        """The variables along which a model's likelihood rises for ever, if it does."""
        lines = np.flatnonzero(self._lines(coalition[None])[0])
        _, mean, variance = self.family.moments(self.maxima(coalition[None])[1] @ self.x)
        (step,), _ = newton_step(self.x[lines][None], self.weights * (self.y - mean), self.weights * variance)
        # At a true maximum Newton's next step is nothing. Under separation it still moves η by about 1.
        if np.abs(step @ self.x[lines]).max() < 0.05:
            return None
        moving = lines[(np.abs(step) > 0.05 * np.abs(step[1:]).max()) & (lines >= self._fixed)] - self._fixed
        names = list(self.design.players)
        return [names[i] for i in np.unique(self.reduction.owner[moving])] or ["the controls"]

    def _firth(self, coalition: Array) -> tuple[Array, Array]:
        """η at the maximum of Firth's penalised likelihood, which is always finite, and the shifted outcomes."""
        x = self.x[self._lines(coalition[None])[0]]
        eta, y = np.full(len(self.y), self._cold[0]), self.y
        for _ in range(500):
            _, mean, variance = self.family.moments(eta)
            hat = np.linalg.pinv((x * (self.weights * variance)) @ x.T, hermitian=True) @ x
            y = self.y + (hat * x).sum(axis=0) * variance * self.family.firth(mean)
            step = hat @ (self.weights * (y - mean)) @ x
            eta += step * min(0.7, 2 / (np.abs(step).max() + 1e-300))
            if np.abs(step).max() < 1e-9:
                break
        return eta, y

    def model(self, coalition: Array) -> LinearModel:
        """At its maximum a generalised model is weighted least squares on a working target."""
        fits, separated = self.fit(coalition[None]), self._separating(coalition) is not None
        eta, y = (
            self._firth(coalition) if separated else ((self.maxima(coalition[None])[1] @ self.x)[0], self.y)
        )
        _, mean, variance = self.family.moments(eta)
        variance, design = np.maximum(variance, 1e-100), self.design
        target, weights = np.zeros((2, len(design.target.values)))
        target[design.rows] = eta + (y - mean) / variance
        weights[design.rows] = variance * self.weights / design.row_copies
        working = replace(design, target=Variable(design.target.name, target), weights=weights)
        title = f"Refitted {self.family_name} model of {design.target.name}" + (
            ", by Firth's method" * separated
        )
        r2 = float(1 - self.unexplained * fits.residual[0])
        return _WorkingModel(
            Rows(working), coalition, design.observations / (variance @ self.weights), title, r2
        )


class _WorkingModel(LinearModel):
    def __init__(self, rows: Rows, coalition: Array, variance: float, title: str, r2: float) -> None:
        super().__init__(rows, coalition, variance)
        self._title, self._r2 = title, r2

    def refit(self) -> Refit:
        return replace(super().refit(), title=self._title, r2=self._r2, adjusted_r2=math.nan)
