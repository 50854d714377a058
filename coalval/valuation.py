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
    """

    row_names: tuple[str, ...] = ("player",)

    @abstractmethod
    def contrasts(self, players: Players) -> Mapping[tuple[Hashable, str], Contrast]:
        """The contrast for each ``(row, column)``. The column ``"value"`` is the headline."""

    def rows(self, players: Players) -> tuple[Hashable, ...]:
        """The rows' labels, in order."""
        return tuple(dict.fromkeys(row for row, _ in self.contrasts(players)))


@dataclass(frozen=True)
class DValue(Valuation):
    """Each player's expected gain when in, its expected loss when out, and their sum (formula 1)."""

    def contrasts(self, players: Players) -> dict[tuple[Hashable, str], Contrast]:
        table: dict[tuple[Hashable, str], Contrast] = {}
        for player in players:
            joins, leaves = Term(1, add=(player,)), Term(-1, drop=(player,))
            table[player, "value"] = Contrast((joins, leaves))
            table[player, "gain"] = Contrast((Term(1), leaves))
            table[player, "loss"] = Contrast((joins, Term(-1)))
        return table

    def rows(self, players: Players) -> Players:
        return players
