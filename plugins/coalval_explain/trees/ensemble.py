"""A sum of trees, and its features' exact values against a background sample.

Against one background row a leaf is a rule. It *needs* the players on which only the explained row passes the
tests on its path, and *bans* those on which only the background row does. If both rows fail on one player,
no coalition reaches the leaf.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import coalval as cv
from coalval import Array
from coalval_explain.trees.nodes import depths

# Tables cost time for every leaf, and a walk only for the leaves that a pair of rows can reach.
MOST_TABLED_NODES = 2048
MOST_TABLED_PLAYERS = 16
TABLED_ROWS, WALKED_ROWS = 1024, 256


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees whose leaves, with ``base``, add up to a model's outputs.

    ``leaves`` (nodes × width) holds what each leaf adds to the outputs from its tree's ``first_output`` on.
    ``bits`` holds the sets of categories. See ``nodes.NODE``.
    """

    nodes: Array
    roots: Array
    leaves: Array
    first_output: Array
    base: Array
    columns: int
    encoder: Callable[[Any], Array]
    bits: Array = field(default_factory=lambda: np.zeros(0, np.uint32))

    def encode(self, data: Any) -> Array:
        """A DataFrame or array as the numbers that the model's library compares with its thresholds."""
        try:
            return self._matrix(self.encoder(data))
        except cv.CoalvalError:
            raise
        except (TypeError, ValueError) as error:
            raise cv.CoalvalError(
                f"The model cannot read these rows. Give it columns like those it was fitted on. {error}"
            ) from error

    def predict(self, x: Array) -> Array:
        """The outputs (rows × outputs) for encoded rows."""
        from coalval_explain.trees.routing import add_leaves

        x = self._matrix(x)
        outputs = np.tile(self.base.astype(float), (len(x), 1))
        add_leaves(self.nodes, self.bits, self.leaves, self.roots, self.first_output, x, outputs)
        return outputs

    def values(self, x: Array, background: Array, weights: Array, groups: Array, run: cv.Run) -> Array:
        """Weighted sums of each row's size profile, as an array (weightings × rows × players × outputs).

        ``x`` and ``background`` are encoded rows, ``weights`` (weightings × players) weighs the sizes
        0..n−1, and ``groups`` gives each column's player.
        """
        from coalval_explain.trees.tables import add_by_tables, scratch
        from coalval_explain.trees.walk import add_by_walking

        x, background = self._matrix(x), self._matrix(background)
        weights, groups = np.asarray(weights, float), np.array(groups, np.int64)
        players = weights.shape[1]
        if groups.shape != (self.columns,) or groups.min() < 0 or groups.max() >= players:
            raise cv.CoalvalError(f"Each of the {self.columns} columns needs a player, 0 to {players - 1}.")
        if not len(background):
            raise cv.CoalvalError("The background has no rows. Give it at least one.")
        depth = depths(self.nodes, self.roots)
        on_path = np.minimum(depth, players)
        sizes = np.diff(self.roots, append=len(self.nodes))
        tabled = (on_path <= MOST_TABLED_PLAYERS) & (sizes <= MOST_TABLED_NODES)
        needed, banned = _rule_weights(weights / len(background), int(on_path.max(initial=1)))
        model = (self.nodes, self.bits, self.leaves, groups, needed, banned)
        deepest = int(depth.max(initial=0))
        step = TABLED_ROWS if tabled.all() else WALKED_ROWS
        values = np.empty((len(weights), len(x), players, len(self.base)))

        def fill(start: int) -> int:
            rows = x[start : start + step]
            sums = np.zeros((players, len(weights), len(self.base), len(rows)))
            if (trees := tabled & (depth > 0)).any():
                both = np.ascontiguousarray(np.vstack([rows, background]).T)
                room = scratch(deepest, len(needed) - 1, len(weights), len(rows), both.shape[1])
                add_by_tables(*model, self.roots[trees], self.first_output[trees], both, sums, room)
            if (trees := ~tabled).any():
                chosen = (self.roots[trees], self.first_output[trees], int(sizes.max()))
                add_by_walking(*model, deepest, *chosen, rows, background, sums)
            values[:, start : start + step] = sums.transpose(1, 3, 0, 2)
            return len(rows)

        with run.bar("Explaining rows", len(x)) as advance:
            for done in run.local.map(fill, range(0, len(x), step), threads=True):
                advance(done)
        return values

    def _matrix(self, x: Array) -> Array:
        """The kernels check no bounds, and are compiled for one kind of array."""
        x = np.require(x, float, ["C", "W", "E"])
        if x.ndim != 2 or x.shape[1] != self.columns:
            raise cv.CoalvalError(f"The model takes rows of {self.columns} columns, not shape {x.shape}.")
        return x


def _rule_weights(weights: Array, most: int) -> tuple[Array, Array]:
    """What a rule of worth 1 gives each player that it needs, and each that it bans.

    Both are arrays (players needed × players banned × weightings), for rules of up to ``most`` players.
    """
    n, most = weights.shape[1], max(most, 1)
    log_binomials = cv.coalitions.log_binomials
    free, others = log_binomials(n - most), log_binomials(n - 1)
    # chance[a, b] is the weighted chance that a coalition of the others has a given players and lacks b more.
    chance = np.zeros((most + 1, most + 1, len(weights)))
    for a in range(most):
        sizes = slice(a, a + len(free))
        chance[a, most - 1 - a] = weights[:, sizes] @ np.exp(free - others[sizes])
    for named in range(most - 1, 0, -1):
        has = np.arange(named)
        lacks = named - 1 - has
        chance[has, lacks] = chance[has + 1, lacks] + chance[has, lacks + 1]
    return np.roll(chance, 1, axis=0), -np.roll(chance, 1, axis=1)
