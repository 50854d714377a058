"""What is asked? A valuation is data: contrasts of worths around a random coalition S."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from coalval.coalitions import Players


@dataclass(frozen=True)
class Term:
    """sign · v(S ∖ drop ∪ add), with players given by name."""

    sign: float
    add: Players = ()
    drop: Players = ()


@dataclass(frozen=True)
class Contrast:
    """E[sum of the terms | every player of ``given_in`` is in S and none of ``given_out``]."""

    terms: tuple[Term, ...]
    given_in: Players = ()
    given_out: Players = ()


class Valuation(ABC):
    """A table of contrasts whose expectations are wanted.

    Attributes
    ----------
    row_names : tuple of str
        What a row's label stands for. With several names, each label is a tuple.
    title, row_noun, notes : str, str, tuple of str
        What a report calls the figures and, if not the game's word for a player, a row; and how to read them.
    lead_rows, most_shown : int
        How many rows stay on top when a report sorts them, and how many it shows at most.
    """

    row_names: tuple[str, ...] = ("player",)
    title, row_noun = "Values", ""
    notes: tuple[str, ...] = ()
    lead_rows, most_shown = 0, 10_000

    @abstractmethod
    def contrasts(self, players: Players) -> Mapping[tuple[Hashable, str], Contrast]:
        """The contrast for each ``(row, column)``. The column ``"value"`` is the headline."""

    def rows(self, players: Players) -> tuple[Hashable, ...]:
        """The rows' labels, in order."""
        return tuple(dict.fromkeys(row for row, _ in self.contrasts(players)))


def group_contrasts(groups: Mapping[Hashable, Players]) -> dict[tuple[Hashable, str], Contrast]:
    """The value, gain and loss of groups that join and leave as one."""
    table: dict[tuple[Hashable, str], Contrast] = {}
    plus, minus = Term(1), Term(-1)
    for label, group in groups.items():
        joins, leaves = Term(1, add=group), Term(-1, drop=group)
        table[label, "value"] = Contrast((joins, leaves))
        table[label, "gain"] = Contrast((plus, leaves))
        table[label, "loss"] = Contrast((joins, minus))
    return table


@dataclass(frozen=True)
class DValue(Valuation):
    """Each player's expected gain when in, its expected loss when out, and their sum (formula 1)."""

    def contrasts(self, players: Players) -> dict[tuple[Hashable, str], Contrast]:
        return group_contrasts({player: (player,) for player in players})

    def rows(self, players: Players) -> Players:
        return players
