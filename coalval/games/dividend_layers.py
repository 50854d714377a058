"""Dividends stored by coalition size, in memory that grows with the members listed and not with the players."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coalval.coalitions import Array

_CELLS = 1 << 21


@dataclass(frozen=True)
class Layer:
    """Coalitions of one size: the places of their ``members`` (rows × size) and ``amounts`` (rows × criteria)."""

    members: Array
    amounts: Array

    @property
    def size(self) -> int:
        return self.members.shape[1]

    def __getitem__(self, rows: Any) -> Layer:
        return Layer(self.members[rows], self.amounts[rows])

    def pieces(self, width: int) -> Iterator[Layer]:
        """Runs of rows so short that an array of rows × ``width`` stays small."""
        step = max(1, _CELLS // max(width, self.size, 1))
        return (self[start : start + step] for start in range(0, len(self.members), step))

    def is_sparse(self, n: int) -> bool:
        """Whether sparse products are quicker than dense ones, by enough to pay for their import."""
        return 16 * self.size < n and len(self.members) * n > 1 << 16

    def incidence(self, n: int, sparse: bool, entries: Any = 1.0) -> Any:
        """The matrix (rows × players) that has ``entries`` at the members, and 0 elsewhere."""
        rows = len(self.members)
        if sparse:
            from scipy.sparse import csr_array

            data = np.broadcast_to(entries, self.members.shape).flatten()
            return csr_array((data, self.members.ravel(), np.arange(rows + 1) * self.size), shape=(rows, n))
        matrix = np.zeros((rows, n))
        matrix[np.arange(rows)[:, None], self.members] = entries
        return matrix

    def sums(self, sets: Array, n: int) -> Array:
        """For each set of players (a row of places), the total amount of the coalitions that hold all of it."""
        found = np.zeros((len(sets), self.amounts.shape[1]))
        if sets.shape[1] > self.size:
            return found
        if sets.shape[1] == 0:
            return found + self.amounts.sum(axis=0)
        if sets.shape[1] == 1:
            for piece in self.pieces(self.size):
                for k, amounts in enumerate(piece.amounts.T):
                    totals = np.bincount(piece.members.ravel(), amounts.repeat(self.size), n)
                    found[:, k] += totals[sets[:, 0]]
        elif sets.shape[1] == 2:
            sparse = self.is_sparse(n)
            for piece in self.pieces(self.size if sparse else n):
                holds = piece.incidence(n, sparse)
                for k, amounts in enumerate(piece.amounts.T):
                    pairs = holds.T @ (holds * amounts[:, None])
                    found[:, k] += (pairs.toarray() if sparse else pairs)[sets[:, 0], sets[:, 1]]
        else:
            for first in np.unique(sets[:, 0]):
                chosen, rows = sets[:, 0] == first, np.flatnonzero(self.members == first) // self.size
                found[chosen] = self[rows].sums(sets[chosen, 1:], n)
        return found

    def contained(self, coalitions: Array) -> Array:
        """The total amount of the rows that lie within each coalition. One AND tests 64 coalitions."""
        padded = np.pad(coalitions.T, ((0, 0), (0, -len(coalitions) % 64)))
        bits = np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64)
        worths = np.zeros((len(coalitions), self.amounts.shape[1]))
        for piece in self.pieces(len(coalitions)):
            within = np.full((len(piece.members), bits.shape[1]), ~np.uint64(0))
            for places in piece.members.T:
                within &= bits[places]
            live = within.any(axis=1)
            inside = np.unpackbits(within[live].view(np.uint8), axis=1, count=len(coalitions))
            worths += inside.astype(float).T @ piece.amounts[live]
        return worths


def layered(places: Array, counts: Array, amounts: Array) -> list[Layer]:
    """Sum rows that list the same players, in any order and any number of times.

    ``places`` holds each row's members in turn, and ``counts`` how many each row has.
    """
    starts = np.cumsum(counts) - counts
    by_size: dict[int, list[Layer]] = {}
    for count in np.unique(counts):
        rows = np.flatnonzero(counts == count)
        listed = np.lib.stride_tricks.sliding_window_view(places, count)[starts[rows]]
        listed.sort(axis=1)
        new = np.ones(listed.shape, dtype=bool)
        new[:, 1:] = listed[:, 1:] != listed[:, :-1]
        sizes = new.sum(axis=1)
        for size in np.unique(sizes):
            same = sizes == size
            members = listed[same][new[same]].reshape(same.sum(), size)
            by_size.setdefault(size, []).append(Layer(members, amounts[rows[same]]))
    return [_merged(by_size.pop(size)) for size in sorted(by_size)]


def _merged(parts: list[Layer]) -> Layer:
    members, amounts = np.vstack([p.members for p in parts]), np.vstack([p.amounts for p in parts])
    if not members.size:
        return Layer(members[:1], amounts.sum(axis=0, keepdims=True))
    which, keys = pd.factorize(members.view(f"S{members[0].nbytes}").ravel().astype(object))
    example = np.empty(len(keys), dtype=int)
    example[which] = np.arange(len(which))
    return Layer(members[example], np.column_stack([np.bincount(which, each) for each in amounts.T]))
