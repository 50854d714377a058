"""A game whose worths come from the user's function."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np

from coalval.coalitions import Array, describe
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.games.worths import as_numbers, criteria_names, worth_rows


class FunctionGame(Game):
    """A game given by a function.

    Parameters
    ----------
    function : callable
        Takes a frozenset of names and returns a number or a mapping of criteria. If ``vectorized``, it takes
        a boolean matrix (coalitions × players) and returns a vector, a matrix (coalitions × criteria) or a
        mapping of vectors.
    players : names or a count
    empty : number or mapping, optional
        v(∅), for a function that cannot be called on nobody.
    criteria : names, optional
        By default they are learnt from the first worth.
    noisy : bool
        Whether the worth is random, as for a model trained from a random seed. Its mean is then estimated.
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        players: int | Iterable[Hashable],
        *,
        vectorized: bool = False,
        empty: float | Mapping[str, float] | None = None,
        criteria: Iterable[str] | None = None,
        noisy: bool = False,
    ) -> None:
        if not callable(function):
            raise CoalvalError(f"FunctionGame needs a function, not {function!r}.")
        if criteria is None:
            criteria = tuple(empty) if isinstance(empty, Mapping) else ()
        super().__init__(players, criteria)
        self.function, self.vectorized, self.empty, self.noisy = function, vectorized, empty, noisy
        if not vectorized:
            self.batch_size, self.max_players = 1, 24

    def evaluate(self, coalitions: Array) -> Array:
        if self.empty is None or (called := coalitions.any(axis=1)).all():
            return self._call(coalitions)
        found = self._call(coalitions[called]) if called.any() else None
        one_number = not isinstance(self.empty, Mapping) and np.ndim(self.empty) == 0
        empty = [self.empty] * max(len(self.criteria), 1) if one_number else self.empty
        row, self.criteria = worth_rows([empty], self.criteria)
        worths = np.repeat(row, len(coalitions), axis=0)
        if found is not None:
            worths[called] = found
        return worths

    def identity(self) -> object:
        return {name: getattr(self, name) for name in ("function", "players", "vectorized", "empty", "noisy")}

    def _call(self, coalitions: Array) -> Array:
        if not self.vectorized:
            rows = [self._call_one(row) for row in coalitions.tolist()]
            worths, self.criteria = worth_rows(rows, self.criteria)
            return worths
        found = self.function(coalitions)
        if hasattr(found, "keys"):
            worths, self.criteria = _by_name(found, self.criteria)
        else:
            worths = as_numbers(found)
            self.criteria = criteria_names(worths, self.criteria)
        if len(worths) != len(coalitions):
            raise CoalvalError(f"The function gave {len(worths)} worths for {len(coalitions)} coalitions.")
        return worths

    def _call_one(self, row: list[bool]) -> Any:
        try:
            return self.function(frozenset(compress(self.players, row)))
        except Exception as error:
            hint = "" if any(row) else " If it cannot be called on nobody, give FunctionGame's empty=."
            raise CoalvalError(
                f"The game's function failed on coalition {describe(np.array(row), self.players)}: "
                f"{type(error).__name__}: {error}.{hint}"
            ) from error


def _by_name(vectors: Any, criteria: tuple[str, ...]) -> tuple[Array, tuple[str, ...]]:
    criteria = criteria or tuple(vectors.keys())
    if set(vectors.keys()) != set(criteria):
        raise CoalvalError(f"Every coalition needs a worth for the same criteria: {criteria}.")
    return as_numbers([vectors[name] for name in criteria]).T, criteria
