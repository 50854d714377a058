"""Aumann-Shapley values: each input's part of the change along the segment from a baseline.

The segment is cut into pieces. On a piece from a to b, an input's loss is the change from moving it alone
from a, and its gain is the change from moving it last into b. Their mean tends to its slope times its
displacement, with an error of third order, and needs no derivative, so kinks and jumps are counted in full.
"""

import numpy as np

import coalval as cv
from coalval import Array
from coalval_gradients.averages import Row
from coalval_gradients.points import Points, moved
from coalval_gradients.surface import Surface

_FIRST, _MOST, _NARROWEST = 64, 1 << 14, 2.0**-44


def _along(points: Points, times: Array) -> Array:
    start, end = points.matrix
    return np.where(times[:, None] == 1, end, start + times[:, None] * (end - start))


def _pieces(
    surface: Surface, points: Points, movers: Array, left: Array, width: Array
) -> tuple[Array, Array]:
    """Each piece's values, which sum to its change, and its gains less its losses (pieces × movers)."""
    a, b = _along(points, left), _along(points, left + width)
    before, after = surface.defined(np.vstack([a, b]), points).reshape(2, -1)
    gain, loss = np.empty((2, len(left), len(movers)))
    for k, j in enumerate(movers):
        corners = np.vstack([moved(a, j, b[:, j]), moved(b, j, a[:, j])])
        first, last = surface.defined(corners, points).reshape(2, -1)
        gain[:, k], loss[:, k] = after - last, first - before
    value, bias = (gain + loss) / 2, gain - loss
    # What three or more inputs do only together goes to those whose two sides differ.
    claims = np.where(bias.any(axis=1, keepdims=True), abs(bias), 1.0)
    rest = (after - before - value.sum(axis=1))[:, None]
    return value + rest * claims / claims.sum(axis=1, keepdims=True), bias


def _extrapolated(surface: Surface, points: Points, movers: Array, left: Array, width: Array) -> Array:
    """Values, biases and errors (3 × pieces × movers), from each piece whole and in halves."""
    starts, widths = np.r_[left, left, left + width / 2], np.r_[width, width / 2, width / 2]
    value, bias = (x.reshape(3, len(left), -1) for x in _pieces(surface, points, movers, starts, widths))
    halves = value[1] + value[2]
    # A smooth function's bias halves with the width. What stays marks a kink.
    lasting = 2 * (bias[1] + bias[2]) - bias[0]
    return np.stack([halves + (halves - value[0]) / 3, lasting, abs(halves - value[0]) + abs(lasting)])


def path_values(surface: Surface, points: Points, inputs: list[int], tol: float | None) -> list[Row]:
    """Value the move from the first of two points to the second, halving the pieces with the most error."""
    start, end = points.matrix
    movers = np.flatnonzero(start != end)
    if words := [points.names[j] for j in movers if j in points.levels]:
        raise cv.CoalvalError(
            f"No straight path joins two categories of {cv.listing(words)}. Give the baseline the point's "
            "own category, or use coalval explain."
        )
    left, width = np.arange(_FIRST) / _FIRST, np.full(_FIRST, 1 / _FIRST)
    middles = _along(points, left + width / 2)
    totals = np.zeros((3, len(start)))
    if movers.size:
        precision = surface.precision(middles, points)
        tol = tol or max(1e-6, 1e3 * precision)
        rounding = 8 * precision * abs(surface.defined(middles, points)).max()
        found = _extrapolated(surface, points, movers, left, width)
        while len(left) < _MOST:
            errors, allowed = found[2].sum(axis=1), tol * abs(found[0]).sum()
            split = (errors > max(allowed / len(left), rounding * len(movers))) & (width > _NARROWEST)
            if errors.sum() <= allowed or not split.any():
                break
            half = width[split] / 2
            starts, widths = np.r_[left[split], left[split] + half], np.r_[half, half]
            finer = _extrapolated(surface, points, movers, starts, widths)
            found = np.concatenate([found[:, ~split], finer], axis=1)
            left, width = np.r_[left[~split], starts], np.r_[width[~split], widths]
        totals[:, movers] = found.sum(axis=1)
        totals[2, movers] += rounding
    rows = []
    for j in inputs:
        (value, bias, error), half = totals[:, j], (end[j] - start[j]) / (2 * _FIRST)
        x = middles[:, j]
        variance = surface.fitting_variance(middles, j, x - half, x + half, np.ones(_FIRST))
        figures = {"value": value, "gain": value + bias / 2, "loss": value - bias / 2, "error": error}
        rows.append(
            {"player": points.names[j], "kind": "path", "step": end[j] - start[j], **figures}
            | {"stderr": np.hypot(error, variance**0.5)}
        )
    return rows
