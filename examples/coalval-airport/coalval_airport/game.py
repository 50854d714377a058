"""The airport game of Littlechild and Owen (1973)."""

import numpy as np
import pandas as pd

import coalval as cv


class AirportGame(cv.Game):
    """A group of aircraft costs as much as the longest runway that any of them needs."""

    player_noun = "user"

    def __init__(self, table: pd.DataFrame) -> None:
        if not {"aircraft", "cost"} <= set(table.columns):
            raise cv.CoalvalError("The table needs the columns aircraft and cost.")
        super().__init__(table["aircraft"], ["cost"])
        self.costs = pd.to_numeric(table["cost"], errors="coerce").to_numpy(float, na_value=np.nan)
        if not (np.isfinite(self.costs) & (self.costs >= 0)).all():
            raise cv.CoalvalError("Each cost must be a number, 0 or more.")

    def evaluate(self, coalitions: cv.Array) -> cv.Array:
        return (coalitions * self.costs).max(axis=1, keepdims=True)

    def solve(self, question: cv.Question) -> cv.Answer | None:
        n = len(self.players)
        weights = question.size_weights(n)
        if weights is None or question.run.method not in ("auto", "exact"):
            return None
        order = np.argsort(self.costs)
        stretches = np.diff(self.costs[order], prepend=0)
        # An aircraft adds stretch k if the t before it all come from the k that can do without it.
        k, t = np.ogrid[:n, : n - 1]
        unbuilt = np.cumprod(np.hstack([np.ones((n, 1)), np.maximum(k - t, 0) / (n - 1 - t)]), axis=1)
        marginals = np.cumsum(stretches[:, None] * unbuilt, axis=0)[np.argsort(order)]
        return cv.Answer.from_profile(cv.Profile(marginals[..., None]), weights, evaluations=n)
