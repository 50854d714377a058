"""Dominance analysis (Budescu, 1993; Azen and Budescu, 2003)."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_regression.game import RegressionGame
from coalval_regression.ranking import Importance, valued
from coalval_regression.specification import split_options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("general", "conditional", "complete")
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

    def _table(self, criterion: str) -> cv.reporting.Table:
        value = self.result[criterion].value.sort_values(ascending=False, kind="stable")
        pairs = self.pairs[self.pairs["criterion"] == criterion]
        number = {name: k for k, name in enumerate(value.index, 1)}
        strength = pairs[list(KINDS)].sum(axis=1)
        cells = pd.DataFrame({"#": list(map(str, number.values())), "variable": list(map(str, number))})
        cells["value"] = value.map(cv.reporting.number_format(value)).to_numpy()
        for level, heading in ((3, "completely"), (2, "conditionally"), (1, "generally")):
            beaten = (pairs["other"][(strength == level) & (pairs["player"] == name)] for name in number)
            cells[heading] = [" ".join(map(str, sorted(map(number.__getitem__, each)))) for each in beaten]
        return cv.reporting.Table(
            f"Who dominates whom under {criterion}, by number",
            cells,
            tuple(cells.columns.drop(["#", "value"])),
        )

    def report(self) -> cv.reporting.Report:
        meaning = (
            "A variable dominates another generally if it adds more on average, conditionally if it does at "
            "every model size, and completely if it does in every model. The strongest that holds is shown."
        )
        notes = (meaning, *self.result.notes, cv.reporting.how_computed(self.result))
        details = {**cv.reporting.details(self.result), "values": self.result.to_frame()}
        return cv.reporting.Report(tuple(map(self._table, self.result.criteria)), notes, self.pairs, details)

    def plot(self) -> "Figure":
        """The general dominance statistics."""
        return self.result.plot()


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
