"""What every surrogate is fitted to, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coalval.coalitions import Array


@dataclass(frozen=True, eq=False)
class Points:
    """Coalitions (points × players), none of them empty or whole, and the sizes that have strata.

    ``parity`` says what is being fitted: −1 for the odd part (v(S) − v(Sᶜ))/2, which alone decides the value
    under a symmetric prior; 1 for the even part; and 0 for v itself.
    """

    members: Array
    strata: Array
    parity: int

    @cached_property
    def n(self) -> int:
        return self.members.shape[1]

    @cached_property
    def sizes(self) -> Array:
        return self.members.sum(axis=1)

    @cached_property
    def stratum(self) -> Array:
        """Each point's place in ``strata``."""
        return np.searchsorted(self.strata, self.sizes)

    @cached_property
    def centred(self) -> Array:
        """z: membership less its mean at that size."""
        return self.members - self.sizes[:, None] / self.n

    @cached_property
    def logits(self) -> Array:
        """Each stratum's place on the scale along which games change smoothly."""
        return np.log(self.strata / (self.n - self.strata))

    def linear_moments(self, slopes: Array, levels: Array) -> Array:
        """The moments of ``levels + slopes·z``, given for each stratum (strata × players × ..., strata × ...)."""
        variance = self.strata * (self.n - self.strata) / (self.n * (self.n - 1))
        spread = (slopes - slopes.mean(axis=1, keepdims=True)) * variance.reshape(
            -1, *(1,) * (slopes.ndim - 1)
        )
        return np.concatenate([spread, levels[:, None]], axis=1)

    def part(self, moments: Array) -> Array:
        """From a game's moments at sizes 0..n, those of the part that is being fitted, at the strata."""
        if not self.parity:
            return moments[self.strata]
        signs = np.append(-np.ones(self.n), 1).reshape(-1, *(1,) * (moments.ndim - 2))
        return (moments[self.strata] + self.parity * signs * moments[self.n - self.strata]) / 2


@dataclass(frozen=True)
class Fitted:
    """Surrogates g, with one on each index of the last axis.

    Attributes
    ----------
    unseen : array (points × ...)
        The prediction at each point, had that point and its complement been left out of the fit.
    seen : array (points × ...)
        g at each point.
    moments : array (strata or sizes × players + 1 × ...)
        E[g·z] for each player, and then E[g], over all the coalitions of a size.
    """

    unseen: Array
    seen: Array
    moments: Array

    @classmethod
    def join(cls, fits: list[Fitted]) -> Fitted:
        """Side by side along the last axis."""
        return cls(*(np.concatenate([vars(fit)[name] for fit in fits], axis=-1) for name in vars(fits[0])))

    def blend(self, weights: Array) -> Fitted:
        """Linear combinations along the last axis."""
        return Fitted(self.unseen @ weights, self.seen @ weights, self.moments @ weights)

    def __add__(self, other: Fitted) -> Fitted:
        return Fitted(self.unseen + other.unseen, self.seen + other.seen, self.moments + other.moments)


def centred_moments(inside: Array, means: Array) -> Array:
    """Moments from E[g·x] (sizes 0..n × players) and E[g] (sizes)."""
    n = inside.shape[1]
    return np.column_stack([inside - (np.arange(n + 1) / n * means)[:, None], means])


def symmetric_inverse(matrix: Array) -> Array:
    """The inverse of a positive definite matrix, which is overwritten."""
    from scipy.linalg.lapack import dpotrf, dpotri

    lower = dpotri(dpotrf(matrix.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[0]
    return lower + np.tril(lower, -1).T


def folds_of(members: Array, count: int) -> Array:
    """A fold for each coalition that looks random, and depends on nothing but its members."""
    return (members @ np.random.default_rng(0).integers(1 << 40, size=members.shape[1])) % 1_000_003 % count
