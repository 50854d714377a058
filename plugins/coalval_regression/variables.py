"""One column of the user's data, as the regressors that it stands for."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array


@dataclass(frozen=True, eq=False)
class Variable:
    """``values`` has a float for every row of the data, NaN where missing; with ``levels`` it is a code."""

    name: Hashable
    values: Array
    levels: tuple[Hashable, ...] | None = None
    lag: int = 0

    @classmethod
    def of(cls, column: pd.Series, categorical: bool = False) -> Variable:
        """Words are categories, dates are days, and anything else must be a number."""
        if column.dtype.kind == "M" and not categorical:
            column = column - column.min()
        if column.dtype.kind == "m" and not categorical:
            column = column / pd.Timedelta(days=1)
        if not (categorical or cv.reading.holds_words(column)):
            remedy = "; if the column holds categories, name it in --categorical"
            return cls(column.name, cv.reading.numbers(column, remedy=remedy))
        codes, levels = pd.factorize(column, sort=True)
        names = (f"{level:.15g}" if isinstance(level, float) else level for level in levels)
        return cls(column.name, np.where(codes < 0, np.nan, codes), tuple(names))

    def seen_in(self, rows: Array) -> Variable:
        """The same variable without the levels that these rows never take."""
        if self.levels is None:
            return self
        seen = np.unique(self.values[rows])
        codes = np.where(np.isin(self.values, seen), np.searchsorted(seen, self.values), np.nan)
        return replace(self, values=codes, levels=tuple(self.levels[int(code)] for code in seen))

    def lagged(self, lag: int, earlier: Array) -> Variable:
        """The variable some periods before. ``earlier`` gives that row for each row, or −1."""
        return replace(
            self, name=f"{self.name}_lag{lag}", values=np.append(self.values, np.nan)[earlier], lag=lag
        )

    @property
    def terms(self) -> list[str]:
        """The names of its regressors: a dummy for each level after the first, and never fewer than one."""
        dummies = [f"{self.name}[{level}]" for level in (self.levels or ())[1:]]
        return dummies or [str(self.name)]

    def regressors(self, rows: Array | slice) -> Array:
        """Its regressors on some rows (regressors × rows)."""
        values = self.values[rows][None]
        return values if self.levels is None else values == np.arange(1, max(len(self.levels), 2))[:, None]
