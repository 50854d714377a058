"""Where the iteration starts: central rows, and the bulk along directions in which the data is least normal."""

import numpy as np

import coalval as cv
from coalval_outliers.subsets import concentrate, nearest

FREQUENCY = 1.5
"""Where a projection's characteristic function is compared with the normal one. Sines and cosines see both
skewness and kurtosis, and being bounded they are not drawn to single rows as moments are."""

QUARTILE = 0.6745


def whitened(rows: cv.Array) -> cv.Array:
    """The rows with mean 0 and identity covariance."""
    centred = rows - rows.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(rows))
    return centred @ (axes / np.sqrt(np.maximum(variances, 1e-12 * variances[-1] + 1e-300)))


def _unit(directions: cv.Array) -> cv.Array:
    return directions / (np.sqrt(np.einsum("kp,kp->k", directions, directions))[:, None] + 1e-30)


def _seeds(white: cv.Array, scaled: cv.Array) -> cv.Array:
    """Directions of skewness, of extreme kurtosis, of single rows, and of the leading principal components.

    A tight cluster lies in the direction of any of its rows. Only the components depend on the coordinates.
    They find a distant cluster among many columns, where higher moments are too noisy.
    """
    radius = np.einsum("np,np->n", white, white)
    kurtosis = np.linalg.eigh((white.T * radius) @ white)[1].T
    ranks = np.linspace(0, len(white) - 1, min(max(len(white) // 25, 20), 60)).astype(int)
    centred = scaled - scaled.mean(axis=0)
    centred /= np.sqrt(np.einsum("np,np->p", centred, centred)) + 1e-300
    components = np.linalg.eigh(centred.T @ centred)[1].T[-4:] @ (centred.T @ white)
    singles = white[np.argsort(radius)[ranks]]
    return _unit(np.vstack([radius @ white, kurtosis[:2], kurtosis[-2:], singles, components]))


def projections(white: cv.Array, scaled: cv.Array, most: int) -> cv.Array:
    """The rows along up to ``most`` distinct directions, the least normal first.

    Each seed is improved by the fixed-point step of FastICA (Hyvärinen, 1999), and keeps its best position.
    """
    rows = white.astype(np.float32)
    directions = _seeds(white, scaled).astype(np.float32)
    best, index = directions.copy(), np.zeros(len(directions))
    normal, mean = float(np.exp(-(FREQUENCY**2) / 2)), np.full(len(rows), 1 / len(rows), np.float32)
    for _ in range(min(2 + white.shape[1] // 2, 10)):
        angle = (FREQUENCY * directions) @ rows.T
        cos, sin = np.cos(angle), np.sin(angle)
        even, odd = (cos @ mean - normal)[:, None], (sin @ mean)[:, None]
        departure = even**2 + odd**2
        better = departure[:, 0] > index
        best[better], index[better] = directions[better], departure[better, 0]
        slope = (odd * (cos @ rows) - even * (sin @ rows)) / len(rows)
        directions = _unit(slope + FREQUENCY * (departure + even * normal) * directions)
    best = best[np.argsort(-index)]
    alike, chosen = (np.abs(best @ best.T) > 0.9).tolist(), [0]
    for k in range(1, len(best)):
        if len(chosen) < most and not any(alike[k][j] for j in chosen):
            chosen.append(k)
    return best[chosen] @ white.T


def outlyingness(projected: cv.Array, size: int) -> cv.Array:
    """Distances from the shortest interval that holds ``size`` rows, in about the bulk's standard deviations."""
    ordered = np.sort(projected, axis=1)
    widths = ordered[:, size - 1 :] - ordered[:, : ordered.shape[1] - size + 1]
    lines, first = np.arange(len(ordered)), widths.argmin(axis=1)
    half = widths[lines, first, None] / 2
    return np.abs(projected - ordered[lines, first, None] - half) * QUARTILE / (half + 1e-12)


def bulks(far: cv.Array, size: int) -> cv.Array:
    """The rows that are ordinary along each direction, and those that are ordinary along all of them."""
    far = np.concatenate([far, far.max(axis=0, keepdims=True)])
    return (far < 2) | nearest(far, size)


def cores(design: cv.Array, white: cv.Array, scaled: cv.Array, size: int) -> cv.Array:
    """The rows nearest to the mean and to the columns' medians, after two concentration steps."""
    subsets = nearest(np.stack([np.einsum("np,np->n", each, each) for each in (white, scaled)]), size)
    return np.concatenate([subsets[1:], concentrate(design, concentrate(design, subsets, size), size)])
