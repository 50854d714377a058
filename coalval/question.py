"""What the planner asks of a game or an engine, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from coalval.coalitions import Array
from coalval.prior import Prior
from coalval.profile import Profile, size_weights
from coalval.running.run import Run
from coalval.valuation import DValue, Valuation


@dataclass(frozen=True)
class Question:
    """A valuation under a prior, with the settings that it must be answered within."""

    prior: Prior
    valuation: Valuation
    run: Run

    @property
    def asks_d_value(self) -> bool:
        """Whether the valuation is each player's own gain and loss."""
        return type(self.valuation) is DValue

    def size_weights(self, n: int) -> dict[str, Array] | None:
        """Each column's weights on the size profile, or None if a profile does not answer the question."""
        return size_weights(self.prior, n) if self.asks_d_value else None

    def enumerates(self, n: int, auto_players: int) -> bool:
        """Whether to go through all 2ⁿ coalitions, for work that is quick up to ``auto_players``."""
        if self.run.budget is not None:
            return self.run.budget >= 1 << n
        return self.run.method == "exact" or (self.run.method == "auto" and n <= auto_players)


@dataclass(frozen=True)
class Answer:
    """Unlabelled figures: for each column of the valuation, an array (rows × criteria).

    An estimate has ``noise`` for each column, with one more axis in front, as ``Profile`` describes.
    """

    columns: Mapping[str, Array]
    evaluations: int
    method: str = "exact"
    noise: Mapping[str, Array] | None = None
    profile: Profile | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()

    def relative_errors(self) -> Array:
        """‖stderr‖/‖value‖ for each criterion, over the rows that have a value."""
        value = self.columns.get("value", next(iter(self.columns.values())))
        if self.noise is None:
            return np.zeros(value.shape[-1])
        noise = self.noise.get("value", next(iter(self.noise.values())))
        errors, sizes = np.nansum(noise**2, axis=(0, 1)), np.nansum(value**2, axis=0)
        return np.sqrt(np.minimum(errors, 1e12 * sizes + 1e-200) / (sizes + 1e-212))

    @classmethod
    def from_profile(cls, profile: Profile, weights: Mapping[str, Array], **rest: Any) -> Answer:
        """Weigh a size profile. ``rest`` gives the other fields."""

        def weigh(marginals: Array) -> dict[str, Array]:
            return {name: each @ marginals for name, each in weights.items()}

        noise = None if profile.noise is None else weigh(profile.noise)
        return cls(weigh(profile.mean), noise=noise, profile=profile, **rest)
