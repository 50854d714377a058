"""A voting body as a game: a coalition is worth 1 if its yes votes pass a bill."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval_voting import estimate, exact
from coalval_voting.halves import subset_sums
from coalval_voting.rule import YES, Rule
from coalval_voting.weights import Quota, Weights

HEADS = "members"
MOST_MEMBERS = 200_000
_BLOCK_BITS = 16


class Passing(cv.Valuation):
    """The chance that a bill passes."""

    def contrasts(self, players: cv.Players) -> dict[tuple[Hashable, str], cv.Contrast]:
        return {("bill", "value"): cv.Contrast((cv.Term(1),))}


def _columns(weights: Any) -> tuple[Any, dict[Hashable, Any]]:
    """The members, and each kind of weight."""
    if isinstance(weights, pd.DataFrame):
        return weights.index, {name: column.to_numpy() for name, column in weights.items()}
    if isinstance(weights, pd.Series):
        return weights.index, {"weight": weights.to_numpy()}
    if isinstance(weights, Mapping):
        return weights.keys(), {"weight": list(weights.values())}
    if np.ndim(weights) != 1:
        raise cv.CoalvalError("Give the weights as a list, a mapping from names, a Series or a DataFrame.")
    return len(weights), {"weight": weights}


class VotingGame(cv.Game):
    """A weighted voting body.

    Parameters
    ----------
    weights : list, mapping from names, Series, or DataFrame with a column for each kind of weight
    quota : number, text or mapping
        The yes weight that passes a bill: a number, or text such as ``"55%"``, ``"2/3"`` or ``">50%"``. None is
        a strict majority. A mapping gives a quota for each of several columns; ``"members"`` counts heads.
    blocking_minority : int, optional
        A bill that misses its quotas still passes if fewer members than this withhold a yes.
    veto : names, optional
    players : names, optional
        For a plain list of weights, which is otherwise numbered from 0.
    """

    auto_players, max_players = 22, 30
    self_contained = cheap = own_marginals = True
    player_noun = "member"

    def __init__(
        self,
        weights: Any,
        quota: Any = None,
        *,
        blocking_minority: int | None = None,
        veto: Iterable[Hashable] | None = None,
        players: Iterable[Hashable] | None = None,
    ) -> None:
        names, columns = _columns(weights)
        super().__init__(names if players is None else players, ("power",))
        n, first = len(self.players), next(iter(columns), HEADS)
        if any(len(column) != n for column in columns.values()):
            raise cv.CoalvalError(f"{n} members are named, but there are {len(columns[first])} weights.")
        if n > MOST_MEMBERS:
            raise cv.CoalvalError(f"A body can have at most {MOST_MEMBERS:,} members, and this has {n:,}.")
        if blocking_minority is not None and blocking_minority not in range(1, n + 1):
            raise cv.CoalvalError(f"A blocking minority is from 1 to {n} members, not {blocking_minority}.")
        columns.setdefault(HEADS, np.ones(n, dtype=int))
        quotas = []
        for name, each in (quota if isinstance(quota, Mapping) and quota else {first: quota}).items():
            name = cv.reading.find_name(name, columns)
            quotas.append((Weights.of(str(name), columns[name], self.players), Quota.of(each)))
        vetoes = np.zeros(n, dtype=bool)
        if veto is not None and (listed := veto if isinstance(veto, str) else list(veto)):
            vetoes = cv.coalitions.from_names([cv.reading.find_members(listed, self.players)], self.players)[
                0
            ]
        self.rule = Rule(tuple(quotas), blocking_minority and int(blocking_minority), vetoes)
        self.tests, self._last = self.rule.tests, dict[cv.Prior, exact.Solved | None]()

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        rounded = any(weights.rounded for weights, _ in self.rule.quotas)
        return (
            self.rule.words(self.players),
            *["Weights are rounded at the 18th digit of their total."] * rounded,
        )

    @property
    def weights(self) -> Weights:
        """The weights that power is set beside: the first that are more than a head count."""
        kinds = [weights for weights, _ in self.rule.quotas]
        return next((weights for weights in kinds if weights.name != HEADS), kinds[0])

    @property
    def default_budget(self) -> int:
        return 1 << 25

    def identity(self) -> object:
        return {"members": self.players, "rule": list(vars(self.tests).values())}

    def evaluate(self, coalitions: cv.Array) -> cv.Array:
        return (
            self.tests.passes((coalitions @ self.tests.scores[:, YES] >= self.tests.levels).T)[:, None] * 1.0
        )

    def marginals(self, coalitions: cv.Array) -> cv.Array:
        votes = self.tests.scores[:, YES].T[:, None]
        short = (self.tests.levels - coalitions @ votes[:, 0].T).T[..., None] + coalitions * votes
        return (self.tests.passes(votes >= short) & ~self.tests.passes(short <= 0))[..., None] * 1.0

    def blocks(self, run: cv.Run) -> cv.Blocks:
        low, high = map(subset_sums, np.split(self.tests.scores[:, YES], [_BLOCK_BITS]))
        low = np.ascontiguousarray(low.T)
        worths = (
            self.tests.passes(low >= short[:, None])[:, None] * 1.0 for short in self.tests.levels - high
        )
        return cv.Blocks(np.arange(len(self.players)), worths)

    def solve(self, question: cv.Question) -> cv.Answer | None:
        n, run, prior, passing = (
            len(self.players),
            question.run,
            question.prior,
            type(question.valuation) is Passing,
        )
        if not (passing or question.asks_d_value) or run.method == "orderings":
            return None
        if run.method != "sample":
            # The chance of passing comes with the powers, and is asked for right after them.
            if not (passing and prior in self._last):
                self._last = {
                    prior: exact.solve(self.tests, replace(question, valuation=cv.DValue()), self.players)
                }
            if (solved := self._last[prior]) is not None:
                return cv.Answer({"value": np.array([[solved.passes]])}, 0) if passing else solved.answer
            if n <= self.max_players and prior.log_sizes(n) is not None and question.enumerates(n, n):
                return cv.enumerate_all(self, question)
        weights = question.size_weights(n)
        return (
            None
            if weights is None or run.method == "exact"
            else estimate.power(self, self.tests, weights, run)
        )
