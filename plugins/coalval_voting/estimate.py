"""Power in a body too large for an exact method.

Let the others vote yes one by one, in a random order. A member decides from the moment that the bill would pass with
it until the bill would pass without it. One ordering so gives every member's marginal at every size.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

import coalval as cv
from coalval_voting.rule import YES, Tests


def _others_needed(votes: cv.Array, running: cv.Array, places: cv.Array, need: cv.Array | int) -> cv.Array:
    """For each member, how many of the others in order it takes to reach a weight; n if they never do."""
    before = np.searchsorted(running, need)
    return np.minimum(
        np.where(before <= places, before, np.searchsorted(running, need + votes) - 1), len(votes)
    )


def power(game: cv.Game, tests: Tests, weights: Mapping[str, cv.Array], run: cv.Run) -> cv.Answer:
    """Estimate the D-value from its weights on the size profile."""
    n, votes = len(game.players), tests.scores[:, YES].T
    totals = np.array([np.append(0, each.cumsum()) for each in weights.values()])

    def one(order: cv.Array) -> cv.Array:
        places, starts, ends = np.empty(n, dtype=int), [], []
        places[order] = np.arange(n)
        for own, level in zip(votes, tests.levels, strict=True):
            running = np.append(0, own[order].cumsum())
            starts.append(_others_needed(own, running, places, level - own))
            ends.append(_others_needed(own, running, places, level))
        start, end = (tests.combine(each, np.maximum, np.minimum) for each in (starts, ends))
        return totals.take(end, axis=1) - totals.take(start, axis=1)

    def sample(rng: np.random.Generator) -> cv.Array:
        order = rng.permutation(n)
        return (one(order) + one(order[::-1]))[..., None] / 2

    def samples(count: int, rng: np.random.Generator) -> cv.Array:
        return np.array([sample(rng) for _ in range(count)])

    found = cv.average(samples, list(weights), game, run, 2 * n, "orderings")
    if np.ptp(weights["value"]) > 1e-12 / n or found.noise is None:
        return found
    # Shapley-Shubik powers sum to 1. Scaling to that removes the error that all members share.
    total, errors = found.columns["value"].sum(), found.noise["value"].sum(axis=1, keepdims=True)
    columns = {name: each / total for name, each in found.columns.items()}
    noise = {name: (each - columns[name] * errors) / total for name, each in found.noise.items()}
    return replace(found, columns=columns, noise=noise)
