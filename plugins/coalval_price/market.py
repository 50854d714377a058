"""One player's market: who values it at what, where that clears, and where the densities cross."""

from functools import cached_property

import numpy as np

import coalval as cv

_Z, _ROUNDING = 1.96, 1e-11
_STEPS, _REACH = 16, 8  # Grid points to a bandwidth; bandwidths to the kernel's end.


class Market:
    """``owned`` is the part of each coalition's probability that sells; the rest buys."""

    def __init__(
        self, found: cv.Marginals, player: int, criterion: int, owned: cv.Array, smoothing: float
    ) -> None:
        self.found, self.owned = found, owned
        self.levels, self._which = found.levels(player, criterion)
        self.sellers, self.buyers = self._sides(found.chances)
        everyone = self.sellers + self.buyers
        self._mean = everyone @ self.levels
        self._sd = np.sqrt(everyone @ (self.levels - self._mean) ** 2) if len(self.levels) > 1 else 0.0
        self.bandwidth, self.open = smoothing * self._sd, bool(self.sellers.any() and self.buyers.any())

    def _sides(self, chances: cv.Array) -> tuple[cv.Array, cv.Array]:
        return np.bincount(self._which, chances * self.owned), np.bincount(
            self._which, chances * (1 - self.owned)
        )

    def _curves(self, chances: cv.Array) -> tuple[cv.Array, cv.Array]:
        """Sellers at or below each level, and buyers at or above it, with a last entry for past the top."""
        sellers, buyers = self._sides(chances)
        return sellers.cumsum(), np.append(buyers[::-1].cumsum()[::-1], 0)

    def clearing(self) -> dict[str, float]:
        """The prices at which everyone who strictly gains from a trade can make one, and how many trade."""
        if not self.open:
            return dict.fromkeys(("price", "stderr", "low", "high", "volume"), np.nan)
        supply, demand = self._curves(self.found.chances)
        excess = supply - demand[1:]  # Just above each level. It rises to the number of sellers.

        def ends(margin: float | cv.Array) -> cv.Array:
            margin = margin + _ROUNDING * min(supply[-1], demand[0])
            return np.minimum(
                [np.searchsorted(excess, -margin), np.searchsorted(excess, margin)], len(excess) - 1
            )

        first, last = ends(0)
        low, high = self.levels[[first, last]]
        # Woodruff's interval: the prices whose excess supply is within its error of zero. Unlike the spread
        # of resampled prices, it stays honest where the marginals have gaps.
        near = np.array([max(first - 1, 0), first])
        wobble = self.found.error(
            lambda chances: (each := self._curves(chances))[0][near] - each[1][near + 1]
        )
        error = np.abs(self.levels[ends(_Z * wobble.max())] - (low, high)).max() / _Z
        volume = min(supply[first], demand[first])
        return {"price": (low + high) / 2, "stderr": error, "low": low, "high": high, "volume": volume}

    @cached_property
    def grid(self) -> cv.Array:
        """The prices at which densities are taken: the marginals' range, up to 8 deviations from their mean."""
        start = max(self.levels[0], self._mean - 8 * self._sd) - 3 * self.bandwidth
        stop = min(self.levels[-1], self._mean + 8 * self._sd) + 3 * self.bandwidth
        step = self.bandwidth / _STEPS
        return start + step * np.arange(int((stop - start) / step) + 2)

    def density(self, masses: cv.Array) -> cv.Array:
        """Masses at the levels, shared between neighbouring grid points and smoothed with a normal kernel."""
        count, reach = len(self.grid), _STEPS * _REACH
        places = (self.levels - self.grid[0]) * (_STEPS / self.bandwidth) + reach
        inside = (places >= 0) & (places < count + 2 * reach - 1)
        below, part, masses = places[inside].astype(int), places[inside] % 1, masses[inside]
        binned = np.bincount(
            np.r_[below, below + 1], np.r_[masses * (1 - part), masses * part], count + 2 * reach
        )
        kernel = np.exp(-((np.arange(-reach, reach + 1) / _STEPS) ** 2) / 2)
        return np.convolve(binned, kernel / (self.bandwidth * np.sqrt(2 * np.pi)), "valid")

    def crossing(self, near: float) -> dict[str, float]:
        """The crossing nearest to a price. In a sample, each side must lead by more than its error."""
        none = {"crossing": np.nan, "crossing_stderr": np.nan, "crossings": 0}
        if not (self.open and self.bandwidth):
            return none
        lead = self.density(self.sellers - self.buyers)
        error = self.found.error(lambda chances: self.density(np.subtract(*self._sides(chances))))
        clear = np.flatnonzero(np.abs(lead) > _Z * error + 1e-9 * self.density(self.sellers + self.buyers))
        found = []
        for turn in np.flatnonzero(np.diff(np.sign(lead[clear]))):
            span = np.arange(clear[turn], clear[turn + 1] + 1)
            span = span[lead[span] != 0]
            x, y = self.grid[span], lead[span]
            at = np.flatnonzero(np.diff(np.sign(y)))
            root = np.median(x[at] + (x[at + 1] - x[at]) * y[at] / (y[at] - y[at + 1]))
            found.append((root, 0.0 if self.found.exact else max(root - x[0], x[-1] - root) / _Z))
        if not found:
            return none
        root, spread = min(found, key=lambda each: abs(each[0] - near))
        return {"crossing": root, "crossing_stderr": spread, "crossings": len(found)}
