"""Every model's fit at a constant cost a model, by walking the tree "leave out or take each player".

A node holds the triangular factor of the regressors still undecided. Taking a regressor strikes out the first
row and column; leaving it out takes a sweep of Givens rotations. That is stable for any design, and runs on
many nodes at once as NumPy lanes. When there are many players, the well-conditioned ones come last and are
left to the compiled kernel, which works on cross-products.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.fits import MOST_NOISE, Fits
from coalval_regression.reduction import EASY, Reduction, triangular

COMPILED_FROM = 21
"""With fewer players NumPy finishes before numba would have loaded."""
_LEAST_TAIL = 8
_LANE_PLAYERS = 6
_SUMMED_TAIL, _LISTED_TAIL = 19, 11
_NUMPY_LANE_PLAYERS, _NUMPY_TAIL = 10, 7
_TINY = 1e-140


@dataclass(frozen=True)
class _Nodes:
    """Lanes come last in each array. ``noise`` is None if no regressor can be collinear with others."""

    triangle: Array
    rank: Array
    noise: Array | None

    def leave(self) -> _Nodes:
        size, _, lanes = self.triangle.shape
        rotated, carry = np.zeros((size - 1, size - 1, lanes)), self.triangle[0, 1:]
        for k in range(size - 1):
            row = self.triangle[k + 1, k + 1 :]
            a, b = carry[0] + _TINY, row[0]  # _TINY makes 0/0 the identity rotation.
            length = np.sqrt(a * a + b * b, out=rotated[k, k])
            if k < size - 2:
                cosine, sine, carry, row = a / length, b / length, carry[1:], row[1:]
                np.add(cosine * carry, sine * row, out=rotated[k, k + 1 :])
                carry = cosine * row - sine * carry
        return _Nodes(rotated, self.rank, None if self.noise is None else self.noise[1:])

    def take(self) -> _Nodes:
        if self.noise is None:
            return _Nodes(self.triangle[1:, 1:], self.rank + 1, None)
        pivot = self.triangle[0, 0]
        real = np.abs(pivot) > self.noise[0]
        passed = self.triangle[0, 1:-1] * (
            np.minimum(self.noise[0], MOST_NOISE) / np.where(real, pivot, np.inf)
        )
        noise = np.maximum(self.noise[1:], np.minimum(np.sqrt(self.noise[1:] ** 2 + passed**2), MOST_NOISE))
        rest = self.triangle[1:, 1:]
        return _Nodes(
            rest if real.all() else np.where(real, rest, self.leave().triangle), self.rank + real, noise
        )

    def decide(self, width: int) -> tuple[_Nodes, _Nodes]:
        """The nodes without and with the next player."""
        without, within = self, self
        for _ in range(width):
            without, within = without.leave(), within.take()
        return without, within

    def expand(self, widths: Array) -> _Nodes:
        """Decide players both ways. Each doubles the lanes, and becomes the highest bit of their index."""
        nodes = self
        for width in widths:
            sides = zip(*(vars(side).values() for side in nodes.decide(width)), strict=True)
            nodes = _Nodes(*(None if pair[0] is None else np.concatenate(pair, axis=-1) for pair in sides))  # type: ignore[arg-type]
        return nodes

    def descend(self, widths: Array, wanted: Array) -> Iterator[_Nodes]:
        """Decide players depth first, so that the first is the highest bit of a node's number in ``wanted``."""
        if not len(widths):
            yield from [self] * int(wanted[0])
        elif wanted.any():
            for side, half in zip(self.decide(widths[0]), wanted.reshape(2, -1), strict=True):
                yield from side.descend(widths[1:], half)

    def cross_products(self) -> Array:
        """The kernel's input: the lower triangle of RᵀR, with the target first and the next regressor last."""
        flipped = self.triangle[:, ::-1]
        return np.einsum("kil,kjl->ijl", flipped, flipped)[np.tril_indices(len(flipped))].ravel()


def _root(triangles: list[Array], noise: Array | None) -> _Nodes:
    """A lane for each factor. One with fewer rows than columns is filled out with zeros."""
    size = triangles[0].shape[1]
    stacked = np.zeros((size, size, len(triangles)))
    for lane, triangle in enumerate(triangles):
        stacked[: len(triangle), :, lane] = triangle
    return _Nodes(stacked, np.zeros(len(triangles), dtype=np.int16), noise)


def all_residuals(reductions: list[Reduction]) -> Array:
    """Every model's residual in several data sets with the same few players, as an array (models × sets)."""
    hard = any(each.hard[:-1].any() for each in reductions)
    noise = np.column_stack([each.noise[:-1] for each in reductions]) if hard else None
    leaves = _root([each.triangle for each in reductions], noise).expand(reductions[0].widths)
    return leaves.triangle[0, 0].reshape(-1, len(reductions)) ** 2


class Tree:
    """A plan for one walk. Lane players are decided first, then the middle ones, then the tail.

    ``summed`` plans for ``r2_profile``; otherwise the plan is for ``fits``. Cross-products give a residual to
    about ten decimal places, too few for the log of a tiny one, so ``residual_floor`` says what the caller adds
    to each residual before any such use. The players with the greatest ``priority`` become the middle ones, if
    their columns allow it.
    """

    def __init__(
        self,
        reduction: Reduction,
        *,
        summed: bool = False,
        residual_floor: float = 0,
        priority: Array | None = None,
    ) -> None:
        self.reduction, n = reduction, len(reduction.widths)
        hard = (reduction.widths > 1) | (np.bincount(reduction.owner, reduction.hard[:-1], n) > 0)
        tail = min(n - int(hard.sum()), n - _LANE_PLAYERS, _SUMMED_TAIL if summed else _LISTED_TAIL)
        precise = summed or residual_floor > 1 / EASY or not reduction.hard[-1]
        self.compiled = n >= COMPILED_FROM and tail >= _LEAST_TAIL and precise
        self.quick = self.compiled and n - tail <= 17
        """Whether NumPy's part of the walk is slight."""
        lanes = _LANE_PLAYERS if self.compiled else min(n, _NUMPY_LANE_PLAYERS)
        tail = tail if self.compiled else min(n - lanes, _NUMPY_TAIL)
        self._sequence = np.lexsort((~hard, -reduction.widths))
        if priority is not None:
            easy = np.flatnonzero(~hard)[np.argsort(-priority[~hard], kind="stable")]
            self._sequence[n - len(easy) :] = np.roll(easy, max(lanes - int(hard.sum()), 0))
        self._lanes, self._middle, self._tail = np.split(self._sequence, [lanes, n - tail])
        bottom = self._tail[::-1] if self.compiled else self._tail
        self.order = np.concatenate([self._lanes, bottom, self._middle[::-1]])

    @cached_property
    def _trunk(self) -> _Nodes:
        """The nodes with the lane players decided, from which every walk starts."""
        reduction, columns = self.reduction, self.reduction.columns(self._sequence)
        noise = reduction.noise[columns[:-1], None] if reduction.hard[:-1].any() else None
        factor = triangular(reduction.triangle[:, columns])
        return _root([factor], noise).expand(reduction.widths[self._lanes])

    def _branches(self, wanted: Array | None = None) -> Iterator[_Nodes]:
        """The nodes at which only the tail is undecided, in index order."""
        wanted = np.ones(1 << len(self._middle), dtype=bool) if wanted is None else wanted
        return self._trunk.descend(self.reduction.widths[self._middle], wanted)

    def _leaves(self, nodes: _Nodes) -> Fits:
        if not self.compiled:
            leaves = nodes.expand(self.reduction.widths[self._tail])
            return Fits(leaves.triangle[0, 0] ** 2, leaves.rank)
        from coalval_regression.kernel import list_residuals

        taken = cv.coalitions.index_sizes(len(self._tail))
        return Fits(
            list_residuals(nodes.cross_products(), len(self._tail)), (taken[:, None] + nodes.rank).ravel()
        )

    def fits(self, run: cv.Run, wanted: Array | None = None) -> Iterator[Fits]:
        """Every model's fit, in blocks, or in those ``wanted``. Bit b of a model's index is player ``order[b]``."""
        return run.map(self._leaves, self._branches(wanted), threads=True)

    def extremes(self) -> tuple[Array, Array]:
        """Each block's smallest and largest model (blocks × players)."""
        n, numbers = len(self.order), np.arange(1 << len(self._middle))
        smallest = cv.coalitions.from_index(numbers << n - len(self._middle), n)[:, np.argsort(self.order)]
        return smallest, smallest | ~np.isin(np.arange(n), self._middle)

    def r2_profile(self, run: cv.Run) -> cv.Profile:
        """The size profile of R², summed inside the kernel so that no model's fit is ever stored."""
        from coalval_regression.kernel import sum_residuals

        n, tail = len(self.order), len(self._tail)
        below = n - len(self._middle)
        inside, totals = np.zeros((n, n + 1)), np.zeros(n + 1)
        sums = run.map(
            lambda nodes: sum_residuals(nodes.cross_products(), tail), self._branches(), threads=True
        )
        with run.bar("Models", 1 << len(self._middle)) as advance:
            for number, (branch_inside, branch_totals) in enumerate(sums):
                sizes = slice(number.bit_count(), number.bit_count() + below + 1)
                inside[:below, sizes] += branch_inside
                inside[[below + b for b in range(n - below) if number >> b & 1], sizes] += branch_totals
                totals[sizes] += branch_totals
                advance(1)
        explained = -self.reduction.unexplained
        return cv.Profile.from_sums(
            explained * inside[np.argsort(self.order), :, None], explained * totals[:, None]
        )
