"""Coalitions sampled by size: without replacement, and in complementary pairs if the prior has use for both."""

import math

import numpy as np

from coalval.coalitions import Array, log_binomials, row_keys
from coalval.running.evaluator import Evaluator


class Strata:
    """The points evaluated so far. A point is a coalition, with its complement if ``paired``.

    Attributes
    ----------
    sizes, populations, counts : arrays by stratum
        A noisy game's coalitions may be evaluated again and again, so its populations are infinite.
    members : boolean array (points × players)
    worths : array (points × sides × criteria)
    """

    def __init__(self, evaluator: Evaluator, paired: bool) -> None:
        self._evaluator, self.n, self.sides = evaluator, len(evaluator.game.players), 1 + paired
        self.sizes = np.arange((self.n // 2 if paired else self.n) + 1)
        self._halved = (2 * self.sizes == self.n) & paired
        self.populations = np.round(
            np.exp(np.minimum(log_binomials(self.n)[self.sizes], 40)) / (1 + self._halved)
        )
        if evaluator.game.noisy:
            self.populations[:] = np.inf
        self.counts, self._seen = np.zeros(len(self.sizes), dtype=int), set[bytes]()
        self._streams: dict[int, tuple[np.random.Generator, Array]] = {}
        self.members, self.worths = np.empty((0, self.n), dtype=bool), np.empty(0)

    @property
    def least(self) -> Array:
        """The fewest points in each stratum that show its spread."""
        ends = (self.sizes % self.n == 0) * 4
        return np.minimum(2 + ends, self.populations).astype(int)

    def allocate(self, demand: Array, total: int) -> Array:
        """How many more points each stratum gets, for ``total`` in all, as nearly in proportion as can be."""
        floor, low, high = np.maximum(self.counts, self.least), -80.0, 80.0
        demand = demand / demand.max() + 1e-12
        for _ in range(60):
            middle = (low + high) / 2
            over = np.clip(demand * math.exp(middle), floor, self.populations).sum() > total
            low, high = (low, middle) if over else (middle, high)
        ideal = np.clip(demand * math.exp(low), floor, self.populations)
        whole = ideal.astype(int)
        spare = np.argsort(whole - ideal, kind="stable")[: max(0, total - whole.sum())]
        whole[spare] += whole[spare] < self.populations[spare]
        return whole - self.counts

    def _drawn(self, stratum: int, count: int) -> Array:
        """A stratum's next points. They come in the same order whatever the budget, so a checkpoint serves all."""
        if stratum not in self._streams:
            self._streams[stratum] = self._evaluator.run.rng(1, stratum), np.empty((0, self.n), dtype=bool)
        (rng, found), population = self._streams[stratum], self.populations[stratum]
        while len(found) < count:
            tries = math.ceil((count - len(found)) / (1 - (self.counts[stratum] + len(found)) / population))
            drawn = rng.permuted(np.tile(np.arange(self.n) < self.sizes[stratum], (tries, 1)), axis=1)
            drawn ^= self._halved[stratum] & drawn[:, :1]
            if population < np.inf:
                new = {key: k for k, key in enumerate(row_keys(drawn).tolist()) if key not in self._seen}
                self._seen.update(new)
                drawn = drawn[list(new.values())]
            found = np.vstack([found, drawn])
        self._streams[stratum] = rng, found[count:].copy()
        return found[:count]

    def extend(self, more: Array, rng: np.random.Generator) -> None:
        """Evaluate more points in each stratum. All are then shuffled, so that any run of them is a fair sample."""
        if not more.any():
            return
        new = np.vstack([self._drawn(stratum, count) for stratum, count in enumerate(more) if count])
        both = np.stack([new, ~new], axis=1)[:, : self.sides]
        worths = self._evaluator.fresh(both.reshape(-1, self.n)).reshape(len(new), self.sides, -1)
        self.counts += more
        order = rng.permutation(self.counts.sum())
        self.members = np.vstack([self.members, new])[order]
        self.worths = np.vstack([self.worths.reshape(-1, *worths.shape[1:]), worths])[order]
