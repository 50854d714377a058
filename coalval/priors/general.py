"""Priors that tell players apart."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from coalval.coalitions import Array, Players, from_names, row_keys
from coalval.errors import CoalvalError, listing, unknown
from coalval.prior import Prior
from coalval.priors.checks import as_weights, log_shares


class Independent(Prior):
    """Each player joins independently. ``probabilities`` is by name, or a list in the players' order."""

    def __init__(self, probabilities: Mapping[Hashable, float] | Sequence[float]) -> None:
        named = dict(probabilities.items()) if hasattr(probabilities, "items") else None
        self._names = None if named is None else list(named)
        numbers = probabilities if named is None else named.values()
        self._chances = as_weights(numbers, "Probabilities of joining", most=1)

    def chances(self, players: Players) -> Array:
        """Each player's probability of joining, in the players' order."""
        if self._names is None:
            if len(self._chances) != len(players):
                raise CoalvalError(
                    f"There are {len(self._chances)} probabilities for {len(players)} players."
                )
            return self._chances
        by_name = dict(zip(self._names, self._chances, strict=True))
        if strangers := by_name.keys() - set(players):
            raise unknown("player", strangers.pop(), players)
        if absent := [name for name in players if name not in by_name]:
            raise CoalvalError(f"The prior gives no probability for {listing(absent)}.")
        return np.array([by_name[name] for name in players])

    def log_weight(self, coalitions: Array, players: Players) -> Array:
        chances = self.chances(players)
        sure = (chances == 0) | (chances == 1)
        free = np.where(sure, 0.5, chances)
        logs = coalitions @ np.log(free / (1 - free)) + np.log1p(-chances[~sure]).sum()
        return np.where((coalitions[:, sure] == chances[sure]).all(axis=1), logs, -np.inf)

    def draw(self, count: int, players: Players, rng: np.random.Generator) -> Array:
        return rng.random((count, len(players))) < self.chances(players)

    def log_total(self, players: Players) -> float:
        return 0.0


class Explicit(Prior):
    """Only the listed coalitions form. ``mapping`` gives their weights, which are rescaled to sum to 1."""

    def __init__(self, mapping: Mapping[Any, float]) -> None:
        self._coalitions = list(mapping)
        self._logs = log_shares(as_weights(mapping.values(), "Coalition weights"), "Coalition weights")

    def _listed(self, players: Players) -> Array:
        listed = from_names(self._coalitions, players)
        if len(np.unique(row_keys(listed))) < len(listed):
            raise CoalvalError("The prior lists one coalition twice. Give each a single weight.")
        return listed

    def log_weight(self, coalitions: Array, players: Players) -> Array:
        listed, asked = row_keys(self._listed(players)), row_keys(coalitions)
        order = np.argsort(listed)
        nearest = order[np.searchsorted(listed[order], asked) % len(order)]
        return np.where(listed[nearest] == asked, self._logs[nearest], -np.inf)

    def draw(self, count: int, players: Players, rng: np.random.Generator) -> Array:
        return self._listed(players)[rng.choice(len(self._logs), size=count, p=np.exp(self._logs))]

    def log_total(self, players: Players) -> float:
        return 0.0

    def support(self, players: Players) -> Array:
        return self._listed(players)[self._logs > -np.inf]


class Mixture(Prior):
    """One of several priors, picked at random.

    ``weighted_priors`` is ``(weight, prior)`` pairs or a mapping from priors to weights. The weights are
    rescaled to sum to 1.
    """

    def __init__(self, weighted_priors: Iterable[tuple[Any, Any]] | Mapping[Prior, float]) -> None:
        given = weighted_priors.items() if isinstance(weighted_priors, Mapping) else weighted_priors
        try:
            pairs: list[Any] = [(b, a) if isinstance(a, Prior) else (a, b) for a, b in given]
        except TypeError, ValueError:
            pairs = []
        if not pairs or not all(isinstance(prior, Prior) for _, prior in pairs):
            raise CoalvalError("A mixture needs one or more (weight, prior) pairs.")
        if any(prior.feasible_moves for _, prior in pairs):
            raise CoalvalError(
                "Feasible moves need one set of allowed coalitions. Constrain the mixture, not its parts."
            )
        logs = log_shares(as_weights([weight for weight, _ in pairs], "Mixture weights"), "Mixture weights")
        self.parts: list[tuple[float, Prior]] = [
            (log, prior) for log, (_, prior) in zip(logs, pairs, strict=True) if log > -np.inf
        ]
        self._totals: dict[Players, list[float]] = {}

    def log_weight(self, coalitions: Array, players: Players) -> Array:
        if players not in self._totals:
            self._totals[players] = [prior.log_total(players) for _, prior in self.parts]
        parts = zip(self.parts, self._totals[players], strict=True)
        return np.logaddexp.reduce([log + p.log_weight(coalitions, players) - z for (log, p), z in parts])

    def draw(self, count: int, players: Players, rng: np.random.Generator) -> Array:
        counts = rng.multinomial(count, np.exp([log for log, _ in self.parts]))
        drawn = [p.draw(k, players, rng) for k, (_, p) in zip(counts, self.parts, strict=True) if k]
        return rng.permutation(np.concatenate(drawn))

    def log_total(self, players: Players) -> float:
        return 0.0

    def log_sizes(self, n: int) -> Array | None:
        parts = [log + sizes for log, prior in self.parts if (sizes := prior.log_sizes(n)) is not None]
        return np.logaddexp.reduce(parts) if len(parts) == len(self.parts) else None

    def support(self, players: Players) -> Array | None:
        parts = [listed for _, prior in self.parts if (listed := prior.support(players)) is not None]
        return np.unique(np.concatenate(parts), axis=0) if len(parts) == len(self.parts) else None

    @property
    def constrains(self) -> bool:
        return any(prior.constrains for _, prior in self.parts)

    def notes(self, players: Players) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for _, prior in self.parts for note in prior.notes(players)))

    @property
    def binomial_mixture(self) -> bool:
        return all(prior.binomial_mixture for _, prior in self.parts)

    def __repr__(self) -> str:
        return f"Mixture({', '.join(f'{np.exp(log):.3g} {prior}' for log, prior in self.parts)})"
