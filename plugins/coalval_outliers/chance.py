"""Telling a group of outliers from a group that the search has picked out of normal rows by chance.

With few rows for each column, some half of any sample is flat enough to make the rest look far away.
"""

import numpy as np
from scipy import special

import coalval as cv
from coalval_outliers.subsets import moments

CHANCE = 0.2
"""A group stays out if the expected number of groups as extreme in a normal sample is below this. Such groups
overlap and so come in clumps, which makes the probability of finding one much smaller."""


def is_small(rows: int, columns: int) -> bool:
    """Whether normal samples of this shape have fixed points that leave out many rows."""
    return rows < 100 + 6 * columns


def readmit(design: cv.Array, subset: cv.Array) -> cv.Array:
    """Add the largest group of the nearest outsiders that chance could have set apart.

    The nearest j are tested as j separate outliers (Wilks' lambda, by Rao's approximation) and as shifted
    clusters (Hotelling's T²), with Bonferroni's correction for the number of ways to choose them.
    """
    outside = np.flatnonzero(~subset)
    if not outside.size:
        return subset
    members, columns = int(subset.sum()), design.shape[1] - 1
    rows = np.linalg.solve(np.linalg.cholesky(moments(design, subset[None])[0]), design[outside].T)
    order = np.argsort(np.einsum("pn,pn->n", rows, rows))
    # The leading blocks of one triangular factor of I + ZᵀZ serve every j.
    factor = np.transpose(np.linalg.qr(np.concatenate([rows[:, order], np.eye(len(order))]), mode="r"))
    added = np.arange(1.0, len(order) + 1)
    total = members + added
    log_wilks = np.minimum(np.log(total / members) - 2 * np.cumsum(np.log(np.abs(factor.diagonal()))), 0)
    squares, freedom = columns**2 + added**2 - 5, columns * added
    power = np.sqrt(np.divide(freedom**2 - 4, squares, out=np.ones_like(added), where=squares > 0))
    residual = power * (total - 1 - (columns + added + 1) / 2) - freedom / 2 + 1
    apart = special.betainc(residual / 2, freedom / 2, np.exp(log_wilks / power))
    # A group may be one cluster, or two on opposite sides, whose rows can be assigned in 2^j ways.
    sides = np.where(np.linalg.svd(rows[1:, order], full_matrices=False)[2][0] < 0, -1.0, 1.0)
    shifted = np.ones_like(added)
    for contrast, ways in ((np.ones_like(added), 1), (sides, 2 ** np.minimum(added, 1000))):
        unexplained = np.cumsum(np.linalg.solve(factor, contrast) ** 2)
        unexplained /= added - np.cumsum(contrast) ** 2 / total
        chance = special.betainc((total - columns - 1) / 2, columns / 2, np.minimum(unexplained, 1))
        shifted = np.minimum(shifted, ways * chance)
    log_ways = special.gammaln(total + 1) - special.gammaln(added + 1) - special.gammaln(members + 1)
    by_chance = np.flatnonzero(np.minimum(apart, shifted) > CHANCE * np.exp(-log_ways))
    widened = subset.copy()
    widened[outside[order[: by_chance.max(initial=-1) + 1]]] = True
    return widened
