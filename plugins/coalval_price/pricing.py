"""``price`` and its result."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv
from coalval.reporting import Report, Reportable
from coalval_price.market import Market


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

    def market(self, player: int, criterion: int) -> Market:
        """The sellers and buyers of one good, by the positions of its player and criterion."""
        return Market(self.marginals, player, criterion, self._owned[:, player], self.smoothing)

    @cached_property
    def _frame(self) -> pd.DataFrame:
        rows: list[Mapping[str, Hashable]] = []
        for i, player in enumerate(self.marginals.game.players):
            for c, criterion in enumerate(self.marginals.game.criteria):
                market = self.market(i, c)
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
        from coalval_price.report import report

        return report(self)

    def plot(self, player: Hashable | None = None, criterion: str | None = None) -> Figure:
        """Supply and demand beside both sides' densities: for one player, or for the dearest markets."""
        from coalval_price.plots import market_plot

        return market_plot(self, player, criterion)
