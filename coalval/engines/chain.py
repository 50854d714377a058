"""Markov chains over coalitions, for distributions that cannot be drawn from directly.

A chain sees the log odds of every one-player change, and makes one of them at each step, with Metropolis's
acceptance rates as its weights. It never stands still, so each state counts for the time that a Metropolis
chain would have stayed there (Zanella and Roberts, 2019).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coalval.coalitions import Array, distinct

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
    ``rest`` is a rate of staying put, which bounds the dwell of a state that only a leap can leave.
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
        self.attention, self.rest = np.ones(starts.shape[1]), 0.0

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

    def improve(self, candidates: Callable[[Array], Array]) -> bool:
        """Move each chain to the best of its state's candidates if that is better. Say whether any moved."""
        states, which = distinct(self.states)
        moved = False
        for k, state in enumerate(states):
            if len(trials := candidates(state)):
                levels = self._log_weight(trials)
                better = (which == k) & (levels.max() > self.level + 1e-6)
                self.states[better], self.level[better] = trials[levels.argmax()], levels.max()
                moved |= bool(better.any())
        return moved

    def _rates(self, states: Array) -> tuple[Array, Array, Array]:
        """Each change's log odds and rise in log weight, and the running total of the changes' rates."""
        odds = self._log_odds(states)
        rises = odds * np.where(states, -1, 1)
        # The floor keeps a dwell finite where every change is all but impossible.
        rates = np.where(rises > -np.inf, np.exp(np.clip(rises, -200, 0)), 0) * self.attention
        return odds, rises, rates.cumsum(axis=1)

    def leap(self, changes: Array) -> None:
        """Offer each chain a change of several players, picked without regard to its state.

        A chain visits a state in proportion to its weight times its rate of leaving, so the change must pass
        Metropolis's test on each in turn.
        """
        trials = self.states ^ changes
        levels = self._log_weight(trials)
        if len(rows := np.flatnonzero(self.level - levels < self._rng.exponential(size=len(levels)))):
            old, new = (self._rates(each[rows])[2][:, -1] + self.rest for each in (self.states, trials))
            rows = rows[self._rng.random(len(rows)) * old < new]
            self.states[rows], self.level[rows] = trials[rows], levels[rows]

    def step(self) -> Visit:
        """Report the present states, and move on."""
        odds, rises, totals = self._rates(self.states)
        leaving = totals[:, -1] + self.rest
        moves = self._rng.random(len(totals)) * leaving < totals[:, -1] if self.rest else totals[:, -1] > 0
        moving = np.flatnonzero(moves)
        visit = Visit(self.states.copy(), self.level.copy(), odds, 1 / np.maximum(leaving, 1e-100))
        chosen = (totals < (1 - self._rng.random(len(totals)))[:, None] * totals[:, -1:]).sum(axis=1)[moving]
        self.states[moving, chosen] ^= True
        self.level[moving] += rises[moving, chosen]
        return visit


def r_hat(inclusion: Array) -> float:
    """Gelman and Rubin's statistic for the worst player, from each chain's inclusion rates (chains × players)."""
    within = (inclusion * (1 - inclusion)).mean(axis=0)
    return float(np.sqrt(1 + inclusion.var(axis=0, ddof=1) / (within + 1e-3)).max())
