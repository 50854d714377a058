"""Priors that depend on a coalition's size alone (theorems 1-3, formula 7, section 6.1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coalval.coalitions import Array, log_binomials, log_rising
from coalval.errors import CoalvalError
from coalval.prior import SizePrior
from coalval.priors.checks import as_weights, log_shares


@dataclass(frozen=True, repr=False)
class _Benchmark(SizePrior):
    """A benchmark prior with (−1)^|T|·η added to each coalition's probability, which leaves values alone."""

    eta: float = 0.0

    def _tilt(self, log_sizes: Array) -> Array:
        if self.eta == 0:
            return log_sizes
        n = len(log_sizes) - 1
        each = log_sizes - log_binomials(n)
        low, high = -math.exp(each[::2].min()), math.exp(each[1::2].min())
        if not low * (1 + 1e-12) <= self.eta <= high * (1 + 1e-12):
            raise CoalvalError(
                f"With {n} players, eta must be between {low:.6g} and {high:.6g}, or some coalition gets a "
                f"negative probability; it is {self.eta:g}."
            )
        change = np.sign(self.eta) * (-1.0) ** np.arange(n + 1) * np.exp(math.log(abs(self.eta)) - each)
        with np.errstate(divide="ignore"):
            return log_sizes + np.log1p(np.maximum(change, -1.0))

    @property
    def binomial_mixture(self) -> bool:
        return self.eta == 0

    def __repr__(self) -> str:
        return type(self).__name__ + (f"(eta={self.eta:g})" if self.eta else "")


class Shapley(_Benchmark):
    """Every size is equally likely. The value is Shapley's (theorem 1)."""

    def log_sizes(self, n: int) -> Array:
        return self._tilt(np.full(n + 1, -math.log(n + 1)))


class Banzhaf(_Benchmark):
    """Every coalition is equally likely. The value is Banzhaf's (theorem 2)."""

    def log_sizes(self, n: int) -> Array:
        return self._tilt(log_binomials(n) - n * math.log(2))


@dataclass(frozen=True, repr=False)
class Binomial(SizePrior):
    """Each player joins independently with probability ``p`` (theorem 3)."""

    p: float
    binomial_mixture = True

    def __post_init__(self) -> None:
        as_weights([self.p], "A binomial prior's p", most=1)

    def log_sizes(self, n: int) -> Array:
        size = np.arange(n + 1)
        if self.p in (0, 1):
            return np.where(size == n * self.p, 0.0, -np.inf)
        return log_binomials(n) + size * math.log(self.p) + (n - size) * math.log1p(-self.p)

    def __repr__(self) -> str:
        return f"Binomial({self.p:g})"


@dataclass(frozen=True, repr=False)
class BetaBinomial(SizePrior):
    """A binomial prior whose rate is Beta(s, t), so that the expected size is n·s/(s + t) (formula 7)."""

    s: float
    t: float
    binomial_mixture = True

    def __post_init__(self) -> None:
        if not as_weights([self.s, self.t], "A beta-binomial prior's s and t").all():
            raise CoalvalError("A beta-binomial prior's s and t must be above 0.")

    def log_sizes(self, n: int) -> Array:
        each = log_rising(self.s, n) + log_rising(self.t, n)[::-1] - log_rising(self.s + self.t, n)[-1]
        return log_binomials(n) + each

    def __repr__(self) -> str:
        return f"BetaBinomial({self.s:g}, {self.t:g})"


@dataclass(frozen=True, repr=False)
class SizeRange(SizePrior):
    """Every size from ``low`` to ``high``, both included, is equally likely (section 6.1)."""

    low: int
    high: int

    def __post_init__(self) -> None:
        ends = as_weights([self.low, self.high], "The ends of a size range")
        if (ends % 1).any() or self.low > self.high:
            raise CoalvalError(f"{self} needs two whole numbers, the smaller one first.")

    def log_sizes(self, n: int) -> Array:
        if self.high > n:
            raise CoalvalError(f"{self} goes past the {n} players. End the range at {n} or below.")
        size = np.arange(n + 1)
        return log_shares(((size >= self.low) & (size <= self.high)).astype(float), "Sizes")

    def __repr__(self) -> str:
        return f"SizeRange({self.low:g}, {self.high:g})"


class Sizes(SizePrior):
    """The probability of each size, from 0 to the number of players."""

    def __init__(self, probabilities: Sequence[float]) -> None:
        self.probabilities = as_weights(probabilities, "Size probabilities", most=1)
        if abs(self.probabilities.sum() - 1) > 1e-6:
            raise CoalvalError(f"Size probabilities must sum to 1, not {self.probabilities.sum():.7g}.")

    def log_sizes(self, n: int) -> Array:
        if len(self.probabilities) != n + 1:
            raise CoalvalError(
                f"{n} players need {n + 1} size probabilities, for sizes 0 to {n}; "
                f"there are {len(self.probabilities)}."
            )
        return log_shares(self.probabilities, "Size probabilities")
