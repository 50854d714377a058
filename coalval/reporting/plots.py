"""What all plots share."""

import io
import sys
import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure
lazy from matplotlib.axes import Axes

from coalval.reporting.formats import printable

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
