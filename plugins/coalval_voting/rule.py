"""When a bill passes: quotas, a blocking minority and vetoes, each a score that must reach a level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import coalval as cv
from coalval_voting.weights import Quota, Weights

NO, ABSTAIN, YES = range(3)


@dataclass(frozen=True)
class Tests:
    """Each ballot's scores (members × no, abstain, yes × tests), and the level that each test's sum must reach.

    The first tests are quotas. Then may come one that waives them, and last one for the vetoes.
    """

    scores: cv.Array
    levels: cv.Array
    waiver: bool
    veto: bool

    def passes(self, met: Sequence[Any] | cv.Array) -> Any:
        """Whether the bill passes, from whether each test (along the first axis) is met."""
        return self.combine(met, np.logical_and, np.logical_or)

    def combine(self, each: Sequence[Any] | cv.Array, both: Any, either: Any) -> Any:
        """Join something known of each test, with any ``both`` and ``either``."""
        quotas, found = len(self.levels) - self.waiver - self.veto, each[0]
        for k in range(1, len(self.levels)):
            found = (either if self.waiver and k == quotas else both)(found, each[k])
        return found


@dataclass(frozen=True)
class Rule:
    """Every quota must be met, unless fewer than ``blocking`` members withhold a yes; and no veto be cast."""

    quotas: tuple[tuple[Weights, Quota], ...]
    blocking: int | None
    vetoes: cv.Array

    @cached_property
    def tests(self) -> Tests:
        """With everyone voting yes or no."""
        return self._tests(
            [((0, 0, 1), weights.counts, quota.least(weights)) for weights, quota in self.quotas]
        )

    @property
    def abstaining(self) -> Tests:
        """With abstentions, which a share leaves out of the count and which are no veto."""
        found = []
        for weights, quota in self.quotas:
            top, bottom = quota.amount.as_integer_ratio()
            if not quota.share:
                found.append(((0, 0, 1), weights.counts, quota.least(weights)))
            elif bottom * weights.total >> 62:
                raise cv.CoalvalError(
                    "The weights and the quota have too many digits to count abstentions. Round them."
                )
            else:
                found.append(((0, top, bottom), weights.counts, top * weights.total + quota.strict))
                if not quota.strict:  # Nothing passes when all abstain.
                    found.append(((0, 0, 1), np.sign(weights.counts), 1))
        return self._tests(found)

    def _tests(self, found: list[tuple[tuple[int, int, int], cv.Array, int]]) -> Tests:
        n, veto = len(self.vetoes), bool(self.vetoes.any())
        if self.blocking is not None:
            found.append(((0, 0, 1), np.ones(n, dtype=int), n - self.blocking + 1))
        if veto:
            found.append(((0, 1, 1), self.vetoes.astype(int), int(self.vetoes.sum())))
        ballots, counts, levels = (np.array(each) for each in zip(*found, strict=True))
        return Tests(counts.T[:, None] * ballots.T, levels, self.blocking is not None, veto)

    def words(self, players: cv.Players, abstention: bool = False) -> str:
        """The rule as a sentence."""
        text = "A bill passes with " + " and ".join(
            quota.words(each, abstention) for each, quota in self.quotas
        )
        if self.blocking is not None:
            text += f", or if fewer than {cv.counted(self.blocking, 'member')} withhold a yes"
        if self.vetoes.any():
            text += f". These can veto it: {cv.listing(players[i] for i in np.flatnonzero(self.vetoes))}"
        return text + "."
