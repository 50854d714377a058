"""The occupied cells, which of them are neighbours, and the mean steps between them."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

import coalval as cv

FIGURES = ("value", "gain", "loss")


def ratio(top: cv.Array, bottom: cv.Array, otherwise: float = np.nan) -> cv.Array:
    return np.divide(top, bottom, out=np.full(np.shape(top), otherwise), where=bottom > 0)


def _strides(sizes: Sequence[int]) -> cv.Array:
    """What a step in each factor adds to a cell's key. A spare level keeps the top one from carrying over."""
    if math.prod(size + 1 for size in sizes) < 2**64:
        return np.array(
            [math.prod(size + 1 for size in sizes[k + 1 :]) for k in range(len(sizes))], np.uint64
        )
    # Too many combinations to number: two keys of this linear hash agree with a chance near 2^-64.
    return np.random.default_rng(0).integers(2**64, size=len(sizes), dtype=np.uint64)


class Grid:
    """Only occupied cells are stored, so the number of possible combinations costs nothing.

    ``cell`` is each row's cell, ``codes`` each factor's level by cell, and ``links`` each factor's pairs of a
    cell and the one a level above it.
    """

    def __init__(self, codes: Sequence[cv.Array], sizes: Sequence[int]) -> None:
        strides = _strides(sizes)
        keys = np.zeros(len(codes[0]), np.uint64)
        for column, stride in zip(codes, strides, strict=True):
            keys += column.astype(np.uint64) * stride
        self.cell, keys = pd.factorize(keys, sort=True)
        self.size = len(keys)
        member = np.empty(self.size, int)
        member[self.cell] = np.arange(len(self.cell))
        self.codes = [column[member] for column in codes]
        above = map(pd.Index(keys).get_indexer, (keys + stride for stride in strides))
        self.links = [(np.flatnonzero(upper >= 0), upper[upper >= 0]) for upper in above]
        self.work = self.size + sum(len(lower) for lower, _ in self.links)
        self._runs = [self._adjoining(lower, upper) for lower, upper in self.links]

    @staticmethod
    def _adjoining(lower: cv.Array, upper: cv.Array) -> tuple[cv.Array, cv.Array]:
        """The links that meet in a cell: the one that ends there, and the one that starts there."""
        onward = pd.Index(lower).get_indexer(upper)
        return np.flatnonzero(onward >= 0), onward[onward >= 0]

    def total(self, amounts: cv.Array) -> cv.Array:
        """Amounts by row, summed by cell."""
        return np.bincount(self.cell, amounts, self.size)

    def steps(self, masses: cv.Array, means: cv.Array) -> cv.Array:
        """From cells × replicates, each factor's value, gain, loss and share of the mass that has a neighbour.

        Returns replicates × factors × 4. A cell without mass is absent, but its mean must be finite.
        """
        found, everything = [], masses.sum(axis=0)
        for (lower, upper), (ending, starting) in zip(self.links, self._runs, strict=True):
            step, below, above = means[upper] - means[lower], masses[lower], masses[upper]
            below, above = below * (above > 0), above * (below > 0)
            # A cell with both neighbours gives half of its mass to each step.
            both, half = below + above, np.minimum(above[ending], below[starting]) / 2
            both[ending] -= half
            both[starting] -= half
            figures = [ratio(np.einsum("lr,lr->r", w, step), w.sum(axis=0)) for w in (both, above, below)]
            found.append([*figures, ratio(both.sum(axis=0), everything)])
        return np.array(found).transpose(2, 0, 1)

    def sides(self, factor: int, means: cv.Array) -> dict[str, cv.Array]:
        """Each cell's own value, gain and loss in one factor."""
        lower, upper = self.links[factor]
        sides = np.full((2, self.size), np.nan)
        sides[0, upper] = sides[1, lower] = means[upper] - means[lower]
        value = ratio(np.nansum(sides, axis=0), np.isfinite(sides).sum(axis=0))
        return dict(zip(FIGURES, (value, *sides), strict=True))
