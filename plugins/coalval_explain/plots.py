"""Plots of explanations."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from coalval import Array
from coalval.reporting import number_format, plots
from coalval_explain.explanation import Explanation
from coalval_explain.report import cell_text

_UP, _DOWN = plots.ACCENT, plots.DARK
_MOST_FEATURES, _MOST_PANELS, _MOST_POINTS = 15, 4, 2000


def _largest(whole: Explanation) -> Array:
    return np.argsort(-whole.value.abs().mean().to_numpy(), kind="stable")[:_MOST_FEATURES]


def _panels(whole: Explanation) -> tuple[list[Explanation], str]:
    shown = whole.shown()
    cut = f" (the first {_MOST_PANELS} of {len(shown)} outputs)" if len(shown) > _MOST_PANELS else ""
    return shown[:_MOST_PANELS], f"{whole.prior} values{cut}"


def waterfall(whole: Explanation) -> Figure:
    """One row's values, laid end to end from the mean prediction."""
    (shown, title), order, cells = _panels(whole), _largest(whole), whole.data.astype(object).iloc[0]
    names = [f"{name} = {cell_text(cell)}".removesuffix(" = ") for name, cell in cells.iloc[order].items()]
    rest = len(cells) - len(order)
    figure, panels = plots.bar_panels(names + [f"{rest:,} more"] * bool(rest), len(shown))
    figure.set_figwidth(figure.get_figwidth() + 1)
    for panel, one in zip(panels, shown, strict=True):
        value, errors = one.value.to_numpy()[0], one.stderr.to_numpy()[0, order]
        steps = np.append(value[order], [np.delete(value, order).sum()] * bool(rest))
        ends, lines, text = one.base + steps.cumsum(), np.arange(len(steps)), number_format(steps, errors)
        panel.lines[0].remove()
        panel.axvline(one.base, color="grey", linewidth=0.8, label="mean over the background")
        panel.axvline(one.prediction.iloc[0], color="black", linewidth=0.8, linestyle="--", label="this row")
        panel.barh(lines, steps, left=ends - steps, color=np.where(steps > 0, _UP, _DOWN), height=0.7)
        figures = panel.secondary_yaxis("right")
        figures.set_yticks(lines, [f"{'+' * int(step > 0)}{text(step)}" for step in steps])
        figures.tick_params(length=0)
        panel.tick_params(axis="y", length=0)
        figures.spines["right"].set_visible(False)
        if errors.any():
            spread, count = 1.96 * errors, len(order)
            panel.errorbar(
                ends[:count], lines[:count], xerr=spread, fmt="none", color="black", label="95% interval"
            )
        reach = np.concatenate([[one.base], ends, *(ends[: len(order)] + side * errors for side in (-2, 2))])
        margin = 0.05 * (np.ptp(reach) or abs(one.base) or 1)
        panel.set_xlim(reach.min() - margin, reach.max() + margin)
        panel.set_xlabel(plots.label(one.subject))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"Row {plots.label(whole.data.index[0])}: {title}")
    return figure


def summary(whole: Explanation) -> Figure:
    """A point for each row and feature, coloured by how high the feature is in that row."""
    (shown, title), order, rng = _panels(whole), _largest(whole), np.random.default_rng(0)
    rows = rng.permutation(len(whole.data))[:_MOST_POINTS]
    figure, panels = plots.bar_panels(whole.data.columns[order], len(shown))
    figure.set_size_inches(figure.get_figwidth() + 1, figure.get_figheight() + 0.1 * len(order))
    for panel, one in zip(panels, shown, strict=True):
        value = one.value.to_numpy()[rows]
        for line, k in enumerate(order):
            column = whole.data.iloc[rows, k]
            ranks = np.full(len(rows), np.nan)
            if pd.api.types.is_numeric_dtype(column):
                ranks = ((column.rank() - 0.5) / max(column.count(), 1)).to_numpy(float, na_value=np.nan)
            heights, grey = line + rng.uniform(-0.3, 0.3, len(rows)), np.isnan(ranks)
            panel.scatter(value[grey, k], heights[grey], s=7, color="grey", linewidths=0)
            points = panel.scatter(
                value[:, k], heights, s=7, c=ranks, cmap="viridis", vmin=0, vmax=1, linewidths=0
            )
        panel.set_xlabel(plots.label(f"effect on the {one.subject}"))
    bar = figure.colorbar(points, ax=panels, ticks=[0, 1], label="feature (grey: not a number)", aspect=30)
    bar.set_ticklabels(["low", "high"])
    cut = f", the largest {len(order)} features" if len(order) < whole.data.shape[1] else ""
    figure.suptitle(f"{title} for {len(rows):,} rows{cut}")
    return figure
