"""The compiled end of the tree: every subset of a few well-conditioned regressors, in 64 lanes at once.

A node is a packed lower triangle of cross-products, in which line 0 is the target and the last line is the
next regressor. Leaving that regressor out costs nothing, since the rest is a prefix of the same buffer. Taking
it is one Schur complement. The last four levels are unrolled so that they stay in registers.
"""

from typing import Any

import numpy as np
from numba import uint64

import coalval as cv
from coalval import Array
from coalval.compiling import inlined, kernel

LANES = 64
_UNROLLED = 4
_LEAVES = 1 << _UNROLLED


@inlined
def _last1(yy: float, ay: float, aa: float) -> Any:
    return yy, yy - ay * ay / aa


@inlined
def _last2(yy: float, ay: float, aa: float, by: float, ba: float, bb: float) -> Any:
    over = 1 / bb
    y, a = by * over, ba * over
    return _last1(yy, ay, aa) + _last1(yy - y * by, ay - a * by, aa - a * ba)


@inlined
def _last3(g: Any) -> Any:
    yy, ay, aa, by, ba, bb, cy, ca, cb, cc = g
    over = 1 / cc
    y, a, b = cy * over, ca * over, cb * over
    taken = _last2(yy - y * cy, ay - a * cy, aa - a * ca, by - b * cy, ba - b * ca, bb - b * cb)
    return _last2(yy, ay, aa, by, ba, bb) + taken


@inlined
def _at(line: int, lane: int) -> int:
    """An unsigned index spares numba the check for a negative one, which would stop vectorisation."""
    return uint64(line) * uint64(LANES) + uint64(lane)


@inlined
def _add4(lines: Array, first: int, lane: int, amounts: Any) -> None:
    lines[_at(first, lane)] += amounts[0]
    lines[_at(first + 1, lane)] += amounts[1]
    lines[_at(first + 2, lane)] += amounts[2]
    lines[_at(first + 3, lane)] += amounts[3]


@inlined
def _bottom(node: Array, leaves: Array, sums: Array) -> None:
    """Add the 16 residuals below a node to ``leaves``, and their totals by size to ``sums``."""
    for i in range(LANES):
        yy, ay, aa, by, ba = (
            node[_at(0, i)],
            node[_at(1, i)],
            node[_at(2, i)],
            node[_at(3, i)],
            node[_at(4, i)],
        )
        bb, cy, ca, cb, cc = (
            node[_at(5, i)],
            node[_at(6, i)],
            node[_at(7, i)],
            node[_at(8, i)],
            node[_at(9, i)],
        )
        dy, da, db, dc = node[_at(10, i)], node[_at(11, i)], node[_at(12, i)], node[_at(13, i)]
        over = 1 / node[_at(14, i)]
        y, a, b, c = dy * over, da * over, db * over, dc * over
        top = (yy - y * dy, ay - a * dy, aa - a * da, by - b * dy, ba - b * da, bb - b * db)
        taken = top + (cy - c * dy, ca - c * da, cb - c * db, cc - c * dc)
        r = _last3((yy, ay, aa, by, ba, bb, cy, ca, cb, cc)) + _last3(taken)
        _add4(leaves, 0, i, r[0:4])
        _add4(leaves, 4, i, r[4:8])
        _add4(leaves, 8, i, r[8:12])
        _add4(leaves, 12, i, r[12:16])
        sums[_at(0, i)] += r[0]
        sums[_at(1, i)] += (r[1] + r[2]) + (r[4] + r[8])
        sums[_at(2, i)] += (r[3] + r[5]) + (r[6] + r[9]) + (r[10] + r[12])
        sums[_at(3, i)] += (r[7] + r[11]) + (r[13] + r[14])
        sums[_at(4, i)] += r[15]


@inlined
def _take(node: Array, child: Array, k: int, scratch: Array) -> None:
    """Eliminate regressor k, the node's last line."""
    last = k * (k + 1) // 2
    for i in range(LANES):
        scratch[_at(0, i)] = 1 / node[_at(last + k, i)]
    for row in range(k):
        for i in range(LANES):
            scratch[_at(1, i)] = scratch[_at(0, i)] * node[_at(last + row, i)]
        for column in range(row + 1):
            cell = row * (row + 1) // 2 + column
            for i in range(LANES):
                child[_at(cell, i)] = node[_at(cell, i)] - scratch[_at(1, i)] * node[_at(last + column, i)]


@inlined
def _close(branch: Array, inside: Array, parent: Array, first: int, count: int) -> None:
    for k in range(uint64(first * LANES), uint64((first + count) * LANES)):
        finished = branch[k]
        branch[k] = 0.0
        inside[k] += finished
        parent[k] += finished


@kernel
def _walk(nodes: Array, leaves: Array, branches: Array, inside: Array, scratch: Array, listed: bool) -> None:
    """Visit the upper levels in counting order: bit b of ``number`` says whether level b is taken.

    ``nodes[b]`` is the node made by the latest taking at level b, and ``branches[b]`` sums the residuals below
    it by size; the root is last in both. A finished branch passes its sums to ``inside[b]`` and to its parent.
    """
    root = len(nodes) - 1
    stack = np.full(root + 1, root)
    size = 0
    for number in range(1 << root):
        _bottom(
            nodes[stack[size]],
            leaves[number if listed else size],
            branches[stack[size], size * LANES :],
        )
        level = 0
        while size and stack[size] == level:
            _close(branches[level], inside[level], branches[stack[size - 1]], size, level + _UNROLLED + 1)
            size, level = size - 1, level + 1
        if level < root:
            _take(nodes[stack[size]], nodes[level], level + _UNROLLED + 1, scratch)
            size += 1
            stack[size] = level


def _aligned(*shape: int) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    cells = int(np.prod(shape))
    raw = np.zeros(cells + 8)
    return raw[-raw.ctypes.data % 64 // 8 :][:cells].reshape(shape)


def _run(root: Array, tail: int, listed: bool) -> tuple[Array, Array]:
    upper = tail - _UNROLLED
    nodes, leaves = (
        _aligned(upper + 1, len(root)),
        _aligned(1 << upper if listed else upper + 1, _LEAVES * LANES),
    )
    branches, inside = _aligned(2, upper + 1, (tail + 1) * LANES)
    nodes[-1] = root
    _walk(nodes, leaves, branches, inside, _aligned(2 * LANES), listed)
    return leaves, inside[:upper].reshape(upper, tail + 1, LANES)


def list_residuals(root: Array, tail: int) -> Array:
    """Every residual. The index's low bits are the lane, and the rest the regressors from line 1 up."""
    return _run(root, tail, True)[0].ravel()


def sum_residuals(root: Array, tail: int) -> tuple[Array, Array]:
    """The residuals' sums by size: for each bit of that index (bits × sizes), and in all (sizes)."""
    leaves, upper = _run(root, tail, False)
    lower, totals = cv.fold_sizes(leaves)
    return np.vstack([lower, cv.fold_sizes(upper)[1]]), totals
