"""The result of ``welfare``."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv
from coalval.reporting import Report, Reportable

_COLUMNS = {"pay": "gain", "benefit": "loss", "value": "value"}


@dataclass(frozen=True, eq=False)
class Budget:
    """One criterion's solution. ``moves`` is the noise of the size probabilities, as in ``cv.Profile``."""

    result: cv.Result
    prior: Any
    moves: cv.Array

    def employment(self) -> tuple[float, float]:
        """The expected employment rate, and its standard error."""
        rates = np.linspace(0, 1, self.moves.shape[1])
        return float(self.prior.probabilities @ rates), float(np.linalg.norm(self.moves @ rates))


@dataclass(frozen=True, repr=False, eq=False)
class Welfare(Reportable):
    """Pay and benefit under a balancing prior. With several criteria, ``found[criterion]`` picks one.

    ``searched`` says that the best worth comes from a search, and so is a lower bound.
    """

    budgets: Mapping[str, Budget]
    given: cv.Prior
    rule: str
    searched: bool

    def __getitem__(self, criterion: str) -> Welfare:
        if criterion not in self.budgets:
            raise cv.unknown("criterion", criterion, self.budgets)
        return replace(self, budgets={criterion: self.budgets[criterion]})

    @property
    def _only(self) -> Budget:
        if len(self.budgets) > 1:
            raise cv.CoalvalError(
                f"Each criterion has its own prior. Pick one: [{next(iter(self.budgets))!r}]."
            )
        return next(iter(self.budgets.values()))

    @property
    def prior(self) -> cv.SizePrior:
        """The balancing prior, which ``cv.value`` accepts."""
        return self._only.prior

    @property
    def result(self) -> cv.Result:
        """The values under that prior."""
        return self._only.result

    @property
    def employment(self) -> float:
        """The expected fraction of the players who are in."""
        return self._only.employment()[0]

    @property
    def pay(self) -> pd.Series:
        """Each member's expected pay: its gain."""
        return self._column("pay")

    @property
    def benefit(self) -> pd.Series:
        """Each member's expected benefit: its loss."""
        return self._column("benefit")

    @property
    def exact(self) -> bool:
        """False if the figures are estimates, or rest on a search."""
        return not self.searched and all(each.result.exact for each in self.budgets.values())

    def _column(self, name: str) -> pd.Series:
        return self.to_frame().set_index(["player", "criterion"] if len(self.budgets) > 1 else "player")[name]

    def sizes(self) -> pd.DataFrame:
        """For each number employed: its given probability, its balancing one, and that one's standard error."""
        only = self._only
        logs: Any = self.given.log_sizes(len(only.result.game.players))
        columns = {"given": np.exp(logs), "balanced": only.prior.probabilities}
        return pd.DataFrame({**columns, "stderr": np.linalg.norm(only.moves, axis=0)}).rename_axis("employed")

    def to_frame(self) -> pd.DataFrame:
        """A row for each criterion and player. ``stderr`` is that of ``value``, which is pay plus benefit."""
        frames = []
        for criterion, budget in self.budgets.items():
            result = budget.result
            figures = {name: result.column(column) for name, column in _COLUMNS.items()}
            errors = {
                "stderr": result.stderr,
                "pay_stderr": result.error("gain"),
                "benefit_stderr": result.error("loss"),
            }
            frames.append(pd.DataFrame({"criterion": criterion, **figures, **errors}).reset_index())
        return pd.concat(frames, ignore_index=True)

    def report(self) -> Report:
        from coalval_welfare.report import report

        return report(self)

    def plot(self) -> Figure:
        """For each criterion: pay and benefit, beside the given and the balancing prior."""
        from coalval_welfare.plots import budget_plot

        return budget_plot(self)
