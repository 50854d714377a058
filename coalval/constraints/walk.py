"""Markov chains among the allowed coalitions, for graphs too tangled for dynamic programming.

A prior can put its weight on sizes that are far apart: under Shapley's, a connected coalition is nearly empty
or nearly full. So the chains first learn how many allowed coalitions each size has, then spend half their
time evenly on the sizes in between, and rejection takes those visits out again (multicanonical sampling).
"""

import numpy as np

from coalval.coalitions import Array
from coalval.constraints.graphs import both_ways
from coalval.constraints.rules import Rules, bits
from coalval.constraints.search import joint_changes
from coalval.errors import CoalvalError

CHAINS = 64
"""Draw k comes from chain k mod 64. The samplers take errors from as many piles, so from whole chains."""

_RECORDS, _MOST_STEPS, _WARM_UP = 2048, 1 << 28, 2


def unmixed() -> CoalvalError:
    """The error for chains whose draws cannot be trusted."""
    return CoalvalError(
        "Markov chains could not move freely among the coalitions of this prior, so an estimate would have no "
        "honest error. Loosen the constraints or the sizes, or give the prior its own draw method."
    )


def _sets(edges: Array, count: int) -> tuple[Array, Array]:
    edges = edges[np.argsort(edges[:, 0], kind="stable")]
    return np.searchsorted(edges[:, 0], np.arange(count + 1)), edges[:, 1].copy()


class Walk:
    """Steps that keep the rules. ``odds`` is each player's log odds of being in, before size is weighed."""

    def __init__(self, rules: Rules, odds: Array) -> None:
        self.n, self._odds, self._connected = rules.n, odds, rules.links is not None
        links, joint = rules.edges[:0] if rules.links is None else rules.links, joint_changes(rules)
        members = np.array([(k, i) for k, each in enumerate(joint) for i in bits(each)], dtype=np.int64)
        edges = (rules.conflicts, rules.requires, rules.requires[:, ::-1], links, both_ways(rules.edges))
        self._graphs = (*(_sets(each, rules.n) for each in edges), _sets(members.reshape(-1, 2), len(joint)))

    def move(
        self,
        states: Array,
        steps: int,
        by_size: Array,
        rng: np.random.Generator,
        visits: Array | None = None,
        penalty: float = 0.0,
    ) -> None:
        """Take steps from each state, in place. See ``walk_kernel.walk``."""
        from coalval.constraints.walk_kernel import walk

        visits, seed = np.zeros(self.n + 1) if visits is None else visits, int(rng.integers(1 << 32))
        walk(states, steps, by_size, self._odds, self._graphs, self._connected, visits, penalty, seed)

    def log_counts(self, state: Array, largest: int, rng: np.random.Generator) -> Array:
        """Estimate the log weight of each size up to a constant; −inf for those not found. Moves ``state``."""
        by_size, visits = np.where(np.arange(self.n + 1) <= largest, 0.0, -np.inf), np.zeros(self.n + 1)
        steps = min(10_000 + 10 * self.n * largest, 1 << 22)
        for halvings in range(14):
            self.move(state, steps * (1 + halvings // 4), by_size, rng, visits, 0.5**halvings)
        return np.where(visits > 0, -by_size, -np.inf)


def _correlation_time(trace: Array) -> float:
    """How many records make one independent one, from the spread of the means of 32 batches."""
    means = trace.reshape(32, -1, trace.shape[1]).mean(axis=1)
    times = means.var(axis=0, ddof=1) / (trace.var(axis=0) + 1e-3) * len(trace) / 32
    return float(times.max())


class Multicanonical:
    """Draws whose log weight is ``each_size`` at their size, plus the walk's odds."""

    log_total = None

    def __init__(self, walk: Walk, state: Array, log_counts: Array, each_size: Array) -> None:
        rng, sizes = np.random.default_rng(0), np.arange(walk.n + 1)
        mass = log_counts + each_size
        mass -= np.logaddexp.reduce(mass)
        low, high = np.flatnonzero(mass > -14)[[0, -1]]
        bridged = (sizes >= low - 3) & (sizes <= high) & (log_counts > -np.inf)
        # Every size keeps a trace of weight, so that the walk can start anywhere.
        visited = np.logaddexp(mass, np.where(bridged, -np.log(bridged.sum()), -14.0 - np.abs(sizes - high)))
        self._walk, self._keep = walk, np.exp(mass - visited)
        self._by_size = np.where(log_counts > -np.inf, visited - np.nan_to_num(log_counts, neginf=0), -np.inf)
        walk.move(state, 20 * walk.n**2, self._by_size, rng)
        gap, trace, kept = walk.n, np.empty((_RECORDS, walk.n), dtype=bool), 0
        while True:
            for record in trace[kept:]:
                walk.move(state, gap, self._by_size, rng)
                record[:] = state[0]
            size = trace.sum(axis=1)
            time = _correlation_time(np.column_stack([trace, size]))
            # A poor estimate of the counts can shut the walk out of sizes that should be common.
            seen = np.bincount(size, minlength=walk.n + 1).cumsum() / _RECORDS
            if time < _RECORDS / CHAINS and np.abs(seen - np.exp(visited).cumsum() / 2).max() < 0.45:
                break
            if (gap := 2 * gap) * _RECORDS > _MOST_STEPS:
                raise unmixed()
            kept = _RECORDS // 2
            trace[:kept] = trace[1::2].copy()
        self._gap, self._starts = (
            int(gap * max(time, 1) / 2),
            trace[_RECORDS // CHAINS - 1 :: _RECORDS // CHAINS],
        )

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Draws from chains that are independent of each other."""
        states = rng.permutation(self._starts)[:count]
        each = -(-count // len(states))
        self._walk.move(states, _WARM_UP * self._gap, self._by_size, rng)
        # A chain's first kept state has waited longer than most, which favours some. It is thrown away.
        drawn, kept = np.empty((each + 1, *states.shape), dtype=bool), np.zeros(len(states), dtype=int)
        while len(busy := np.flatnonzero(kept <= each)):
            moved = states[busy]
            self._walk.move(moved, self._gap, self._by_size, rng)
            states[busy] = moved
            taken = busy[rng.random(len(busy)) < self._keep[moved.sum(axis=1)]]
            drawn[kept[taken], taken] = states[taken]
            kept[taken] += 1
        return drawn[1:].reshape(-1, states.shape[1])[:count]
