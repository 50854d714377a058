"""A set of complementary coalitions, with the linear maps from their worths to Shapley values and errors.

With z = membership less its mean and y = v(S) − v(N∖S), the Shapley value is total/n plus half the slope of y
on z, when size s has weight n/(s(n−s)). On a sample of coalitions that regression is exact for games without
three-way interactions. If the players are dealt to the design's places at random, it is also unbiased provided
that each size's leverages add up to what they do in the full design, and the weights are tuned until they do.
One more regressor, a cubic in the size, takes up curvature that all players share and that would be noise.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from coalval import Array

_LEAST_IN_SIZE = 5


@dataclass(frozen=True)
class Design:
    """``members`` (places + 1 × coalitions) lists the pairs' smaller halves and then their complements.

    Its last line is all False, for players that have no place. ``basis`` holds the regressors, a line for
    each place and one for the curve, and ``fit`` maps to their coefficients. All have a column for each pair.
    """

    members: Array
    basis: Array
    tilt: Array
    fit: Array
    variances: Array
    bias: Array
    bias_variances: Array
    exact: bool


def _populations(n: int) -> Array:
    """How many pairs have each smaller size 1..n/2."""
    return np.array(
        [min(math.comb(n, s) // (1 + (2 * s == n)), 1 << 40) for s in range(1, n // 2 + 1)], dtype=int
    )


def least_pairs(n: int) -> int:
    """The smallest design that gives errors."""
    return min((1 << n - 1) - 1, _LEAST_IN_SIZE * (n // 2) + 12)


def _counts(populations: Array, demand: Array, pairs: int) -> Array:
    low, high = 0.0, float(pairs / demand.min())
    for _ in range(60):
        middle = (low + high) / 2
        counts = np.minimum(np.maximum(middle * demand, _LEAST_IN_SIZE).astype(int), populations)
        low, high = (middle, high) if counts.sum() <= pairs else (low, middle)
    return np.minimum(np.maximum(low * demand, _LEAST_IN_SIZE).astype(int), populations)


def _draw(n: int, size: int, count: int, population: int, rng: np.random.Generator) -> Array:
    """Distinct coalitions of one size, no two of them complements."""
    if population <= 4 * count:
        # The first half of the list holds place 0, so at the middle size it has one of each pair.
        chosen = np.array(list(combinations(range(n), size)))[rng.permutation(population)[:count]]
        members = np.zeros((count, n), dtype=bool)
        np.put_along_axis(members, chosen, True, axis=1)
        return members
    found: dict[bytes, Array] = {}
    while len(found) < count:
        drawn = rng.permuted(np.tile(np.arange(n) < size, (count, 1)), axis=1)
        found |= {each.tobytes(): each for each in (drawn ^ drawn[:, :1] if 2 * size == n else drawn)}
    return np.array(list(found.values())[:count])


def _regression(basis: Array, weights: Array, stratum: Array, wanted: Array) -> Array | None:
    """The map to the basis's coefficients, or None if these pairs cannot give unbiased slopes."""
    n, counts = len(basis) - 1, np.bincount(stratum)
    for _ in range(100):
        weighted = basis * weights
        gram = weighted @ basis.T
        gram[:n, :n] += 1 / n  # The slopes sum to zero.
        try:
            fit = np.linalg.inv(gram) @ weighted
        except np.linalg.LinAlgError:
            return None
        leverages = fit * basis
        totals = np.bincount(stratum, leverages[:n].sum(axis=0))
        if abs(totals.sum() - (n - 1)) > 1e-6 or totals.min() <= 0 or leverages.sum(axis=0).max() > 0.98:
            return None
        if np.abs(totals / wanted - 1).max() < 1e-5:
            return fit
        weights = weights * (wanted / totals * (counts - totals) / (counts - wanted))[stratum]
    return None


@lru_cache(maxsize=32)
def design(n: int, pairs: int, seed: int) -> Design:
    """The design of at most ``pairs`` pairs for n ≥ 2 places."""
    rng, sizes, populations = np.random.default_rng([seed, n]), np.arange(1, n // 2 + 1), _populations(n)
    halved, kernel = np.where(2 * sizes == n, 0.5, 1.0), n / (sizes * (n - sizes))
    counts = _counts(populations, halved * kernel**0.25, pairs)
    stratum = np.repeat(np.arange(len(sizes)), counts)
    size, share, covered = sizes[stratum], (halved / counts)[stratum], (counts / populations)[stratum]
    exact, tilt, fit = bool((counts == populations).all()), 2 * size / n - 1, None
    while fit is None:
        members = np.concatenate(
            [
                _draw(n, s, count, most, rng)
                for s, count, most in np.column_stack([sizes, counts, populations]).tolist()
            ]
        ).T
        basis = np.vstack([members - size / n, tilt * (1 - tilt**2)])
        weights = kernel[stratum] * share
        fit = 2 * basis * weights if exact else _regression(basis, weights, stratum, 2 * halved)
    plain, slopes = basis[:n] * weights, fit[:n] / 2
    leverages = 0 if exact else (fit * basis).sum(axis=0)
    # The error comes from the weight that each pair has beyond its own, and from the pairs left out.
    variances = ((slopes - covered * plain) ** 2 + plain**2 * covered * (1 - covered)) / (1 - leverages)
    bias = np.where(members, (2 * size - 1 - n) / size, (n - 2 * size - 1) / (n - size)) * share / (n + 1)
    both = np.vstack([np.hstack([members, ~members]), np.zeros(2 * len(size), dtype=bool)])
    return Design(both, basis, tilt, fit, variances, bias, bias**2 * (1 - covered), exact)
