"""Errors for figures that rest on few samples.

Constraints can make a player's move so rare that no sample shows it. The samples' spread then says 0 ± 0, though
all that is known is that the move occurs in under about three samples of that many (the rule of three).
"""

import numpy as np

from coalval.coalitions import Array

_FEW, _UNSEEN = 10, 2.0


class Hits:
    """How many samples of each figure (... × criteria) were not zero, and how large those were."""

    def __init__(self) -> None:
        self._count, self._hits, self._squares = 0, np.zeros(1), np.zeros(1)

    def add(self, samples: Array) -> None:
        """Count samples along their first axis."""
        self._count += len(samples)
        self._hits = self._hits + np.count_nonzero(samples, axis=0)
        self._squares = self._squares + (samples**2).sum(axis=0)

    def widened(self, noise: Array) -> Array:
        """The noise with one more part: that of two more hits of a usual size, where there were few."""
        others = tuple(range(self._hits.ndim - 1))
        usual = self._squares.sum(axis=others) / np.maximum(self._hits.sum(axis=others), 1)
        square = np.where(self._hits > 0, self._squares / np.maximum(self._hits, 1), usual)
        few = self._hits < min(_FEW, self._count / 4)
        # Alternating signs keep these errors from piling up in sums over the players.
        signs = (-1.0) ** np.indices(square.shape)[-2]
        return np.concatenate([noise, [few * signs * np.sqrt(_UNSEEN * square) / self._count]])
