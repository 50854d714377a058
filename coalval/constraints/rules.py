"""Conflicts, prerequisites and connectedness among numbered players.

The searches here and beside this file hold a set of players as an integer whose bit i is player i.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

import numpy as np

from coalval.coalitions import Array
from coalval.constraints.graphs import in_batches, is_connected


def bits(mask: int) -> Iterator[int]:
    """The players in a set."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def union(masks: Sequence[int], mask: int) -> int:
    """The union of the sets that belong to the players in ``mask``."""
    return reduce(or_, (masks[i] for i in bits(mask)), 0)


def as_mask(coalition: Array) -> int:
    """A row of booleans as a set."""
    return int.from_bytes(np.packbits(coalition, bitorder="little").tobytes(), "little")


def as_rows(masks: Iterable[int], n: int) -> Array:
    """Sets as a boolean matrix."""
    width = -(-n // 8)
    octets = np.frombuffer(b"".join(mask.to_bytes(width, "little") for mask in masks), dtype=np.uint8)
    return np.unpackbits(octets.reshape(-1, width), axis=1, count=n, bitorder="little").view(bool)


def _neighbours(edges: Array, n: int) -> list[int]:
    masks = [0] * n
    for a, b in edges.tolist():
        masks[a] |= 1 << b
    return masks


def _reach(arcs: Array, n: int) -> list[int]:
    """Each player with all whom the arcs lead to from it."""
    masks = [1 << i for i in range(n)]
    if len(arcs):
        import networkx as nx

        cycles = nx.condensation(nx.DiGraph(arcs.tolist()))
        for cycle in reversed(list(nx.topological_sort(cycles))):
            members = cycles.nodes[cycle]["members"]
            onward = [min(cycles.nodes[each]["members"]) for each in cycles[cycle]]
            reached = reduce(or_, (masks[i] for i in (*members, *onward)))
            for i in members:
                masks[i] = reached
    return masks


def _no_edges() -> Array:
    return np.empty((0, 2), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Rules:
    """Edges are pairs of positions. ``conflicts`` and ``links`` list each both ways, and ``links`` is None if
    coalitions need not be connected. The empty coalition is always allowed."""

    n: int
    conflicts: Array = field(default_factory=_no_edges)
    requires: Array = field(default_factory=_no_edges)
    links: Array | None = None

    @cached_property
    def edges(self) -> Array:
        """The edges of every kind."""
        return np.vstack([self.conflicts, self.requires, _no_edges() if self.links is None else self.links])

    @cached_property
    def needs(self) -> list[int]:
        """Who must be in if each player is, itself included."""
        return _reach(self.requires, self.n)

    @cached_property
    def dependents(self) -> list[int]:
        """Who must be out if each player is, itself included."""
        return _reach(self.requires[:, ::-1], self.n)

    @cached_property
    def bans(self) -> list[int]:
        """Who must be out if each player is in."""
        direct = [union(self.dependents, rivals) for rivals in _neighbours(self.conflicts, self.n)]
        quarrelsome = sum(1 << i for i, each in enumerate(direct) if each)
        return [union(direct, needed & quarrelsome) for needed in self.needs]

    @cached_property
    def linked(self) -> list[int]:
        """Each player's neighbours in the graph that coalitions must be connected in."""
        return _neighbours(_no_edges() if self.links is None else self.links, self.n)

    def allows(self, coalitions: Array) -> Array:
        """Whether each coalition keeps every rule."""
        return np.concatenate([self._allows(batch) for batch in in_batches(coalitions, len(self.edges))])

    def _allows(self, coalitions: Array) -> Array:
        (a, b), (user, needed), by_player = self.conflicts.T, self.requires.T, coalitions.T.copy()
        broken = (by_player[a] & by_player[b]).any(axis=0) | (by_player[user] > by_player[needed]).any(axis=0)
        if self.links is not None:
            broken |= ~is_connected(coalitions, self.links)
        return ~broken

    def may_change(self, coalitions: Array) -> Array:
        """Whether each allowed coalition stays allowed if each player alone joins or leaves."""

        def touched(edges: Array, by: Array) -> Array:
            row, edge = np.nonzero(by[:, edges[:, 1]])
            found = np.zeros_like(coalitions)
            found[row, edges[edge, 0]] = True
            return found

        arcs = self.requires[self.requires[:, 0] != self.requires[:, 1]]
        joins = ~(touched(self.conflicts, coalitions) | touched(arcs, ~coalitions))
        joins[:, self.conflicts[self.conflicts[:, 0] == self.conflicts[:, 1], 0]] = False
        leaves = coalitions & ~touched(arcs[:, ::-1], coalitions)
        if self.links is not None:
            joins &= touched(self.links, coalitions) | ~coalitions.any(axis=1, keepdims=True)
            row, player = np.nonzero(leaves)
            leaves[row, player] = self.allows(coalitions[row] & (np.arange(self.n) != player[:, None]))
        return np.where(coalitions, leaves, joins)

    def joined(self, other: Rules) -> Rules | None:
        """Both sets of rules as one, unless each has its own graph to be connected in."""
        if self.links is not None and other.links is not None:
            return None
        conflicts, requires = np.vstack([self.conflicts, other.conflicts]), [self.requires, other.requires]
        return Rules(
            self.n, conflicts, np.vstack(requires), other.links if self.links is None else self.links
        )
