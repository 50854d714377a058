"""The plots of a ``Result``."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coalval.coalitions import Array
from coalval.priors.sizes import Binomial
from coalval.profile import Profile, size_weights
from coalval.reporting.plots import DARK, LIGHT, MOST_BARS, bar_panels, label, new_figure
lazy from coalval.result import Result

_MOST_LINES = 10


def _largest(result: Result, most: int) -> tuple[Array, str]:
    """The rows that matter most under the first criterion, in its order, and a title's word on the rest."""
    value = result[result.criteria[0]].value.to_numpy()
    shown = np.argsort(-np.abs(value), kind="stable")[:most]
    cut = f": the largest {most} of {len(value):,}" if len(value) > most else ""
    lead = np.minimum(shown, result.question.valuation.lead_rows)
    return shown[np.lexsort((-value[shown], lead))], cut


def value_plot(result: Result) -> Figure:
    """A panel of bars for each criterion, in the order of the first."""
    shown, cut = _largest(result, MOST_BARS)
    figure, panels = bar_panels(result[result.criteria[0]].value.index[shown], len(result.criteria))
    lines = np.arange(len(shown))
    for panel, criterion in zip(panels, result.criteria, strict=True):
        one = result[criterion]
        value = one.value.to_numpy()[shown]
        if {"gain", "loss"} <= set(result.answer.columns):
            gain, loss = one.gain.to_numpy()[shown], one.loss.to_numpy()[shown]
            panel.barh(lines, np.where(np.isnan(gain), value, 0), color="silver")
            panel.barh(lines, gain, color=DARK, label="gain when in")
            panel.barh(
                lines, loss, left=np.where(gain * loss > 0, gain, 0), color=LIGHT, label="loss when out"
            )
        else:
            panel.barh(lines, value, color=LIGHT)
        spread = None if result.exact else 1.96 * one.stderr.to_numpy()[shown]
        name = "value" if result.exact else "estimate, 95% interval"
        panel.errorbar(value, lines, xerr=spread, fmt="o", color="black", markersize=3, label=name)
        panel.use_sticky_edges = False
        panel.set_xlabel(label(criterion))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"{result.question.valuation.title} under the {label(result.prior)} prior{cut}")
    return figure


def share_plot(result: Result) -> Figure:
    """A grid of shares, with a row for each player and a column for each criterion."""
    shown, cut = _largest(result, MOST_BARS)
    shares = 100 * result.share.to_numpy().reshape(-1, len(result.criteria))[shown]
    figure, (panel,) = bar_panels((result.game.players[k] for k in shown), 1)
    figure.set_figwidth(figure.get_figwidth() + 0.5 * len(result.criteria))
    panel.lines[0].remove()
    top = np.nan_to_num(np.abs(shares)).max() or 1
    panel.imshow(shares, cmap="RdBu", vmin=-top, vmax=top, aspect="auto")
    for (line, place), share in np.ndenumerate(shares):
        text, colour = (
            "-" if np.isnan(share) else f"{share:z.1f}",
            "white" if abs(share) > 0.6 * top else "black",
        )
        panel.text(place, line, text, ha="center", va="center", color=colour, fontsize=9)
    panel.set_xticks(range(len(result.criteria)), map(label, result.criteria), rotation=30, ha="right")
    panel.spines[:].set_visible(False)
    figure.suptitle(f"{'Shares' if result.exact else 'Estimated shares'} by criterion, in %{cut}")
    return figure


def size_plot(result: Result, profile: Profile) -> Figure:
    """Values and ranks under binomial priors, from nearly nobody in to nearly everybody."""
    players, criterion = result.game.players, result.criteria[0]
    n, place, (shown, cut) = (
        len(players),
        result.game.criteria.index(criterion),
        _largest(result, _MOST_LINES),
    )
    rates = np.linspace(0.02, 0.98, 49)
    weights = np.array([(size_weights(Binomial(rate), n) or {})["value"] for rate in rates]).T
    values = profile.mean[..., place] @ weights
    spread = 0 * values[shown]
    if profile.noise is not None:
        spread = 1.96 * np.linalg.norm(profile.noise[..., place][:, shown] @ weights, axis=0)
        values[:, [not profile.supports(each) for each in weights.T]] = np.nan
    # Players that tie, to within rounding, share a rank.
    ranks = 1 + (values > values[shown, None] + 1e-9 * np.nan_to_num(np.abs(values)).max()).sum(axis=1)
    figure = new_figure(10.5, 4.4)
    left, right = figure.subplots(1, 2, sharex=True)
    lines = []
    for k, colour in zip(range(len(shown)), colormaps["tab10"](range(_MOST_LINES)), strict=False):
        value = values[shown[k]]
        lines += left.plot(n * rates, value, color=colour)
        left.fill_between(
            n * rates, value - spread[k], value + spread[k], color=colour, alpha=0.15, linewidth=0
        )
        right.plot(n * rates, np.where(np.isnan(value), np.nan, ranks[k]), color=colour)
    left.set_ylabel(f"value in {label(criterion)}" + ("" if result.exact else ": estimate, 95% interval"))
    right.set_ylabel("rank" if result.exact else "estimated rank")
    right.invert_yaxis()
    right.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for panel in (left, right):
        panel.set_xlabel(f"expected number of {result.game.player_noun}s in")
        panel.spines[["top", "right"]].set_visible(False)
    figure.legend(lines, [label(players[k]) for k in shown], loc="outside right center", frameon=False)
    figure.suptitle(f"Values under binomial priors of each size{cut}")
    return figure
