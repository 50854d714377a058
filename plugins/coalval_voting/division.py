"""One quota among many members: build the distribution of the yes weight once, and divide each member out.

At a rate p with odds r, the others' distribution is Σ_k (−r)^k f(x − k·w)/(1 − p), which is stable for p ≤ ½. A
higher rate counts the no votes instead. A beta-binomial prior is a quadrature over p.
"""

import math
from functools import lru_cache

import numpy as np

import coalval as cv

_CHUNK, _MOST_CELLS = 1 << 15, 1 << 26


@lru_cache(64)
def _beta_nodes(count: int, s: float, t: float) -> tuple[cv.Array, cv.Array]:
    """Gauss's rule for the beta density, from the Jacobi polynomials' recurrence (Golub and Welsch, 1969)."""
    k, total = np.arange(1, count), s + t
    rise = np.append(s / total, (k + s) * (k + total - 1) / ((2 * k + total - 1) * (2 * k + total)))
    fall = k * (k + t - 1) / ((2 * k + total - 2) * (2 * k + total - 1))
    nodes, axes = np.linalg.eigh(np.diag(rise + np.append(0, fall)) + np.diag(np.sqrt(rise[:-1] * fall), -1))
    return nodes, axes[0] ** 2


def rates(prior: cv.Prior, n: int) -> tuple[cv.Array, cv.Array] | None:
    """Rates of voting yes, and their chances, that stand in for the prior; None if there are none.

    With m nodes the error is about exp(−2m²/n), and with n/2 of them there is none.
    """
    count, priors = 2 * math.ceil(min(n / 2 + 2, math.sqrt(12 * n) + 1) / 2), cv.priors
    if not prior.binomial_mixture:
        return None
    if type(prior) is priors.Banzhaf or (type(prior) is priors.Binomial and 0 < prior.p < 1):
        return np.array([getattr(prior, "p", 0.5)]), np.ones(1)
    if type(prior) in (priors.Shapley, priors.BetaBinomial):
        return _beta_nodes(count, getattr(prior, "s", 1), getattr(prior, "t", 1))
    return None


def work(weights: cv.Array, quota: int, nodes: int) -> float:
    """About how many cells ``swings`` updates."""
    reach = max(quota, int(weights.sum()) - quota + 1)
    if reach > _MOST_CELLS:
        return math.inf
    return (nodes + 1) / 2 * float(np.minimum(np.sort(weights).cumsum(), reach).sum())


def _below(weights: list[int], odds: cv.Array, length: int) -> cv.Array:
    """P(weight < x) for x = 0..length, at each of the odds (x × odds). The weights are in rising order."""
    below = np.zeros((length + 1, len(odds)))
    chances, top, step = below[1:], 1, max(_CHUNK // len(odds), 1)
    chances[0], spare = 1, np.empty((min(step, length), len(odds)))
    factors = np.full(spare.shape, odds)
    for first in range(0, len(weights), 500):
        for weight in weights[first : first + 500]:
            # From the top down, in pieces that stay in the cache.
            top = min(top + weight, length)
            end = top - weight
            while end > 0:
                start = end - step if end > step else 0
                moved = np.multiply(chances[start:end], factors[: end - start], spare[: end - start])
                target = chances[start + weight : end + weight]
                np.add(target, moved, target)
                end = start
        chances[:top] *= (1 + odds) ** -len(weights[first : first + 500])
    return np.cumsum(below, axis=0, out=below)


def _divided(below: cv.Array, odds: cv.Array, weights: cv.Array, quota: int) -> cv.Array:
    """The chance that the others leave each weight the deciding vote (weights × odds)."""
    # Past this many terms the series has died out.
    most = quota if odds.max() > 0.9999 else int(-40 / math.log(odds.max())) + 1
    terms = np.minimum(-(-quota // weights), most)
    starts = terms.cumsum() - terms
    k, own = np.arange(terms.sum()) - np.repeat(starts, terms), np.repeat(weights, terms)
    windows = below[quota - k * own] - below[np.maximum(quota - (k + 1) * own, 0)]
    powers = np.full((terms.max(), len(odds)), -odds).cumprod(axis=0) / -odds
    return np.add.reduceat(windows * powers[k], starts) * (1 + odds)


def swings(weights: cv.Array, quota: int, yes: cv.Array, run: cv.Run) -> tuple[cv.Array, cv.Array]:
    """At each rate: each member's chance of deciding (members × rates), and the chance that the bill passes."""
    dual, ordered = int(weights.sum()) - quota + 1, sorted(weights[weights > 0].tolist())
    kinds, kind = np.unique(weights, return_inverse=True)
    flipped = (yes > 0.5) | ((yes == 0.5) & (dual < quota))
    odds = np.where(flipped, (1 - yes) / yes, yes / (1 - yes))
    # A symmetric prior's rates pair up, and each pair shares one distribution.
    paired = len(yes) > 1 and abs(yes + yes[::-1] - 1).max() < 1e-13
    count, length = len(yes) // (1 + paired), max(dual if flipped.any() else 0, 0 if flipped.all() else quota)
    chances, passes, voting = np.zeros((len(kinds), len(yes))), np.empty(len(yes)), kinds > 0

    def batch(places: cv.Array) -> None:
        below = _below(ordered, odds[places], length)
        for served in (places, len(yes) - 1 - places)[: 1 + paired]:
            for side, level in enumerate((quota, dual)):
                if (own := flipped[served] == side).any():
                    part = below if own.all() else below[:, own]
                    chances[int(not voting[0]) :, served[own]] = _divided(
                        part, odds[served[own]], kinds[voting], level
                    )
                    passes[served[own]] = part[level] if side else 1 - part[level]

    size = max(_CHUNK // length, 1)
    batches = [np.arange(first, min(first + size, count)) for first in range(0, count, size)]
    if len(batches) == 1:
        batch(batches[0])
    else:
        with run.bar("Voting", len(batches)) as advance:
            for _ in run.local.map(batch, batches, threads=True):
                advance(1)
    return chances[kind], passes
