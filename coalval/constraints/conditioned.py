"""A prior conditioned on rules: list its coalitions if they are few, and choose how to draw them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Protocol

import numpy as np

from coalval.coalitions import Array, Players, log_binomials
from coalval.constraints.diagram import Diagram, Sums
from coalval.constraints.rules import Rules, as_mask, as_rows
from coalval.constraints.search import allowed_sets
from coalval.constraints.tempering import Tempered
from coalval.constraints.walk import Multicanonical, Walk
from coalval.engines.weighted import checked_log_weight
from coalval.errors import CoalvalError
from coalval.prior import Prior
from coalval.priors.general import Independent, Mixture

_FEW, _FEW_MOVES, _DEAD_ENDS = 1 << 15, 1 << 20, 8


class Source(Protocol):
    """Draws, and the log of the base's total weight on the allowed coalitions if that is known exactly."""

    @property
    def log_total(self) -> float | None: ...

    def draw(self, count: int, rng: np.random.Generator) -> Array: ...


@dataclass(frozen=True, eq=False)
class _Weighted:
    """A choice by log weight among listed coalitions, among sizes, or among other sources."""

    logs: Array
    among: Array | Sums | list[Source]

    @property
    def log_total(self) -> float:
        return float(np.logaddexp.reduce(self.logs, initial=-np.inf))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        chances = np.exp(self.logs - self.logs.max())
        picks = rng.choice(len(chances), size=count, p=chances / chances.sum())
        if isinstance(self.among, Sums):
            return self.among.draw(picks, rng)
        if isinstance(self.among, list):
            parts = [self.among[k].draw(int(many), rng) for k, many in enumerate(np.bincount(picks)) if many]
            return rng.permutation(np.concatenate(parts))
        return self.among[picks]


class Conditioned:
    """``base`` on the coalitions of these players that ``rules`` allow. Work is done once, when first needed."""

    def __init__(self, base: Prior, rules: Rules, players: Players) -> None:
        self.base, self.rules, self.players, n = base, rules, players, rules.n
        sizes = base.log_sizes(n)
        # The base's log weight is each_size[|S|] plus each player's side, if it is ``_separable``.
        self._separable = sizes is not None or type(base) is Independent
        self._each_size = np.zeros(n + 1) if sizes is None else sizes - log_binomials(n)
        self._sides = np.zeros((n, 2))
        if type(base) is Independent:
            with np.errstate(divide="ignore"):
                self._sides = np.log(np.column_stack([1 - base.chances(players), base.chances(players)]))
        self._sure, self._never = (as_mask(side == -np.inf) for side in self._sides.T)
        self._low, self._high = np.flatnonzero(self._each_size > -np.inf)[[0, -1]].tolist()

    def log_weight(self, coalitions: Array) -> Array:
        """The base's log weight of allowed coalitions."""
        return checked_log_weight(self.base, coalitions, self.players) if len(coalitions) else np.empty(0)

    def nothing_left(self) -> CoalvalError:
        """The error for rules that leave the base no coalition."""
        return CoalvalError(
            f"No allowed coalition with a positive probability under the {self.base} prior was found. "
            "Loosen the constraints, or choose a prior that allows other coalitions."
        )

    def listed(self, most: int) -> Array | None:
        """Every coalition that can form, unless there are more than ``most`` to look through."""
        if (found := self.base.support(self.players)) is not None:
            found = found[self.rules.allows(found)]
        else:
            masks, search = [], allowed_sets(self.rules, self._low, self._high, self._sure, self._never)
            for tried, mask in enumerate(search):
                if mask is not None:
                    masks.append(mask)
                if len(masks) > most or tried > _DEAD_ENDS * max(most, _FEW):
                    return None
            found = as_rows(masks, self.rules.n)
        return found[self.log_weight(found) > -np.inf]

    @cached_property
    def few(self) -> Array | None:
        """Every coalition that can form, if going through them is the sensible way to an answer."""
        return self.listed(min(_FEW, _FEW_MOVES // (self.rules.n + 1)))

    @cached_property
    def exact(self) -> Source | None:
        """A source of independent draws with a known total, if there is one."""
        if self.few is not None:
            return _Weighted(self.log_weight(self.few), self.few)
        if self._separable:
            return None if self._sums is None else _Weighted(self._sums.by_size + self._each_size, self._sums)
        if isinstance(self.base, Mixture):
            logs, sources = [], []
            for log, part in self.base.parts:
                source = part.conditioned(self.rules, self.players).exact
                if source is None or source.log_total is None:
                    return None
                logs.append(log + source.log_total - part.log_total(self.players))
                sources.append(source)
            return _Weighted(np.array(logs), sources)
        return None

    @cached_property
    def source(self) -> Source:
        """The best way to draw."""
        if self.exact is not None:
            if self.exact.log_total == -np.inf:
                raise self.nothing_left()
            return self.exact
        rng, walk = np.random.default_rng(0), Walk(self.rules, self._sides[:, 1] - self._sides[:, 0])
        search = islice(allowed_sets(self.rules, 0, self._high, self._sure, self._never), _DEAD_ENDS * _FEW)
        if (start := next((mask for mask in search if mask is not None), None)) is None:
            raise self.nothing_left()
        state = as_rows([start], self.rules.n)
        counts = walk.log_counts(state, self._high, rng) if self._sums is None else self._sums.by_size
        if (counts + self._each_size).max() == -np.inf:
            raise self.nothing_left()
        if self._separable:
            return Multicanonical(walk, state, counts, self._each_size)
        self._walk, self._level = walk, np.where(counts > -np.inf, -counts, -np.inf)
        states = np.repeat(state, 256, axis=0)
        starts = np.vstack([state, *((states := self._renewed(states, rng)) for _ in range(16))])
        if type(self.base).draw is not Prior.draw:
            own = self.base.draw(1024, self.players, rng)
            starts = np.vstack([starts, own[self.rules.allows(own) & (counts[own.sum(axis=1)] > -np.inf)]])
        if not (possible := self.log_weight(starts) > -np.inf).any():
            raise self.nothing_left()
        return Tempered(self.log_weight, walk, self._level, self._renewed, starts[possible])

    @cached_property
    def _sums(self) -> Sums | None:
        return None if (diagram := Diagram.of(self.rules)) is None else Sums(diagram, self._sides)

    def _renewed(self, states: Array, rng: np.random.Generator) -> Array:
        """States far from the given ones, when every size is equally likely."""
        if self._sums is not None:
            return self._sums.draw(rng.choice(np.flatnonzero(self._level > -np.inf), len(states)), rng)
        states = states.copy()
        self._walk.move(states, 20 * self.rules.n, self._level, rng)
        return states
