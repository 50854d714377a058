"""One model fitted to the rows: its coefficients, and their ordinary and robust variances."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_regression.centring import add_by_group
from coalval_regression.fits import factorise
from coalval_regression.rows import Rows
from coalval_regression.serial import cochrane_orcutt, newey_west

INTERCEPT = "(intercept)"
_EXACT_FIT = 1e-20


def _rounded(coefficient: float, *errors: float) -> list[str]:
    """A coefficient and its errors, to the second digit of the smaller error."""
    least = sorted(each for each in errors if each > 0)[:1]
    digits = 1 - int(np.floor(np.log10(least[0]))) if least else 300
    scales = [[coefficient, *errors], *([each] for each in errors)]
    return [cv.reporting.number_format(scale, least)(round(scale[0], digits)) for scale in scales]


@dataclass(frozen=True, repr=False, eq=False)
class Refit(cv.reporting.Reportable):
    """The selected model. Its standard errors take no account of the selection.

    Attributes
    ----------
    coefficients, stderr, robust_stderr : Series by term
    robust_kind : str
        ``robust_stderr`` is "clustered" if there are clusters, "Newey-West" for a single series, and otherwise
        "robust" to heteroskedasticity.
    r2, adjusted_r2 : float
    rows : float
    """

    title: str
    coefficients: pd.Series
    stderr: pd.Series
    robust_stderr: pd.Series
    robust_kind: str
    r2: float
    adjusted_r2: float
    rows: float

    def to_frame(self) -> pd.DataFrame:
        """A row for each term."""
        columns = {
            "coefficient": self.coefficients,
            "stderr": self.stderr,
            "robust_stderr": self.robust_stderr,
        }
        return pd.DataFrame(columns).rename_axis("term").reset_index()

    def report(self) -> cv.reporting.Report:
        frame = self.to_frame()
        headings = ["term", "coefficient", "stderr", f"{self.robust_kind} stderr"]
        lines = [(term, *_rounded(*figures)) for term, *figures in frame.itertuples(index=False)]
        cells = pd.DataFrame(lines, columns=headings).loc[:, frame.notna().any().to_numpy()]
        adjusted = "" if np.isnan(self.adjusted_r2) else f", adjusted {self.adjusted_r2:z.4f}"
        title = f"{self.title} (R² {self.r2:z.4f}{adjusted})"
        table = cv.reporting.Table(title, cells, ("term",))
        details = {"r2": self.r2, "adjusted_r2": self.adjusted_r2, "observations": self.rows}
        return cv.reporting.Report((table,) if len(frame) else (), (), frame, details)


def _wald(slopes: Array, covariance: Array, tested: Array) -> float:
    return (
        slopes[tested] @ np.linalg.pinv(covariance[np.ix_(tested, tested)], hermitian=True) @ slopes[tested]
    )


class LinearModel:
    """Least squares on one coalition, on the reduction's scale. ``variance`` is the errors', if it is known.

    Attributes
    ----------
    columns : integer array
        Its regressors, less any that add nothing to those before them.
    slopes : array
    ordinary, robust : arrays
        Covariance matrices of the estimates for: the mean, the controls' orthonormal basis, then the slopes.
    """

    def __init__(self, rows: Rows, coalition: Array, variance: float | None = None) -> None:
        self.rows, reduction = rows, rows.reduction
        (triangle,), (columns,), (rank,) = factorise(
            reduction, np.flatnonzero(coalition[reduction.owner])[None]
        )
        self.columns, inverse = columns[:rank], np.linalg.inv(triangle[:rank, :rank])
        self.slopes, self.residual = inverse @ triangle[:rank, -1], (triangle[rank:, -1] ** 2).sum()
        self.freedom = reduction.freedom - rank
        self.first = 1 + len(rows.controls)
        bread = np.eye(self.first + rank)
        bread[0, 0], bread[self.first :, self.first :] = reduction.rows**-0.5, inverse
        self._inverse = inverse
        self._variance = self.residual / self.freedom if self.freedom > 0 else np.nan
        if variance is not None:
            self._variance = variance / reduction.scale[-1] ** 2
        self.ordinary = bread @ bread.T * self._variance
        has_errors = self.freedom > 0 and not rows.design.from_moments
        self.robust = bread @ self._meat() @ bread.T if has_errors else self.ordinary * np.nan

    def _chunks(self) -> Iterator[tuple[slice, Array, Array]]:
        """Runs of rows: their place, an orthonormal basis of the model (estimates × rows), and the residuals."""
        design = self.rows.design
        for part, own, controls in self.rows.chunks(np.append(self.columns, -1)):
            mean = np.sqrt(design.row_weights[part] / design.observations)
            basis = np.vstack([mean, controls, self._inverse.T @ own[:-1]])
            yield part, basis, own[-1] - self.slopes @ own[:-1]

    def _in_time(self) -> tuple[Array, Array]:
        """A series' whole basis and residuals, in order of time."""
        _, bases, errors = zip(*self._chunks(), strict=True)
        order = self.rows.design.time_order
        return np.hstack(bases)[:, order], np.concatenate(errors)[order]

    def _meat(self) -> Array:
        """The variance of the scores in the orthonormal basis: Newey-West, clustered (CR1), or else HC2."""
        design, centring, size = self.rows.design, self.rows.centring, len(self.ordinary)
        if design.time_order is not None:
            return newey_west(np.multiply(*self._in_time())) * design.observations / self.freedom
        meat = np.zeros((size, size))
        if design.clusters is not None:
            cluster = np.unique(design.clusters[design.rows], return_inverse=True)[1]
            scores = np.zeros((size, cluster.max() + 1))
        for part, basis, errors in self._chunks():
            if design.clusters is not None:
                add_by_group(scores, cluster[part], basis * errors)
                continue
            weights = design.row_weights[part]
            leverage = (basis[1:] ** 2).sum(axis=0) + weights / centring.group_weights[centring.group[part]]
            # A row that is fitted exactly says nothing of its own variance, so it gets the common one.
            slack = design.row_copies[part] - leverage
            variance = np.where(slack > 1e-8, errors**2 / np.maximum(slack, 1e-8), self._variance)
            meat += (basis * variance) @ basis.T
        if design.clusters is None:
            return meat
        count, rows = scores.shape[1], design.observations
        return scores @ scores.T * count / (count - 1) * (rows - 1) / (rows - size)

    def serial_ratios(self) -> Array:
        """By player: its Wald statistic over the one under autoregressive errors; 1 where that is unknown."""
        reduction, first = self.rows.reduction, self.first
        ratios, owner = np.ones(len(reduction.widths)), reduction.owner[self.columns]
        basis, errors = self._in_time()
        start = np.append(np.zeros(first), np.linalg.solve(self._inverse, self.slopes))
        if self.residual <= _EXACT_FIT or not (
            filtered := cochrane_orcutt(basis, start @ basis + errors, start)
        ):
            return ratios
        slopes = self._inverse @ filtered[0][first:]
        covariance = self._inverse @ filtered[1][first:, first:] @ self._inverse.T
        for player in np.unique(owner):
            plain = _wald(self.slopes, self.ordinary[first:, first:], owner == player)
            ratios[player] = plain / max(_wald(slopes, covariance, owner == player), 1e-100)
        return ratios

    def variance_ratios(self) -> Array:
        """By player: its coefficients' robust variance over their ordinary one; 1 where that is unknown."""
        reduction, own = self.rows.reduction, np.s_[self.first :, self.first :]
        n, owner = len(reduction.widths), reduction.owner[self.columns]
        if np.isnan(self.robust).any() or self.residual <= _EXACT_FIT:
            return np.ones(n)
        ordinary, robust, widths = self.ordinary[own], self.robust[own], np.bincount(owner, minlength=n)
        ratios = np.ones(n)
        ratios[owner] = np.diag(robust) / np.diag(ordinary)
        for player in np.flatnonzero(widths > 1):
            block = np.ix_(*[owner == player] * 2)
            ratios[player] = np.diag(np.linalg.pinv(ordinary[block], hermitian=True) @ robust[block]).mean()
        return ratios

    def refit(self) -> Refit:
        """The model in the user's units."""
        rows, reduction, design = self.rows, self.rows.reduction, self.rows.design
        lines = np.concatenate([rows.controls, design.control_width + self.columns])
        controls, size = len(rows.controls), len(self.ordinary)
        # A linear map takes the estimates to: the intercept, the controls' coefficients, the slopes.
        to_units = np.zeros((size, size))
        to_units[self.first :, self.first :] = np.diag(1 / reduction.scale[self.columns])
        to_units[1 : self.first, 1 : self.first] = rows.from_basis
        to_units[1 : self.first] -= rows.on_controls[:, self.columns] @ to_units[self.first :]
        means = np.average(rows.centring.means, axis=1, weights=rows.centring.group_weights)
        to_units[0] = np.eye(size)[0] - means[lines] @ to_units[1:]
        to_units *= reduction.scale[-1]
        coefficients = to_units[:, self.first :] @ self.slopes
        coefficients[1 : controls + 1] += rows.on_controls[:, -1]
        coefficients[0] += means[-1] - means[rows.controls] @ rows.on_controls[:, -1]
        size_of = np.abs(to_units).max(axis=1, keepdims=True)
        errors = [
            size_of[:, 0] * np.sqrt(np.abs((to_units / size_of @ each * (to_units / size_of)).sum(axis=1)))
            for each in (self.ordinary, self.robust)
        ]
        terms = pd.Index([INTERCEPT, *(design.terms[line] for line in lines)], name="term")
        # Fixed effects are not shown, and a covariance matrix holds no means to give an intercept.
        hidden = len(design.controls[-1].terms) if design.time_effects else 0
        has_intercept = design.absorbed is None and not design.from_moments
        shown = np.append(
            has_intercept, (lines < design.control_width - hidden) | (lines >= design.control_width)
        )
        unexplained = reduction.unexplained * self.residual
        return Refit(
            f"Refitted model of {design.target.name}",
            coefficients=pd.Series(coefficients, terms).iloc[shown],
            stderr=pd.Series(errors[0], terms).iloc[shown],
            robust_stderr=pd.Series(errors[1], terms).iloc[shown],
            robust_kind=design.robust_kind,
            r2=1 - unexplained,
            adjusted_r2=1 - unexplained * (reduction.rows - 1) / self.freedom if self.freedom > 0 else np.nan,
            rows=reduction.rows,
        )

    def directions(self) -> Array:
        """By player: its coefficient in this model, or on joining it, in the user's units.

        NaN for a player with several regressors, or one that would add nothing.
        """
        reduction = self.rows.reduction
        basis = np.linalg.qr(reduction.triangle[:, self.columns])[0]
        rest = reduction.triangle - basis @ (basis.T @ reduction.triangle)
        squares = (rest[:, :-1] ** 2).sum(axis=0)
        slopes = (
            rest[:, -1]
            @ rest[:, :-1]
            / np.where(squares > (1e3 * reduction.noise[:-1]) ** 2, squares, np.nan)
        )
        slopes[self.columns] = self.slopes
        slopes *= reduction.scale[-1] / reduction.scale[:-1]
        return np.where(reduction.widths == 1, slopes[np.cumsum(reduction.widths) - 1], np.nan)
