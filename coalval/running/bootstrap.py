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


def _block(
    statistic: Callable[..., Array], run: Run, replicates: int, batch: int | None, first: int
) -> Array:
    rng, count = run.rng(_STREAM, first), min(batch or _BLOCK, replicates - first)
    return statistic(rng, count) if batch else np.array([statistic(rng) for _ in range(count)])


def bootstrap(
    statistic: Callable[..., Array], replicates: int, run: Run, *, batch: int | None = None
) -> Array:
    """Stack the outputs of ``statistic(rng)``, which resamples the data. Workers do not change them.

    With ``batch``, the call is ``statistic(rng, count)`` and returns ``count`` replicates, at most ``batch``.
    """
    if (
        isinstance(replicates, bool)
        or not isinstance(replicates, int | np.integer)
        or not _LEAST <= replicates <= _MOST
    ):
        raise CoalvalError(f"The bootstrap takes from {_LEAST} to {_MOST:,} replicates, not {replicates!r}.")
    done = []
    with run.bar("Bootstrap", replicates) as advance:
        work = partial(_block, statistic, run, replicates, batch)
        for block in run.map(work, range(0, replicates, batch or _BLOCK), threads=bool(batch)):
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
