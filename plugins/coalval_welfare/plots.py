"""The plot of balanced budgets."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coalval.reporting import percent, plots
from coalval_welfare.outcome import Welfare

_MOST_MEMBERS = 20


def _pay(panel: Axes, one: Welfare) -> None:
    frame = one.to_frame()
    rows = frame.nlargest(_MOST_MEMBERS, "value")
    lines = np.arange(len(rows))
    for name, shift, colour in (("pay", -0.2, plots.DARK), ("benefit", 0.2, plots.LIGHT)):
        spread = None if one.result.exact else 1.96 * rows[f"{name}_stderr"]
        panel.barh(lines + shift, rows[name], 0.4, xerr=spread, color=colour, label=name)
    panel.set_yticks(lines, [plots.label(name) for name in rows["player"]])
    title = f"The largest {len(rows)} of {len(frame):,}" if len(frame) > len(rows) else "Pay and benefit"
    panel.set(ylim=(len(rows) - 0.4, -0.6), xlabel=plots.label(one.result.criteria[0]), title=title)


def _priors(panel: Axes, one: Welfare) -> None:
    sizes = one.sizes()
    few, spread = len(sizes) <= plots.MOST_BARS, None if one.result.exact else 1.96 * sizes["stderr"]
    panel.bar(sizes.index, sizes["balanced"], 0.8 if few else 1, yerr=spread, color="0.75", label="balanced")
    panel.plot(sizes.index, sizes["given"], "k.-" if few else "k-", linewidth=0.8, label="given prior")
    panel.set(xlabel="number employed", ylabel="probability", title=f"Employment {percent(one.employment)}")
    panel.locator_params(axis="x", integer=True)


def budget_plot(whole: Welfare) -> Figure:
    """A row of two panels for each criterion."""
    members, count = whole.to_frame()["player"].unique(), len(whole.budgets)
    longest = min(max(len(plots.label(name)) for name in members), 40)
    height = max(3.4, 1.4 + (0.22 if longest < 40 else 0.34) * min(len(members), _MOST_MEMBERS))
    figure = plots.new_figure(8.5 + 0.07 * longest, 0.4 + count * height)
    panels = figure.subplots(count, 2, squeeze=False)
    for criterion, row in zip(whole.budgets, panels, strict=True):
        for panel, draw in zip(row, (_pay, _priors), strict=True):
            draw(panel, whole[criterion])
            panel.spines[["top", "right"]].set_visible(False)
    handles = [handle for panel in panels[0] for handle in panel.get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
    if not whole.exact:
        figure.suptitle("Estimates, with 95% intervals")
    return figure
