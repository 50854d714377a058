"""The result of ``effects``: its tables, report and plot."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv
from coalval_effects.cells import Cells
from coalval_effects.grid import FIGURES, ratio
from coalval_effects.pairs import Pairs
from coalval_effects.summary import deviation, mean

_SPARSE = 0.25


@dataclass(frozen=True, repr=False, eq=False)
class Effects(cv.reporting.Reportable):
    """Each factor's effect. ``steps`` breaks it down by level, and ``mean`` is the mean outcome."""

    frame: pd.DataFrame
    steps: pd.DataFrame
    outcome: Hashable
    mean: float
    percent: bool
    rows: int
    replicates: int
    notes: tuple[str, ...]
    design: Cells | Pairs
    scales: tuple[pd.Index, ...]
    swap_draws: cv.Array | None

    value = cv.reporting.column("value", "The mean over cells of the steps that each has.")
    gain = cv.reporting.column("gain", "The mean step up to the present level.")
    loss = cv.reporting.column("loss", "The mean step to the next level.")
    stderr = cv.reporting.column("stderr", "The standard error of the value.")
    low = cv.reporting.column("low", "The lower end of the value's 95% interval.")
    high = cv.reporting.column("high", "The upper end of the value's 95% interval.")
    unmatched = cv.reporting.column(
        "unmatched", "The share of the data in cells with no neighbour in this factor."
    )

    def _place(self, factor: Hashable) -> int:
        return list(self.frame.index).index(cv.reading.find_name(factor, self.frame.index, "factor"))

    def cells(self, factor: Hashable) -> pd.DataFrame:
        """Each occupied cell's frequency, mean and steps in one factor: the paper's Table 4."""
        grid, means = self.design.grid, self.design.means
        index = pd.MultiIndex(list(self.scales), grid.codes, names=list(self.frame.index))
        columns = {"frequency": self.design.masses, "mean": means, **grid.sides(self._place(factor), means)}
        return pd.DataFrame(columns, index)

    def swaps(self, factor: Hashable) -> pd.DataFrame:
        """How one factor's figures vary with the random swap alone: the paper's Table 1, and no confidence band."""
        if self.swap_draws is None:
            raise cv.CoalvalError("Only paired rows are swapped. Name the column of pairs with pairs=.")
        value, gain, loss, _ = self.swap_draws[:, self._place(factor)].T
        draws = np.column_stack([value, gain, loss, ratio((gain - loss) * np.sign(value), np.abs(value))])
        low, high = cv.percentiles(draws)
        columns = {"mean": mean(draws), "median": cv.percentiles(draws, 0)[0], "sd": deviation(draws)}
        return pd.DataFrame(
            {**columns, "q025": low, "q975": high}, pd.Index([*FIGURES, "alpha"], name="quantity")
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each factor, as in the CSV."""
        spread = {} if self.swap_draws is None else {"swap_sd": deviation(self.swap_draws[..., 0])}
        return self.frame.assign(**spread).reset_index()

    def _title(self) -> str:
        step = "one level up" if self.swap_draws is None else "being the higher of a pair"
        return f"Effect on {self.outcome} of {step}" + (", in % of its mean" if self.percent else "")

    def _sorted(self) -> pd.DataFrame:
        return self.frame.sort_values("value", ascending=False, kind="stable")

    def _remarks(self) -> list[str]:
        frame, notes = self.frame, []
        if self.swap_draws is None:
            notes.append("Gain is the step up to a row's level, and loss the step to the next.")
            basis = f"{cv.counted(self.rows, 'row')} in {cv.counted(self.design.grid.size, 'cell')}"
        else:
            notes.append(
                f"Means of {len(self.swap_draws):,} random swaps, which make gain and loss alike. "
                "A difference within a pair is one step, whatever its size."
            )
            basis = cv.counted(self.rows // 2, "pair")
        if frame["unmatched"].any():
            notes.append("Unmatched data had no neighbouring cell, and is left out of that factor's value.")
        if len(lost := frame.index[frame["value"].isna()]):
            notes.append(f"No step in {cv.listing(lost)} is seen with the other factors held fixed.")
        if len(thin := frame.index[frame["value"].notna() & (frame["unmatched"] > _SPARSE)]):
            notes.append(
                f"Over {_SPARSE:.0%} is unmatched in {cv.listing(thin)}, so the value may not hold for all the "
                "data. Use fewer factors or merge levels."
            )
        how = f", with intervals from {self.replicates:,} bootstrap replicates" if self.replicates else ""
        return [*notes, *self.notes, f"Estimated from {basis}{how}.", self._conclusion()]

    def _conclusion(self) -> str:
        rows = self._sorted().dropna(subset="value")
        low, high = rows["low"], rows["high"]
        up, down, unclear, unjudged = (
            cv.listing(rows.index[own], 6)
            for own in (low > 0, high < 0, (low <= 0) & (high >= 0), low.isna())
        )
        sentences = (
            up and f"A step up in {up} goes with higher {self.outcome}.",
            down and f"A step up in {down} goes with lower {self.outcome}.",
            unclear and f"No clear effect: {unclear}.",
            unjudged and f"No interval to judge by: {unjudged}.",
        )
        return " ".join(filter(None, sentences))

    def report(self) -> cv.reporting.Report:
        shown = self._sorted()
        text = cv.reporting.number_format(shown[list(FIGURES)].to_numpy().ravel(), shown["stderr"])
        cells = {"factor": shown.index.map(str), "value": shown["value"].map(text)}
        if self.replicates:
            ends = zip(shown["low"], shown["high"], strict=True)
            cells["95% interval"] = [
                "-" if np.isnan(low) else f"{text(low)} to {text(high)}" for low, high in ends
            ]
        cells |= {side: shown[side].map(text) for side in ("gain", "loss")}
        cells["unmatched"] = shown["unmatched"].map(cv.reporting.percent)
        details = {
            "outcome": self.outcome,
            "mean": self.mean,
            "percent": self.percent,
            "rows_used": self.rows,
            "replicates": self.replicates,
            "steps": self.steps,
        }
        if self.swap_draws is not None:
            details["swaps"] = {name: self.swaps(name).reset_index() for name in self.frame.index}
        table = pd.DataFrame({name: list(column) for name, column in cells.items()})
        return cv.reporting.Report(
            (cv.reporting.Table(self._title(), table, ("factor",)),),
            tuple(self._remarks()),
            self.to_frame(),
            details,
        )

    def plot(self) -> Figure:
        """Each factor's value, gain and loss, with their intervals."""
        plots = cv.reporting.plots
        shown = self._sorted()
        largest = shown["value"].abs().rank(ascending=False, method="first", na_option="bottom")
        shown = shown[largest <= plots.MOST_BARS]
        figure, (panel,) = plots.bar_panels(shown.index, 1)
        figure.set_figheight(1.8 + 0.45 * len(shown))
        styles = (
            ("value", "", 0, "o", "black"),
            ("gain", "gain_", -0.22, "^", plots.DARK),
            ("loss", "loss_", 0.22, "v", plots.LIGHT),
        )
        for name, prefix, shift, marker, colour in styles:
            lines = np.arange(len(shown)) + shift
            panel.hlines(lines, shown[f"{prefix}low"], shown[f"{prefix}high"], colour, linewidth=1.2)
            panel.plot(shown[name], lines, marker, color=colour, markersize=5, label=name)
        cut = f" (the largest {len(shown)} of {len(self.frame):,})" if len(shown) < len(self.frame) else ""
        panel.set_xlabel(("estimate, 95% interval" if self.replicates else "estimate") + cut)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        figure.suptitle(plots.label(self._title()))
        return figure
