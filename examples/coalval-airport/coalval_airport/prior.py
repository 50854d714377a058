"""How many aircraft turn up?"""

from dataclasses import dataclass

import numpy as np

import coalval as cv


@dataclass(frozen=True)
class Traffic(cv.SizePrior):
    """A Poisson number of aircraft at this rate, given that it is no more than there are."""

    rate: float

    def __post_init__(self) -> None:
        if not 0 < self.rate < np.inf:
            raise cv.CoalvalError(f"The rate of traffic must be a number above 0, not {self.rate}.")

    def log_sizes(self, n: int) -> cv.Array:
        logs = np.cumsum(np.log([1, *(self.rate / np.arange(1, n + 1))]))
        return logs - np.logaddexp.reduce(logs)
