"""Substitution and interaction, for every ordered pair of players."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import permutations
from typing import TYPE_CHECKING, Any

import pandas as pd

import coalval as cv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PLAYERS = 100


class Substitution(cv.Valuation):
    """E[v(S∪j∖i) − v(S) | i in, j out], and the pair's interaction, among some players or all of them."""

    title, row_names, most_shown = "Substitutions", ("player", "other"), 30
    notes = (
        "The value is the change when the other takes the player's place, so it is positive if the other is stronger. "
        "The interaction is negative for substitutes and positive for complements.",
    )

    def __init__(self, among: Iterable[Hashable] | None = None) -> None:
        self._among = among if among is None or isinstance(among, str) else tuple(among)

    def rows(self, players: cv.Players) -> tuple[Any, ...]:
        chosen = players if self._among is None else cv.reading.find_members(self._among, players)
        if not 2 <= len(chosen) <= MOST_PLAYERS:
            raise cv.CoalvalError(
                f"Substitution compares from 2 to {MOST_PLAYERS} players, not {len(chosen)}. Choose them with --among."
            )
        return tuple(permutations(chosen, 2))

    def contrasts(self, players: cv.Players) -> dict[tuple[Hashable, str], cv.Contrast]:
        table: dict[tuple[Hashable, str], cv.Contrast] = {}
        for i, j in self.rows(players):
            table[(i, j), "value"] = cv.Contrast((cv.Term(1, (j,), (i,)), cv.Term(-1)), (i,), (j,))
            terms = (
                cv.Term(1, (i, j)),
                cv.Term(-1, (i,), (j,)),
                cv.Term(-1, (j,), (i,)),
                cv.Term(1, (), (i, j)),
            )
            table[(i, j), "interaction"] = table.get(((j, i), "interaction"), cv.Contrast(terms))
        return table


class Substitutions(cv.Result):
    """A ``Result`` whose figures are by (player, other)."""

    @property
    def interaction(self) -> pd.Series:
        """E[v(S∪ij) − v(S∪i∖j) − v(S∪j∖i) + v(S∖ij)]."""
        return self.column("interaction")

    def plot(self) -> Figure:
        """Heat maps of the values and the interactions."""
        from coalval_substitution.plots import heat_maps

        return heat_maps(self)


def substitution(
    game: cv.Game,
    prior: cv.Prior | str = "shapley",
    *,
    among: Iterable[Hashable] | None = None,
    **options: Any,
) -> Substitutions:
    """Compare each pair of players, or of those in ``among``. ``options`` are those of ``cv.value``."""
    found = cv.value(game, prior, valuation=Substitution(among), **options)
    return Substitutions(game, found.question, found.answer)
