"""The distribution of each player's marginal, of which the value is the mean (section 6.3)."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from coalval.coalitions import Array
from coalval.engines.replicates import PILES, widening
from coalval.errors import counted, unknown
from coalval.game import Game
from coalval.question import Question
from coalval.reporting.numbers import number_format
from coalval.reporting.report import Report, Reportable, Table

_QUANTILES = {"p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
_RESAMPLES = 100


@dataclass(frozen=True, repr=False, eq=False)
class Marginals(Reportable):
    """Coalitions (count × players), their probabilities, and marginals (count × players × criteria)."""

    game: Game
    question: Question
    coalitions: Array
    chances: Array
    marginals: Array
    exact: bool
    evaluations: int

    def of(self, player: Hashable, side: str = "value", criterion: str | None = None) -> pd.Series:
        """Each marginal's probability: overall, given that the player is in ("gain"), or out ("loss")."""
        sides, criterion = ("value", "gain", "loss"), criterion or self.game.criteria[0]
        asked = (
            ("player", player, self.game.players),
            ("side", side, sides),
            ("criterion", criterion, self.game.criteria),
        )
        for kind, name, known in asked:
            if name not in known:
                raise unknown(kind, name, known)
        i = self.game.players.index(player)
        levels, which = self.levels(i, self.game.criteria.index(criterion))
        counts = np.bincount(
            which, self.chances * (side == "value" or self.coalitions[:, i] == (side == "gain"))
        )
        return pd.Series(
            counts[counts > 0] / (counts.sum() or 1),
            pd.Index(levels[counts > 0], name="marginal"),
            name=player,
        )

    def levels(self, player: int, criterion: int) -> tuple[Array, Array]:
        """A player's marginals in order, with those that differ by rounding merged, and which each coalition has."""
        levels, which = np.unique(self.marginals[:, player, criterion], return_inverse=True)
        new = np.diff(levels, prepend=-np.inf) > 1e-12 * np.abs(levels).max()
        return levels[new], (new.cumsum() - 1)[which]

    def error(self, statistic: Callable[[Array], Array]) -> Array:
        """The Monte Carlo standard error of a function of ``chances``, by reweighting the draws at random."""
        if self.exact:
            return np.zeros_like(statistic(self.chances))
        piles, rng = min(PILES, len(self.chances)), self.question.run.rng(1 << 31)
        weights = (np.resize(rng.exponential(size=piles), len(self.chances)) for _ in range(_RESAMPLES))
        return np.std([statistic(each / each.sum()) for each in weights], axis=0, ddof=1) * widening(
            piles - 1
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each player and criterion: the mean with its error, the spread and the quantiles."""
        mean = np.tensordot(self.chances, self.marginals, 1)
        errors, rows = self.error(lambda chances: np.tensordot(chances, self.marginals, 1)), []
        for (i, player), (c, criterion) in product(
            enumerate(self.game.players), enumerate(self.game.criteria)
        ):
            levels, which = self.levels(i, c)
            chances = np.bincount(which, self.chances)
            quantiles = levels[np.searchsorted(chances.cumsum() + 1e-12, list(_QUANTILES.values()))]
            spread = np.sqrt(chances @ (levels - mean[i, c]) ** 2)
            rows.append((player, criterion, mean[i, c], errors[i, c], spread, *quantiles))
        return pd.DataFrame(rows, columns=["player", "criterion", "value", "stderr", "sd", *_QUANTILES])

    @property
    def notes(self) -> tuple[str, ...]:
        """How the input was taken, and how the distribution was found."""
        used = counted(self.evaluations, self.game.coalition_noun)
        how = (
            f"Exact, over {used}."
            if self.exact
            else f"Estimated from {counted(len(self.chances), 'draw')} ({used})."
        )
        return (*self.game.notes, *self.question.prior.notes(self.game.players), how)

    def report(self) -> Report:
        frame, tables = self.to_frame(), []
        for criterion, rows in frame.sort_values("value", ascending=False, kind="stable").groupby(
            "criterion"
        ):
            figures = rows.iloc[:, 2:].drop(columns=["stderr"] if self.exact else [])
            cells = figures.map(number_format(figures.to_numpy().ravel(), rows["stderr"]))
            cells.insert(0, self.game.player_noun, rows["player"].astype(str))
            title = f"Marginals of {criterion} under the {self.question.prior} prior"
            tables.append(Table(title, cells, left=(self.game.player_noun,)))
        details = {"prior": repr(self.question.prior), "exact": self.exact, "evaluations": self.evaluations}
        return Report(tuple(tables), self.notes, frame, details)

    def plot(self) -> Figure:
        """For each player: the middle half and middle 90% of its marginals, and their mean."""
        from coalval.reporting import plots

        frame = self.to_frame()
        shown = frame[frame["criterion"] == self.game.criteria[0]].nlargest(plots.MOST_BARS, "value")
        figure, panels = plots.bar_panels(shown["player"], len(self.game.criteria))
        for c, panel in enumerate(panels):
            rows, lines = frame.loc[shown.index + c], range(len(shown))
            panel.hlines(lines, rows["p5"], rows["p95"], color=plots.DARK, label="middle 90%")
            panel.hlines(lines, rows["p25"], rows["p75"], color=plots.LIGHT, linewidth=8, label="middle half")
            panel.plot(rows["value"], lines, "ko", markersize=3, label="value")
            panel.set_xlabel(plots.label(self.game.criteria[c]))
        figure.legend(
            *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
        )
        figure.suptitle(f"Marginals under the {plots.label(self.question.prior)} prior")
        return figure
