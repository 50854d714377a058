"""A valuation's contrasts as arrays, for the engines that know nothing else about it."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from coalval.coalitions import Array, Players, distinct, from_names, to_index, with_neighbours
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.prior import Prior
from coalval.running.evaluator import Evaluator
from coalval.valuation import DValue, Valuation


def _numbered(keys: Iterable[Hashable]) -> dict:
    return {key: number for number, key in enumerate(dict.fromkeys(keys))}


class Contrasts:
    """The cells of a valuation, with each distinct move and condition listed once.

    Attributes
    ----------
    add, drop : boolean arrays (moves × players)
        The move from S to S ∖ drop ∪ add.
    given_in, given_out : boolean arrays (conditions × players)
    condition : integer array (cells)
    move, sign : arrays (cells × terms)
        Shorter contrasts are padded with terms of sign 0.
    """

    def __init__(self, valuation: Valuation, players: Players) -> None:
        table = valuation.contrasts(players)
        if not table:
            raise CoalvalError(f"{type(valuation).__name__} asks for nothing about these players.")
        self.cells, self._d_value = list(table), type(valuation) is DValue
        self.rows = _numbered(row for row, _ in table)
        moves = _numbered((tuple(t.add), tuple(t.drop)) for each in table.values() for t in each.terms)
        givens = [(tuple(each.given_in), tuple(each.given_out)) for each in table.values()]
        conditions = _numbered(givens)
        self.add, self.drop = (from_names(side, players) for side in zip(*moves, strict=True))
        self.drop &= ~self.add
        self.given_in, self.given_out = (from_names(side, players) for side in zip(*conditions, strict=True))
        self.condition = np.array([conditions[given] for given in givens])
        self.sign = np.zeros((len(table), max(len(each.terms) for each in table.values())))
        self.move = np.zeros(self.sign.shape, dtype=int)
        for cell, contrast in enumerate(table.values()):
            for k, term in enumerate(contrast.terms):
                self.sign[cell, k], self.move[cell, k] = term.sign, moves[tuple(term.add), tuple(term.drop)]
            self.move[cell, len(contrast.terms) :] = self.move[cell, 0]

    @property
    def batch_size(self) -> int:
        """How many coalitions ``at`` can take within a few tens of megabytes."""
        return max(1, (1 << 24) // (len(self.cells) * (self.add.shape[1] + 64)))

    @property
    def neighbours(self) -> int:
        """At most how many different coalitions the moves lead to from any one."""
        moved = distinct(self.add | self.drop)[0]
        if moved.sum(axis=1).max() > 2:
            return len(self.add)
        return min(len(self.add), 1 + moved.any(axis=0).sum() + (moved.sum(axis=1) == 2).sum())

    def terms(self, order: Array) -> tuple[list[Array], Array]:
        """Each distinct term's add, drop, given in and given out, as table indices with the players in this
        order; and which of them each cell's terms are."""
        count, sides = len(self.given_in), (self.add, self.drop, self.given_in, self.given_out)
        codes, which = np.unique(self.move * count + self.condition[:, None], return_inverse=True)
        places = np.repeat(np.divmod(codes, count), 2, axis=0)
        found = [to_index(side[:, order])[at] for side, at in zip(sides, places, strict=True)]
        return found, which.reshape(self.move.shape)

    def combine(self, means: Array, level: Array) -> Array:
        """Each cell's figure, from its terms' means (cells × terms × criteria) less a level."""
        return np.einsum("ctm,ct->cm", means, self.sign) + np.outer(self.sign.sum(axis=1), level)

    def uses_marginals(self, game: Game, prior: Prior) -> bool:
        """Whether to ask the game for its marginals, which look at every neighbour, forbidden or not."""
        harmless = game.self_contained or not prior.feasible_moves
        if game.direct and not harmless:
            raise CoalvalError(
                f"The criterion {game.direct[0]} makes this game evaluate every move, which feasible moves "
                "forbid. Value it on its own, or count all moves."
            )
        return self._d_value and game.own_marginals and harmless

    def visited(self, coalitions: Array, prior: Prior, players: Players) -> tuple[Array, Array, Array]:
        """Whether each cell's condition holds at each coalition, which moves those cells need there,
        and where each of these moves ends. A move that the prior forbids ends where it began."""
        around = coalitions[:, None, :]
        broken: Any = ((self.given_in & ~around) | (self.given_out & around)).any(axis=2)
        wanted = np.zeros((len(coalitions), len(self.add)), dtype=bool)
        for k, each in enumerate(broken.T):
            wanted[np.ix_(~each, np.unique(self.move[self.condition == k]))] = True
        row, move = np.nonzero(wanted)
        ends = (coalitions[row] & ~self.drop[move]) | self.add[move]
        if prior.feasible_moves:
            moved = np.flatnonzero((ends != coalitions[row]).any(axis=1))
            blocked = moved[~prior.reachable(ends[moved], players)]
            ends[blocked] = coalitions[row[blocked]]
        return ~broken[:, self.condition], wanted, ends

    def at(self, coalitions: Array, evaluate: Evaluator, prior: Prior) -> tuple[Array, Array]:
        """Each contrast around each coalition (coalitions × cells × criteria), and whether its condition
        holds there (coalitions × cells). A contrast is 0, and costs nothing, where it does not."""
        game = evaluate.game
        if self.uses_marginals(game, prior):
            sides = np.stack([np.ones_like(coalitions), coalitions, ~coalitions], axis=2)[..., None]
            if prior.feasible_moves:
                reached = prior.reachable(with_neighbours(coalitions), game.players)
                sides &= reached.reshape(len(coalitions), -1, 1, 1)[:, 1:]
            figures = (evaluate.marginals(coalitions)[:, :, None] * sides).reshape(
                len(coalitions), len(self.cells), -1
            )
            return figures, np.ones(figures.shape[:2], dtype=bool)
        holds, wanted, ends = self.visited(coalitions, prior, game.players)
        found = evaluate(ends, np.nonzero(wanted)[0]) if len(ends) else None
        worths = np.zeros((*wanted.shape, max(len(game.criteria), 1)))
        if found is not None:
            worths[wanted] = found
        return np.einsum("sctm,ct->scm", worths[:, self.move], self.sign) * holds[..., None], holds

    def columns(self, figures: Array) -> dict[str, Array]:
        """Arrange figures (... × cells × criteria) as columns (... × rows × criteria); NaN where not asked."""
        shape = (*figures.shape[:-2], len(self.rows), figures.shape[-1])
        columns = {name: np.full(shape, np.nan) for name in dict.fromkeys(name for _, name in self.cells)}
        for cell, (row, name) in enumerate(self.cells):
            columns[name][..., self.rows[row], :] = figures[..., cell, :]
        return columns
