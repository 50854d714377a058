"""Exact values for tree models, also behind steps that make each of their columns from one input column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_explain.inputs import Inputs

_ONE_TO_ONE = {
    *("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "PowerTransformer"),
    *("QuantileTransformer", "Binarizer", "OrdinalEncoder"),
}


def _sources(step: Any, count: int) -> Array | None:
    """The input column that each of a step's output columns is made from, if there is only ever one."""
    if step is None or isinstance(step, str):
        return np.arange(0 if step == "drop" else count)
    kind = type(step).__name__ if type(step).__module__.startswith("sklearn.") else None
    if kind in _ONE_TO_ONE or (kind == "FunctionTransformer" and step.func is None):
        return np.arange(count)
    if kind == "SimpleImputer":
        kept = np.flatnonzero(pd.notna(step.statistics_) | step.keep_empty_features)
        return np.append(kept, step.indicator_.features_) if step.add_indicator else kept
    if kind == "OneHotEncoder":
        rare = getattr(step, "infrequent_categories_", [None] * count)
        dropped = [None] * count if step.drop_idx_ is None else step.drop_idx_
        widths = [
            len(all_) - (0 if few is None else len(few) - 1) - (drop is not None)
            for all_, few, drop in zip(step.categories_, rare, dropped, strict=True)
        ]
        return np.repeat(np.arange(count), widths)
    if kind == "Pipeline":
        return _through([each for _, each in step.steps], count)
    return _side_by_side(step, count) if kind == "ColumnTransformer" else None


def _side_by_side(step: Any, count: int) -> Array | None:
    numbers = pd.Series(range(count), getattr(step, "feature_names_in_", None))
    found = [np.arange(0)]
    for name, part, columns in step.transformers_:
        if step.output_indices_[name].start == step.output_indices_[name].stop:
            continue
        keys = (
            [columns.start, columns.stop] if isinstance(columns, slice) else np.atleast_1d(columns).tolist()
        )
        named = any(isinstance(key, str) for key in keys)
        chosen = np.atleast_1d((numbers.loc if named else numbers.iloc)[columns])
        if (inner := _sources(part, len(chosen))) is None:
            return None
        found.append(chosen[inner])
    return np.concatenate(found)


def _through(steps: list[Any], count: int) -> Array | None:
    sources = np.arange(count)
    for step in steps:
        if (inner := _sources(step, len(sources))) is None:
            return None
        sources = sources[inner]
    return sources


@dataclass(frozen=True)
class Structure:
    """A model's trees, the steps before them, and the player of each column that the trees read."""

    trees: Any
    steps: list[Any]
    owner: Array
    absent: float

    @classmethod
    def of(cls, model: cv.models.Model, inputs: Inputs) -> Structure | None:
        """Read the model's trees, if its response is their sum."""
        steps, last = cv.models.unwrap(model.source)
        if cv.models.library(last) in (None, "statsmodels"):
            return None
        from coalval_explain.trees import read_trees

        if (trees := read_trees(last, model.response)) is None:
            return None
        sources = _through(steps, len(inputs.owner))
        # XGBoost takes the cells that a sparse matrix leaves out as missing, and the others take them as 0.
        absent = np.nan if cv.models.library(last) == "xgboost" else 0.0
        return None if sources is None else cls(trees, steps, inputs.owner[sources], absent)

    def solve(
        self, inputs: Inputs, outputs: Array, weights: Array, run: cv.Run
    ) -> tuple[Array, Array] | None:
        """The weighted profiles and the trees' outputs, or None unless those are the model's own ``outputs``."""
        table = inputs.given(slice(None))
        for step in self.steps:
            table = table if step in (None, "passthrough") else step.transform(table)
        if table.shape[1] != len(self.owner):
            return None
        if hasattr(table, "toarray"):
            cells, table = table.tocoo(), np.full(table.shape, self.absent)
            table[cells.row, cells.col] = cells.data
        x = self.trees.encode(table)
        own = self.trees.predict(x)
        # XGBoost adds its leaves in single precision.
        if own.shape != outputs.shape or np.abs(own - outputs).max() > 1e-4 * np.abs(outputs).max():
            return None
        return self.trees.values(x[inputs.size :], x[: inputs.size], weights, self.owner, run), own
