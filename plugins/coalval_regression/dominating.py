"""Dominance analysis (Budescu, 1993; Azen and Budescu, 2003)."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv
from coalval import Array
from coalval_regression.game import RegressionGame
from coalval_regression.ranking import Importance, valued
from coalval_regression.specification import split_options

KINDS = ("general", "conditional", "complete")
_ADVERBS = ("generally", "conditionally", "completely")
_MOST_PLAYERS = 22


@dataclass(frozen=True, repr=False, eq=False)
class Dominance(cv.reporting.Reportable):
    """Which variables dominate which.

    Attributes
    ----------
    result : Importance
        Its ``value`` is the general dominance statistic, and its ``profile`` the conditional ones.
    pairs : DataFrame
        For each ordered pair and criterion, whether ``player`` adds more than ``other``: on average
        (``general``), at every model size (``conditional``), and to every model (``complete``).
    """

    result: Importance
    pairs: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """The pairs."""
        return self.pairs.copy()

    def _ranked(self, criterion: str) -> tuple[pd.Series, Array]:
        """The values, largest first, and in that order how many kinds of dominance hold (player × other)."""
        value = self.result[criterion].value.sort_values(ascending=False, kind="stable")
        pairs, place = (
            self.pairs[self.pairs["criterion"] == criterion],
            {name: k for k, name in enumerate(value.index)},
        )
        strength = np.zeros((len(value), len(value)), dtype=int)
        for player, other, *holds in pairs[["player", "other", *KINDS]].itertuples(index=False):
            strength[place[player], place[other]] = sum(holds)
        return value, strength

    def _table(self, criterion: str) -> cv.reporting.Table:
        value, strength = self._ranked(criterion)
        cells = pd.DataFrame({"#": map(str, range(1, len(value) + 1)), "variable": map(str, value.index)})
        cells["value"] = value.map(cv.reporting.number_format(value)).to_numpy()
        for level in (3, 2, 1):
            cells[_ADVERBS[level - 1]] = [_runs(np.flatnonzero(line == level) + 1) for line in strength]
        return cv.reporting.Table(
            f"Who dominates whom under {criterion}, by number",
            cells,
            tuple(cells.columns.drop(["#", "value"])),
        )

    def _conclusion(self) -> str:
        """How firmly the leader leads, under the first criterion."""
        criterion = self.result.criteria[0]
        value, strength = self._ranked(criterion)
        if len(value) < 2:
            return "One variable has none to be compared with."
        if not (weakest := strength[0, 1:].min()):
            return self.result.conclusion()
        firmer = (strength[0] == 3).sum() if weakest < 3 else 0
        rest = f", and {firmer} of the {len(value) - 1} completely" if firmer else ""
        return f"Under {criterion}, {value.index[0]} dominates every other variable {_ADVERBS[weakest - 1]}{rest}."

    def report(self) -> cv.reporting.Report:
        meaning = (
            "A variable dominates another generally if it adds more on average, conditionally if it does at "
            "every model size, and completely if it does in every model. The strongest that holds is shown."
        )
        closing = f"{cv.reporting.how_computed(self.result)} {self._conclusion()}"
        notes = (meaning, *self.result.chance_notes(), *self.result.game.notes, closing)
        details = {**cv.reporting.details(self.result), "values": self.result.to_frame()}
        return cv.reporting.Report(tuple(map(self._table, self.result.criteria)), notes, self.pairs, details)

    def views(self) -> dict[str, Callable[[], Figure]]:
        return {"main": self.plot, "values": self.result.plot}

    def plot(self) -> Figure:
        """A grid of the strongest dominance of each row over each column, under the first criterion."""
        from matplotlib.colors import ListedColormap
        from matplotlib.patches import Patch

        plots, criterion = cv.reporting.plots, self.result.criteria[0]
        value, strength = self._ranked(criterion)
        colours, count = ["#f2f2f2", "#d5e6f1", plots.LIGHT, plots.DARK], len(value)
        labels = [f"{plots.label(name)}  {k}" for k, name in enumerate(value.index, 1)]
        figure = plots.new_figure(
            4.5 + 0.07 * min(max(map(len, labels)), 44) + 0.25 * count, 2 + 0.34 * count
        )
        panel = figure.subplots()
        panel.pcolormesh(strength, cmap=ListedColormap(colours), vmin=0, vmax=3, edgecolors="white")
        panel.set_xticks(np.arange(count) + 0.5, map(str, range(1, count + 1)))
        panel.set_yticks(np.arange(count) + 0.5, labels)
        panel.set(ylim=(count, 0), frame_on=False)
        keys = [
            Patch(color=colour, label=adverb) for colour, adverb in zip(colours[1:], _ADVERBS, strict=True)
        ]
        figure.legend(handles=keys[::-1], loc="outside lower center", ncols=3, frameon=False)
        figure.suptitle(f"How each row dominates each column under {plots.label(criterion)}")
        return figure


def _runs(numbers: Array) -> str:
    """Ascending numbers, with three or more in a row written like 4-7."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else " ".join(map(str, run)) for run in runs)


def _complete_leads(table: Array, n: int) -> Array:
    """The least and the most that v(S∪i) exceeds v(S∪j) by (2 × players × players × criteria)."""
    leads = np.zeros((2, n, n, table.shape[1]))
    for i, j in combinations(range(n), 2):
        split = table.reshape(-1, 2, 1 << (j - i - 1), 2, 1 << i, table.shape[1])
        gaps = split[:, 0, :, 1] - split[:, 1, :, 0]
        leads[:, i, j] = gaps.min(axis=(0, 1, 2)), gaps.max(axis=(0, 1, 2))
        leads[:, j, i] = -leads[::-1, i, j]
    return leads


def dominance(data: Any, target: Hashable | None = None, **options: Any) -> Dominance:
    """Compare every pair of variables in every model. ``options`` are as for ``importance``, less the prior."""
    model, solving = split_options(options)
    run = cv.Run(**solving)
    game = RegressionGame(data, target, seed=run.seed, **model)
    n = len(game.players)
    if n > _MOST_PLAYERS or not cv.Question(cv.priors.Shapley(), cv.DValue(), run).enumerates(n, n):
        raise cv.CoalvalError(
            f"Dominance fits every model, so it takes no sampling and at most {_MOST_PLAYERS} variables; there "
            f"are {n}. For general dominance alone, use importance."
        )
    table = cv.worth_table(game, run)
    result = valued(game, "shapley", {**solving, "method": "exact"})
    assert result.answer.profile is not None
    tie, mean, value = (
        1e-10 * np.ptp(table, axis=0),
        result.answer.profile.mean,
        result.answer.columns["value"],
    )
    by_size, (least, most) = mean[:, None] - mean, _complete_leads(table, n)
    holds = {
        "general": value[:, None] - value > tie,
        "conditional": (by_size.min(axis=2) >= -tie) & (by_size.max(axis=2) > tie),
        "complete": (least >= -tie) & (most > tie),
    }
    rows = [
        (game.players[i], game.players[j], criterion, *(bool(holds[kind][i, j, c]) for kind in KINDS))
        for i, j in permutations(range(n), 2)
        for c, criterion in enumerate(game.criteria)
    ]
    return Dominance(result, pd.DataFrame(rows, columns=["player", "other", "criterion", *KINDS]))
