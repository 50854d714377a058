"""The plot of expected gradients."""

from matplotlib.figure import Figure

from coalval.reporting import plots
from coalval_gradients.outcome import Gradients
from coalval_gradients.report import input_name, ranked

_MOST_PANELS = 6


def plot(whole: Gradients) -> Figure:
    """A panel of bars for each output, in the order of the first."""
    parts = list(whole.figures.groupby("criterion", sort=False))[:_MOST_PANELS]
    first, key = ranked(whole, parts[0][1])
    figure, panels = plots.bar_panels(map(input_name, first.itertuples()), len(parts))
    lines = range(len(first))
    for panel, (name, part) in zip(panels, parts, strict=True):
        part = part.iloc[first.index]
        unit = part["sd"] if key == "per_sd" else 1.0
        panel.barh(lines, part[key], color=plots.LIGHT)
        for side, marker, words in (("gain", "<", "gain (backward)"), ("loss", ">", "loss (forward)")):
            panel.plot(part[side] * unit, lines, marker, color=plots.DARK, fillstyle="none", label=words)
        spread = None if whole.exact else 1.96 * part["stderr"] * unit
        words = "value" if whole.exact else "estimate, 95% interval"
        panel.errorbar(part[key], lines, xerr=spread, fmt="o", color="black", markersize=3, label=words)
        panel.use_sticky_edges = False
        panel.set_xlabel(plots.label(name))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    title = f"Average effect per {'standard deviation' if key == 'per_sd' else 'unit'}"
    cut = f": the largest {len(first)} of {len(parts[0][1]):,}" if len(first) < len(parts[0][1]) else ""
    figure.suptitle(("Parts of the change from the baseline" if whole.prior == "path" else title) + cut)
    return figure
