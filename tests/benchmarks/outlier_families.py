"""Made-up contamination of standard normal rows. ``reach`` is the distance at which outliers are placed."""

import numpy as np
from scipy.special import chdtri


def _unit(rng, count, p):
    directions = rng.normal(size=(count, p))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def _cluster(spread):
    return lambda rng, k, p, reach: reach * _unit(rng, 1, p) + spread * rng.normal(size=(k, p))


def _clusters(rng, k, p, reach):
    return reach * _unit(rng, 3, p)[np.arange(k) % 3] + 0.5 * rng.normal(size=(k, p))


def _line(rng, k, p, reach):
    return reach * rng.uniform(1, 3, (k, 1)) * _unit(rng, 1, p) + 0.05 * rng.normal(size=(k, p))


def _barbell(rng, k, p, reach):
    return reach * rng.choice([-1, 1], (k, 1)) * _unit(rng, 1, p) + 0.2 * rng.normal(size=(k, p))


def _ring(rng, k, p, reach):
    return reach * _unit(rng, k, 2) @ np.linalg.qr(rng.normal(size=(p, 2)))[0].T


def _cells(rng, k, p, reach):
    rows = rng.normal(size=(k, p))
    rows[np.arange(k), rng.integers(p, size=k)] = reach * rng.choice([-1, 1], k)
    return rows


def _ladder(rng, k, p, reach):
    centres = reach * 4.0 ** np.arange(4)[:, None] * _unit(rng, 4, p)
    return centres[np.arange(k) % 4] + 0.1 * rng.normal(size=(k, p))


def _pancake(rng, k, p, reach):
    rows, normal = 2 * rng.normal(size=(k, p)), _unit(rng, 1, p)
    return rows + (reach - rows @ normal.T) * normal


def _mixed(rng, k, p, reach):
    return np.r_[_cluster(0.05)(rng, k // 2, p, reach), 5 * reach * _unit(rng, k - k // 2, p)]


TUNING = {
    "shifted": _cluster(1),
    "tight": _cluster(0.1),
    "repeated": _cluster(0),
    "clusters": _clusters,
    "line": _line,
    "barbell": _barbell,
    "shell": lambda rng, k, p, reach: reach * _unit(rng, k, p),
}
SET_ASIDE = {
    "ring": _ring,
    "cells": _cells,
    "ladder": _ladder,
    "pancake": _pancake,
    "mixed": _mixed,
}


def sample(family, n, p, share, seed=0, separation=2.0):
    """Rows after a random affine map, and which of them are outliers."""
    rng = np.random.default_rng([seed, n, p])
    rows, count = rng.normal(size=(n, p)), round(n * share)
    if count:
        reach = separation * np.sqrt(chdtri(p, 0.001))
        rows[:count] = (TUNING | SET_ASIDE)[family](rng, count, p, reach)
    order = rng.permutation(n)
    return rows[order] @ rng.normal(size=(p, p)) + rng.normal(size=p), order < count
