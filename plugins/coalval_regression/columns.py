"""The user's columns, found by name and read as the specification says."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

import coalval as cv
from coalval_regression.specification import Specification, as_names
from coalval_regression.variables import Variable


class Columns:
    """A data frame, with the columns that are to be logged or taken as categories."""

    def __init__(self, frame: pd.DataFrame, specification: Specification) -> None:
        self.frame, self._series = frame, dict[Hashable, pd.Series]()
        self._names = dict.fromkeys(frame.columns.tolist())
        self.logged, self.categorical = self.find(specification.log), self.find(specification.categorical)

    def find(self, names: Any) -> list[Hashable]:
        """The data's own spelling of each name, once."""
        return cv.reading.find_names(as_names(names), self._names)

    def column(self, name: Hashable) -> pd.Series:
        """The column that a name means."""
        if name not in self._series:
            self._series[name] = self.frame[name if name in self.frame else self.find([name])[0]]
        return self._series[name]

    def variable(self, name: Hashable) -> Variable:
        """A column as a regressor."""
        column = self.column(name)
        if column.name not in self.logged:
            return Variable.of(column, column.name in self.categorical)
        return Variable(column.name, cv.reading.logarithms(column))

    def codes(self, name: Hashable) -> Variable:
        """A column that says which rows belong together."""
        return Variable.of(self.column(name), categorical=True)

    def weights(self, name: Hashable, *, whole: bool) -> Variable:
        """A column of weights."""
        column = self.column(name)
        values = cv.reading.numbers(column)
        cv.reading.refuse_cells(column, values < 0, "is negative, and a weight cannot be")
        cv.reading.refuse_cells(
            column,
            whole & (values % 1 > 0),
            "is no count of observations. For sampling weights, use --weights",
        )
        return Variable(column.name, values)
