"""The result of ``gradients``."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure

from coalval.reporting import Report, Reportable

_COLUMNS = (
    *("player", "criterion", "value", "gain", "loss", "stderr", "per_unit", "per_sd", "mean_abs", "sd"),
    *("error", "kind", "step", "contrast"),
)


def _series(name: str, doc: str) -> Any:
    def column(self: Gradients) -> pd.Series:
        players, criteria = ([row[key] for row in self.rows] for key in ("player", "criterion"))
        index = pd.Index(players, name="player", tupleize_cols=False)
        if len(set(criteria)) > 1:
            index = pd.MultiIndex.from_arrays([index, criteria], names=["player", "criterion"])
        return pd.Series([row.get(name, float("nan")) for row in self.rows], index, name=name)

    return property(column, doc=doc)


@dataclass(frozen=True, repr=False, eq=False)
class Gradients(Reportable):
    """Figures as Series by player, or by (player, criterion) for a model with several outputs.

    Attributes
    ----------
    prior : "rows", "distribution" or "path"
    points : int
        How many rows or draws were used.
    coefficient_error : bool
        Whether ``stderr`` covers the error in the model's coefficients.
    r2 : float or None
        The leave-one-out R² of the smooth model, if one was fitted.
    ends : dict
        For a path, each output at the baseline and at the point.
    """

    rows: tuple[dict[str, Any], ...]
    prior: str
    points: int
    coefficient_error: bool
    r2: float | None
    notes: tuple[str, ...]
    ends: dict[str, tuple[float, ...]] = field(default_factory=dict)

    value = _series("value", "The expected slope per unit; on a path, the input's part of the change.")
    gain = _series("gain", "The value from backward steps alone.")
    loss = _series("loss", "The value from forward steps alone.")
    stderr = _series("stderr", "The error from draws, fitted coefficients and a path's quadrature.")
    error = _series("error", "The estimated numerical error, from finite steps and rounding.")
    per_unit = _series("per_unit", "The expected slope.")
    per_sd = _series("per_sd", "The expected slope times the input's standard deviation.")
    mean_abs = _series("mean_abs", "The expected size of the slope, in which opposite signs do not cancel.")
    kind = _series("kind", "derivative, contrast, wide step or path.")

    @cached_property
    def figures(self) -> pd.DataFrame:
        """The rows as a table."""
        return pd.DataFrame(list(self.rows), columns=list(_COLUMNS))

    @property
    def exact(self) -> bool:
        """Whether the values are free of all but numerical error in their last digits."""
        return self.prior == "rows" and not self.coefficient_error

    def to_frame(self) -> pd.DataFrame:
        """A row for each player and output."""
        return self.figures.copy()

    def report(self) -> Report:
        """Tables and notes."""
        from coalval_gradients.report import report

        return report(self)

    def plot(self) -> Figure:
        """Bars of the effects per standard deviation, or of a path's values, with 95% intervals."""
        from coalval_gradients.plots import plot

        return plot(self)
