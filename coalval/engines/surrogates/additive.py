"""The quickest surrogate: a sum of players' effects, which may drift with the coalition's size."""

import numpy as np

from coalval.coalitions import Array
from coalval.engines.surrogates.fitted import Fitted, Points

_RIDGES = 10.0 ** np.array([-13, -4, -2.5, -1.5, -0.5, 0.5])
_MOST_FEATURES = 1500
_CHUNK = 1 << 14


def _bases(points: Points) -> tuple[Array, Array]:
    """Functions of size (strata × functions) for the slopes and for the level, each with the right symmetry.

    The first of each make up an additive game. The rest are scaled down, so that a ridge shrinks them first.
    """
    place = points.logits / max(np.abs(points.logits).max(), 1)
    powers = np.polynomial.chebyshev.chebvander(place, 15)
    slopes, levels = {-1: (powers[:, ::2], powers[:, 1::2]), 1: (powers[:, 1::2], powers[:, ::2])}.get(
        points.parity, (powers, powers)
    )
    count = int(np.clip(min(len(points.members) // 8, _MOST_FEATURES) // points.n, 1, 4))
    lines = np.column_stack([points.strata / points.n - 0.5, np.ones(len(place))])
    lines = lines[:, {-1: [0], 1: [1], 0: [0, 1]}[points.parity]]
    levels = levels[:, : min(len(points.strata), len(points.members) // 10)]
    return slopes[:, :count] * 0.4 ** np.arange(count), np.column_stack([30 * lines, levels])


def additive(points: Points, targets: Array, weights: Array) -> Fitted:
    """Ridge regressions of several targets (points × targets), each with the ridge that predicts it best.

    ``weights`` is each stratum's. Left-out predictions follow from the leverages, with no refitting.
    """
    slopes, levels = _bases(points)
    root, parts = np.sqrt(weights / weights.mean())[points.stratum, None], range(0, len(targets), _CHUNK)

    def features(start: int) -> Array:
        rows = slice(start, start + _CHUNK)
        own, z = points.stratum[rows], points.centred[rows]
        return (
            np.hstack([(slopes[own, :, None] * z[:, None, :]).reshape(len(z), -1), levels[own]]) * root[rows]
        )

    gram, cross = np.zeros(1), np.zeros(1)
    for start in parts:
        x = features(start)
        gram, cross = gram + x.T @ x, cross + x.T @ (targets * root)[start : start + _CHUNK]
    roots, axes = np.linalg.eigh(gram)
    real = roots > 1e-12 * roots[-1]
    roots, axes = roots[real], axes[:, real]
    shrunk = 1 / (roots[:, None] + _RIDGES * len(targets) / 4)
    rotated = axes.T @ cross
    seen, slack = np.empty((len(_RIDGES), *targets.shape)), np.empty((len(_RIDGES), len(targets), 1))
    for start in parts:
        x, rows = features(start) @ axes, slice(start, start + _CHUNK)
        seen[:, rows] = x @ (shrunk.T[..., None] * rotated) / root[rows]
        slack[:, rows, 0] = np.maximum(1 - x**2 @ shrunk, 1e-14).T
    misses = (targets - seen) / slack
    scores = ((misses * root) ** 2).sum(axis=1) + np.where(slack.min(axis=1) < 1e-6, np.inf, 0)
    best, each = scores.argmin(axis=0), np.arange(targets.shape[1])
    coefficients = axes @ (shrunk[:, best] * rotated)
    by_player, by_level = np.split(coefficients, [slopes.shape[1] * points.n])
    drifting = np.tensordot(slopes, by_player.reshape(slopes.shape[1], points.n, -1), 1)
    moments = points.linear_moments(drifting, levels @ by_level)
    return Fitted(targets - misses[best, :, each].T, seen[best, :, each].T, moments)
