"""Means of independent samples with their errors, and the rule for when to stop drawing them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalval.coalitions import Array
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.question import Answer
from coalval.running.dry_run import announce
from coalval.running.run import Run

PILES = 64
"""Draws this far apart may come from one Markov chain, so they always share a pile."""
LEAST_SAMPLES = 8
_FIRST_SAMPLES, _USUAL_DRAWS = 32, 128


def widening(freedom: Any) -> Any:
    """Student's 97.5% point over the normal one, so that ±1.96 widened errors cover 95%."""
    return 1 + 1.21 / freedom + 1.44 / freedom**2 + 1.3 / freedom**3


class Replicates:
    """Samples dealt in turn into a few piles. The piles' spread gives the error of any function of the mean."""

    def __init__(self) -> None:
        self.count = 0
        self._sums = self._weights = np.empty(0)

    def piles(self, count: int, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """The sums (piles × shape), and the pile that each of the next samples must be added to."""
        if not self.count:
            self._sums = np.zeros((max(PILES >> (math.prod(shape) >> 16).bit_length(), 16), *shape))
        self.count += count
        return self._sums, np.arange(self.count - count, self.count) % len(self._sums)

    def add(self, samples: Array, weights: Array | None = None) -> None:
        """Add samples along their first axis. With ``weights`` the mean is Σ samples / Σ weights."""
        sums, piles = self.piles(len(samples), samples.shape[1:])
        if weights is not None and not self._weights.size:
            self._weights = np.zeros((len(sums), *weights.shape[1:]))
        for pile in np.unique(piles):
            sums[pile] += samples[piles == pile].sum(axis=0)
            if weights is not None:
                self._weights[pile] += weights[piles == pile].sum(axis=0)

    def estimate(self) -> tuple[Array, Array]:
        """The mean, and its noise as ``Profile`` describes it."""
        sums = self._sums[: self.count]
        weights: Array = self._weights[: self.count]
        freedom: Any = len(sums) - 1.0
        if not weights.size:
            counts = (self.count - np.arange(len(sums)) - 1) // len(sums) + 1
            weights = counts.reshape(-1, *(1,) * (sums.ndim - 1))
        else:
            freedom = np.where((used := np.count_nonzero(weights, axis=0)) > 1, used - 1, np.nan)
        with np.errstate(invalid="ignore", divide="ignore"):
            mean = sums.sum(axis=0) / weights.sum(axis=0)
            noise = weights.astype(float) * -mean
            noise += sums
            scale = np.sqrt(1 + 1 / freedom) / weights.sum(axis=0)
            if self._weights.size:  # Where a few large samples decide the spread, it is less well known.
                parts = noise**2 / (noise**2).sum(axis=0)
                freedom = np.minimum(freedom, np.nan_to_num(1.5 / (parts**2).sum(axis=0), nan=np.inf))
            noise *= widening(freedom) * scale
        return mean, noise


@dataclass(frozen=True)
class Target:
    """When to stop. With neither a budget nor a tolerance, the game's defaults give both."""

    budget: int | None
    tol: float | None

    @classmethod
    def of(cls, game: Game, run: Run) -> Target:
        if run.budget is None and run.tol is None:
            return cls(game.default_budget, game.default_tol)
        return cls(run.budget, run.tol)

    def require(self, least: int) -> None:
        """Refuse a budget that cannot give an estimate with an error."""
        if self.budget is not None and self.budget < least:
            raise CoalvalError(
                f"A budget of {self.budget:,} evaluations is too small for an estimate with an error. "
                f"It takes at least {least:,}."
            )

    def shortfall(self, answer: Answer, samples: int, rounding: Array | None = None) -> float:
        """How many times more samples the tolerance needs; at most 1 once it is time to stop.

        A criterion whose errors are below its ``rounding`` needs no more.
        """
        if self.tol is None:
            return math.inf
        errors = answer.relative_errors()
        # No number of samples pins down zero to a relative error. Values that still look like zero after
        # 1/tol² samples are known to within tol of one sample's spread, and that is taken as enough.
        needs = np.where(errors > 0.5, np.minimum(errors**2, 1 / samples), errors**2) / self.tol**2
        if rounding is not None and answer.noise is not None:
            needs *= np.abs(answer.noise["value"]).max(axis=(0, 1)) > rounding
        return float(needs.max())


def sample_until(
    game: Game,
    run: Run,
    cost: int,
    draw: Callable[[int, int], None],
    answer: Callable[[], Answer],
    least: int = 0,
    method: str = "draws",
) -> Answer:
    """Call ``draw(first, count)`` for more samples, of ``cost`` evaluations each, until the target is met.

    Sample numbers, and so seeds, do not depend on the workers. ``least`` raises the fewest samples to take.
    """
    target, least = Target.of(game, run), max(least, LEAST_SAMPLES)
    if run.budget is not None:
        target.require(least * cost)
    most = None if target.budget is None else max(target.budget // cost, least)
    if most is not None and run.budget is None and method == "draws":
        most = max(most, _USUAL_DRAWS)
    announce(method, most and most * cost, False)
    step, done, wanted = max(1, (1 << 22) // (cost * len(game.players))), 0, max(least, _FIRST_SAMPLES)
    with run.bar("Sampling", most if target.tol is None else None) as advance:
        while True:
            wanted = wanted if most is None else most if target.tol is None else min(wanted, most)
            for first in range(done, wanted, step):
                draw(first, min(step, wanted - first))
                advance(min(step, wanted - first))
            done, found = wanted, answer()
            if done == most or (shortfall := target.shortfall(found, done)) <= 1:
                return found
            wanted = math.ceil(done * min(1.1 * shortfall, 8))


def average(
    samples: Callable[[int, np.random.Generator], Array],
    columns: Sequence[str],
    game: Game,
    run: Run,
    cost: int,
    method: str,
) -> Answer:
    """Estimate from a game's own independent ``samples(count, rng)``: count × columns × rows × criteria."""
    replicates = Replicates()

    def answer() -> Answer:
        mean, noise = replicates.estimate()
        noises = dict(zip(columns, noise.swapaxes(0, 1), strict=True))
        return Answer(dict(zip(columns, mean, strict=True)), cost * replicates.count, method, noises)

    def draw(first: int, count: int) -> None:
        replicates.add(samples(count, run.rng(first)))

    return sample_until(game, run, cost, draw, answer, method=method)
