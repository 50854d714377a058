"""A valuation's contrasts as arrays, for the engines that know nothing else about it."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from coalval.coalitions import Array, Players, from_names
from coalval.errors import CoalvalError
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

    def at(self, coalitions: Array, evaluate: Evaluator) -> tuple[Array, Array]:
        """Each contrast around each coalition (coalitions × cells × criteria), and whether its condition
        holds there (coalitions × cells). A contrast is 0, and costs nothing, where it does not."""
        if self._d_value and evaluate.game.own_marginals:
            sides = np.stack([np.ones_like(coalitions), coalitions, ~coalitions], axis=2)[..., None]
            figures = (evaluate.marginals(coalitions)[:, :, None] * sides).reshape(
                len(coalitions), len(self.cells), -1
            )
            return figures, np.ones(figures.shape[:2], dtype=bool)
        around = coalitions[:, None, :]
        broken: Any = ((self.given_in & ~around) | (self.given_out & around)).any(axis=2)
        holds = ~broken[:, self.condition]
        wanted = np.zeros((len(coalitions), len(self.add)), dtype=bool)
        for k, each in enumerate(broken.T):
            wanted[np.ix_(~each, np.unique(self.move[self.condition == k]))] = True
        row, move = np.nonzero(wanted)
        found = evaluate((coalitions[row] & ~self.drop[move]) | self.add[move]) if len(row) else None
        worths = np.zeros((*wanted.shape, max(len(evaluate.game.criteria), 1)))
        if found is not None:
            worths[row, move] = found
        return np.einsum("sctm,ct->scm", worths[:, self.move], self.sign) * holds[..., None], holds

    def columns(self, figures: Array) -> dict[str, Array]:
        """Arrange figures (... × cells × criteria) as columns (... × rows × criteria); NaN where not asked."""
        shape = (*figures.shape[:-2], len(self.rows), figures.shape[-1])
        columns = {name: np.full(shape, np.nan) for name in dict.fromkeys(name for _, name in self.cells)}
        for cell, (row, name) in enumerate(self.cells):
            columns[name][..., self.rows[row], :] = figures[..., cell, :]
        return columns
