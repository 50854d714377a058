"""Which coalitions form? (Section 2's μ.)"""

from abc import ABC, abstractmethod

import numpy as np

from coalval.coalitions import Array, Players, from_index, log_binomials, with_neighbours
from coalval.errors import CoalvalError
lazy from coalval.constraints.conditioned import Conditioned
lazy from coalval.constraints.rules import Rules

_MOST_SUMMED = 24


class Prior(ABC):
    """A distribution over coalitions. It takes its players from the game.

    A subclass writes ``log_weight``. The rest is optional.
    """

    @abstractmethod
    def log_weight(self, coalitions: Array, players: Players) -> Array:
        """The log-probability of each row of a boolean matrix, up to a constant; −inf if it never forms."""

    def draw(self, count: int, players: Players, rng: np.random.Generator) -> Array:
        """Draw coalitions, as a boolean matrix (count × players).

        They must be independent, except that rows a multiple of 64 apart may come from one Markov chain. The
        default lists the coalitions if they are few, and otherwise runs such chains on ``log_weight``.
        """

        # Preparing chains is slow, so they are kept until the weights of some coalitions show a change.
        prepared = vars(self).setdefault("_prepared_draws", {})
        source, probes, logs = prepared.get(players, (None, None, None))
        if source is None or not np.array_equal(self.log_weight(probes, players), logs):
            source = self.conditioned(Rules(len(players)), players).source
            probes = with_neighbours(source.draw(2, np.random.default_rng(0)))
            prepared[players] = source, probes, np.array(self.log_weight(probes, players))
        return source.draw(count, rng)

    def log_total(self, players: Players) -> float:
        """The constant that ``log_weight`` is off by. The default sums over every coalition."""
        n = len(players)
        if n > _MOST_SUMMED:
            raise CoalvalError(f"{self} must define log_total to be summed over {n} players.")
        step = min(1 << n, 1 << 16)
        blocks = (from_index(np.arange(start, start + step), n) for start in range(0, 1 << n, step))
        return float(np.logaddexp.reduce([np.logaddexp.reduce(self.log_weight(b, players)) for b in blocks]))

    def log_odds(self, coalitions: Array, players: Players) -> Array:
        """log P(S∪i) − log P(S∖i) for each coalition that can form and each player."""
        logs = self.log_weight(with_neighbours(coalitions), players).reshape(len(coalitions), -1)
        return (logs[:, 1:] - logs[:, :1]) * np.where(coalitions, -1, 1)

    def log_sizes(self, n: int) -> Array | None:
        """log P(|S| = t) for t = 0..n, if the prior depends on size alone."""
        return None

    def support(self, players: Players) -> Array | None:
        """Every coalition that can form, once each, if they are few enough to list."""
        return None

    def longer_support(self, players: Players, most: int) -> Array | None:
        """The support where ``support`` declines, if it can be listed and holds at most this many."""
        return None

    @property
    def constrains(self) -> bool:
        """Whether so many coalitions may be ruled out that engines should go only where the prior leads."""
        return self.feasible_moves

    @property
    def feasible_moves(self) -> bool:
        """Whether a move to a coalition that is not ``reachable`` counts as zero, and is never evaluated."""
        return False

    def reachable(self, coalitions: Array, players: Players) -> Array:
        """Whether each coalition may be evaluated. All that can form must be."""
        return np.ones(len(coalitions), dtype=bool)

    def conditioned(self, rules: Rules, players: Players) -> Conditioned:
        """This prior on the coalitions that some rules allow."""

        return Conditioned(self, rules, players)

    def repairs(self, coalition: Array, players: Players) -> Array:
        """Coalitions for a search to try in place of the one-player changes that constraints block."""
        return np.empty((0, len(players)), dtype=bool)

    def joint_changes(self, players: Players) -> Array:
        """Sets of players that a Markov chain should try to change together."""
        return np.empty((0, len(players)), dtype=bool)

    def notes(self, players: Players) -> tuple[str, ...]:
        """What a reader of any result should know about the prior."""
        return ()

    @property
    def binomial_mixture(self) -> bool:
        """Whether players join independently at one rate, which may itself be random (formula 8)."""
        return False

    def __repr__(self) -> str:
        return type(self).__name__


class SizePrior(Prior):
    """A prior that treats coalitions of one size alike (the paper's class F). Write ``log_sizes``."""

    @abstractmethod
    def log_sizes(self, n: int) -> Array:
        """log P(|S| = t) for t = 0..n."""

    def log_weight(self, coalitions: Array, players: Players) -> Array:
        n = len(players)
        return (self.log_sizes(n) - log_binomials(n))[coalitions.sum(axis=1)]

    def log_odds(self, coalitions: Array, players: Players) -> Array:
        n = len(players)
        each, others = self.log_sizes(n) - log_binomials(n), coalitions.sum(axis=1)[:, None] - coalitions
        return each[others + 1] - each[others]

    def draw(self, count: int, players: Players, rng: np.random.Generator) -> Array:
        n = len(players)
        chances = np.exp(self.log_sizes(n))
        # Row by row, so that a longer run starts with a shorter one's draws and can use its checkpoint.
        draws, below = rng.random((count, n + 1)), chances.cumsum()
        sizes = np.searchsorted(below, draws[:, :1] * below[-1], side="right")
        return draws[:, 1:].argsort(axis=1) < sizes

    def log_total(self, players: Players) -> float:
        return 0.0
