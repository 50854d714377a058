"""The default sampler for D-values under a prior on size: a surrogate's exact profile, corrected by the mean
of its errors on coalitions that it has not seen."""

import itertools
import math

import numpy as np

from coalval.coalitions import Array
from coalval.engines.replicates import Target, widening
from coalval.engines.size_moments import needs, profile_from, split_parts
from coalval.engines.strata import Strata
from coalval.engines.surrogates.fitted import Points
from coalval.engines.surrogates.stack import Surrogate
from coalval.game import Game
from coalval.profile import Profile
from coalval.question import Answer, Question
from coalval.running.dry_run import announce
from coalval.running.evaluator import Evaluator
from coalval.running.run import one_thread

METHOD = "surrogates"
_LEAST_EXTRA = 12
_POOLED = 0.3
"""The part of a player's variance that is taken from all the players', since a few large errors decide it."""
_FLATTERY = 2.5
_ROUNDING = 1e-13


class _Estimator:
    """The points evaluated so far, the profile that they give, and where the next ones are most needed."""

    def __init__(self, game: Game, weights: Array, evaluator: Evaluator) -> None:
        self._n, self._noisy, self._needs = len(game.players), game.noisy, needs(weights)
        self._surrogate = Surrogate(self._n, quick=game.cheap)
        self._need = np.sqrt(sum(each**2 for each in self._needs.values())) + 1e-150
        self.strata, self.demand = Strata(evaluator, paired=0 not in self._needs), self._need

    def profile(self, rng: np.random.Generator, with_noise: bool) -> Profile:
        """Estimate from the points so far."""
        strata, n = self.strata, self._n
        order = np.argsort(size := strata.members.sum(axis=1), kind="stable")
        starts, covered = strata.counts.cumsum() - strata.counts, strata.counts / strata.populations
        lines = np.column_stack([strata.members[order] - size[order, None] / n, np.ones(len(size))])
        moments, misses = {}, {}
        for parity, (moments[parity], seen, unseen) in self._residuals(size, rng).items():
            mixed = (unseen + covered[size, None] * (seen - unseen))[order] / strata.counts[size[order], None]
            for c, each in enumerate(mixed.T):
                moments[parity][..., c] += np.add.reduceat(lines * each[:, None], starts)
            # No surrogate covers nobody and everybody. Their repeats, in a noisy game, show their spread.
            for end in np.flatnonzero(strata.sizes % n == 0):
                repeats = unseen[size == end]
                unseen[size == end] = (repeats - repeats.mean(axis=0)) * widening(max(len(repeats) - 1, 1))
            misses[parity] = unseen[order]
        variance = sum(
            self._needs[p][:, None] ** 2 * np.add.reduceat(each**2, starts) for p, each in misses.items()
        )
        self._reconsider(variance / strata.counts[:, None])
        return Profile(profile_from(moments, n), self._noise(lines, misses, rng) if with_noise else None)

    def _residuals(self, size: Array, rng: np.random.Generator) -> dict[int, tuple[Array, Array, Array]]:
        """For each part: the surrogate's moments, and its errors with each point seen and unseen."""
        strata, n = self.strata, self._n
        worths, inner, fitted = strata.worths - strata.worths.mean(axis=(0, 1)), size % n > 0, {}
        if (sizes := strata.sizes[strata.sizes % n > 0]).size:
            matters = self._need[sizes] / strata.counts[sizes] / np.sqrt(sizes * (n - sizes))
            parts = {parity: Points(strata.members[inner], sizes, parity) for parity in self._needs}
            fitted = self._surrogate.fit(parts, worths[inner], np.maximum(matters / matters.max(), 1e-3), rng)
        found = {}
        for parity, target in split_parts(worths).items():
            moments, seen, unseen = (
                np.zeros((len(strata.sizes), n + 1, target.shape[1])),
                target.copy(),
                target.copy(),
            )
            if fitted:
                moments[sizes] = fitted[parity].moments
                seen[inner] -= fitted[parity].seen
                unseen[inner] -= fitted[parity].unseen
            found[parity] = moments, seen, unseen
        return found

    def _noise(self, lines: Array, misses: dict[int, Array], rng: np.random.Generator) -> Array:
        """The wild bootstrap of the errors' moments. ``lines`` and ``misses`` are in order of size."""
        strata, n, criteria = self.strata, self._n, self.strata.worths.shape[-1]
        piles = int(np.clip((1 << 22) // (n * n * criteria), 16, 200))
        scale = np.repeat(np.sqrt(1 - strata.counts / strata.populations) / strata.counts, strata.counts)[
            :, None
        ]
        parts = sum(
            (np.repeat(self._needs[p], strata.counts)[:, None] * scale * each) ** 2
            for p, each in misses.items()
        )
        parts = parts / (np.max(parts, axis=0) + 1e-300)
        freedom = (parts.sum(axis=0) ** 2 + 1) / ((parts**2).sum(axis=0) + 1e-2)
        # Few large errors say little about their spread, and a surrogate tuned to few points flatters itself.
        scale = scale * widening(np.maximum(freedom, 2)) * (1 + _FLATTERY * n / len(lines))
        scale *= widening(piles) / math.sqrt(piles)
        noise = {parity: np.zeros((piles, len(strata.sizes), n + 1, criteria)) for parity in misses}
        for k, last in enumerate(strata.counts.cumsum()):
            for first in range(
                last - strata.counts[k], last * (strata.counts[k] < strata.populations[k]), 4096
            ):
                rows = slice(first, min(first + 4096, last))
                both = np.vstack([lines[rows] * math.sqrt(1 - _POOLED), lines[rows] * math.sqrt(_POOLED)])
                own, pooled = np.split(both, 2)
                own[:, n], pooled[:, n], pooled[:, :n] = 1, 0, rng.permuted(pooled[:, :n], axis=1)
                signs = rng.integers(2, size=(piles, len(both)), dtype=np.int8) * 2.0 - 1
                for parity, each in misses.items():
                    for c, column in enumerate(np.tile(each[rows] * scale[rows], (2, 1)).T):
                        noise[parity][:, k, :, c] += signs @ (both * column[:, None])
        return profile_from(noise, n)

    def _reconsider(self, variance: Array) -> None:
        """Neyman's allocation, from errors smoothed over nearby sizes and hedged against what is yet unseen."""
        strata, need = self.strata, self._need
        spread = (variance / (variance.sum(axis=0) + 1e-300)).sum(axis=1) / need**2
        at = np.log((strata.sizes + 0.5) / (self._n - strata.sizes + 0.5))
        near = np.exp(-(((at[:, None] - at) / 0.2) ** 2) / 2) * strata.counts
        near *= (strata.sizes % self._n > 0) | self._noisy
        guess = need * (near @ spread / (near.sum(axis=1) + 1e-300)) ** 0.4
        self.demand = 0.85 * guess / (guess.sum() + 1e-300) + 0.15 * need / need.sum()


def sample_stratified(
    game: Game, question: Question, weights: dict[str, Array], evaluator: Evaluator
) -> Answer:
    """Spend half of the budget, see which sizes need the rest, and spend that; or go on until ``tol`` is met."""
    n, run, target = len(game.players), question.run, Target.of(game, question.run)
    estimator = _Estimator(game, weights["value"], evaluator)
    strata, everything = estimator.strata, estimator.strata.populations.sum()
    least = int(min(strata.least.sum() + _LEAST_EXTRA, everything))
    target.require(least * strata.sides)
    most = min(everything, math.inf if target.budget is None else target.budget // strata.sides)
    announce(METHOD, None if target.budget is None else int(most) * strata.sides, False)
    total = max(least, (20 * n + 200) // strata.sides if target.tol else int(most) // 2)
    with run.bar("Sampling", None if target.tol else most * strata.sides) as evaluator.advance:
        for turn in itertools.count():
            total, rng = int(min(total, most)), run.rng(turn)
            strata.extend(strata.allocate(estimator.demand, total), rng)
            with one_thread():
                profile = estimator.profile(rng, with_noise=bool(target.tol) or total == most)
            if total == everything:
                return Answer.from_profile(Profile(profile.mean), weights, evaluations=evaluator.count)
            answer = Answer.from_profile(profile, weights, evaluations=evaluator.count, method=METHOD)
            rounding = _ROUNDING * np.ptp(strata.worths, axis=(0, 1))
            if total == most or (shortfall := target.shortfall(answer, total // n + 1, rounding)) <= 1:
                break
            wanted = total * np.clip(shortfall, 1.5, 3)
            total = int(most if 1.25 * wanted > most else wanted)
    return answer
