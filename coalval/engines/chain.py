"""Markov chains over coalitions, for distributions that cannot be drawn from directly.

A chain sees the log odds of every one-player change, and makes one of them at each step, with Metropolis's
acceptance rates as its weights. It never stands still, so each state counts for the time that a Metropolis
chain would have stayed there (Zanella and Roberts, 2019).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coalval.coalitions import Array

SETTLED = 1.1
"""Chains whose R-hat is below this agree well enough."""


@dataclass(frozen=True)
class Visit:
    """Each chain's state, its log weight, each player's log odds of being in there, and the state's dwell."""

    states: Array
    level: Array
    odds: Array
    dwell: Array


class Chains:
    """Several chains that step together.

    ``log_weight`` gives the distribution, and ``log_odds`` its differences log P(S∪i) − log P(S∖i). Every
    start must be possible. ``attention`` makes some players change more often without altering the target.
    """

    def __init__(
        self,
        log_weight: Callable[[Array], Array],
        log_odds: Callable[[Array], Array],
        starts: Array,
        rng: np.random.Generator,
    ) -> None:
        self._log_weight, self._log_odds, self._rng = log_weight, log_odds, rng
        self.states, self.level = starts.copy(), log_weight(starts)
        self.attention = np.ones(starts.shape[1])

    def ascend(self) -> None:
        """Climb to a mode by changing many players at once, more after a success and fewer after a failure."""
        strides, n = np.ones(len(self.states), dtype=int), self.states.shape[1]
        for _ in range(50 + n):
            rises = self._log_odds(self.states) * np.where(self.states, -1, 1)
            if not (climbing := (rises.max(axis=1) > 1e-6) & (strides > 0)).any():
                return
            places = (-rises * self._rng.uniform(0.5, 1, rises.shape)).argsort(axis=1).argsort(axis=1)
            trial = self.states ^ ((places < strides[:, None]) & (rises > 1e-6))
            level = self._log_weight(trial)
            better = climbing & (level > self.level)
            self.states[better], self.level[better] = trial[better], level[better]
            strides = np.where(better, np.minimum(2 * strides, n), np.where(strides > 1, -(-strides // 4), 0))

    def step(self) -> Visit:
        """Report the present states, and move on."""
        odds = self._log_odds(self.states)
        rises = odds * np.where(self.states, -1, 1)
        # The floor keeps a dwell finite where every change is all but impossible.
        rates = np.where(rises > -np.inf, np.exp(np.clip(rises, -200, 0)), 0) * self.attention
        totals = rates.cumsum(axis=1)
        moving = np.flatnonzero(totals[:, -1] > 0)
        visit = Visit(self.states.copy(), self.level.copy(), odds, 1 / np.maximum(totals[:, -1], 1e-100))
        chosen = (totals < (1 - self._rng.random(len(totals)))[:, None] * totals[:, -1:]).sum(axis=1)[moving]
        self.states[moving, chosen] ^= True
        self.level[moving] += rises[moving, chosen]
        return visit


def r_hat(inclusion: Array) -> float:
    """Gelman and Rubin's statistic for the worst player, from each chain's inclusion rates (chains × players)."""
    within = (inclusion * (1 - inclusion)).mean(axis=0)
    return float(np.sqrt(1 + inclusion.var(axis=0, ddof=1) / (within + 1e-3)).max())
