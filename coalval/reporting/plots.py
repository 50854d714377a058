"""Plots of results."""

from __future__ import annotations

import io
import sys
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from coalval.reporting.formats import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from coalval.result import Result

DARK, LIGHT, ACCENT = "#1f5f8b", "#9cc3de", "#c8553d"
MOST_BARS = 40


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """A figure that shows in a notebook, and in ``pyplot.show()`` if the user has imported pyplot."""
    options: dict[str, Any] = {"figsize": (width, height), "dpi": 130, "layout": "constrained"}
    pyplot = sys.modules.get("matplotlib.pyplot")
    return pyplot.figure(**options) if pyplot and "IPython" not in sys.modules else _Figure(**options)


def label(name: object) -> str:
    """A name as a plot's text: of bounded length, and never read as mathematics."""
    text = printable(", ".join(map(str, name)) if isinstance(name, tuple) else str(name))
    return textwrap.fill(text[:79] + "…" if len(text) > 80 else text, 40).replace("$", r"\$")


def bar_panels(names: Iterable[object], count: int) -> tuple[Figure, list[Axes]]:
    """A figure of panels side by side, with a line in each for every name, the first on top."""
    labels = [label(name) for name in names]
    longest = max(len(line) for text in labels for line in text.splitlines() or [""])
    figure = new_figure(
        2.5 + 0.07 * longest + 3.2 * count, 1.6 + (0.26 if longest < 30 else 0.34) * len(labels)
    )
    panels = list(figure.subplots(1, count, sharey=True, squeeze=False)[0])
    panels[0].set_yticks(range(len(labels)), labels)
    panels[0].set_ylim(len(labels) - 0.4, -0.6)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.axvline(0, color="black", linewidth=0.8)
        panel.locator_params(axis="x", nbins=5)
    return figure, panels


def value_plot(result: Result) -> Figure:
    """A panel of bars for each criterion, in the order of the first."""
    first = result[result.criteria[0]].value
    shown = np.argsort(-first.abs().to_numpy(), kind="stable")[:MOST_BARS]
    shown = shown[np.argsort(-first.to_numpy()[shown], kind="stable")]
    figure, panels = bar_panels(first.index[shown], len(result.criteria))
    lines = np.arange(len(shown))
    for panel, criterion in zip(panels, result.criteria, strict=True):
        one = result[criterion]
        value = one.value.to_numpy()[shown]
        if {"gain", "loss"} <= set(result.answer.columns):
            gain, loss = one.gain.to_numpy()[shown], one.loss.to_numpy()[shown]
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
    cut = f": the largest {MOST_BARS} of {len(first):,}" if len(first) > MOST_BARS else ""
    figure.suptitle(f"{result.question.valuation.title} under the {label(result.prior)} prior{cut}")
    return figure
