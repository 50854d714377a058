"""Blend the surrogates, by how well each predicts the points that it did not see."""

import numpy as np

from coalval.coalitions import Array
from coalval.engines.size_moments import split_parts
from coalval.engines.surrogates.additive import additive
from coalval.engines.surrogates.fitted import Fitted, Points
from coalval.engines.surrogates.rules import SumOfRules

_LEAST_POINTS, _MOST_POINTS, _MOST_PLAYERS, _MOST_CRITERIA = 40, 500_000, 200, 6
_PROCESS_POINTS = 1400
_LEAST_SHARE = 0.15


class Surrogate:
    """Fits every criterion of a game. Where the full blend would cost too much, the additive model stands alone."""

    def __init__(self, n: int, quick: bool) -> None:
        self._quick, self._stacks = quick or n > _MOST_PLAYERS, dict[int, _Stack]()

    def fit(
        self, parts: dict[int, Points], worths: Array, weights: Array, rng: np.random.Generator
    ) -> dict[int, Fitted]:
        """Fit each part of worths (points × sides × criteria); ``weights`` says how much each stratum matters."""
        (count, _, criteria), n = worths.shape, next(iter(parts.values())).n
        if self._quick or not _LEAST_POINTS <= count <= _MOST_POINTS or criteria > _MOST_CRITERIA:
            return {p: additive(parts[p], target, weights) for p, target in split_parts(worths).items()}
        stacks = [self._stacks.setdefault(c, _Stack(n)) for c in range(criteria)]
        fits = [stack.fit(parts, worths[..., c], weights, rng) for c, stack in enumerate(stacks)]
        return {parity: Fitted.join([each[parity] for each in fits]) for parity in parts}


def _shares(misses: Array, weights: Array) -> Array:
    """How much of each learner to take, from what a smoother leaves of the target (first) and of each."""
    from scipy.optimize import nnls

    scaled = misses * np.sqrt(weights)[:, None]
    target, learners, count = scaled[:, 0], scaled[:, 1:], misses.shape[1] - 1
    ridge = 0.05 * np.linalg.norm(learners @ np.linalg.lstsq(learners, target, rcond=None)[0] - target)
    return nnls(np.vstack([learners, ridge * np.eye(count)]), np.append(target, np.zeros(count)))[0]


class _Stack:
    """The surrogate of one criterion. It remembers its tuning from one fit to the next."""

    def __init__(self, n: int) -> None:
        self._rules = SumOfRules(n)
        self._logs: dict[int, Array] = {}
        self._shares: dict[int, Array] = {}

    def fit(
        self, parts: dict[int, Points], worths: Array, weights: Array, rng: np.random.Generator
    ) -> dict[int, Fitted]:
        from coalval.engines.surrogates.threshold import threshold

        first, targets, spread = next(iter(parts.values())), split_parts(worths[..., None]), worths.std()
        quick = {parity: additive(points, targets[parity], weights) for parity, points in parts.items()}
        if max(np.abs(targets[p] - quick[p].unseen).max() for p in parts) <= 1e-9 * spread + 1e-300:
            return quick
        members = np.stack([first.members, ~first.members], axis=1)[:, : worths.shape[1]]
        scaled = (worths - worths.mean()) / spread
        sigmoid = threshold(members, scaled)
        # Rules cost the most, so they are not fitted again once they have proved of little use.
        useful = not self._shares or max(each[0] for each in self._shares.values()) > _LEAST_SHARE
        rules = self._rules.fit(members, scaled, rng) if useful else sigmoid.blend(np.zeros((1, 1)))
        learnt = Fitted.join([rules, sigmoid])
        learnt = learnt.blend(spread * np.eye(2))
        unseen, seen = split_parts(learnt.unseen), split_parts(learnt.seen)
        return {
            p: self._finished(
                points, targets[p], Fitted(unseen[p], seen[p], points.part(learnt.moments)), weights
            )
            for p, points in parts.items()
        }

    def _finished(self, points: Points, target: Array, learnt: Fitted, weights: Array) -> Fitted:
        """The learners' blend, plus a Gaussian process on what it leaves."""
        from coalval.engines.surrogates.process import process, tuned

        columns, parity = np.hstack([target, learnt.unseen]), points.parity
        smooth = additive(points, columns, weights)
        shares = _shares(columns - smooth.unseen, weights[points.stratum])
        scale = np.sqrt(np.mean(((columns - smooth.unseen) @ np.append(1, -shares)) ** 2))
        if scale > 1e-7 * target.std():
            plain = _plain(points, columns)
            rest = (columns - plain.seen) / scale
            left = rest @ np.append(1, -(shares + self._shares.get(parity, shares)) / 2)
            self._logs[parity] = tuned(self._logs.get(parity), points, left, 20 if parity < 1 else 10)
            most = min(_PROCESS_POINTS, max(int(1.5e7) // len(target), 300))
            smooth = plain + process(self._logs[parity], points, rest, most).blend(
                scale * np.eye(rest.shape[1])
            )
            shares = _shares(columns - smooth.unseen, weights[points.stratum])
        self._shares[parity] = shares
        return learnt.blend(shares[:, None]) + smooth.blend(np.append(1, -shares)[:, None])


def _plain(points: Points, targets: Array) -> Fitted:
    """The best additive game. The process leaves such games free, so taking it off first only helps rounding."""
    odd, even = points.parity <= 0, points.parity >= 0
    lines = np.hstack([points.members - 0.5] * odd + [np.ones((len(targets), 1))] * even)
    slopes = np.linalg.lstsq(lines, targets, rcond=None)[0]
    own = slopes[: points.n] if odd else np.zeros((points.n, targets.shape[1]))
    levels = np.outer(points.strata / points.n - 0.5, own.sum(axis=0)) + slopes[-1] * even
    return Fitted(
        lines @ slopes, lines @ slopes, points.linear_moments(np.tile(own, (len(levels), 1, 1)), levels)
    )
