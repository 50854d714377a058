"""Take the intercepts out of a design's columns, without losing the digits of one with a large offset."""

from collections.abc import Iterator

import numpy as np

from coalval import Array
from coalval_regression.design import Design


def add_by_group(totals: Array, groups: Array, chunk: Array) -> None:
    """Add a chunk's columns (lines × rows) to their groups' totals (lines × groups)."""
    order = np.argsort(groups, kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    totals[:, present] += np.add.reduceat(chunk[:, order], starts, axis=1)


class Centring:
    """One pass over a design, for its means.

    Attributes
    ----------
    group : integer array
        Which intercept each row in use has.
    group_weights : array
    means : array (terms × groups)
        In the user's units.
    unit : array
        What ``chunks`` divides each line by, so that no square overflows.
    """

    def __init__(self, design: Design) -> None:
        self.design, weights = design, design.row_weights
        self.group = np.zeros(len(design.rows), dtype=int)
        if design.absorbed is not None:
            self.group = np.unique(design.absorbed[design.rows], return_inverse=True)[1]
        self.group_weights = np.bincount(self.group, weights)
        self._shifts, spread = np.zeros((len(design.terms), len(self.group_weights))), np.zeros(1)
        for part, chunk in design.chunks():
            if part.start == 0:
                # Measuring from the first row is exact for a column with a large offset, or a constant one.
                self._origin = chunk[:, :1].copy()
            chunk -= self._origin
            spread = np.maximum(spread, np.maximum(chunk.max(axis=1), -chunk.min(axis=1)))
            shares = weights[part] / self.group_weights[self.group[part]]
            if design.absorbed is None:
                self._shifts[:, 0] += chunk @ shares
            else:
                add_by_group(self._shifts, self.group[part], chunk * shares)
        self.means, self.unit = self._origin + self._shifts, np.where(spread > 0, spread, 1.0)

    def chunks(self) -> Iterator[tuple[slice, Array]]:
        """The design's chunks less their means, in ``unit``s, and times the root of each row's weight."""
        for part, chunk in self.design.chunks():
            chunk -= self._origin
            chunk -= self._shifts if self.design.absorbed is None else self._shifts[:, self.group[part]]
            chunk /= self.unit[:, None]
            if self.design.weights is not None or self.design.copies is not None:
                chunk *= np.sqrt(self.design.row_weights[part])
            yield part, chunk

    def between(self, line: int) -> float:
        """A line's sum of squares between the groups' means, in its ``unit``."""
        shifts = self._shifts[line] / self.unit[line]
        return float(self.group_weights @ (shifts - np.average(shifts, weights=self.group_weights)) ** 2)
