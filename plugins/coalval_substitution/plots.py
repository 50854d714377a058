"""Heat maps of pairs."""

import numpy as np
from matplotlib.figure import Figure

import coalval as cv

_TITLES = {
    "value": "Change when the other replaces the player",
    "interaction": "Interaction (red: substitutes)",
}


def heat_maps(result: cv.Result) -> Figure:
    """A row of two maps for each criterion."""
    plots, names = cv.reporting.plots, result.value.index.get_level_values("player").unique()
    labels, count = [plots.label(name) for name in names], len(result.criteria)
    longest = max(map(len, labels))
    side = max(3, (0.17 if longest <= 40 else 0.34) * len(names))
    margin = 0.8 + 0.075 * min(longest, 40)
    figure = plots.new_figure(2 * side + margin + 2.2, (side + margin) * count + 0.8)
    for panels, criterion in zip(
        figure.subplots(count, 2, sharey=True, squeeze=False), result.criteria, strict=True
    ):
        for panel, (column, title) in zip(panels, _TITLES.items(), strict=True):
            matrix = np.full((len(names), len(names)), np.nan)
            matrix[~np.eye(len(names), dtype=bool)] = result[criterion].column(column)
            reach = np.abs(np.nan_to_num(matrix)).max() or 1
            image = panel.imshow(matrix, cmap="RdBu", vmin=-reach, vmax=reach)
            panel.set_xticks(range(len(names)), labels, rotation=90)
            panel.set_yticks(range(len(names)), labels)
            panel.set(xlabel="other", ylabel="player" if column == "value" else "", facecolor="0.8")
            panel.set_title(title, fontsize=10)
            figure.colorbar(image, ax=panel, shrink=0.8, label=plots.label(criterion))
    lead = "Substitution" if result.exact else "Estimated substitution"
    figure.suptitle(f"{lead} under the {plots.label(result.prior)} prior")
    return figure
