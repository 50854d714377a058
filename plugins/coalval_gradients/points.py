"""Points as a matrix of floats, and the way back to the table that a model takes."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array


@dataclass(frozen=True)
class Points:
    """Rows × inputs. A categorical input holds positions in its ``levels``, the first being its reference."""

    names: tuple[Hashable, ...]
    matrix: Array
    levels: dict[int, pd.Series]
    contrasts: bool = True

    @classmethod
    def of(cls, frame: pd.DataFrame, categorical: Collection[Hashable] = ()) -> Self:
        """Encode a table. A missing cell becomes NaN."""
        if not categorical and all(
            isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in frame.dtypes
        ):
            whole = np.asfortranarray(frame.to_numpy(dtype=float))
            if not np.isinf(whole).any():
                return cls(tuple(frame.columns), whole, {})
        matrix, levels = np.empty(frame.shape, order="F"), {}
        for j, (name, column) in enumerate(frame.items()):
            if column.dtype.kind in "mM":
                raise cv.CoalvalError(f"Column {name!r} holds times. Convert it to numbers, such as days.")
            if name in categorical or column.dtype.kind == "b" or cv.reading.holds_words(column):
                codes, found = pd.factorize(column, sort=True)
                matrix[:, j], levels[j] = (
                    np.where(codes < 0, np.nan, codes),
                    pd.Series(found, dtype=column.dtype),
                )
            else:
                matrix[:, j] = cv.reading.numbers(column)
        return cls(tuple(frame.columns), matrix, levels)

    def only(self, rows: Any) -> Self:
        """Some of the rows."""
        return replace(self, matrix=np.asfortranarray(self.matrix[rows]))

    def table(self, matrix: Array) -> pd.DataFrame:
        """A matrix of such points, with the inputs' names and levels."""
        frame = pd.DataFrame(matrix, columns=list(self.names), copy=True)
        for j, levels in self.levels.items():
            frame.isetitem(j, levels.iloc[matrix[:, j].astype(int)].reset_index(drop=True))
        return frame

    def states(self, j: int) -> list[float]:
        """The codes of a categorical or 0/1 input. A continuous input has none."""
        column = self.matrix[:, j]
        if j in self.levels:
            return list(np.unique(column))
        binary = column[0] in (0, 1) and ((column == 0) | (column == 1)).all() and np.ptp(column) == 1
        return [0.0, 1.0] if binary and self.contrasts else []

    def contrast_name(self, j: int, state: float, reference: float) -> tuple[Hashable, str]:
        """The player for one level of an input, and the step that it stands for."""
        if j not in self.levels:
            return self.names[j], "0 to 1"
        start, end = self.levels[j].iloc[[int(reference), int(state)]]
        name = self.names[j] if len(self.levels[j]) == 2 else f"{self.names[j]}={end}"
        return name, f"{start} to {end}"


def moved(matrix: Array, j: int, column: Array | float) -> Array:
    """A copy of the points, with one input set."""
    copy = matrix.copy(order="F")
    copy[:, j] = column
    return copy


def scale_of(column: Array) -> float:
    """An input's typical spread, which a few extreme values do not inflate. Failing that, its size."""
    low, high = np.quantile(column, [0.25, 0.75])
    return float(high - low or np.ptp(column) or abs(column[0]) or 1.0)
