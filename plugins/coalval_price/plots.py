"""The plot of markets."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import coalval as cv
from coalval.reporting import plots
from coalval_price.market import Market
from coalval_price.pricing import Prices

_MOST_PLOTTED, _TAIL = 6, 0.02


def _draw(left: Axes, right: Axes, market: Market, row: pd.Series) -> None:
    levels = market.levels
    margin = 3 * market.bandwidth or 0.1 * abs(levels[0]) or 1
    prices = np.r_[levels[0] - margin, levels, levels[-1] + margin]
    supply, demand = np.pad(market.sellers, 1).cumsum(), np.pad(market.buyers, 1)[::-1].cumsum()[::-1]
    left.step(prices, supply, where="post", color=plots.DARK, label="sellers")
    left.step(prices, demand, where="pre", color=plots.ACCENT, label="buyers")
    for masses, colour in ((market.sellers, plots.DARK), (market.buyers, plots.ACCENT)):
        if market.bandwidth:
            right.plot(market.grid, market.density(masses), color=colour)
        else:
            right.plot(levels, masses, "o", color=colour)
    for panel in (left, right):
        panel.axvspan(row["low"], row["high"], facecolor="0.85", edgecolor="0.5", label="clears")
        panel.axvline(row["crossing"], color="black", linestyle=":", label="densities cross")
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_xlabel(f"price ({plots.label(row['criterion'])})")
    # A few extreme traders would squeeze the rest into a corner.
    bulk = levels[np.searchsorted((market.sellers + market.buyers).cumsum(), [_TAIL, 1 - _TAIL])]
    seen = [*bulk, *row[["low", "high", "crossing"]].dropna()]
    left.set_xlim(min(seen) - margin, max(seen) + margin)
    left.set_title(plots.label(row["player"]), loc="left")
    left.set_ylabel("willing to trade")
    right.set_ylabel("density")


def market_plot(prices: Prices, player: Hashable | None, criterion: str | None) -> Figure:
    """A row of two panels for each of the dearest markets, among those of the player and criterion."""
    game, rows = prices.marginals.game, prices.to_frame()
    for kind, name, known in (("player", player, game.players), ("criterion", criterion, game.criteria)):
        if name is not None and name not in known:
            raise cv.unknown(kind, name, known)
        rows = rows if name is None else rows[[each == name for each in rows[kind]]]
    ranks = rows.groupby("criterion")["price"].rank(method="first", ascending=False, na_option="bottom")
    shown = ranks.sort_values(kind="stable").index[:_MOST_PLOTTED]
    figure = plots.new_figure(9, 1 + 2.1 * len(shown))
    panels = figure.subplots(len(shown), 2, sharex="row", squeeze=False)
    for place, (left, right) in zip(shown, panels, strict=True):
        _draw(left, right, prices.market(*divmod(place, len(game.criteria))), rows.loc[place])
    handles = panels[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)
    cut = f": the dearest {len(shown)} of {len(rows):,}" if len(rows) > len(shown) else ""
    lead = "Markets" if prices.exact else "Estimated markets"
    figure.suptitle(f"{lead} under the {plots.label(prices.marginals.question.prior)} prior{cut}")
    return figure
