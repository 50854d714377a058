"""Substitution and interaction, for every ordered pair of players."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import permutations
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv

MOST_PLAYERS = 100
_MOST_INTERACTIONS = 10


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

    def conclusion(self) -> str:
        one = self[self.criteria[0]]
        figures = one.interaction
        sure = figures[figures.abs() > 1.96 * one.error("interaction") + 1e-9 * figures.abs().max()]
        found = [
            f"The strongest {kind} are {' and '.join(map(str, side.abs().idxmax()))}."
            for kind, side in (("substitutes", sure[sure < 0]), ("complements", sure[sure > 0]))
            if len(side)
        ]
        return " ".join(found) or "No pair is shown to interact."

    def report(self) -> cv.reporting.Report:
        """If the table by value is cut short, a second one ranks the interactions."""
        whole = super().report()
        if len(self.value) <= Substitution.most_shown * len(self.criteria):
            return whole
        return replace(whole, tables=(*whole.tables, *map(self._interactions, self.criteria)))

    def _interactions(self, criterion: str) -> cv.reporting.Table:
        one = self[criterion]
        figures = pd.DataFrame({"interaction": one.column("interaction"), "stderr": one.error("interaction")})
        figures = figures[~figures.index.map(frozenset).duplicated()]
        strongest = figures["interaction"].abs().nlargest(_MOST_INTERACTIONS).index
        shown = figures.loc[strongest].sort_values("interaction", kind="stable")
        text = cv.reporting.number_format(shown["interaction"], shown["stderr"])
        cells = shown.drop(columns=["stderr"] if self.exact else []).map(text).reset_index().astype(str)
        cells = cells.rename(columns={"player": self.game.player_noun})
        about = "" if criterion == "worth" else f" in {criterion}"
        title = f"The strongest interactions{about}, substitutes first"
        return cv.reporting.Table(title, cells, left=tuple(cells.columns[:2]))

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
