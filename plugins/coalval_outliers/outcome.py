"""The result of ``outliers``: its columns, report and plot."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv
from coalval_outliers.blame import blame
from coalval_outliers.cautions import cautions, too_many
from coalval_outliers.fit import Fit
from coalval_outliers.preparation import Prepared

MOST_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class Outliers(cv.reporting.Reportable):
    """Each row's standing, as Series on the data's index. ``prior`` is None if it was learnt."""

    frame: pd.DataFrame
    level: float
    prior: cv.Prior | None
    prepared: Prepared
    fit: Fit
    from_file: bool

    score = cv.reporting.column("score", "The row's effect on the covariance determinant.")
    p_value = cv.reporting.column("p_value", "The chance of so large an effect from an ordinary row.")
    outlier = cv.reporting.column("outlier", "Whether the p-value is below the level.")
    distance = cv.reporting.column("distance", "The Mahalanobis distance from the other inliers.")

    @cached_property
    def reason(self) -> pd.Series:
        """The columns that make each flagged row unusual, given its other columns."""
        names = [str(name) for name in self.prepared.columns]
        texts = blame(self.fit, self.frame["outlier"].to_numpy(), names, self.level)
        return pd.Series(texts, self.frame.index, name="reason")

    @property
    def location(self) -> pd.Series:
        """The inliers' mean."""
        return pd.Series(self.prepared.centre + self.prepared.scale * self.fit.mean, self.prepared.columns)

    @property
    def covariance(self) -> pd.DataFrame:
        """The inliers' covariance, corrected for the tail that was cut off."""
        names, scale = list(self.prepared.columns), self.prepared.scale
        return pd.DataFrame(self.fit.covariance * np.outer(scale, scale), names, names)

    def to_frame(self) -> pd.DataFrame:
        """A row for each row of the data, as in the CSV. A file's rows are counted from 1, beside their lines."""
        index, words = self.frame.index, self.prepared.words.values()
        labels = next((column for column in words if column.is_unique and column.notna().all()), None)
        lead = {"row": list(index)}
        if self.from_file:
            lead = {"row": list(range(1, len(index) + 1)), "line": list(index)}
        if labels is not None:
            lead["label"] = labels.astype(str).to_numpy()
        figures = {name: column.to_numpy() for name, column in self.frame.items()}
        return pd.DataFrame(lead | figures | {"reason": self.reason.to_numpy()})

    def report(self) -> cv.reporting.Report:
        frame, flagged = self.to_frame(), int(self.frame["outlier"].sum())
        count = min(flagged, MOST_SHOWN) or 3
        # Rows with gaps are judged on fewer columns, so distance only breaks the ties of p-values that underflow.
        first = frame.nsmallest(count, "p_value", keep="all")
        shown = first.sort_values(["p_value", "distance"], ascending=[True, False], kind="stable")[:count]
        cells = shown.filter(["row", "line", "label"]).astype(str)
        cells["score"] = [cv.reporting.number_format([score])(score) for score in shown["score"]]
        cells["p-value"] = [f"{p:.2g}" if p > 1e-99 else "<1e-99" for p in shown["p_value"]]
        title = "No outliers. The most distant rows"
        if flagged:
            cells["unusual in"] = shown["reason"]
            title = "Outliers" + (
                f": the {MOST_SHOWN} most distant (CSV has all)" if flagged > MOST_SHOWN else ""
            )
        judged = int(frame["p_value"].notna().sum())
        notes = (
            *cautions(self.prepared, self.fit, self.frame["outlier"].to_numpy(), self.level),
            self._method(),
            f"Flagged {flagged:,} of {cv.counted(judged, 'row')}, on {cv.counted(len(self.prepared.columns), 'column')}"
            f". At level {100 * self.level:g}%, chance alone flags about {self.level * judged:,.{judged < 400:d}f}.",
            self._conclusion(flagged, judged),
        )
        details = {
            "level": self.level,
            "prior": "learnt" if self.prior is None else repr(self.prior),
            "columns": self.prepared.columns,
            "set_aside": self.prepared.set_aside,
            "inliers": self.fit.inliers.sum(),
        }
        named = () if pd.api.types.is_numeric_dtype(shown["row"]) else ("row",)
        table = cv.reporting.Table(title, cells, (*named, "label", "unusual in"))
        return cv.reporting.Report((table,), notes, frame, details)

    def _conclusion(self, flagged: int, judged: int) -> str:
        """By Bonferroni's bound, at 1% and not 5% because a small sample's far tail has p-values that are too low."""
        if sure := int((self.frame["p_value"] < min(self.level, 0.01 / judged)).sum()):
            which = f"The top {sure:,} are" if sure > 1 else "The first is"
            return f"{which} too far out for chance, even among so many rows."
        if too_many(flagged, judged, self.level):
            return "That is more than chance explains, though no single row is beyond it."
        return "No row stands out by more than chance could explain."

    def _method(self) -> str:
        if self.prior is None:
            return (
                "A score is the factor by which a row multiplies the covariance determinant of the "
                f"{self.fit.inliers.sum():,} estimated inliers."
            )
        return (
            f"A score is the row's exact value under the {self.prior} prior, over the whole covariance "
            "determinant. Under a fixed prior, a cluster of outliers can hide itself."
        )

    def plot(self) -> Figure:
        """Each row's distance in the data's order, and the distances against those of normal data."""
        from coalval_outliers.plots import distances

        return distances(self.to_frame(), len(self.prepared.columns), self.level)
