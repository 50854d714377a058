"""A prior conditioned on the coalitions that graphs allow (section 6.1)."""

from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np

from coalval.coalitions import Array, Players
from coalval.constraints.graphs import as_graph, both_ways, edge_places
from coalval.constraints.rules import Rules, as_mask, as_rows
from coalval.constraints.search import joint_changes, repaired_changes, settled
from coalval.errors import listing, unknown
from coalval.prior import Prior
from coalval.priors.parse import as_prior
lazy from coalval.constraints.conditioned import Conditioned

_READINGS = {
    "all": "All moves count, even those into a forbidden coalition (moves: all).",
    "feasible": "A move into a forbidden coalition counts as zero (moves: feasible).",
}


class Constrained(Prior):
    """``base``, given that the coalition is allowed. The graphs are networkx's, with players as nodes.

    Parameters
    ----------
    base : Prior, str or None
        None leaves it to the function that is called, which for ``cv.value`` means Shapley's.
    conflicts : graph, optional
        The two ends of an edge are never both in.
    requires : directed graph, optional
        With an edge a → b, a is in only if b is. An undirected edge goes both ways.
    connected : graph, optional
        The members must form one piece of it. A player that it leaves out can only be in alone.
    moves : {"all", "feasible"}
        Whether a move into a forbidden coalition is evaluated, or counts as zero and is never evaluated.
    """

    constrains = True

    def __init__(
        self,
        base: Prior | str | None,
        *,
        conflicts: Any = None,
        requires: Any = None,
        connected: Any = None,
        moves: str = "all",
    ) -> None:
        if moves not in tuple(_READINGS):
            raise unknown("reading of moves", moves, _READINGS)
        given = {"conflicts": conflicts, "requires": requires, "connected": connected}
        self._graphs = {role: as_graph(graph, role) for role, graph in given.items() if graph is not None}
        self.base, self.moves = as_prior("shapley" if base is None else base), moves
        self.default_base = base is None
        self._rules: dict[Players, Rules] = {}
        self._own: dict[Players, Conditioned] = {}

    def on(self, base: Prior | str) -> Constrained:
        """The same constraints on another base."""
        other = copy(self)
        other.base = self.base.on(base) if isinstance(self.base, Constrained) else as_prior(base)
        other.default_base, other._own = False, {}
        return other

    def rules(self, players: Players) -> Rules:
        """The constraints among these players. Nodes that are not players are refused."""
        if players not in self._rules:
            edges = {role: edge_places(graph, players, role) for role, graph in self._graphs.items()}
            none = np.empty((0, 2), dtype=np.int64)
            if (links := edges.get("connected")) is not None:
                links = both_ways(links[links[:, 0] != links[:, 1]])
            conflicts, requires = both_ways(edges.get("conflicts", none)), edges.get("requires", none)
            self._rules[players] = Rules(len(players), conflicts, requires, links)
        return self._rules[players]

    def conditioned(self, rules: Rules, players: Players) -> Conditioned:
        joined = self.rules(players).joined(rules)
        return (
            super().conditioned(rules, players) if joined is None else self.base.conditioned(joined, players)
        )

    def _among(self, players: Players) -> Conditioned:
        if players not in self._own:
            self._own[players] = self.base.conditioned(self.rules(players), players)
        return self._own[players]

    def log_weight(self, coalitions: Array, players: Players) -> Array:
        return np.where(
            self.rules(players).allows(coalitions), self.base.log_weight(coalitions, players), -np.inf
        )

    def log_odds(self, coalitions: Array, players: Players) -> Array:
        free, blocked = self.rules(players).may_change(coalitions), np.where(coalitions, np.inf, -np.inf)
        return np.where(free, self.base.log_odds(coalitions, players), blocked)

    def draw(self, count: int, players: Players, rng: np.random.Generator) -> Array:
        return self._among(players).source.draw(count, rng)

    def log_total(self, players: Players) -> float:
        own = self._among(players)
        total = None if own.exact is None else own.source.log_total
        return super().log_total(players) if total is None else total

    def support(self, players: Players) -> Array | None:
        return self._checked(self._among(players).few, players)

    def longer_support(self, players: Players, most: int) -> Array | None:
        return self._checked(self._among(players).listed(most), players)

    def _checked(self, support: Array | None, players: Players) -> Array | None:
        if support is not None and not len(support):
            raise self._among(players).nothing_left()
        return support

    @property
    def feasible_moves(self) -> bool:
        return self.moves == "feasible" or self.base.feasible_moves

    def reachable(self, coalitions: Array, players: Players) -> Array:
        found = self.base.reachable(coalitions, players)
        return found & self.rules(players).allows(coalitions) if self.moves == "feasible" else found

    def settle(self, wanted: Iterable[int], players: Players) -> Array:
        """An allowed coalition: each wanted position in turn, with the players that it requires and that
        connect it, unless they clash with those taken before."""
        return as_rows([settled(self._among(players).rules, map(int, wanted))], len(players))[0]

    def repairs(self, coalition: Array, players: Players) -> Array:
        rules = self._among(players).rules
        blocked = np.flatnonzero(~rules.may_change(coalition[None])[0]).tolist()
        return as_rows(sorted(set(repaired_changes(rules, as_mask(coalition), blocked))), len(players))

    def joint_changes(self, players: Players) -> Array:
        return as_rows(joint_changes(self._among(players).rules), len(players))

    def notes(self, players: Players) -> tuple[str, ...]:
        rules = self.rules(players)
        kinds = {"conflicts": "conflicts", "requires": "prerequisites", "connected": "connectedness"}
        notes = [
            f"Constraints: {listing(kinds[role] for role in self._graphs) or 'none'}. {_READINGS[self.moves]}"
        ]
        if rules.links is not None and (alone := [p for i, p in enumerate(players) if not rules.linked[i]]):
            notes.append(f"Linked to nobody, and so only ever in alone: {listing(alone)}.")
        return (*self.base.notes(players), *notes)

    def __repr__(self) -> str:
        return f"Constrained({self.base})"
