"""Draws from a prior that is known only by its ``log_weight``, by parallel tempering.

Each chain is a ladder of states. The lowest follows a reference under which every size is equally likely, the
highest follows the prior, and neighbours trade places, so that a chain can cross between distant modes.
"""

from collections.abc import Callable

import numpy as np

from coalval.coalitions import Array
from coalval.constraints.walk import CHAINS, Walk, unmixed
from coalval.engines.chain import SETTLED, r_hat

_RUNGS, _SWEEPS, _ROUNDS = 8, 8, 7


class Tempered:
    """``renew`` maps states to far-off ones, reversibly under the reference, whose log weight is ``by_size``."""

    log_total = None

    def __init__(
        self,
        log_weight: Callable[[Array], Array],
        walk: Walk,
        by_size: Array,
        renew: Callable[[Array, np.random.Generator], Array],
        starts: Array,
    ) -> None:
        self._log_weight, self._walk, self._by_size, self._renew = log_weight, walk, by_size, renew
        rng = np.random.default_rng(0)
        self._powers = np.linspace(0, 1, _RUNGS) ** 2
        states = starts[rng.integers(len(starts), size=(_RUNGS, CHAINS))]
        for doublings in range(_ROUNDS):
            sweeps = _SWEEPS << doublings
            spread = np.zeros(_RUNGS)
            rates = np.zeros(states.shape[1:])
            for _ in range(sweeps):
                spread += self._sweep(states, rng).std(axis=1) / sweeps
                rates += states[-1] / sweeps
            if doublings and r_hat(rates) < SETTLED:
                self._states, self._sweeps = states, sweeps // _SWEEPS
                return
            # Trades succeed equally often where rungs are evenly spaced in units of the log weight's spread.
            length = np.append(
                0, np.cumsum(np.diff(self._powers) * (np.sqrt(spread[1:] * spread[:-1]) + 1e-3))
            )
            self._powers = np.interp(np.linspace(0, length[-1], _RUNGS), length, self._powers)
        raise unmixed()

    def _excess(self, states: Array) -> Array:
        """The prior's log weight over the reference's."""
        return self._log_weight(states) - self._by_size[states.sum(axis=1)]

    def _sweep(self, ladders: Array, rng: np.random.Generator) -> Array:
        """About two proposals for each player of each state (rungs × chains × players), in place."""
        n, chains = self._walk.n, ladders.shape[1]
        states, powers = ladders.reshape(-1, n), np.repeat(self._powers, chains)
        excess = self._excess(states)
        for step in range(2 * n):
            trial = states.copy()
            if step % (n // 2 + 1):
                self._walk.move(trial, 1, self._by_size, rng)
            else:
                trial[:chains] = self._renew(trial[:chains], rng)
            if len(rows := np.flatnonzero((trial != states).any(axis=1))):
                found = self._excess(trial[rows])
                rows, found = rows[found > -np.inf], found[found > -np.inf]
                taken = powers[rows] * (excess[rows] - found) <= rng.exponential(size=len(rows))
                states[rows[taken]], excess[rows[taken]] = trial[rows[taken]], found[taken]
            low = np.arange(len(states) - chains).reshape(-1, chains)[step % 2 :: 2].ravel()
            fall = (powers[low + chains] - powers[low]) * (excess[low + chains] - excess[low])
            low = low[fall < rng.exponential(size=len(low))]
            here, there = np.append(low, low + chains), np.append(low + chains, low)
            states[here], excess[here] = states[there], excess[there]
        return excess.reshape(-1, chains)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Draws from chains that are independent of each other."""
        states, drawn = self._states[:, rng.permutation(CHAINS)[:count]].copy(), []
        for _ in range(3 + -(-count // CHAINS)):
            for _ in range(self._sweeps):
                self._sweep(states, rng)
            drawn.append(states[-1].copy())
        return np.concatenate(drawn[3:])[:count]
