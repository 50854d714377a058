"""A game whose worths are all known."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from coalval.coalitions import Array, Players, as_players, describe, from_index, from_names, members, to_index
from coalval.engines.exact import BLOCK
from coalval.errors import CoalvalError
from coalval.game import Blocks, Game
from coalval.games.worths import as_numbers, criteria_names, worth_rows
from coalval.running.batches import require_finite
from coalval.running.run import Run

_MOST_LISTED = 26


class TableGame(Game):
    """A game given by the worth of every coalition.

    Parameters
    ----------
    values : array or mapping
        2ⁿ worths (or 2ⁿ × criteria), bit i of the index being player i; a float array is used in place,
        not copied. Or a mapping from coalitions to a worth, or to a mapping of criteria; there the empty
        coalition may be left out, and is then worth 0.
    players, criteria : names, optional
        By default they come from the mapping; an array's players are numbered from 0.
    """

    auto_players = Game.max_players
    self_contained = True

    def __init__(
        self,
        values: Any,
        players: int | Iterable[Hashable] | None = None,
        criteria: Iterable[str] | None = None,
    ) -> None:
        if isinstance(values, Mapping):
            if players is None:
                players = dict.fromkeys(name for coalition in values for name in members(coalition))
            players = as_players(players)
            worths, criteria = worth_rows(list(values.values()), criteria)
            values, self.notes = _arranged(from_names(values, players), worths, players, fill=False)
        self.values = as_numbers(values)
        n = len(self.values).bit_length() - 1
        if n < 1 or len(self.values) != 1 << n:
            raise CoalvalError(f"A table needs 2ⁿ worths for n players; this one has {len(self.values):,}.")
        super().__init__(n if players is None else players, criteria_names(self.values, criteria))
        if len(self.players) != n:
            raise CoalvalError(f"{1 << n:,} worths suit {n} players, but {len(self.players)} are named.")
        for start in range(0, 1 << n, BLOCK):
            require_finite(self.values[start : start + BLOCK], partial(_coalition, n, start), self)

    @classmethod
    def from_rows(
        cls,
        coalitions: Array,
        worths: Array,
        players: Players,
        criteria: Iterable[str],
        *,
        fill: bool = False,
    ) -> TableGame:
        """The game of a boolean matrix and its worths. With ``fill``, coalitions left out are worth 0."""
        table, notes = _arranged(coalitions, worths, players, fill)
        game = cls(table, players, criteria)
        game.notes = notes
        return game

    def evaluate(self, coalitions: Array) -> Array:
        return self.values[to_index(coalitions)]

    def identity(self) -> object:
        return {"values": self.values, "players": self.players, "criteria": self.criteria}

    def blocks(self, run: Run) -> Blocks:
        slices: Iterator[Array] = (self.values[k : k + BLOCK] for k in range(0, len(self.values), BLOCK))
        return Blocks(np.arange(len(self.players)), slices)


class MissingCoalitions(CoalvalError):
    """A table leaves out coalitions other than the empty one."""


class TooManyPlayers(CoalvalError):
    """A table names more players than can have all their coalitions listed."""


def _arranged(
    coalitions: Array, worths: Array, players: Players, fill: bool
) -> tuple[Array, tuple[str, ...]]:
    """Listed coalitions' worths in index order, and a note on those taken as 0."""
    n = len(players)
    if n > _MOST_LISTED:
        raise TooManyPlayers(f"A table of listed coalitions holds at most {_MOST_LISTED} players, not {n}.")
    index = to_index(coalitions)
    listed, first, counts = np.unique(index, return_index=True, return_counts=True)
    if (counts > 1).any():
        twice = describe(coalitions[first[counts > 1][0]], players)
        raise CoalvalError(f"Coalition {twice} is listed more than once. Keep one worth for it.")
    notes = ["The empty coalition is not listed, so its worth is taken as 0."] if listed[0] else []
    listed = listed[listed > 0]
    if absent := (1 << n) - 1 - len(listed):
        gap = 1 + np.flatnonzero(np.append(listed, 0) != np.arange(1, len(listed) + 2))[:1]
        example = describe(from_index(gap, n)[0], players)
        if not fill:
            raise MissingCoalitions(
                f"{absent:,} of the {1 << n:,} coalitions lack a worth, such as {example}."
            )
        notes.append(f"Coalitions that are not listed, {absent:,} of {1 << n:,}, are taken as worth 0.")
    table = np.zeros((1 << n, worths.shape[1]))
    table[index] = worths
    return table, tuple(notes)


def _coalition(n: int, start: int, row: int) -> Array:
    return from_index(np.array([start + row]), n)[0]
