"""What ``select`` returns, and how it reads."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import coalval as cv
from coalval_regression.refit import Refit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Selection(cv.reporting.Reportable):
    """Which variables to keep, and why.

    Attributes
    ----------
    result : Result
        Every candidate's value and share.
    variables : DataFrame by candidate
        ``evidence``; the posterior ``probability`` of being in the model; ``correlation`` with the target;
        the ``coefficient`` in the refitted model, or on joining it; and whether it is ``selected``.
    model : Refit
        The model refitted on the selected variables.
    """

    result: cv.Result
    variables: pd.DataFrame
    model: Refit
    rule: str
    remarks: tuple[str, ...]

    @property
    def selected(self) -> list[Hashable]:
        """The names to keep, in input order."""
        return list(self.variables.index[self.variables["selected"]])

    @property
    def evidence(self) -> pd.Series:
        """Each variable's D-value of the log posterior, under the posterior."""
        return self.variables["evidence"]

    def _described(self) -> pd.DataFrame:
        frame = self.variables.drop(columns="selected")
        coefficient, correlation = frame["coefficient"], frame["correlation"]
        frame["direction"] = np.select([coefficient > 0, coefficient < 0], ["positive", "negative"], "")
        frame["signs_disagree"] = (np.sign(coefficient) * correlation < -1e-12).to_numpy()
        return frame.assign(selected=self.variables["selected"])

    def to_frame(self) -> pd.DataFrame:
        """A row for each candidate and criterion, with the columns of the command line's CSV."""
        values, described = self.result.to_frame(), self._described()
        values["unbiased_share"] = self.result.unbiased_share.to_numpy()
        repeated = described.iloc[np.repeat(np.arange(len(described)), len(self.result.criteria))]
        return pd.concat([values, repeated.reset_index(drop=True)], axis=1)

    def _shares(self, criterion: str) -> pd.Series:
        one = self.result[criterion]
        return one.share if self.rule == "evidence" or one.unbiased_share.isna().all() else one.unbiased_share

    def _order(self) -> cv.Array:
        """Kept variables first, and each kind by its share."""
        return np.lexsort((-self._shares(self.result.criteria[0]).to_numpy(), ~self.variables["selected"]))

    def report(self) -> cv.reporting.Report:
        frame, criteria = self._described(), self.result.criteria
        cells = pd.DataFrame(
            {"variable": frame.index.map(str), "keep": np.where(frame["selected"], "yes", "no")}
        )
        for criterion in criteria:
            name = criterion if len(criteria) > 1 else "share"
            cells[name] = [cv.reporting.percent(share) for share in self._shares(criterion)]
        cells["evidence"] = [f"{evidence:+,.1f}" for evidence in frame["evidence"]]
        cells["direction"] = (frame["direction"] + np.where(frame["signs_disagree"], " *", "")).to_numpy()
        title = f"Keep {len(self.selected)} of {cv.counted(len(frame), 'variable')}"
        table = cv.reporting.Table(title, cells.iloc[self._order()], left=("variable", "keep", "direction"))
        notes = [*self.remarks]
        if frame["signs_disagree"].any():
            notes.insert(0, "* Its coefficient and its correlation with the target have opposite signs.")
        notes.append(f"Shares are of {cv.listing(criteria)}, under the {self.result.prior} prior.")
        notes += [*self.result.notes, cv.reporting.how_computed(self.result)]
        model = self.model.report()
        details = {
            **cv.reporting.details(self.result),
            "rule": self.rule,
            "selected": self.selected,
            "model": {**model.details, "terms": model.frame},
        }
        return cv.reporting.Report((table, *model.tables), tuple(notes), self.to_frame(), details)

    def plot(self) -> "Figure":
        """Bars of each variable's shares and evidence, dark for those that are kept."""
        from matplotlib.patches import Patch

        plots, criteria = cv.reporting.plots, self.result.criteria
        shown = self._order()[: plots.MOST_BARS]
        figure, panels = plots.bar_panels(self.variables.index[shown], len(criteria) + 1)
        colours = np.where(self.variables["selected"].to_numpy()[shown], plots.DARK, plots.LIGHT)
        bars = {f"share of {name} (%)": 100 * self._shares(name) for name in criteria}
        for panel, (name, figures) in zip(
            panels, {**bars, "evidence (log odds)": self.evidence}.items(), strict=True
        ):
            panel.barh(range(len(shown)), figures.to_numpy()[shown], color=colours)
            panel.set_xlabel(plots.label(name))
        keys = [Patch(color=plots.DARK, label="kept"), Patch(color=plots.LIGHT, label="dropped")]
        figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
        cut = f" (the first {len(shown)} shown)" if len(shown) < len(self.variables) else ""
        figure.suptitle(f"Keep {len(self.selected)} of {cv.counted(len(self.variables), 'variable')}{cut}")
        return figure
