"""Each member's power, beside its share of the weight."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval_voting.game import Passing, VotingGame
from coalval_voting.weights import shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INDICES = {"Shapley": "Shapley-Shubik power", "Banzhaf": "Banzhaf power"}
_OUTCOMES = ("passes", "fails", "is dropped")
_MOST_SHOWN, _LABELLED, _PASSING_DRAWS = 250, 8, 4096


@dataclass(frozen=True, repr=False, eq=False)
class Power(cv.reporting.Reportable):
    """Voting power.

    Attributes
    ----------
    figures : DataFrame by member
    outcomes : DataFrame by outcome
        The ``chance`` of each, and its ``stderr``.
    result : Result, optional
        The core's result, where the index is a D-value: neither ternary nor with abstention.
    """

    game: VotingGame
    title: str
    figures: pd.DataFrame
    outcomes: pd.DataFrame
    exact: bool
    notes: tuple[str, ...]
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
        outcomes = _with_errors(bill, slice(1), pd.Index(_OUTCOMES[:1]), "chance")
        title = _INDICES.get(repr(result.prior), f"Power under the {result.prior} prior")
        figures = result.to_frame().drop(columns="criterion").set_index("player")
        sides = "Gain is the power to block a bill, and loss the power to pass one."
        notes = (*result.notes, sides, cv.reporting.how_computed(result))
        return cls(game, title, figures, outcomes, result.exact, notes, cv.reporting.details(result), result)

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
        figures = _with_errors(answer, slice(n), pd.Index(game.players, name="player"), "value")
        figures.insert(1, "share", figures["value"] / figures["value"].sum())
        outcomes = _with_errors(
            answer, slice(n, None), pd.Index(_OUTCOMES[: len(answer.columns["value"]) - n]), "chance"
        )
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
        return cls(game, title, figures, outcomes, exact, (*notes, how), details)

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
        frame, numbers = self.to_frame(), cv.reporting
        rows = frame.assign(rank=frame["value"].round(13)).sort_values(
            ["rank", "weight"], ascending=False, kind="stable"
        )[:_MOST_SHOWN]
        text = numbers.number_format(rows["value"], rows["stderr"])
        cells = {
            "member": rows["player"].astype(str),
            "weight": rows["weight"].map(shown),
            "of total": rows["weight_share"].map(numbers.percent),
            "share": rows["share"].map(numbers.percent),
        }
        cells |= {
            name: rows[name].map(text)
            for name in ["value", *["stderr"] * (not self.exact), "gain", "loss"]
            if name in rows
        }
        title = self.title + ("" if self.exact else ", estimated")
        if len(frame) > _MOST_SHOWN:
            title += f": the largest {_MOST_SHOWN} of {len(frame):,} (CSV has all)"
        chances = [
            f"{name} with probability {chance:.4g}" + (f" ± {error:.2g}" if error else "")
            for name, chance, error in self.outcomes.itertuples()
        ]
        notes = [*self.notes[:-1], f"A bill {', '.join(chances)}."]
        if self.powerless:
            notes.append(
                f"{'No power' if self.exact else 'Decided in no sample'}: {cv.listing(self.powerless)}."
            )
        details = self.details | {
            "passes": self.passes,
            "outcomes": self.outcomes.rename_axis("outcome").reset_index(),
            "powerless": self.powerless,
        }
        return numbers.Report(
            (numbers.Table(title, pd.DataFrame(cells), left=("member",)),),
            (*notes, self.notes[-1]),
            frame,
            details,
        )

    def plot(self) -> Figure:
        """Each member's share of the power against its share of the weight."""
        plots, frame = cv.reporting.plots, self.to_frame()
        figure = plots.new_figure(6.4, 5.2)
        panel, x, y = figure.subplots(), 100 * frame["weight_share"], 100 * frame["share"].fillna(0)
        top = 1.1 * max(x.max(), y.max())
        panel.plot([0, top], [0, top], color=plots.LIGHT, label="power in proportion to weight")
        spread = None if self.exact else 196 * frame["stderr"] / (frame["value"].sum() or 1)
        panel.errorbar(x, y, spread, fmt="o", color=plots.DARK, markersize=4, clip_on=False)
        # Members at one spot share a label, and only the largest few spots get one.
        spots = frame["player"].groupby([(30 * y / top).round(), (10 * x / top).round()])
        for _, names in list(spots)[-_LABELLED:]:
            at, label = names.index[0], plots.label(cv.listing(names, 2))
            right = x[at] > 0.6 * top
            panel.annotate(
                label,
                (x[at], y[at]),
                (-6 if right else 6, 0),
                textcoords="offset points",
                fontsize=8,
                ha="right" if right else "left",
                va="center",
            )
        panel.set(
            xlim=(0, top), ylim=(0, top), xlabel="share of the weight (%)", ylabel="share of the power (%)"
        )
        panel.spines[["top", "right"]].set_visible(False)
        panel.legend(frameon=False, loc="lower right")
        figure.suptitle(plots.label(self.title) + ("" if self.exact else ", with 95% intervals"))
        return figure


def _with_errors(answer: cv.Answer, rows: slice, index: pd.Index, name: str) -> pd.DataFrame:
    errors = 0.0 if answer.noise is None else np.linalg.norm(answer.noise["value"][:, rows, 0], axis=0)
    return pd.DataFrame({name: answer.columns["value"][rows, 0], "stderr": errors}, index)
