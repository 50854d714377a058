"""Summaries of replicates, and of the steps between levels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

import coalval as cv
from coalval_effects.grid import FIGURES, Grid, ratio

_FOR_PERCENTILES = 1000


def mean(draws: cv.Array) -> cv.Array:
    """The mean over the replicates in which a figure is defined."""
    return ratio(np.nansum(draws, axis=0), np.isfinite(draws).sum(axis=0))


def deviation(draws: cv.Array) -> cv.Array:
    return np.sqrt(ratio(np.nansum((draws - mean(draws)) ** 2, axis=0), np.isfinite(draws).sum(axis=0) - 1))


def intervals(estimate: cv.Array, draws: cv.Array | None) -> dict[str, cv.Array]:
    """Standard errors and 95% intervals of factors × figures, as columns."""
    if draws is None:
        error = low = high = np.full(estimate.shape, np.nan)
    else:
        error = np.where(np.isnan(estimate), np.nan, deviation(draws))
        if len(draws) >= _FOR_PERCENTILES:
            low, high = estimate + cv.percentiles(draws - mean(draws))
        else:  # Few replicates show the spread far better than they show the tails.
            from scipy.special import stdtrit

            reach = stdtrit(len(draws) - 1, 0.975) * error
            low, high = estimate - reach, estimate + reach
    return {
        f"{figure}_{name}".removeprefix("value_"): column[:, k]
        for k, figure in enumerate(FIGURES)
        for name, column in (("stderr", error), ("low", low), ("high", high))
    }


def step_table(
    grid: Grid, masses: cv.Array, means: cv.Array, names: pd.Index, scales: Sequence[pd.Index]
) -> pd.DataFrame:
    """The mean step from each level to the next, weighted by the mass on both of its sides."""
    rows = []
    for name, scale, codes, (lower, upper) in zip(names, scales, grid.codes, grid.links, strict=True):
        mass = masses[lower] + masses[upper]
        total, change = (np.bincount(codes[lower], w) for w in (mass, mass * (means[upper] - means[lower])))
        rows += [
            (name, scale[k], scale[k + 1], change[k] / total[k], total[k]) for k in np.flatnonzero(total)
        ]
    return pd.DataFrame(rows, columns=["player", "from", "to", "step", "weight"])
