"""A Gaussian process, for games that change smoothly with each player.

Its kernel adds up an additive game, effects and a level that drift with size, a product kernel with one
length-scale for each player, and noise. Its strength varies with size. All of it is fitted by marginal
likelihood.
"""

import numpy as np

from coalval.coalitions import Array, log_binomials
from coalval.engines.surrogates.fitted import Fitted, Points, symmetric_inverse

_KNOTS = 4
_FLAT = 1e3
_TUNING_POINTS = 400
_CHUNK = 1024


def product_moments(ratios: Array, weights: Array) -> Array:
    """The moments at sizes 0..n of Σ_j weights[j]·Π_(i in S) ratios[j, i] (sizes × players + 1 × surrogates).

    The means by size are elementary symmetric polynomials. Each player is divided out of them upwards while
    it holds under half of the sum, and downwards otherwise, which keeps both recurrences stable.
    """
    count, n = ratios.shape
    means = np.zeros((n + 1, count))
    means[0] = 1
    for i in range(n):
        means[1 : i + 2] += means[: i + 1] * ratios[:, i]
    means /= np.exp(log_binomials(n))[:, None]
    inside, last = np.zeros((n + 1, n, weights.shape[1])), np.zeros((count, n), dtype=int)
    held, rising = np.zeros((count, n)), np.ones((count, n), dtype=bool)
    for size in range(1, n):
        held = ratios * (size / (n - size + 1)) * (means[size - 1, :, None] - held) * rising
        inside[size] = held.T @ weights
        last += rising
        rising &= held < means[size, :, None] / 2
    held = np.repeat(means[n, :, None], n, axis=1)
    for size in range(n, 0, -1):
        held *= last < size
        inside[size] += held.T @ weights
        held = means[size - 1, :, None] - held * ((n - size + 1) / size) / ratios
    totals = means @ weights
    return np.concatenate(
        [inside - (np.arange(n + 1)[:, None] / n * totals)[:, None], totals[:, None]], axis=1
    )


def tuned(logs: Array | None, points: Points, target: Array, steps: int) -> Array:
    """Climb the marginal likelihood by resilient propagation, which uses only the gradient's signs.

    ``logs`` holds the logs of the players' inverse length-scales, of four variances, and of the strength at a
    few sizes.
    """
    rows, n = np.arange(min(len(target), _TUNING_POINTS)), points.n
    if logs is None:
        logs = np.concatenate([np.full(n, np.log(2 / n)), [0, -1, -1, -3], np.zeros(_KNOTS)])
    strides, before = np.full(len(logs), 0.3), np.zeros(len(logs))
    for _ in range(steps):
        slope = _Kernel(points, logs).slope(rows, target[rows])
        slope[:n] -= (logs[:n] - logs[:n].mean()) / 2.0**2
        slope[-_KNOTS:] -= logs[-_KNOTS:] / 3.0**2
        strides = np.minimum(strides * np.where(slope * before < 0, 0.5, 1.2), 1)
        before = np.where(slope * before < 0, 0, slope)
        logs = np.clip(logs + strides * np.sign(before), -12, 8)
        logs[:n] = np.minimum(logs[:n], 1)
        logs[:n] -= max(0, np.log(np.exp(logs[:n]).sum() / 40))
    return logs


def process(logs: Array, points: Points, targets: Array, most: int) -> Fitted:
    """Condition on the first ``most`` points, for each target (points × targets)."""
    kernel, known = _Kernel(points, logs), np.arange(min(most, len(targets)))
    noise, covariance = kernel.noise(known), kernel.between(known, known)
    covariance[known, known] += noise
    inverse = symmetric_inverse(covariance)
    weights = inverse @ targets[known]
    rest = [kernel.between(rows, known) @ weights for rows in _chunks(len(known), len(targets))]
    unseen = np.vstack([targets[known] - weights / np.diag(inverse)[:, None], *rest])
    seen = np.vstack([targets[known] - noise[:, None] * weights, *rest])
    return Fitted(unseen, seen, kernel.moments(known, weights))


def _chunks(start: int, stop: int) -> list[Array]:
    return [np.arange(first, min(first + _CHUNK, stop)) for first in range(start, stop, _CHUNK)]


class _Kernel:
    def __init__(self, points: Points, logs: Array) -> None:
        self.points, n, parity, at = points, points.n, points.parity, points.logits
        self.scales = np.exp(logs[:n])
        self.product, drift, level, self.nugget = np.exp(logs[n : n + 4])
        knots = np.linspace(at.min() - 1e-9, at.max(), _KNOTS)
        self.hats = np.column_stack([np.interp(at, knots, each) for each in np.eye(_KNOTS)])
        self.strength = np.exp(self.hats @ logs[-_KNOTS:])
        both = np.outer(self.strength, self.strength)
        near, mirrored = (np.exp(-((at[:, None] - side * at) ** 2) / 2) for side in (1, -1))
        self.drift = drift * (near - parity * mirrored) * both
        self.level = level * (near**4 + parity * mirrored**4) * both
        # The additive game's level: odd about the middle size, or constant.
        middle = points.strata / n - 0.5
        self.line = _FLAT * (n * np.outer(middle, middle) * (parity <= 0) + (parity >= 0))
        self.flat = _FLAT * (parity <= 0)

    def _parts(self, rows: Array, columns: Array) -> tuple[Array, Array, Array, tuple[Array, ...]]:
        """The product kernel and its mirror image, the drifting effects, and the pairs' strata."""
        points = self.points
        signs, others = 2.0 * points.members[rows] - 1, 2.0 * points.members[columns] - 1
        own, other = points.stratum[rows], points.stratum[columns]
        same = np.exp(signs * (self.scales / 2) @ others.T)
        outer = np.outer(
            self.strength[own] * (self.product * np.exp(-self.scales.sum() / 2)), self.strength[other]
        )
        mirrored = points.parity * outer / same
        same *= outer
        drift = self.drift[own][:, other]
        drift *= points.centred[rows] * self.scales @ points.centred[columns].T
        return same, mirrored, drift, (own, other)

    def _sum(
        self, rows: Array, columns: Array, parts: tuple[Array, Array, Array, tuple[Array, ...]]
    ) -> Array:
        same, mirrored, drift, (own, other) = parts
        total = same + mirrored
        total += drift
        total += (self.level + self.line)[own][:, other]
        if self.flat:
            total += self.flat * self.points.centred[rows] @ self.points.centred[columns].T
        return total

    def between(self, rows: Array, columns: Array) -> Array:
        return self._sum(rows, columns, self._parts(rows, columns))

    def noise(self, rows: Array) -> Array:
        return (self.nugget + 1e-8 * self.product) * self.strength[self.points.stratum[rows]] ** 2 + 1e-7

    def slope(self, rows: Array, target: Array) -> Array:
        """The gradient of the log marginal likelihood."""
        same, mirrored, drift, (own, _) = parts = self._parts(rows, rows)
        covariance, noise = self._sum(rows, rows, parts), self.noise(rows)
        covariance[rows, rows] += noise
        inverse = symmetric_inverse(covariance)
        weights = inverse @ target
        pull = (np.outer(weights, weights) - inverse) / 2
        signs, z = 2.0 * self.points.members[rows] - 1, self.points.centred[rows]
        by_row = [(pull * each).sum(axis=1) for each in (same + mirrored, drift, self.level[own][:, own])]
        by_row.append(np.diag(pull) * noise)
        scales = (((pull * (same - mirrored)) @ signs * signs).sum(axis=0) - by_row[0].sum()) / 2
        scales += ((pull * self.drift[own][:, own]) @ z * z).sum(axis=0)
        return np.concatenate(
            [scales * self.scales, np.sum(by_row, axis=1), 2 * sum(by_row) @ self.hats[own]]
        )

    def moments(self, known: Array, weights: Array) -> Array:
        """The moments of Σ_j weights[j]·k(·, point j)."""
        points, own = self.points, self.points.stratum[known]
        members, by_stratum = points.members[known], own == np.arange(len(points.strata))[:, None]
        pulls = (
            by_stratum @ (points.centred[known, :, None] * weights[:, None]).reshape(len(known), -1)
        ).reshape(len(points.strata), points.n, -1)
        slopes = np.tensordot(self.drift, pulls, 1) * self.scales[:, None] + self.flat * pulls.sum(axis=0)
        moments = points.linear_moments(slopes, (self.level + self.line) @ (by_stratum @ weights))
        front = self.product * self.strength[own] * np.exp(-(members @ self.scales))
        product = product_moments(
            np.exp(np.where(members, self.scales, -self.scales)), weights * front[:, None]
        )
        return moments + points.part(product) * (self.strength * (1 + abs(points.parity)))[:, None, None]
