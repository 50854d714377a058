"""The plot of outliers."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from scipy import special

from coalval.reporting import plots

_NAMED = 5


def distances(frame: pd.DataFrame, columns: int, level: float) -> Figure:
    """Distances by row, and by the quantile of normal data. A row's score rises with its distance."""
    distance, flagged = frame["distance"].to_numpy(), frame["outlier"].to_numpy()
    share = frame["distance"].rank(method="first", ascending=False).to_numpy() - 0.5
    normal = np.sqrt(special.chdtri(columns, share / frame["distance"].count()))
    places = np.arange(1, len(frame) + 1)
    figure = plots.new_figure(9, 4.2)
    by_row, by_rank = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    dots = {"markersize": 4 if len(frame) < 2000 else 1.5, "rasterized": len(frame) > 2000}
    for panel, across in ((by_row, places), (by_rank, normal)):
        panel.plot(across[~flagged], distance[~flagged], "o", color=plots.LIGHT, label="ordinary", **dots)
        panel.plot(across[flagged], distance[flagged], "o", color=plots.ACCENT, label="flagged", **dots)
        panel.spines[["top", "right"]].set_visible(False)
    ends = np.linspace(np.nanmin(normal), np.nanmax(normal))
    by_rank.plot(ends, ends, color="black", linewidth=0.8, label="normal data")
    names = frame["label" if "label" in frame else "row"]
    for k in frame["distance"][flagged].nlargest(_NAMED).index:
        near = (abs(places - places[k]) < 0.08 * len(frame)) & (abs(distance / distance[k] - 1) < 0.15)
        if distance[k] == distance[near].max():
            place = places[k], distance[k]
            by_row.annotate(plots.label(names[k]), place, (4, 2), textcoords="offset points", fontsize=7)
    if np.nanmax(distance) > 8 * np.nanmax(normal):
        by_row.set_yscale("log")
        steps = (1, 2, 5) if np.nanmax(distance) < 1000 else (1,)
        by_row.yaxis.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
        by_row.yaxis.set_major_formatter(FuncFormatter(lambda tick, _: f"{tick:g}"))
    by_row.set(xlabel="position in the data", ylabel="score, as a Mahalanobis distance")
    by_rank.set_xlabel("distance expected at that rank")
    figure.legend(*by_rank.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"{flagged.sum():,} of {len(frame):,} rows flagged at level {100 * level:g}%")
    return figure
