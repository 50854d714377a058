"""Every player's price, as a table and a plot."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval.reporting import Report, Reportable, Table, number_format, percent
from coalval_price.market import Market

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PLOTTED = 6


def price(
    game: cv.Game, prior: cv.Prior | str = "shapley", *, smoothing: float = 0.3, **options: Any
) -> Prices:
    """For each player, the prices that clear its market and the crossing of the two sides' densities.

    Parameters
    ----------
    game : Game
    prior : Prior or str
        How common each coalition is. Those that hold a player sell it, and the rest buy it.
    smoothing : float
        The densities' bandwidth, in standard deviations of the player's marginals. Only crossings depend on it.
    **options
        Those of ``cv.value``.
    """
    if not isinstance(game, cv.Game):
        raise cv.CoalvalError(f"price needs a Game, not a {type(game).__name__}. See cv.FunctionGame.")
    if not (isinstance(smoothing, Real) and 0.01 <= smoothing <= 10):
        raise cv.CoalvalError(f"smoothing must be a number from 0.01 to 10, not {smoothing!r}.")
    return Prices(cv.marginals(game, prior, **options), smoothing)


@dataclass(frozen=True, repr=False, eq=False)
class Prices(Reportable):
    """The market for each player, under each criterion."""

    marginals: cv.Marginals
    smoothing: float

    @property
    def exact(self) -> bool:
        """False if the figures are estimates."""
        return self.marginals.exact

    @cached_property
    def _owned(self) -> cv.Array:
        """A marginal depends on the others alone, so a draw counts on both sides, by its odds of each."""
        found = self.marginals
        if found.exact:
            return found.coalitions
        batches = np.array_split(
            found.coalitions, 1 + found.coalitions.size * len(found.game.players) // (1 << 24)
        )
        odds = np.vstack(
            [found.question.prior.log_odds(each, found.game.players) for each in batches if len(each)]
        )
        return np.exp(-np.logaddexp(0, -odds))

    def _market(self, player: int, criterion: int) -> Market:
        return Market(self.marginals, player, criterion, self._owned[:, player], self.smoothing)

    @cached_property
    def _frame(self) -> pd.DataFrame:
        rows: list[Mapping[str, Hashable]] = []
        for i, player in enumerate(self.marginals.game.players):
            for c, criterion in enumerate(self.marginals.game.criteria):
                market = self._market(i, c)
                clearing = market.clearing()
                figures = {**clearing, **market.crossing(clearing["price"]), "sellers": market.sellers.sum()}
                rows.append({"player": player, "criterion": criterion, **figures})
        return pd.DataFrame(rows)

    def to_frame(self) -> pd.DataFrame:
        """A row for each player and criterion. ``price`` is the middle of the interval from ``low`` to ``high``."""
        return self._frame.copy()

    def column(self, name: str) -> pd.Series:
        """Any figure of ``to_frame``, by player, or by (player, criterion) with several criteria."""
        if name not in self._frame.columns[2:]:
            raise cv.unknown("figure", name, self._frame.columns[2:])
        several = len(self.marginals.game.criteria) > 1
        return self.to_frame().set_index(["player", "criterion"] if several else "player")[name]

    @property
    def price(self) -> pd.Series:
        """The middle of each clearing interval. NaN if there are no sellers or no buyers."""
        return self.column("price")

    @property
    def crossing(self) -> pd.Series:
        """Where the densities cross. NaN if they do not."""
        return self.column("crossing")

    def report(self) -> Report:
        found, frame, tables = self.marginals, self.to_frame(), []
        prior, noun = found.question.prior, found.game.player_noun
        for criterion in found.game.criteria:
            rows = frame[frame["criterion"] == criterion].sort_values("price", ascending=False, kind="stable")
            text = number_format(rows[["low", "high", "crossing"]].to_numpy().ravel(), rows["stderr"])
            cells = rows[["low", "high", "stderr", "crossing", "crossing_stderr"]].map(text)
            cells.insert(0, noun, rows["player"].astype(str))
            if self.exact:
                cells = cells.drop(columns=["stderr", "crossing_stderr"]).assign(
                    traded=rows["volume"].map(percent)
                )
            about = "" if criterion == "worth" else f" in {criterion}"
            title = f"{'Prices' if self.exact else 'Estimated prices'}{about} under the {prior} prior"
            tables.append(Table(title, cells.rename(columns={"crossing_stderr": "its stderr"}), left=(noun,)))
        notes = [
            "Any price from low to high clears the market. The crossing is where the smoothed "
            "numbers of sellers and buyers are equal."
        ]
        if frame["price"].isna().any():
            notes.append("A blank price has no sellers or no buyers.")
        if (frame["crossing"].isna() & frame["price"].notna()).any():
            doubt = "" if self.exact else ", or the sample cannot tell"
            notes.append(f"A blank crossing means that the densities do not cross{doubt}.")
        if (frame["crossings"] > 1).any():
            notes.append("Of several crossings, the one nearest to the clearing price is shown.")
        details = {
            "prior": repr(prior),
            "exact": self.exact,
            "evaluations": found.evaluations,
            "smoothing": self.smoothing,
        }
        return Report(tuple(tables), (*notes, *found.notes), frame, details)

    def plot(self, player: Hashable | None = None, criterion: str | None = None) -> Figure:
        """Supply and demand beside both sides' densities: for one player, or for the dearest markets."""
        plots, game, rows = cv.reporting.plots, self.marginals.game, self._frame
        for kind, name, known in (("player", player, game.players), ("criterion", criterion, game.criteria)):
            if name is not None and name not in known:
                raise cv.unknown(kind, name, known)
            rows = rows if name is None else rows[[each == name for each in rows[kind]]]
        ranks = rows.groupby("criterion")["price"].rank(method="first", ascending=False, na_option="bottom")
        shown = ranks.sort_values(kind="stable").index[:_MOST_PLOTTED]
        figure = plots.new_figure(9, 1 + 2.1 * len(shown))
        panels = figure.subplots(len(shown), 2, sharex="row", squeeze=False)
        for place, (left, right) in zip(shown, panels, strict=True):
            row, market = rows.loc[place], self._market(*divmod(place, len(game.criteria)))
            margin = 3 * market.bandwidth or 0.1 * abs(market.levels[0]) or 1
            prices = np.r_[market.levels[0] - margin, market.levels, market.levels[-1] + margin]
            supply, demand = np.pad(market.sellers, 1).cumsum(), np.pad(market.buyers, 1)[::-1].cumsum()[::-1]
            left.step(prices, supply, where="post", color=plots.DARK, label="sellers")
            left.step(prices, demand, where="pre", color=plots.ACCENT, label="buyers")
            for masses, colour in ((market.sellers, plots.DARK), (market.buyers, plots.ACCENT)):
                if market.bandwidth:
                    right.plot(market.grid, market.density(masses), color=colour)
                else:
                    right.plot(market.levels, masses, "o", color=colour)
            for panel in (left, right):
                panel.axvspan(row["low"], row["high"], facecolor="0.85", edgecolor="0.5", label="clears")
                panel.axvline(row["crossing"], color="black", linestyle=":", label="densities cross")
                panel.spines[["top", "right"]].set_visible(False)
                panel.set_xlabel(f"price ({plots.label(row['criterion'])})")
            left.set_title(plots.label(row["player"]), loc="left")
            left.set_ylabel("willing to trade")
            right.set_ylabel("density")
        figure.legend(
            *panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
        )
        cut = f": the dearest {len(shown)} of {len(rows):,}" if len(rows) > len(shown) else ""
        kind = "Markets" if self.exact else "Estimated markets"
        figure.suptitle(f"{kind} under the {plots.label(self.marginals.question.prior)} prior{cut}")
        return figure
