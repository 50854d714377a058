"""Graphs whose nodes are players, and the connected parts of coalitions."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from coalval.coalitions import Array, Players
from coalval.errors import CoalvalError

_CELLS = 1 << 21


def as_graph(graph: Any, role: str) -> Any:
    """A directed copy of a networkx graph. An undirected edge goes both ways."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise CoalvalError(
            f"{role} must be a networkx graph whose nodes are player names, such as "
            f"nx.{'Di' * (role == 'requires')}Graph([('a', 'b')]); not a {type(graph).__name__}."
        )
    return nx.DiGraph(graph)


def edge_places(graph: Any, players: Players, role: str) -> Array:
    """The positions of the players at the ends of each edge (edges × 2)."""
    from coalval.reading.columns import find_name, folded

    place: dict[Hashable, int] = {name: i for i, name in enumerate(players)}
    source, header = graph.graph.get("source", f"the {role} graph"), graph.graph.get("header", ())
    if header and {folded(name) for name in header} <= {folded(name) for name in players}:
        raise CoalvalError(
            f"The first line of {source} names the players {header[0]} and {header[1]}. "
            "Put a header above it, such as from,to."
        )
    try:
        at = {node: place[node if node in place else find_name(node, players, "player")] for node in graph}
    except CoalvalError as error:
        raise CoalvalError(f"In {source}: {error}") from None
    return np.array([(at[a], at[b]) for a, b in graph.edges], dtype=np.int64).reshape(-1, 2)


def connected_parts(coalitions: Array, edges: Array) -> tuple[Array, Array]:
    """Number the connected parts of all the coalitions together.

    Returns the part of each member, in the order of ``np.nonzero``, and the row that each part lies in.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.nonzero(coalitions)[0]
    if not len(rows):
        return rows, rows
    node = (np.cumsum(coalitions, dtype=np.int32) - 1).reshape(coalitions.shape)
    first, second = edges[edges[:, 0] < edges[:, 1]].T
    row, edge = np.nonzero(coalitions[:, first] & coalitions[:, second])
    ends = (node[row, first[edge]], node[row, second[edge]])
    count, part = connected_components(coo_array((np.ones(len(row)), ends), (len(rows),) * 2), directed=False)
    owner = np.empty(count, dtype=int)
    owner[part] = rows
    return part, owner


def is_connected(coalitions: Array, edges: Array) -> Array:
    """Whether each coalition is one piece. A search spreads from its first member, 64 coalitions to a word."""
    count, n = coalitions.shape
    padded = np.zeros((n, -(-count // 64) * 64), dtype=bool)
    padded[:, :count] = coalitions.T
    members = np.packbits(padded, axis=1).view(np.uint64)
    reached = members.copy()
    reached[1:] &= ~np.bitwise_or.accumulate(members)[:-1]
    edges = np.vstack([edges, np.column_stack([np.arange(n)] * 2)])
    edges = edges[np.argsort(edges[:, 0])]
    starts = np.searchsorted(edges[:, 0], np.arange(n))
    while ((spread := members & np.bitwise_or.reduceat(reached[edges[:, 1]], starts)) != reached).any():
        reached = spread
    return np.unpackbits(np.bitwise_or.reduce(members ^ reached).view(np.uint8), count=count) == 0


def in_batches(coalitions: Array, edges: int) -> list[Array]:
    """Split coalitions so that a cell for each player and edge takes little memory."""
    step = max(1, _CELLS // (coalitions.shape[1] + edges))
    return np.split(coalitions, range(step, len(coalitions), step))


def both_ways(edges: Array) -> Array:
    """Each edge once in each direction."""
    return np.unique(np.vstack([edges, edges[:, ::-1]]), axis=0)
