"""Each member's power, beside its share of the weight."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv
from coalval_voting.game import Passing, VotingGame

_INDICES = {"Shapley": "Shapley-Shubik power", "Banzhaf": "Banzhaf power"}
_OUTCOMES = ("passes", "fails", "is dropped")
_PASSING_DRAWS = 4096


@dataclass(frozen=True, repr=False, eq=False)
class Power(cv.reporting.Reportable):
    """Each member's voting power, and the chance that a bill passes.

    Attributes
    ----------
    columns : each figure's array, by member
    chances : each outcome's ``chance`` and its ``stderr``, as arrays
    how : str
        A sentence on how the figures were found.
    result : Result, optional
        The core's result, where the index is a D-value: neither ternary nor with abstention.
    """

    game: VotingGame
    title: str
    columns: dict[str, cv.Array]
    chances: dict[str, cv.Array]
    exact: bool
    remarks: tuple[str, ...]
    how: str
    details: dict[str, Any]
    result: cv.Result | None = None

    @classmethod
    def of_result(cls, result: cv.Result) -> Power:
        game, run = result.game, result.question.run
        assert isinstance(game, VotingGame)
        if not result.exact:
            run = replace(
                run, method="auto" if run.method == "auto" else "sample", budget=_PASSING_DRAWS, tol=None
            )
        bill = cv.plan(game, cv.Question(result.prior, Passing(), run))
        outcomes = _with_errors(bill, slice(1), "chance")
        title = _INDICES.get(repr(result.prior), f"Power under the {result.prior} prior")
        figures = result.arrays()
        sides = "Gain is the power to block a bill, and loss the power to pass one."
        how, details = cv.reporting.how_computed(result), cv.reporting.details(result)
        return cls(game, title, figures, outcomes, result.exact, (sides,), how, details, result)

    @classmethod
    def of_calls(
        cls,
        game: VotingGame,
        title: str,
        answer: cv.Answer,
        notes: tuple[str, ...],
        prior: cv.Prior,
        run: cv.Run,
    ) -> Power:
        """From a column that holds the members' figures and then the outcomes' chances."""
        n, exact = len(game.players), answer.noise is None
        figures = _with_errors(answer, slice(n), "value")
        figures = {"value": figures["value"], "share": figures["value"] / figures["value"].sum()} | figures
        outcomes = _with_errors(answer, slice(n, None), "chance")
        how = (
            "Exact." if exact else f"Estimated from {cv.counted(answer.evaluations // n, 'simulated vote')}."
        )
        error = np.linalg.norm(figures["stderr"]) / (np.linalg.norm(figures["value"]) or 1)
        converged = bool(run.tol is None or error <= run.tol)
        how += "" if converged else f" The tolerance of {run.tol:g} was not met."
        details = {
            "prior": repr(prior),
            "method": answer.method,
            "exact": exact,
            "converged": converged,
            "seed": run.seed,
        }
        return cls(game, title, figures, outcomes, exact, notes, how, details)

    @cached_property
    def figures(self) -> pd.DataFrame:
        """The figures, by member."""
        return pd.DataFrame(self.columns, pd.Index(self.game.players, name="player", tupleize_cols=False))

    @property
    def outcomes(self) -> pd.DataFrame:
        """The ``chance`` of each outcome, and its ``stderr``."""
        return pd.DataFrame(self.chances, _OUTCOMES[: len(self.chances["chance"])])

    @property
    def notes(self) -> tuple[str, ...]:
        """The rule that was applied, and how to read the figures."""
        return (*(() if self.result is None else self.result.notes), *self.remarks)

    @property
    def value(self) -> pd.Series:
        """Each member's power. Under Banzhaf's prior it is the absolute index."""
        return self.figures["value"]

    @property
    def share(self) -> pd.Series:
        """Power as a fraction of the total: the normalised index."""
        return self.figures["share"]

    @property
    def stderr(self) -> pd.Series:
        """The Monte Carlo standard error of ``value``; 0 if it is exact."""
        return self.figures["stderr"]

    @property
    def passes(self) -> float:
        """The chance that a bill passes."""
        return float(self.outcomes["chance"].iloc[0])

    @property
    def powerless(self) -> list[Any]:
        """The members that never decide; for an estimate, those that decided in no sample."""
        return self.value.index[self.value.abs() <= 1e-14 * self.value.max()].tolist()

    def to_frame(self) -> pd.DataFrame:
        """A row for each member, with the columns of the command line's CSV."""
        weights, frame = self.game.weights, self.figures.reset_index()
        frame.insert(1, "criterion", self.game.criteria[0])
        return frame.assign(
            weight=[float(count * weights.unit) for count in weights.counts.tolist()],
            weight_share=weights.counts / weights.total,
        )

    def report(self) -> cv.reporting.Report:
        from coalval_voting.report import report

        return report(self)

    def plot(self) -> Figure:
        """Each member's share of the power against its share of the weight."""
        from coalval_voting.plots import power_plot

        return power_plot(self)


def _with_errors(answer: cv.Answer, rows: slice, name: str) -> dict[str, cv.Array]:
    figures = answer.columns["value"][rows, 0]
    errors = (
        0 * figures if answer.noise is None else np.linalg.norm(answer.noise["value"][:, rows, 0], axis=0)
    )
    return {name: figures, "stderr": errors}
