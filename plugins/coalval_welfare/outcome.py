"""Balanced budgets, as tables and plots."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval.reporting import Report, Reportable, Table, how_computed, number_format, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = {"pay": "gain", "benefit": "loss", "value": "value"}
_MOST_SIZES = 12
_CASES = {
    "any": "every prior on these sizes balances the budget, so the budget did not move the prior.",
    "boundary": "the budget is at the end of what is attainable, so only some sizes can occur.",
}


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

    def _tables(self) -> tuple[Table, Table]:
        result, frame = self.result, self.to_frame().sort_values("value", ascending=False, kind="stable")
        text, noun = (
            number_format(frame[list(_COLUMNS)].to_numpy().ravel(), frame["stderr"]),
            result.game.player_noun,
        )
        cells = pd.DataFrame({noun: frame["player"].astype(str)})
        for name, error in zip(_COLUMNS, ("pay_stderr", "benefit_stderr", "stderr"), strict=True):
            cells[name] = frame[name].map(text) + ("" if result.exact else " ± " + frame[error].map(text))
        about = "" if result.criteria == ("worth",) else f" from {result.criteria[0]}"
        title = f"{'Pay' if result.exact else 'Estimated pay'} and benefit{about} (total {text(frame['value'].sum())})"
        rows, chances = [], self.sizes()
        for band in np.array_split(chances.index.to_numpy(), min(len(chances), _MOST_SIZES)):
            given, balanced, _ = chances.loc[band].sum()
            error = (
                "" if result.exact else f" ± {percent(math.hypot(*self._only.moves[:, band].sum(axis=1)))}"
            )
            name = f"{band[0]}-{band[-1]}" if len(band) > 1 else str(band[0])
            rows.append((name, percent(given), percent(balanced) + error))
        rate, spread = self._only.employment()
        employed = percent(rate) + (f" ± {percent(spread)}" if spread > 1e-9 else "")
        sizes = pd.DataFrame(rows, columns=["employed", "given", "balanced"])
        return Table(title, cells, left=(noun,)), Table(f"The balancing prior (employment {employed})", sizes)

    def report(self) -> Report:
        results = [each.result for each in self.budgets.values()]
        total = (
            "the best worth of any coalition" if self.rule == "max" else "the expected worth of the employed"
        )
        notes = [
            *results[0].game.notes,
            f"Pay and benefit sum to {total}, under the prior nearest to {self.given} that does so.",
        ]
        solutions = {}
        for criterion, budget in self.budgets.items():
            prior, lead = budget.prior, f"Under {criterion}, " if len(results) > 1 else "Here "
            if prior.case in _CASES:
                notes.append(lead + _CASES[prior.case])
            if np.linalg.norm(budget.moves, axis=0).sum() > 0.25:
                notes.append(
                    f"{lead}the prior is poorly determined and the errors are rough. Allow more evaluations."
                )
            if (
                min(budget.result.gain.min(), budget.result.loss.min())
                < -1e-9 * budget.result.value.abs().max()
            ):
                notes.append(f"{lead}some figures are negative: those members pay in.")
            solutions[criterion] = {
                "total": float(budget.result.value.sum()),
                **dict(zip(("employment", "employment_stderr"), budget.employment(), strict=True)),
                "relative_entropy": prior.relative_entropy,
                "case": prior.case,
                "sizes": prior.probabilities.tolist(),
                "sizes_stderr": np.linalg.norm(budget.moves, axis=0).tolist(),
            }
        notes.append(how_computed(max(results, key=lambda result: result.relative_error)))
        if self.searched:
            notes.append(
                "The best worth is the best that a search met, so it may be too low, and the errors leave "
                "that out. State the maximum if it is known."
            )
        details = {**cv.reporting.details(results[0]), "prior": repr(self.given), "exact": self.exact}
        details.pop("alpha")
        details |= {
            "converged": all(each.converged for each in results),
            "rule": self.rule,
            "budgets": solutions,
        }
        tables = tuple(table for criterion in self.budgets for table in self[criterion]._tables())
        return Report(tables, tuple(notes), self.to_frame(), details)

    def plot(self) -> Figure:
        """For each criterion: pay and benefit, beside the given and the balancing prior."""
        plots = cv.reporting.plots
        count = len(next(iter(self.budgets.values())).result.game.players)
        figure = plots.new_figure(9, len(self.budgets) * max(3.4, 1.4 + 0.22 * min(count, plots.MOST_BARS)))
        for criterion, (left, right) in zip(
            self.budgets, figure.subplots(len(self.budgets), 2, squeeze=False), strict=True
        ):
            one = self[criterion]
            rows, sizes = one.to_frame().nlargest(plots.MOST_BARS, "value"), one.sizes()
            lines = np.arange(len(rows))
            for name, shift, colour in (("pay", -0.2, plots.DARK), ("benefit", 0.2, plots.LIGHT)):
                spread = None if one.result.exact else 1.96 * rows[f"{name}_stderr"]
                left.barh(lines + shift, rows[name], 0.4, xerr=spread, color=colour, label=name)
            left.set_yticks(lines, [plots.label(name) for name in rows["player"]])
            cut = f"The largest {len(rows)} of {count:,}" if count > len(rows) else "Pay and benefit"
            left.set(ylim=(len(rows) - 0.4, -0.6), xlabel=plots.label(criterion), title=cut)
            spread = None if one.result.exact else 1.96 * sizes["stderr"]
            right.bar(sizes.index, sizes["balanced"], yerr=spread, color=plots.LIGHT, label="balanced")
            right.plot(sizes.index, sizes["given"], "k.-", linewidth=0.8, label="given")
            right.set(
                xlabel="number employed", ylabel="probability", title=f"Employment {percent(one.employment)}"
            )
            right.locator_params(axis="x", integer=True)
            for panel in (left, right):
                panel.spines[["top", "right"]].set_visible(False)
                panel.legend(frameon=False)
        return figure
