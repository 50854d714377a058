"""Exact sums and draws over the allowed coalitions, by dynamic programming.

Players are decided one by one. Decisions that leave the same choices to the undecided players share a node
(the frontier method for decision diagrams), so chains, trees, cycles and narrow grids need few nodes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coalval.coalitions import Array
from coalval.constraints.rules import Rules

_MOST_NODES, _MOST_CELLS = 150_000, 40_000_000

# Who must yet join, who must not, each connected part's undecided neighbours, and whether parts are several.
type State = tuple[int, int, frozenset[int], bool]


def _orders(rules: Rules) -> Iterator[list[int]]:
    """Orders that keep few decided players next to undecided ones: one for trees, and one for bands."""
    if not len(rules.edges):
        yield list(range(rules.n))
        return
    import networkx as nx

    graph = nx.empty_graph(rules.n)
    graph.add_edges_from(rules.edges.tolist())
    banded, deep = list(nx.utils.cuthill_mckee_ordering(graph)), []
    seen: set[int] = set()
    for root in (player for player in banded if player not in seen):
        tree, sizes, stack = nx.dfs_tree(graph, root), dict[int, int](), [root]
        for player in nx.dfs_postorder_nodes(tree, root):
            sizes[player] = 1 + sum(sizes[child] for child in tree[player])
        while stack:
            deep.append(stack.pop())
            stack += sorted(tree[deep[-1]], key=sizes.__getitem__, reverse=True)
        seen.update(tree)

    def widest(order: list[int]) -> int:
        ends = np.sort(np.argsort(order)[rules.edges], axis=1)
        last = np.arange(rules.n)
        np.maximum.at(last, ends[:, 0], ends[:, 1])
        return int((1 - np.bincount(last, minlength=rules.n)).cumsum().max())

    yield from sorted([deep, banded], key=widest)


def _decided(rules: Rules, state: State, player: int, joins: bool, rest: int) -> State | None:
    """The state after one decision, or None if no allowed coalition follows. ``rest`` are still undecided."""
    (inside, outside, borders, several), own = state, 1 << player
    if joins:
        inside, outside = inside | rules.needs[player], outside | rules.bans[player]
    else:
        outside |= rules.dependents[player]
    if inside & outside & (rest | own):
        return None
    if rules.links is not None:
        if joins:
            merged = rules.linked[player]
            for border in borders:
                merged |= border if border & own else 0
            apart = [border for border in borders if not border & own]
            borders, several = frozenset([*apart, merged]), bool(apart)
        open_to = rest & ~outside
        borders = frozenset(border & open_to for border in borders)
        if 0 in borders:  # A part can grow no more, so it must be the whole coalition.
            return None if several or inside & rest else (0, rest, frozenset(), False)
    return inside & rest, outside & rest, borders, several


@dataclass(frozen=True, eq=False)
class Diagram:
    """For each player in ``order``, the node (or −1) that each node leads to without and with it."""

    order: list[int]
    layers: list[Array]

    @classmethod
    def of(cls, rules: Rules) -> Diagram | None:
        """The diagram of the rules, unless it would be too large."""
        for order in _orders(rules):
            states: dict[State, int] = {(0, 0, frozenset(), False): 0}
            layers, rest, nodes, cells = [], (1 << rules.n) - 1, 0, 0
            for player in order:
                nodes, cells = nodes + len(states), cells + len(states) * rest.bit_count()
                if nodes + len(states) * rest.bit_count() // 2 > _MOST_NODES or cells > _MOST_CELLS:
                    break
                rest ^= 1 << player
                after = [
                    _decided(rules, state, player, joins, rest) for state in states for joins in (False, True)
                ]
                states = {}
                layer = [-1 if state is None else states.setdefault(state, len(states)) for state in after]
                layers.append(np.array(layer).reshape(-1, 2))
            else:
                return cls(order, layers)
        return None


class Sums:
    """The weight of all the ways on from each node, by how many more players join.

    ``sides`` holds each player's log weight when out and when in (players × 2).
    """

    def __init__(self, diagram: Diagram, sides: Array) -> None:
        self._diagram, self._sides = diagram, sides
        # The last row of each table is for node −1.
        tables = [np.append(np.zeros(diagram.layers[-1].max() + 1), -np.inf)[:, None]]
        for player, layer in zip(diagram.order[::-1], diagram.layers[::-1], strict=True):
            table = np.full((len(layer) + 1, tables[-1].shape[1] + 1), -np.inf)
            table[:-1, :-1] = tables[-1][layer[:, 0]] + sides[player, 0]
            np.logaddexp(table[:-1, 1:], tables[-1][layer[:, 1]] + sides[player, 1], out=table[:-1, 1:])
            tables.append(table)
        self._tables = tables[::-1]
        self.by_size: Array = tables[-1][0]

    def draw(self, sizes: Array, rng: np.random.Generator) -> Array:
        """An allowed coalition of each given size."""
        drawn = np.zeros((len(sizes), len(self._sides)), dtype=bool)
        node, left = np.zeros(len(sizes), dtype=int), sizes.copy()
        for k, (player, layer) in enumerate(zip(self._diagram.order, self._diagram.layers, strict=True)):
            joining = self._tables[k + 1][layer[node, 1], left - 1] + self._sides[player, 1]
            chance = np.exp(np.where(left > 0, joining, -np.inf) - self._tables[k][node, left])
            drawn[:, player] = joins = rng.random(len(sizes)) < chance
            node, left = layer[node, joins.astype(int)], left - joins
        return drawn
