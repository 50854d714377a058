"""The bootstrap, for uncertainty that comes from the data and not from sampling coalitions."""

from collections.abc import Callable
from functools import partial

import numpy as np

from coalval.coalitions import Array
from coalval.errors import CoalvalError
from coalval.running.run import Run

_STREAM = 1 << 30
_BLOCK = 25
_LEAST, _MOST = 20, 1_000_000

Statistic = Callable[[np.random.Generator], Array]


def _block(statistic: Statistic, run: Run, replicates: int, first: int) -> Array:
    rng = run.rng(_STREAM, first)
    return np.array([statistic(rng) for _ in range(min(_BLOCK, replicates - first))])


def bootstrap(statistic: Statistic, replicates: int, run: Run) -> Array:
    """Stack the outputs of ``statistic(rng)``, which resamples the data. Workers do not change them."""
    if (
        isinstance(replicates, bool)
        or not isinstance(replicates, int | np.integer)
        or not _LEAST <= replicates <= _MOST
    ):
        raise CoalvalError(f"The bootstrap takes from {_LEAST} to {_MOST:,} replicates, not {replicates!r}.")
    done = []
    with run.bar("Bootstrap", replicates) as advance:
        for block in run.map(partial(_block, statistic, run, replicates), range(0, replicates, _BLOCK)):
            done.append(block)
            advance(len(block))
    return np.concatenate(done)


def percentiles(replicates: Array, level: float = 0.95) -> Array:
    """The lower and upper ends of percentile intervals, over the replicates in which a figure is defined."""
    ends = [(1 - level) / 2, (1 + level) / 2]
    if not np.isnan(replicates).any():
        return np.quantile(replicates, ends, axis=0)
    never = np.isnan(replicates).all(axis=0)
    return np.where(never, np.nan, np.nanquantile(np.where(never, 0, replicates), ends, axis=0))
