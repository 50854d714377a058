"""From a table to the columns that a covariance can describe, with a reason for each one that is set aside."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import coalval as cv

GROSS = 1e4
"""Rows this many typical deviations from a median stay out of the fit, where they would swamp the others' digits."""

COLLINEAR = 1e-10
"""The share of its variance that a column must keep, given the earlier columns."""

SPARE_ROWS, MOST_COLUMNS = 5, 1000


@dataclass(frozen=True)
class Prepared:
    """``scaled`` is rows × ``columns``, less ``centre`` and over ``scale``. The fit uses the ``usable`` rows.

    ``words`` are the columns that do not hold numbers.
    """

    columns: tuple[Hashable, ...]
    scaled: cv.Array
    centre: cv.Array
    scale: cv.Array
    usable: cv.Array
    set_aside: dict[Hashable, str]
    words: dict[Hashable, pd.Series]


def prepare(frame: pd.DataFrame, columns: Iterable[Hashable] | None, robust: bool) -> Prepared:
    """Choose and scale the columns. A ``robust`` fit must also cope with any majority of the rows."""
    if len(frame) <= SPARE_ROWS:
        raise cv.CoalvalError(f"Finding outliers takes at least {SPARE_ROWS + 1} rows, not {len(frame)}.")
    named = columns is not None
    chosen = frame.columns if columns is None else cv.reading.find_names(columns, frame.columns)
    if len(chosen) > MOST_COLUMNS:
        raise cv.CoalvalError(
            f"There are {len(chosen):,} columns, and the limit is {MOST_COLUMNS:,}. Choose fewer with --columns."
        )
    aside: dict[Hashable, str] = {}
    numeric: dict[Hashable, cv.Array] = {}
    words: dict[Hashable, pd.Series] = {}
    for name, column in frame.items():
        if column.dtype.kind in "mM" or cv.reading.holds_words(column):
            words[name] = column.copy()
            if named and name in chosen:
                raise cv.CoalvalError(f"Column {name!r} does not hold numbers. Leave it out of --columns.")
            if not named:
                aside[name] = "not numbers"
        elif not named and (reason := cv.reading.identifies_rows(column)):
            aside[name] = reason
        elif name in chosen:
            numeric[name] = cv.reading.numbers(column, remedy=", or choose other columns with --columns")
    _require_columns(len(numeric), aside)
    names, values = list(numeric), np.array(list(numeric.values()))
    ordered = np.sort(values, axis=1)
    counts = len(frame) - np.isnan(values).sum(axis=1)
    if robust:
        _refuse_repeats(values, ordered[:, len(frame) // 2])
    for k, name in enumerate(names):
        if reason := _unfit(values[k], ordered[k, : counts[k]], robust, named):
            aside[name] = reason
    kept = np.array([k for k, name in enumerate(names) if name not in aside], dtype=int)
    _require_columns(len(kept), aside)
    centre = ordered[kept, counts[kept] // 2]
    deviations = values[kept] - centre[:, None]
    spread = np.sort(np.abs(deviations), axis=1)
    lines = np.arange(len(kept))
    scale = spread[lines, counts[kept] // 2]
    scale = np.where(scale > 0, scale, spread[lines, counts[kept] - 1])
    with np.errstate(over="ignore"):
        scaled = np.clip(deviations / scale[:, None], -1e100, 1e100)
    reach = np.abs(scaled).max(axis=0)
    usable = ~np.isnan(reach)
    if robust and 2 * (reach < GROSS).sum() > usable.sum() + len(kept) + SPARE_ROWS:
        usable = reach < GROSS
    free = _independent(scaled[:, usable]) if usable.sum() >= SPARE_ROWS else lines
    _require_rows(int(usable.sum()), len(free), len(kept), [names[k] for k in kept if counts[k] < len(frame)])
    aside |= {names[k]: "collinear with earlier columns" for k in np.delete(kept, free)}
    _require_columns(len(free), aside)
    used = tuple(names[k] for k in kept[free])
    return Prepared(used, scaled[free].T.copy(), centre[free], scale[free], usable, aside, words)


def _unfit(values: cv.Array, ordered: cv.Array, robust: bool, named: bool) -> str | None:
    """Why a column cannot be used. ``ordered`` is its values that are present, sorted."""
    count = len(ordered)
    if 2 * count < len(values):
        return "mostly missing"
    if ordered[-1] - ordered[0] <= 4e-16 * abs(ordered[0]):
        return "constant"
    if not named and values[-1] - values[0] == len(values) - 1 and (np.diff(values) == 1).all():
        return "row numbers"
    if robust and ordered[ordered.searchsorted(ordered[0], "right")] == ordered[-1]:
        return "only two values"
    if robust and 2 * np.count_nonzero(ordered == ordered[count // 2]) > count:
        return "one value in most rows"
    return None


def _independent(columns: cv.Array) -> cv.Array:
    """The positions of the columns that are not linear in earlier ones."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    left = centred @ centred.T
    floor, free = COLLINEAR * left.diagonal(), []
    for k in range(len(left)):
        if left[k, k] > floor[k]:
            free.append(k)
            left[k:, k:] -= left[k:, k, None] * (left[k, k:] / left[k, k])
    return np.array(free, dtype=int)


def reasons(aside: dict[Hashable, str]) -> str:
    """``a, b (constant); c (not numbers)``."""
    return "; ".join(
        f"{cv.listing(name for name in aside if aside[name] == reason)} ({reason})"
        for reason in dict.fromkeys(aside.values())
    )


def _require_columns(count: int, aside: dict[Hashable, str]) -> None:
    if not count:
        cause = f" Set aside: {reasons(aside)}." if aside else ""
        raise cv.CoalvalError(f"Finding outliers takes at least one column of varied measurements.{cause}")


def _refuse_repeats(values: cv.Array, medians: cv.Array) -> None:
    repeats, rows = int((values == medians[:, None]).all(axis=0).sum()), values.shape[1]
    if 2 * repeats > rows:
        raise cv.CoalvalError(
            f"{repeats:,} of the {rows:,} rows are identical, so the majority has no spread to judge the "
            "others by. Remove the repeated rows."
        )


def _require_rows(rows: int, rank: int, columns: int, incomplete: list[Hashable]) -> None:
    if rows < rank + SPARE_ROWS:
        gaps = f" Values are missing in {cv.listing(incomplete)}." if incomplete else ""
        raise cv.CoalvalError(
            f"The covariance of {cv.counted(columns, 'column')} takes at least {columns + SPARE_ROWS:,} complete "
            f"rows, and there are {rows:,}.{gaps} Choose fewer columns with --columns."
        )
