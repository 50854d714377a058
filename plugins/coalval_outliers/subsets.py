"""Normal fits to many subsets of the rows at once, and the iteration on the prior (sections 4 and 6.9).

A subset is a row of a boolean matrix. ``design`` is the data, roughly whitened, after a column of ones.
"""

import numpy as np
from scipy import special

import coalval as cv

ADMISSION = 0.01
"""A row joins the inliers if its p-value is above this. The user's level only decides the flags."""

RIDGE = 1e-11
"""Keeps the moments invertible when a subset lies on a plane. Rows off the plane then score enormously."""


def majority(rows: int, columns: int) -> int:
    """The fewest inliers allowed, which is the size with the highest breakdown point."""
    return (rows + columns + 1) // 2


def truncation(columns: int) -> float:
    """By how much the covariance of the admitted rows understates that of a normal population."""
    return (1 - ADMISSION) / special.chdtr(columns + 2, special.chdtri(columns, ADMISSION))


def moments(design: cv.Array, subsets: cv.Array) -> cv.Array:
    """Σ zzᵀ over each subset."""
    sums = np.stack([(rows := design.compress(subset, axis=0)).T @ rows for subset in subsets])
    return sums + RIDGE * len(design) * np.eye(design.shape[1])


def leverages(design: cv.Array, sums: cv.Array) -> cv.Array:
    """zᵀ(Σ zzᵀ)⁻¹z, as subsets × rows."""
    return np.einsum("knp,np->kn", design @ np.linalg.inv(sums), design)


def growth(leverage: cv.Array, subsets: cv.Array) -> cv.Array:
    """det W(S∪i) / det W(S∖i) − 1, where W is the scatter about the mean."""
    others = subsets.sum(axis=-1, keepdims=True) - subsets
    ratio = np.where(subsets, 1 / np.maximum(1 - leverage, 1e-15), 1 + leverage)
    return np.maximum(ratio * others / (others + 1) - 1, 0)


def p_values(grown: cv.Array, others: cv.Array, columns: cv.Array) -> cv.Array:
    """The chance of so much growth if the row and the others are normal. It is a scaled F statistic."""
    return special.betainc((others - columns) / 2, columns / 2, 1 / (1 + grown))


def nearest(distances: cv.Array, count: int) -> cv.Array:
    """The ``count`` rows with the least distance, and any that tie with them."""
    return distances <= np.partition(distances, count - 1, axis=-1)[..., count - 1 : count]


def concentrate(design: cv.Array, subsets: cv.Array, size: int) -> cv.Array:
    """One concentration step, which cannot raise the determinant (Rousseeuw and Van Driessen, 1999)."""
    return nearest(leverages(design, moments(design, subsets)), size)


def admit(design: cv.Array, subsets: cv.Array, level: float = ADMISSION) -> cv.Array:
    """One step of the iteration: the rows that pass against each subset, and at least a majority."""
    columns = design.shape[1] - 1
    leverage = leverages(design, moments(design, subsets))
    others = subsets.sum(axis=1, keepdims=True) - np.array([0, 1])
    # The cut on growth is turned into cuts on leverage, one for outsiders and one for members.
    cut = 1 / special.betaincinv((others - columns) / 2, columns / 2, level) - 1
    ratio = (1 + truncation(columns) * cut) * (others + 1) / others
    passed = leverage <= np.where(subsets, 1 - 1 / ratio[:, 1:], ratio[:, :1] - 1)
    least = majority(len(design), columns)
    if (short := passed.sum(axis=1) < least).any():
        passed[short] = nearest(leverage[short], least)
    return passed


def settle(design: cv.Array, subsets: cv.Array, slack: int = 0, steps: int = 40) -> cv.Array:
    """Iterate each subset until at most ``slack`` rows change, and return the distinct fixed points.

    A path that comes within ``slack`` rows of where another has been would end as that one does, and is dropped.
    """
    settled: list[cv.Array] = []
    visited: list[tuple[int, int]] = []
    paths = list(enumerate(subsets))
    for _ in range(steps):
        moving = []
        for path, subset in paths:
            bits = int.from_bytes(np.packbits(subset).tobytes())
            met = {owner for owner, seen in visited if (bits ^ seen).bit_count() <= slack}
            if path in met:
                settled.append(subset)
            elif not met or min(met) > path:
                visited.append((path, bits))
                moving.append((path, subset))
        if not moving:
            return np.array(settled)
        names, current = zip(*moving, strict=True)
        paths = list(zip(names, admit(design, np.array(current)), strict=True))
    return np.array(settled + [subset for _, subset in paths])
