"""Which coalitions form? (Section 2's μ.)"""

from abc import ABC, abstractmethod

import numpy as np

from coalval.coalitions import Array, Players, from_index, log_binomials, with_neighbours
from coalval.errors import CoalvalError

_MOST_SUMMED = 24


class Prior(ABC):
    """A distribution over coalitions. It takes its players from the game.

    A subclass writes ``log_weight`` and ``draw``. The rest is optional.
    """

    @abstractmethod
    def log_weight(self, coalitions: Array, players: Players) -> Array:
        """The log-probability of each row of a boolean matrix, up to a constant; −inf if it never forms."""

    @abstractmethod
    def draw(self, count: int, players: Players, rng: np.random.Generator) -> Array:
        """Draw independent coalitions, as a boolean matrix (count × players)."""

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
        sizes = rng.choice(n + 1, size=count, p=chances / chances.sum())
        return rng.permuted(np.arange(n) < sizes[:, None], axis=1)

    def log_total(self, players: Players) -> float:
        return 0.0
