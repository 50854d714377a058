"""The plot of power against weight."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

import coalval as cv
from coalval.reporting import plots
from coalval_voting.power import Power

_MOST_LABELS, _MOST_TRIED, _DOT = 12, 40, 7
_PLACES = (
    (6, 0, "left", "center"),
    (-6, 0, "right", "center"),
    (0, 6, "center", "bottom"),
    (0, -6, "center", "top"),
    (4, 5, "left", "bottom"),
)


def _name_points(panel: Axes, x: pd.Series, y: pd.Series, names: pd.Series) -> None:
    """Label the most powerful, each on a side where the text covers no point or label. Twins share one."""
    spots = list(names.groupby([y.round(9), x.round(9)]))[::-1]
    centres = panel.transData.transform([(across, up) for (up, across), _ in spots])
    taken = [Bbox([centre - _DOT / 2, centre + _DOT / 2]) for centre in centres]
    for (up, across), twins in spots[:_MOST_TRIED]:
        for right, above, ha, va in _PLACES:
            words = plots.label(cv.listing(twins, 2))
            text = panel.annotate(words, (across, up), (right, above), textcoords="offset points")
            text.set(fontsize=8, ha=ha, va=va, in_layout=False)
            box = text.get_window_extent()
            if panel.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                taken.append(box)
                break
            text.remove()
        if len(panel.texts) == _MOST_LABELS:
            return


def power_plot(power: Power) -> Figure:
    """A point for each member, above the diagonal if it has more power than weight."""
    frame, figure = power.to_frame(), plots.new_figure(6.4, 5.4)
    panel, x, y = figure.subplots(), 100 * frame["weight_share"], 100 * frame["share"].fillna(0)
    top = 1.1 * max(x.max(), y.max())
    panel.plot([0, top], [0, top], color=plots.LIGHT, label="power in proportion to weight")
    spread = None if power.exact else 196 * frame["stderr"] / (frame["value"].sum() or 1)
    panel.errorbar(x, y, spread, fmt="o", color=plots.DARK, markersize=4)
    ends = (-0.03 * top, top)
    panel.set(xlim=ends, ylim=ends, xlabel="share of the weight (%)", ylabel="share of the power (%)")
    panel.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", frameon=False)
    figure.suptitle(plots.label(power.title) + ("" if power.exact else ", with 95% intervals"))
    figure.draw_without_rendering()  # Labels are placed by their size on the finished page.
    _name_points(panel, x, y, frame["player"])
    return figure
