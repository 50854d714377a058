"""The size prior nearest in relative entropy to a given one, among those with no expected deficit.

Inside the attainable range it is an exponential tilt. At an end of the range the tilt is infinite, and the
solution lives on the sizes that reach that end.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

import coalval as cv


def _normalised(logs: cv.Array) -> cv.Array:
    logs = logs - logs.max()
    return logs - np.log(np.exp(logs).sum())


def _root(rising: Callable[[float], float]) -> float:
    direction = -np.sign(rising(0.0))
    near, far = 0.0, direction
    while direction * rising(far) < 0:
        near, far = far, 4 * far
    return brentq(rising, near, far, xtol=1e-14, maxiter=500) if direction else 0.0


def at_rate(logs: cv.Array, rate: float | None) -> cv.Array:
    """The nearest log-probabilities of sizes 0..n whose mean size is n·rate."""
    if rate is None:
        return _normalised(logs)
    excess = np.linspace(0, 1, len(logs)) - rate
    possible = excess[logs > -np.inf]
    if possible[0] > -1e-12 or possible[-1] < 1e-12:
        return np.where(
            np.abs(excess) <= np.abs(possible).min(), np.where(logs > -np.inf, 0.0, logs), -np.inf
        )
    return _normalised(
        logs + excess * _root(lambda k: float(np.exp(_normalised(logs + k * excess)) @ excess))
    )


def floor(figures: cv.Array, logs: cv.Array, rate: float | None) -> tuple[float, cv.Array]:
    """The least attainable mean of a figure by size, and each size's height over the line that supports it."""
    sizes, n = np.flatnonzero(logs > -np.inf), len(logs) - 1
    if rate is None or len(sizes) == 1:
        return figures[sizes].min(), figures - figures[sizes].min()

    def slope(a: int, b: int) -> float:
        return (figures[b] - figures[a]) / (b - a)

    hull: list[int] = []
    for size in sizes.tolist():
        while len(hull) > 1 and slope(hull[-2], hull[-1]) >= slope(hull[-1], size):
            hull.pop()
        hull.append(size)
    edge = int(np.clip(np.searchsorted(hull, n * rate), 1, len(hull) - 1))
    left, rise = hull[edge - 1], slope(hull[edge - 1], hull[edge])
    return figures[left] + rise * (n * rate - left), figures - figures[left] - rise * (
        np.arange(n + 1) - left
    )


class Balanced(cv.SizePrior):
    """The prior nearest to ``given`` under which the mean of ``deficits`` (sizes 0..n) is zero.

    Zero must be attainable, to within ``slack``. ``case`` is "interior", "boundary", or "any" if every prior
    on the given sizes, at the given ``rate``, balances.
    """

    def __init__(self, given: cv.Array, deficits: cv.Array, rate: float | None, slack: float) -> None:
        self.deficits, self.rate, self.tilt = deficits, rate, 0.0
        ends = [floor(sign * deficits, given, rate) for sign in (1, -1)]
        reached = [heights for least, heights in ends if least >= -slack]
        self.case = ("interior", "boundary", "any")[len(reached)]
        if self.case == "interior":
            scale = np.abs(deficits[given > -np.inf]).max()
            units = deficits / scale
            tilt = _root(lambda k: np.exp(at_rate(given + k * units, rate)) @ units)
            logs, self.tilt = given + tilt * units, tilt / scale
        else:
            logs = given if self.case == "any" else np.where(reached[0] <= slack, given, -np.inf)
        self._logs = at_rate(logs, rate)
        self.probabilities = np.exp(self._logs)
        kept = self.probabilities > 0
        self.relative_entropy = max(float(self.probabilities[kept] @ (self._logs[kept] - given[kept])), 0.0)

    def log_sizes(self, n: int) -> cv.Array:
        if n + 1 != len(self._logs):
            raise cv.CoalvalError(f"This prior was balanced for {len(self._logs) - 1} players, not {n}.")
        return self._logs.copy()

    def response(self, changes: cv.Array) -> cv.Array:
        """How the probabilities move, to first order, with each row of changes in the deficits."""
        chances = self.probabilities
        if self.case != "interior":
            return np.zeros_like(changes)

        def free(rows: cv.Array) -> cv.Array:
            """What is left of figures by size once the total probability and the rate are held fixed."""
            rows = rows - (rows @ chances)[..., None]
            if self.rate is None:
                return rows
            excess = np.linspace(0, 1, len(chances)) - self.rate
            return rows - (rows @ (chances * excess) / (chances @ excess**2))[..., None] * excess

        deficits, push = free(self.deficits), free(self.tilt * changes)
        retilt = -(changes @ chances + push @ (chances * deficits)) / (chances @ deficits**2)
        return chances * (push + retilt[:, None] * deficits)
