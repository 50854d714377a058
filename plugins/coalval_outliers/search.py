"""Learning the prior: which rows are the inliers."""

import numpy as np
from scipy import special

import coalval as cv
from coalval_outliers import starts
from coalval_outliers.chance import is_small, readmit
from coalval_outliers.subsets import ADMISSION, admit, leverages, majority, moments, settle

DIRECTIONS = 4
ROUNDS = 6
CROWDED = 0.025
"""A subset with this much more ``_crowding`` than another has swallowed a tight cluster."""

_QUANTILES = np.linspace(0.05, 0.95, 19)


def find_inliers(design: cv.Array, scaled: cv.Array, run: cv.Run) -> cv.Array:
    """Search a sample of the rows, then iterate on all of them. ``scaled`` is the data in its own columns."""
    rows, columns = scaled.shape
    inliers = np.zeros(rows, dtype=bool)
    if rows > (enough := max(1500, 40 * columns)):
        sample = run.rng(0).choice(rows, enough, replace=False)
        inliers[sample] = _search(design[sample], scaled[sample])
        inliers = _extended(design, inliers)
    else:
        inliers = _search(design, scaled)
    # Neighbouring fixed points differ in a few borderline rows. Coming from above reaches the same one of them,
    # whichever start won.
    return settle(design, admit(design, inliers[None], ADMISSION / 4))[0]


def _extended(design: cv.Array, subset: cv.Array) -> cv.Array:
    """All rows that are as near to a sample's inliers as those are themselves."""
    leverage = leverages(design, moments(design, subset[None]))[0]
    return leverage <= np.quantile(leverage[subset], 1 - ADMISSION)


def _search(design: cv.Array, scaled: cv.Array) -> cv.Array:
    """The best fixed point. One cluster can hide another, so the search is repeated among its inliers."""
    rows, columns = scaled.shape
    size = majority(rows, columns)
    white = starts.whitened(design[:, 1:])
    far = starts.outlyingness(starts.projections(white, scaled, DIRECTIONS), size)
    best = np.ones(rows, dtype=bool)
    subsets = np.concatenate([best[None], starts.bulks(far, size), starts.cores(design, white, scaled, size)])
    for _ in range(ROUNDS):
        found = _fixed_points(design, subsets)
        before, best = best, found[_choose(design, found)]
        if (before & ~best).sum() <= 3 * ADMISSION * rows or best.sum() <= size:
            break
        projected = starts.projections(starts.whitened(design[best, 1:]), scaled[best], DIRECTIONS)
        far = starts.outlyingness(projected, majority(projected.shape[1], columns))
        far = far[(far > 3).mean(axis=1) > 3 * ADMISSION]
        if not len(far):
            break
        subsets = np.tile(best, (len(far) + 2, 1))
        subsets[1:, best] = starts.bulks(far, size)
    return best


def _fixed_points(design: cv.Array, subsets: cv.Array) -> cv.Array:
    rows, columns = len(design), design.shape[1] - 1
    found = settle(design, subsets, slack=rows // 80)
    if is_small(rows, columns):
        found = settle(design, np.array([readmit(design, subset) for subset in found]), slack=rows // 80)
    return found


def _choose(design: cv.Array, subsets: cv.Array) -> int:
    """The subset with the least determinant, among those whose distances fit about as well as the best.

    A tight cluster lowers the determinant of any subset that swallows it, and pushes the other members outward.
    So each covariance is first inflated until it covers its outer members as it would normal ones.
    """
    if len(subsets) == 1:
        return 0
    columns, sizes = design.shape[1] - 1, subsets.sum(axis=1)
    sums = moments(design, subsets)
    members = sizes[:, None]
    ordered = np.sort(np.where(subsets, leverages(design, sums), np.inf), axis=1)
    found = np.take_along_axis(ordered, (_QUANTILES * members).astype(int), axis=1)
    # Among normal rows, this function of a member's leverage has a beta distribution.
    found = np.clip((found * members - 1) / (members - 1), 1e-300, 1)
    shape = columns / 2, (members - columns - 1) / 2
    misfit = np.abs(special.betainc(*shape, found) - _QUANTILES).max(axis=1)
    outer = _QUANTILES > 0.72
    inflation = np.log(found[:, outer] / special.betaincinv(*shape, _QUANTILES[outer])).mean(axis=1)
    expected = special.digamma((members - 1 - np.arange(columns)) / 2).sum(axis=1)
    volume = np.linalg.slogdet(sums)[1] - np.log(sizes) - expected + columns * np.maximum(inflation, 0)
    crowding = np.array([_crowding(design[subset], each) for subset, each in zip(subsets, sums, strict=True)])
    misfit[crowding > crowding.min() + CROWDED] = np.inf
    # 1.63/√m is the 1% point of Kolmogorov's statistic.
    return int(np.where(misfit <= misfit.min() + 1.63 / np.sqrt(sizes), volume, np.inf).argmin())


def _crowding(members: cv.Array, sums: cv.Array) -> float:
    """The share of pairs of members that are as near to each other as the nearest 2% of normal pairs."""
    count, columns = len(members), members.shape[1] - 1
    some = members[:: 1 + count // 100]
    products = some @ np.linalg.solve(sums, some.T)
    halves = (products.diagonal()[:, None] + products.diagonal()) / 2 - products
    near = halves < special.betaincinv(columns / 2, (count - columns - 1) / 2, 0.02)
    return (near.sum() - len(some)) / (len(some) * (len(some) - 1))
