"""The result of ``explain``."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv
from coalval import Array
from coalval_explain.inputs import Inputs


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(cv.reporting.Reportable):
    """What each feature contributes to each row's prediction.

    Figures are DataFrames with a column for each feature, and a line for each row, or for each
    (row, criterion) if the model has several outputs. ``explanation["yes"]`` picks one criterion.

    Attributes
    ----------
    data : DataFrame
        The explained rows, with a column for each feature or group. A group of several columns is blank.
    quantity : str
        What is explained: the prediction, a probability, the log-odds or a score.
    evaluations : int
        How many rows the model was asked to predict.
    background, population : int
        How many background rows were used, and how many they were drawn from.
    """

    data: pd.DataFrame
    criteria: tuple[str, ...]
    quantity: str
    prior: cv.Prior
    method: str
    evaluations: int
    converged: bool
    background: int
    population: int
    seed: int
    _figures: Array  # value, gain, and the errors of value, gain and loss × rows × features × criteria
    _outputs: Array
    _base: Array

    @classmethod
    def of(
        cls,
        model: cv.models.Model,
        inputs: Inputs,
        criteria: tuple[str, ...],
        prior: cv.Prior,
        run: cv.Run,
        outputs: Array,
        figures: Array,
        method: str,
        evaluations: int = 0,
        converged: bool = True,
    ) -> Self:
        """Label the figures of a computation."""
        _, firsts, widths = np.unique(inputs.owner, return_index=True, return_counts=True)
        data = inputs.rows.iloc[:, firsts].copy()
        data.columns = pd.Index(inputs.players, name="feature", tupleize_cols=False)
        for place in np.flatnonzero(widths > 1):
            data.isetitem(place, np.full(len(data), np.nan))
        work = (method, evaluations + len(outputs), converged, inputs.size, inputs.population, run.seed)
        base = outputs[: inputs.size].mean(axis=0)
        return cls(data, criteria, model.quantity, prior, *work, figures, outputs[inputs.size :], base)

    @property
    def exact(self) -> bool:
        """False if the figures are estimates."""
        return self.method in ("exact", "trees")

    @property
    def value(self) -> pd.DataFrame:
        """Gain plus loss. Under the Shapley prior a line sums to ``prediction`` less ``base``."""
        return self._labelled(self._figures[0])

    @property
    def gain(self) -> pd.DataFrame:
        """The expected effect of taking a feature's cell away, over coalitions that hold it."""
        return self._labelled(self._figures[1])

    @property
    def loss(self) -> pd.DataFrame:
        """The expected effect of putting a feature's cell in, over coalitions that lack it."""
        return self._labelled(self._figures[0] - self._figures[1])

    @property
    def stderr(self) -> pd.DataFrame:
        """The Monte Carlo standard error of ``value``, for this background; 0 if it is exact."""
        return self.error("value")

    def error(self, name: str) -> pd.DataFrame:
        """The Monte Carlo standard error of ``"value"``, ``"gain"`` or ``"loss"``."""
        if name not in (names := ("value", "gain", "loss")):
            raise cv.unknown("figure", name, names)
        return self._labelled(self._figures[2 + names.index(name)])

    @property
    def prediction(self) -> pd.Series:
        """The model's output for each row."""
        return pd.Series(self._outputs.flatten(), self._index(), name=self.quantity)

    @property
    def base(self) -> float | pd.Series:
        """The mean output over the background: a number, or a Series by criterion."""
        if len(self.criteria) == 1:
            return float(self._base[0])
        return pd.Series(self._base, pd.Index(self.criteria, name="criterion"), name="base", copy=True)

    @property
    def subject(self) -> str:
        """The first criterion in words, such as ``probability of yes``."""
        return self.quantity + ("" if self.criteria[0] == self.quantity else f" of {self.criteria[0]}")

    def __getitem__(self, criterion: Any) -> Self:
        """One criterion's explanation."""
        if str(criterion) not in self.criteria:
            raise cv.unknown("criterion", criterion, self.criteria)
        k = [self.criteria.index(str(criterion))]
        parts: dict[str, Any] = {
            name: getattr(self, name)[..., k] for name in ("_figures", "_outputs", "_base")
        }
        return replace(self, criteria=(str(criterion),), **parts)

    def row(self, label: Any) -> Self:
        """The explanation of the row with this label in the data's index."""
        k = np.flatnonzero([each == label for each in self.data.index])
        if len(k) != 1:
            raise cv.CoalvalError(
                f"{len(k)} rows are labelled {label!r}. The labels are {cv.listing(self.data.index)}."
            )
        return replace(self, data=self.data.iloc[k], _figures=self._figures[:, k], _outputs=self._outputs[k])

    def shown(self) -> list[Self]:
        """Each criterion that is worth showing. Of two probabilities, the first only mirrors the second."""
        mirrored = self.quantity == "probability" and len(self.criteria) == 2
        return [self[name] for name in self.criteria[mirrored:]]

    def to_frame(self) -> pd.DataFrame:
        """A line for each row, feature and criterion, with the columns of the command line's CSV."""
        value, gain, stderr = self._figures[:3]
        row, player, criterion = np.indices(value.shape).reshape(3, -1)
        return pd.DataFrame(
            {
                "row": self.data.index.to_flat_index()[row],
                "player": self.data.columns[player],
                "criterion": np.array(self.criteria)[criterion],
                "value": value.ravel(),
                "gain": gain.ravel(),
                "loss": (value - gain).ravel(),
                "stderr": stderr.ravel(),
                "prediction": self._outputs[row, criterion],
                "base": self._base[criterion],
            }
        )

    def to_shap(self) -> Any:
        """A ``shap.Explanation``, for shap's plots. Several criteria make its third axis."""
        try:
            import shap
        except ImportError:
            raise cv.CoalvalError("This needs the shap package: pip install shap.") from None
        pick: Any = slice(None) if len(self.criteria) > 1 else 0
        return shap.Explanation(
            self._figures[0][..., pick].copy(),
            base_values=np.tile(self._base, (len(self.data), 1))[:, pick],
            data=self.data.to_numpy(copy=True),
            feature_names=[str(name) for name in self.data.columns],
            output_names=list(self.criteria) if len(self.criteria) > 1 else None,
        )

    def report(self) -> cv.reporting.Report:
        from coalval_explain.report import report

        return report(self)

    def plot(self) -> Figure:
        """A waterfall from the mean prediction to one row's, or for several rows a point for each value."""
        from coalval_explain.plots import summary, waterfall

        return waterfall(self) if len(self.data) == 1 else summary(self)

    def _index(self) -> pd.Index:
        if len(self.criteria) == 1:
            return self.data.index
        rows = self.data.index.to_flat_index()
        return pd.MultiIndex.from_product([rows, self.criteria], names=[rows.name or "row", "criterion"])

    def _labelled(self, figures: Array) -> pd.DataFrame:
        lines = figures.swapaxes(1, 2).reshape(-1, figures.shape[1])
        return pd.DataFrame(lines, self._index(), self.data.columns, copy=True)
