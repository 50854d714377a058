"""Shapley values of a black box, as the mean over background rows of the values against each one.

Each background row meets the coalitions of one design under its own random naming of the places. Their errors
are then independent and average out, which they do not when the whole background meets the same coalitions.
Features in which the two rows agree take no place, and cost nothing.
"""

import math

import numpy as np

import coalval as cv
from coalval import Array
from coalval_explain.design import Design, design, least_pairs
from coalval_explain.game import Figures, RowGame

MOST_LISTED = 16
_MOST_CELLS = 1 << MOST_LISTED + 3
_ROUNDING = 1e-12


def _places(count: int, players: int) -> int:
    """Large counts are rounded up, so that few designs are needed. Spare places hold players that do nothing."""
    return count if count <= 32 else min(players, math.ceil(2 ** (math.ceil(4 * math.log2(count)) / 4)))


def least_budget(players: int) -> int:
    """The fewest coalitions a row that give an estimate with an error."""
    return 2 * least_pairs(players) + 2


def _against(game: RowGame, plan: Design, others: Array, differing: Array, rng: np.random.Generator) -> Array:
    """Value, gain − loss and their variances (4 × others × players × criteria) against some background rows."""
    places, pairs = plan.bias.shape
    dealt = rng.permuted(np.tile(np.arange(places), (len(others), 1)), axis=1)
    place = np.where(differing, np.take_along_axis(dealt, differing.cumsum(axis=1) - 1, axis=1), places)
    lines, batch = place.T[game.mixer.owner], game.mixer.batch
    parts = [game.predict(others, plan.members[:, k : k + batch][lines]) for k in range(0, 2 * pairs, batch)]
    worths = (
        (np.concatenate(parts, axis=1) - game.empty[others, None]).transpose(0, 2, 1).reshape(-1, 2 * pairs)
    )
    total = (game.full - game.empty[others]).reshape(-1, 1)
    odd = worths[:, :pairs] - worths[:, pairs:] - total * plan.tilt
    even = worths[:, :pairs] + worths[:, pairs:] - total
    fitted = odd @ plan.fit.T
    found = np.zeros((4, len(total), places + 1))
    found[0, :, :-1], found[1, :, :-1] = fitted[:, :-1] / 2, even @ plan.bias.T
    if not plan.exact:
        found[2, :, :-1] = (odd - fitted @ plan.basis) ** 2 @ plan.variances.T
        found[3, :, :-1] = even**2 @ plan.bias_variances.T
    found = found.reshape(4, len(others), -1, places + 1).swapaxes(2, 3)[
        :, np.arange(len(others))[:, None], place
    ]
    rest = total.reshape(len(others), 1, -1) - found[0].sum(axis=1, keepdims=True)
    found[0] += rest * (differing / differing.sum(axis=1, keepdims=True))[..., None]
    return found


def _estimate(game: RowGame, budget: int, seed: int, rng: np.random.Generator) -> tuple[Array, bool, Array]:
    """The figures, whether they are exact, and the typical size of the values against one background row."""
    n, differing = len(game.players), game.mixer.differing(game.row)
    counts = differing.sum(axis=1)
    needs = np.array([_places(count, n) for count in range(n + 1)])[counts]
    sums, squares, exact = np.zeros((4, n, len(game.criteria))), np.zeros(len(game.criteria)), True
    sums[0] = differing[counts == 1].T @ (game.full - game.empty[counts == 1])
    for places in np.unique(needs[needs > 1]).tolist():
        # A design is of bounded size. A larger budget goes through it several times.
        pairs, most = budget // 2 - 1, max(_MOST_CELLS // places, 5 * places)
        pairs = min(pairs, (1 << places - 1) - 1) if places <= MOST_LISTED else pairs
        turns = -(-pairs // most)
        plan = design(places, pairs // turns, seed)
        exact &= plan.exact
        chosen, step = np.flatnonzero(needs == places), max(1, game.mixer.batch // plan.members.shape[1])
        for _ in range(turns):
            for start in range(0, len(chosen), step):
                others = chosen[start : start + step]
                found = _against(game, plan, others, differing[others], rng)
                sums += found.sum(axis=1) / float(turns) ** np.array([1, 1, 2, 2])[:, None, None]
                squares += (found[0] ** 2).sum(axis=(0, 1)) / turns
    value, bias = sums[:2] / len(counts)
    errors = np.sqrt([sums[2], *[(sums[2] + sums[3]) / 4] * 2]) / len(counts)
    errors[errors < _ROUNDING * np.maximum(np.abs(game.empty).max(axis=0), np.abs(game.full))] = 0
    return np.array([value, (value + bias) / 2, *errors]), exact, np.sqrt(squares / len(counts))


def by_design(game: RowGame, run: cv.Run, rng: np.random.Generator) -> Figures:
    """Spend the budget, or start again with more until ``tol`` is met."""
    least, left = least_budget(len(game.players)), math.inf if run.budget is None else run.budget
    budget = run.budget or game.default_budget
    if run.tol is not None:
        budget = 2 * least if left >= 8 * least else budget
    while True:
        figures, exact, typical = _estimate(game, budget, run.seed, rng)
        if run.tol is None or exact:
            return Figures(figures, game.calls, exact)
        # Values that cancel over the background cannot be known to a relative error, so their size has a floor.
        sizes = np.maximum(np.linalg.norm(figures[0], axis=0), 0.05 * typical) + 1e-300
        shortfall = float((np.linalg.norm(figures[2], axis=0) / sizes / run.tol).max() ** 2)
        left -= budget
        if shortfall <= 1 or left <= budget:
            return Figures(figures, game.calls, exact, converged=shortfall <= 1)
        wanted = budget << math.ceil(math.log2(min(1.2 * shortfall, 32)))
        budget = wanted if 3 * wanted < left else int(left)
