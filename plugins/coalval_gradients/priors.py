"""Points from a distribution, and the two ends of a path."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval_gradients.points import Points

BATCHES, DRAWS, MOST_DRAWS = 32, 1 << 15, 1 << 21


def _marginals(data: Any) -> dict[Any, Any]:
    if isinstance(data, Mapping):
        return dict(data)
    return dict(enumerate(data if isinstance(data, list | tuple) else [data]))


def _quantiles(law: Any) -> Any:
    return getattr(law, "ppf", None) or getattr(law, "icdf", None)


def is_distribution(data: Any) -> bool:
    """Whether this is a scipy distribution, or a list or mapping of independent ones."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return False
    return any(hasattr(law, "rvs") or _quantiles(law) for law in _marginals(data).values())


def _batch(data: Any, size: int, rng: np.random.Generator) -> pd.DataFrame:
    from scipy.stats import qmc

    if hasattr(data, "rvs") and not _quantiles(data):
        return pd.DataFrame(np.reshape(data.rvs(size=size, random_state=rng), (size, -1)))
    laws = _marginals(data)
    cube = qmc.Sobol(len(laws), seed=rng).random(size) + 2.0**-31
    if _quantiles(data):  # Its parameters may be vectors, with an entry for each input.
        count = np.size(_quantiles(data)(0.5))
        return pd.DataFrame(_quantiles(data)(qmc.Sobol(count, seed=rng).random(size) + 2.0**-31))
    return pd.DataFrame(
        {
            name: np.full(size, law) if isinstance(law, Real | str) else _quantiles(law)(cube[:, k])
            for k, (name, law) in enumerate(laws.items())
        }
    )


def draw(data: Any, draws: int, run: cv.Run) -> pd.DataFrame:
    """At least so many points, in independent batches: scrambled Sobol points where there are quantiles."""
    if not isinstance(draws, int | np.integer) or not 2 * BATCHES <= draws <= MOST_DRAWS:
        raise cv.CoalvalError(
            f"draws must be a whole number from {2 * BATCHES} to {MOST_DRAWS:,}, not {draws!r}."
        )
    size = 1 << (-(-int(draws) // BATCHES) - 1).bit_length()
    try:
        frame = pd.concat([_batch(data, size, run.rng(k)) for k in range(BATCHES)], ignore_index=True)
        if frame.isna().any(axis=None):
            raise ValueError("it gives NaN")
    except (TypeError, ValueError) as error:
        raise cv.CoalvalError(
            f"Cannot draw from the distribution: {error}. Give one scipy distribution with valid parameters, "
            "or a list or mapping of one-dimensional ones."
        ) from error
    return frame


def is_point(data: Any) -> bool:
    """Whether this is one number, or one sequence or mapping of them."""
    if isinstance(data, pd.DataFrame | str):
        return False
    cells = data.values() if isinstance(data, Mapping) else data if np.iterable(data) else [data]
    return all(map(np.isscalar, cells))


def segment(points: Points, row: int | None, baseline: Any) -> Points:
    """The baseline and the point. An input that a baseline does not name stays where the point has it."""
    count, names = len(points.matrix), points.names
    if row is None and count > 1:
        raise cv.CoalvalError(
            f"A path leads to one point, and the data has {count:,} rows. Choose one with --row (row= in Python)."
        )
    if row is not None and not (isinstance(row, int | np.integer) and 0 <= row < count):
        raise cv.CoalvalError(f"There is no such row: the data has {cv.counted(count, 'row')}.")
    end = points.matrix[row or 0]
    if np.isnan(end).any():
        raise cv.CoalvalError(
            f"The point has no value for {names[np.isnan(end).argmax()]!r}. Choose another."
        )
    start, numeric = end.copy(), [j for j in range(len(names)) if j not in points.levels]
    if isinstance(baseline, pd.DataFrame) and len(baseline) == 1:
        baseline = baseline.iloc[0]
    try:
        if isinstance(baseline, str) and baseline in ("mean", "median"):
            start[numeric] = getattr(np, f"nan{baseline}")(points.matrix[:, numeric], axis=0)
        elif isinstance(baseline, Mapping | pd.Series):
            for name, cell in baseline.items():
                if (
                    isinstance(baseline, pd.Series)
                    and name not in names
                    and set(names) <= set(baseline.index)
                ):
                    continue
                j = names.index(cv.reading.find_name(name, names, "input"))
                start[j] = list(points.levels[j]).index(cell) if j in points.levels else float(cell)
        else:
            start[numeric] = np.asarray(baseline, dtype=float).ravel()
        if not np.isfinite(start).all():
            raise ValueError("it is not finite")
    except cv.CoalvalError:
        raise
    except (TypeError, ValueError) as error:
        raise cv.CoalvalError(
            f"Cannot use the baseline ({error}). Give mean, median, one number, or a number for each input: "
            f"{cv.listing(names[j] for j in numeric)}."
        ) from None
    return replace(points, matrix=np.array([start, end]))
