"""Paired rows: the signs of their differences, and the paper's random swap."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

import coalval as cv
from coalval_effects.factors import Factor
from coalval_effects.grid import Grid, ratio
from coalval_effects.summary import mean

_MOST_READINGS = 20_000_000
_RARE = 0.2
_PRESENT = 1e-100  # A mass that makes a cell a neighbour, and weighs nothing.


def partners(column: pd.Series) -> cv.Array:
    """The positions of each pair's two rows, as pairs × 2. Rows without a partner are left out."""
    codes, names = pd.factorize(column)
    rows = np.flatnonzero(codes >= 0)
    sizes = np.bincount(codes[rows], minlength=1)
    if sizes.max() > 2:
        raise cv.CoalvalError(
            f"In column {column.name!r}, {str(names[sizes.argmax()])!r} names {sizes.max():,} rows. "
            "--pairs needs a column in which each pair's two rows share a name of their own."
        )
    rows = rows[sizes[codes[rows]] == 2]
    return rows[np.argsort(codes[rows], kind="stable")].reshape(-1, 2)


def _chances(factor: Factor, rows: cv.Array, fractions: str) -> tuple[cv.Array, bool]:
    """Each pair's chances that its first row is lower, level and higher, and whether codes were rounded."""
    first, second = factor.codes[rows].T
    lower, higher, rounded = first < second, first > second, False
    if factor.measured and fractions != "keep":
        numbers = factor.levels.to_numpy()[factor.codes[rows]]
        share = (numbers % 1 != 0).mean()
        if rounded := bool(share > 0 and (fractions == "round" or share <= _RARE)):
            first, second = numbers.T
            if numbers.min() >= 0 and numbers.max() <= 1:  # A yes or no: each row is rounded by itself.
                lower, higher = second * (1 - first), first * (1 - second)
            else:
                lower, higher = np.clip(second - first, 0, 1), np.clip(first - second, 0, 1)
    return np.column_stack([lower, 1.0 - lower - higher, higher]), rounded


class Pairs:
    """Every reading of every pair (an order of its rows, and a rounding of its codes), with its chance.

    If no two cells are neighbours, as when each pair is a before and an after, the grid is ``anchored``: it gains
    the cell in which nothing differs. Swapping makes that cell's mean 0, so it needs no data.
    """

    def __init__(
        self, factors: Sequence[Factor], rows: cv.Array, outcome: cv.Array, weights: cv.Array, fractions: str
    ) -> None:
        self.size = len(rows)
        self.rounded: list[Hashable] = []
        pair, chance = np.arange(self.size), np.full(self.size, 0.5)
        signs: list[cv.Array] = []
        for factor in factors:
            chances, rounded = _chances(factor, rows, fractions)
            kept, sign = np.nonzero(chances[pair] > 1e-12)
            if rounded:
                self.rounded.append(factor.name)
                if len(kept) > max(_MOST_READINGS // len(factors), 2 * self.size):
                    raise cv.CoalvalError(
                        "The fractional codes can be rounded in too many ways. Round them, or use --fractions keep."
                    )
                pair, chance, signs = pair[kept], chance[kept], [column[kept] for column in signs]
            chance = chance * chances[pair, sign]
            signs.append(sign.astype(np.int8))
        # Each reading is followed by its mirror image.
        codes = [np.column_stack([s, 2 - s]).ravel() for s in signs]
        self.grid = Grid(codes, [3] * len(signs))
        self.anchored = not any(len(lower) for lower, _ in self.grid.links)
        if self.anchored:
            self.grid = Grid([np.append(column, 1) for column in codes], [3] * len(signs))
        self._chance, self._weights = chance.repeat(2), weights[pair].repeat(2)
        self._differences = np.outer((outcome[rows[:, 0]] - outcome[rows[:, 1]])[pair], [1, -1]).ravel()
        self._first = 2 * np.searchsorted(pair, np.arange(self.size))
        self._last = np.append(self._first[1:], len(self._chance)) - 1
        self._uncertain = np.flatnonzero(self._last - self._first > 1)
        self._cumulative = self._chance.cumsum()
        self.differing = np.array([2 * chance @ (column != 1) for column in signs])
        self.work = len(self._chance) + self.grid.work
        cells, amounts = self.grid.cell[: len(self._chance)], self._chance * self._weights
        self.masses = np.bincount(cells, amounts, self.grid.size)
        self.means = ratio(np.bincount(cells, amounts * self._differences, self.grid.size), self.masses, 0.0)

    def _steps(self, readings: cv.Array) -> cv.Array:
        """The figures of samples, each a row of readings."""
        count = len(readings)
        places = (self.grid.cell[readings] * count + np.arange(count)[:, None]).ravel()
        weights = self._weights[readings].ravel()
        masses, sums = (
            np.bincount(places, amounts, self.grid.size * count).reshape(-1, count)
            for amounts in (weights, weights * self._differences[readings].ravel())
        )
        if self.anchored:
            masses[self.grid.cell[-1]] += _PRESENT
        return self.grid.steps(masses, ratio(sums, masses, 0.0))

    def _read(self, rng: np.random.Generator, count: int) -> cv.Array:
        readings = self._first + rng.integers(2, size=(count, self.size), dtype=np.int8)
        # A pair's chances sum to 1, so those of pair k fill the span from k to k + 1.
        some = self._uncertain
        drawn = np.searchsorted(self._cumulative, some + rng.random((count, len(some))))
        readings[:, some] = np.clip(drawn, self._first[some], self._last[some])
        return readings

    def widened(self, draws: cv.Array) -> cv.Array:
        """Anchored effects are plain means of differences, whose resamples are narrower than Student's law."""
        if not self.anchored:
            return draws
        from scipy.special import ndtri, stdtrit

        count, centre = np.maximum(self.differing, 2)[:, None], mean(draws)
        return centre + (draws - centre) * np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.975) / ndtri(
            0.975
        )

    def swapped(self, rng: np.random.Generator, count: int) -> cv.Array:
        """The paper's replicates: every pair once, read at random."""
        return self._steps(self._read(rng, count))

    def resampled(self, rng: np.random.Generator, count: int) -> cv.Array:
        """Pairs read at random, and then drawn with replacement."""
        readings = self._read(rng, count)
        return self._steps(np.take_along_axis(readings, rng.integers(self.size, size=readings.shape), axis=1))
