"""The compiled running sums that give each player's marginal at every prefix of an ordering."""

import numpy as np
from numba import uint64

from coalval import Array
from coalval.compiling import inlined, kernel


@inlined
def _eliminated(band: Array, cross: Array, first: int, width: int, scratch: Array) -> float:
    """bᵀA⁻¹b for a player with several regressors. ``band[d, j]`` is A's entry for regressors j and j + d."""
    for a in range(width):
        scratch[a, width] = cross[first + a]
        for b in range(a, width):
            scratch[a, b] = band[b - a, first + a]
    total = 0.0
    for a in range(width):
        if scratch[a, a] > 0:
            total += scratch[a, width] ** 2 / scratch[a, a]
            for b in range(a + 1, width):
                ratio = scratch[a, b] / scratch[a, a]
                for c in range(b, width + 1):
                    scratch[b, c] -= ratio * scratch[a, c]
    return total


@kernel
def sweep(lines: Array, target: Array, edges: Array, ordering: Array, forward: bool, change: Array) -> None:
    """Fill half of ``change`` (t × players) from R if ``forward``, and else from the transpose of its inverse.

    The player at place p has the regressors from ``edges[p]`` up to ``edges[p + 1]``.
    """
    n, widest = len(ordering), 1
    for p in range(n):
        widest = max(widest, edges[p + 1] - edges[p])
    band, cross, scratch = np.zeros((widest, edges[n])), np.zeros(edges[n]), np.empty((widest, widest + 1))
    for step in range(n):
        t = n - 1 - step if forward else step
        first, last = (t, n) if forward else (0, t)
        for k in range(edges[t], edges[t + 1]):
            line = lines[k]
            for j in range(uint64(k if forward else 0), uint64(edges[n] if forward else k + 1)):
                band[0, j] += line[j] * line[j]
                cross[j] += line[j] * target[k]
            for p in range(first, min(last + 1, n) if widest > 1 else 0):
                for j in range(edges[p], edges[p + 1] - 1):
                    for d in range(1, edges[p + 1] - j):
                        band[d, j] += line[j] * line[j + d]
        for p in range(uint64(first), uint64(last)):
            j, width = uint64(edges[p]), edges[p + uint64(1)] - edges[p]
            found = (
                cross[j] ** 2 / band[0, j]
                if width == 1
                else _eliminated(band, cross, edges[p], width, scratch)
            )
            change[t, uint64(ordering[p])] = found
