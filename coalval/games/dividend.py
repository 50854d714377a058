"""A game given by its Harsanyi dividends, as when outcomes are counted for each observed combination."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from coalval.coalitions import Array, Listed, as_players, describe, to_index
from coalval.engines.contrasts import Contrasts
from coalval.errors import CoalvalError, counted
from coalval.game import Game
from coalval.games.dividend_contrasts import expected, simple_parts
from coalval.games.dividend_layers import layered
from coalval.games.worths import as_numbers, criteria_names, worth_rows
from coalval.profile import Profile
from coalval.question import Answer, Question

_MOST_TABULATED = 22


class DividendGame(Game):
    """A coalition's worth is the sum of the dividends of the coalitions that it contains.

    Every valuation has a closed form under size-only priors, ``Independent``, and mixtures of them.

    Parameters
    ----------
    dividends : mapping
        From coalitions to an amount, or to a mapping of criteria. Those left out have no dividend, and keys
        that name the same coalition are summed. See also ``from_frame`` and ``from_rows``.
    players, criteria : names, optional
        By default they come from the mapping.
    """

    auto_players = _MOST_TABULATED
    self_contained = True

    def __init__(
        self,
        dividends: Mapping[Any, Any],
        players: int | Iterable[Hashable] | None = None,
        criteria: Iterable[str] | None = None,
    ) -> None:
        if not hasattr(dividends, "items") or hasattr(dividends, "columns") or not len(dividends):
            raise CoalvalError(
                "DividendGame needs a mapping from one or more coalitions to amounts. For a table, use "
                "DividendGame.from_frame; for arrays, DividendGame.from_rows."
            )
        coalitions, amounts = zip(*dividends.items(), strict=True)
        listed = Listed.of(coalitions, None if players is None else as_players(players))
        self._store(listed, *worth_rows(amounts, criteria))

    @classmethod
    def from_rows(
        cls,
        coalitions: Any,
        amounts: Any,
        players: int | Iterable[Hashable] | None = None,
        criteria: Iterable[str] | None = None,
    ) -> Self:
        """The game of a 0/1 matrix (rows × players) and amounts (rows, or rows × criteria). Repeats are summed."""
        if not isinstance(coalitions, Listed):
            matrix = np.asarray(coalitions)
            if matrix.ndim != 2 or (matrix.dtype != bool and not ((matrix == 0) | (matrix == 1)).all()):
                raise CoalvalError(
                    "The coalitions must be a matrix of 0 and 1, with a column for each player."
                )
            if players is None:
                players = tuple(getattr(coalitions, "columns", range(matrix.shape[1])))
            coalitions = Listed.of_matrix(matrix, as_players(players))
        if criteria is None and hasattr(amounts, "columns"):
            criteria = map(str, amounts.columns)
        game, amounts = cls.__new__(cls), as_numbers(amounts)
        game._store(coalitions, amounts, criteria_names(amounts, criteria))
        return game

    @staticmethod
    def from_frame(data: Any, outcomes: Hashable | Iterable[Hashable] | None = None) -> DividendGame:
        """The game of a table with a ``coalition`` column, or a 0/1 column a player. Repeats are summed.

        ``outcomes`` names the columns of amounts. It is needed only where the table leaves them in doubt.
        """
        from coalval.games.dividend_frame import dividend_game

        return dividend_game(data, outcomes)

    def _store(self, listed: Listed, amounts: Array, criteria: Iterable[str]) -> None:
        super().__init__(listed.players, criteria)
        if len(amounts) != len(listed.counts):
            raise CoalvalError(f"There are {len(listed.counts):,} coalitions but {len(amounts):,} amounts.")
        self._layers = layered(listed.places, listed.counts, amounts)
        for layer in self._layers:
            if (wrong := layer.members[~np.isfinite(layer.amounts).all(axis=1)]).shape[0]:
                which = describe(np.isin(np.arange(len(self.players)), wrong[0]), self.players)
                raise CoalvalError(
                    f"The dividend of {which} is NaN or infinite. Each must be a finite number."
                )
        combinations = counted(sum(len(layer.members) for layer in self._layers), "combination")
        self.notes = (f"Worths are sums of dividends: {counted(len(amounts), 'row')} in {combinations}.",)
        if not self._layers[0].size and self._layers[0].amounts.any():
            self.notes += ("What the empty combination brings is credited to nobody.",)

    def identity(self) -> object:
        dividends = [(layer.members, layer.amounts) for layer in self._layers]
        return {"dividends": dividends, "players": self.players, "criteria": self.criteria}

    def evaluate(self, coalitions: Array) -> Array:
        if len(self.players) <= _MOST_TABULATED:
            return self._table[to_index(coalitions)]
        worths = np.zeros((len(coalitions), len(self.criteria)))
        for start in range(0, len(coalitions), 2048):
            for layer in self._layers:
                worths[start : start + 2048] += layer.contained(coalitions[start : start + 2048])
        return worths

    def solve(self, question: Question) -> Answer | None:
        n = len(self.players)
        if question.prior.feasible_moves or question.run.method not in ("auto", "exact"):
            return None
        if (weights := question.size_weights(n)) is not None:
            return Answer.from_profile(self._profile(), weights, evaluations=0)
        if (parts := simple_parts(question.prior, n)) is None:
            return None
        contrasts = Contrasts(question.valuation, self.players)
        return Answer(contrasts.columns(expected(self._layers, parts, contrasts, self.players)), 0)

    def _profile(self) -> Profile:
        """A player brings the dividend of T when T's other k members are among the t others present, which
        has chance C(t, k) / C(n − 1, k)."""
        n = len(self.players)
        layers, others = [layer for layer in self._layers if layer.size], np.arange(n)
        sums, chances = np.zeros((n, len(layers), len(self.criteria))), np.zeros((n, len(layers)))
        for k, layer in enumerate(layers):
            drawn = np.arange(layer.size - 1)
            sums[:, k] = layer.sums(others[:, None], n)
            chances[:, k] = (np.maximum(others[:, None] - drawn, 0) / (n - 1 - drawn)).prod(axis=1)
        return Profile(chances @ sums)

    @cached_property
    def _table(self) -> Array:
        table = np.zeros((1 << len(self.players), len(self.criteria)))
        for layer in self._layers:
            for piece in layer.pieces(layer.size):
                table[(1 << piece.members.astype(np.int64)).sum(axis=1)] = piece.amounts
        for player in range(len(self.players)):
            halves = table.reshape(-1, 2, len(self.criteria) << player)
            halves[:, 1] += halves[:, 0]
        return table
