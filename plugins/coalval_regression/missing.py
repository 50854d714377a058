"""Rows with missing values are dropped once, for all models."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.variables import Variable


class TooManyMissing(cv.CoalvalError):
    """Automatic candidates would cost over half the rows, or all the target's variety; ``features`` would not."""

    def __init__(self, problem: str, features: Sequence[Hashable] = ()) -> None:
        super().__init__(f"{problem} Name the other columns: features={list(features)}")
        self.problem, self.features = problem, features


def complete_rows(required: list[Variable], automatic: list[Variable]) -> tuple[Array, list[str]]:
    """The rows on which nothing is missing, and a note on those that were dropped. The target comes first."""
    gaps = {v.name: gap for v in (*required, *automatic) if (gap := np.isnan(v.values)).any()}
    total = len(required[0].values)
    if not gaps:
        return np.arange(total), []
    counts = {name: int(gap.sum()) for name, gap in gaps.items()}
    worst = sorted(gaps, key=lambda name: -counts[name])

    def complete_without(left_out: Sequence[Hashable]) -> Array:
        return ~np.any(
            [np.zeros(total, dtype=bool), *(gaps[name] for name in gaps if name not in left_out)], 0
        )

    def costs(names: Iterable[Hashable]) -> str:
        return cv.listing((f"{name} ({counts[name]:,})" for name in names), 30)

    optional = [name for name in worst if name in {variable.name for variable in automatic}]
    complete, available, target = complete_without([]), complete_without(optional), required[0]

    def harm(rows: Array) -> str | None:
        if rows.sum() < available.sum() / 2:
            return "over half"
        flattened = rows.any() and np.ptp(target.values[rows]) == 0 < np.ptp(target.values[available])
        return f"and leave {target.name} constant" if flattened else None

    if why := harm(complete):
        cut = next(k for k in range(len(optional) + 1) if not harm(complete_without(optional[:k])))
        raise TooManyMissing(
            f"Missing values in the automatic candidates would cost {(available & ~complete).sum():,} of "
            f"{available.sum():,} rows, {why}. The most are missing in {costs(optional[:cut])}; without those "
            f"columns {complete_without(optional[:cut]).sum():,} rows remain.",
            [variable.name for variable in automatic if variable.name not in optional[:cut]],
        )
    note = f"Dropped {total - complete.sum():,} of {total:,} rows from all models, for missing values in"
    return np.flatnonzero(complete), [f"{note} {costs(worst)}."]
