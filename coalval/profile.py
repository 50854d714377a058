"""The size profile: each player's mean marginal over coalitions of t others.

Under a prior that depends on size alone, every figure of sections 2 and 3 is a weighted sum of it.
"""

import math
from dataclasses import dataclass

import numpy as np

from coalval.coalitions import Array, log_binomials
from coalval.prior import Prior

LEAST_HITS = 16


def size_weights(prior: Prior, n: int) -> dict[str, Array] | None:
    """The weight of each t = 0..n−1 in the value, gain and loss; None unless the prior is size-only."""
    log_sizes = prior.log_sizes(n)
    if log_sizes is None:
        return None
    chances, t = np.exp(log_sizes), np.arange(n)
    gain, loss = chances[1:] * (t + 1) / n, chances[:-1] * (n - t) / n
    weights = {"value": gain + loss, "gain": gain, "loss": loss}
    if prior.binomial_mixture and (larger := prior.log_sizes(n + 1)) is not None:
        # Formula (8) weighs a marginal by 4·E[p^(t+1) (1−p)^(n−t)], which is four times the probability of
        # one coalition of t + 1 among n + 1 players.
        weights["expected_unbiased"] = 4 * np.exp(
            (larger - log_binomials(n + 1))[1:-1] + log_binomials(n - 1)
        )
    return weights


@dataclass(frozen=True)
class Profile:
    """Mean marginals, as an array (players × sizes 0..n−1 × criteria).

    An estimate also has ``noise``, with one more axis in front: the variance of any weighted sum of ``mean``
    is the sum of squares of that same weighted sum of each ``noise[r]``. ``hits`` is how many samples each
    cell has on average, where a cell may have none.
    """

    mean: Array
    noise: Array | None = None
    hits: float = math.inf

    def supports(self, weights: Array) -> bool:
        """Whether enough samples fell on the sizes that these weights stress for the error to be trusted."""
        return bool(self.hits >= LEAST_HITS * (weights @ weights) * (1 - 1e-9))

    @classmethod
    def from_sums(cls, inside: Array, totals: Array) -> Profile:
        """Build it from sums of worths by coalition size.

        ``totals`` (sizes 0..n × criteria) sums over all coalitions, and ``inside`` (players × sizes 0..n ×
        criteria) over those that hold each player.
        """
        others = np.exp(log_binomials(len(inside) - 1))[:, None]
        return cls((inside[:, 1:] - (totals - inside)[:, :-1]) / others)
