"""Myerson's (1977) game, in which only players who are linked can work together."""

from typing import Any

import numpy as np

from coalval.coalitions import Array
from coalval.constraints.graphs import as_graph, both_ways, connected_parts, edge_places, in_batches
from coalval.engines.exact import require_worths
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.running.evaluator import Evaluator
from coalval.running.run import Run


class MyersonGame(Game):
    """A coalition's worth is the sum of the worths of its connected parts in a networkx graph.

    Under the Shapley prior the value is Myerson's. A player that the graph leaves out is linked to nobody. If
    the empty coalition has a worth, that counts once and each part adds what it makes beyond it. ``game`` is
    asked only about connected coalitions.
    """

    def __init__(self, game: Game, graph: Any) -> None:
        if not isinstance(game, Game):
            raise CoalvalError(f"MyersonGame needs a Game and then a graph, not a {type(game).__name__}.")
        require_worths(game)
        super().__init__(game.players, game.criteria)
        self.game, self._evaluate = game, Evaluator(game, Run())
        self._links = both_ways(edge_places(as_graph(graph, "Myerson"), game.players, "Myerson"))
        self.auto_players, self.max_players = min(game.auto_players, 20), min(game.max_players, 24)
        self.self_contained, self.noisy, self.cheap = game.self_contained, game.noisy, game.cheap
        self.player_noun, self.coalition_noun = game.player_noun, game.coalition_noun
        self.notes = (*game.notes, "Myerson's game: a coalition's worth is summed over its connected parts.")

    def evaluate(self, coalitions: Array) -> Array:
        batches = in_batches(coalitions, len(self._links) + len(self.players) ** 2 // 16)
        return np.vstack([self._summed(batch) for batch in batches])

    def identity(self) -> object:
        return {"game": self.game.identity(), "links": self._links}

    def _summed(self, coalitions: Array) -> Array:
        part, owner = connected_parts(coalitions, self._links)
        parts = np.zeros((len(owner) + 1, len(self.players)), dtype=bool)
        parts[part, np.nonzero(coalitions)[1]] = True
        found = self._evaluate(parts)
        self.criteria = self.game.criteria
        # A noisy game's empty coalition is drawn anew for each, so that the errors stay independent.
        empty = self._evaluate(np.zeros_like(coalitions)) if self.noisy else found[[-1] * len(coalitions)]
        worths = empty.copy()
        np.add.at(worths, owner, found[:-1] - empty[owner])
        return worths
