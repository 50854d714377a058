"""From a table to the effects of its ordered factors."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval_effects.cells import Cells
from coalval_effects.factors import Factor, ordered, read
from coalval_effects.grid import FIGURES, Grid
from coalval_effects.outcome import Effects
from coalval_effects.pairs import Pairs, partners
from coalval_effects.summary import intervals, mean, step_table

_REPLICATES, _FEWEST, _WORK, _BATCH = 2000, 50, 100_000_000, 200_000
_FEW_PAIRS, _MOST_REPEATED = 10, 5_000_000
_WEIGHTINGS = {
    "counts": "Weights are read as counts of identical rows (see --weighting).",
    "means": "Each row is read as a mean, and its weight as the count behind it.",
    "sampling": "Weights are read as a survey's: each row is one observation.",
}


def _draw(statistic: Callable[..., cv.Array], work: int, replicates: int | None, run: cv.Run) -> cv.Array:
    if replicates is None:
        replicates = min(max(_WORK // work, _FEWEST), _REPLICATES)
    return cv.bootstrap(statistic, replicates, run, batch=min(max(_BATCH // work, 1), 1000))


def _weights(column: pd.Series, weighting: str) -> cv.Array:
    weights = cv.reading.numbers(column)
    wrong = (weights < 0) | ((weights % 1 > 0) & (weighting == "counts"))
    if wrong.any():
        raise cv.CoalvalError(
            f"In {cv.reading.place(column, int(wrong.argmax()))}, the weight is {weights[wrong][0]:g}. "
            "Weights cannot be negative, and counts must be whole."
        )
    return weights


def _outcome(column: pd.Series) -> tuple[cv.Array, list[str]]:
    """The outcome as numbers. Of two categories, the later counts as 1."""
    if not cv.reading.holds_words(column):
        return cv.reading.numbers(column), []
    codes, words = pd.factorize(column, sort=True)
    if len(words) != 2:
        raise cv.CoalvalError(
            f"The outcome {column.name!r} must hold numbers or exactly two categories, not {cv.listing(words, 6)}."
        )
    note = f"The outcome is the share of rows in which {column.name} is {words[1]} and not {words[0]}."
    return np.where(codes < 0, np.nan, codes), [note]


def _refuse_continuous(factor: Factor, rows: cv.Array, observations: float) -> None:
    count = np.count_nonzero(np.bincount(factor.codes[rows])) if factor.measured else 0
    if count > max(20, observations / 3):
        raise cv.CoalvalError(
            f"Column {factor.name!r} has {count:,} levels in {cv.counted(len(rows), 'row')}, too many to compare. "
            "Group it into a few bands, or use `coalval gradients`."
        )


def _paired(
    factors: list[Factor], rows: cv.Array, outcome: cv.Array, mass: cv.Array, weighting: str, fractions: str
) -> Pairs:
    if weighting == "sampling":
        return Pairs(factors, rows, outcome, mass[rows].mean(axis=1), fractions)
    counts = mass[rows[:, 0]]
    if (
        weighting == "means"
        or (counts != mass[rows[:, 1]]).any()
        or counts.sum() > max(_MOST_REPEATED, len(rows))
    ):
        raise cv.CoalvalError(
            f"With --pairs, weights count identical pairs, up to {_MOST_REPEATED:,} in all, and a pair's two rows "
            "must agree. For a survey's weights, add --weighting sampling."
        )
    rows = rows.repeat(counts.astype(int), axis=0)
    return Pairs(factors, rows, outcome, np.ones(len(rows)), fractions)


def effects(
    data: Any,
    outcome: Hashable,
    factors: str | Iterable[Hashable],
    *,
    levels: Mapping[Any, Iterable[Any]] | None = None,
    weights: Hashable | None = None,
    weighting: str = "auto",
    pairs: Hashable | None = None,
    fractions: str = "auto",
    percent: bool = False,
    bootstrap: int | None = None,
    **options: Any,
) -> Effects:
    """The mean change in an outcome for a step in each ordered factor, with the other factors held fixed.

    Parameters
    ----------
    data : DataFrame or path
    outcome, factors : column names
    levels : mapping from factors to their levels, lowest first
        Needed for text, unless it is an ordered Categorical.
    weights : column name, optional
    weighting : "auto", "counts", "means" or "sampling"
        What the weights are. "auto" reads one row to a cell as means, and other whole numbers as counts.
    pairs : column name, optional
        Names each row's pair. Cells are then the signs of the differences within pairs.
    fractions : "auto", "round" or "keep"
        Whether pairs' fractional codes are rounded at random. "auto" rounds a factor with at most 20% of them.
    percent : bool
        Report in percent of the mean outcome.
    bootstrap : int, optional
        Replicates: 2,000 by default, and fewer on very large problems. 0 gives no intervals.
    **options : ``seed``, ``workers`` and ``progress``, as in ``cv.value``
    """
    run = cv.Run(**options)
    if weighting not in ("auto", *_WEIGHTINGS):
        raise cv.unknown("weighting", weighting, ("auto", *_WEIGHTINGS))
    if fractions not in ("auto", "round", "keep"):
        raise cv.unknown("reading of fractions", fractions, ("auto", "round", "keep"))
    if not isinstance(levels, Mapping | None):
        raise cv.CoalvalError("levels maps each factor to its levels, such as {'dose': ['low', 'high']}.")
    table = read(data, levels or {}) if isinstance(data, str | PathLike) else cv.reading.as_frame(data)
    names = [
        cv.reading.find_name(n, table.columns) for n in ([factors] if isinstance(factors, str) else factors)
    ]
    outcome = cv.reading.find_name(outcome, table.columns)
    weights, pairs = (n if n is None else cv.reading.find_name(n, table.columns) for n in (weights, pairs))
    used = [name for name in (outcome, *names, weights, pairs) if name is not None]
    if not names or len(set(used)) < len(used):
        raise cv.CoalvalError(f"Name at least one factor, and use each column once; not {cv.listing(used)}.")
    orders = {cv.reading.find_name(name, names, "factor"): order for name, order in (levels or {}).items()}
    found = [ordered(table[name], orders.get(name)) for name in names]
    y, notes = _outcome(table[outcome])
    mass = np.ones(len(y)) if weights is None else _weights(table[weights], weighting)

    usable = np.isfinite(y) & (mass > 0)
    for factor in found:
        usable &= factor.codes >= 0
    rows = np.flatnonzero(usable) if pairs is None else partners(table[pairs])
    rows = rows if pairs is None else rows[usable[rows].all(axis=1)]
    if not rows.size:
        unit = "row" if pairs is None else "pair of rows"
        raise cv.CoalvalError(f"No {unit} is complete in {cv.listing(used)}. Check those columns.")
    if dropped := int((mass != 0).sum()) - rows.size:
        notes.append(
            f"Left out {cv.counted(dropped, 'row')} with a missing value{'' if pairs is None else ' or partner'}."
        )
    average = float(np.average(y[rows], weights=mass[rows]))
    if percent and average <= 1e-12 * np.abs(y[rows]).max():
        raise cv.CoalvalError(f"The mean of {outcome!r} is {average:.3g}, not above 0. Leave out --percent.")
    y = y * (100 / average) if percent else y
    by_weight = "sampling" if (mass[rows] % 1).any() else "counts"

    design: Cells | Pairs
    if pairs is None:
        grid = Grid([factor.codes[rows] for factor in found], [len(factor.levels) for factor in found])
        if weighting == "auto":
            weighting = "means" if grid.size == len(rows) else by_weight
        for factor in found:
            _refuse_continuous(factor, rows, len(rows) if weighting == "sampling" else mass[rows].sum())
        design, swaps = Cells(grid, y[rows], mass[rows], weighting), None
        estimate, work, has_errors = design.estimate(), grid.work, design.has_errors
        if design.from_misfit and has_errors and bootstrap != 0:
            notes.append(
                "Too few cells have several rows to show the noise, so it is taken from the cells' departures "
                "from an additive model. Interactions widen the intervals."
            )
        scales = [factor.levels for factor in found]
    else:
        weighting = by_weight if weighting == "auto" else weighting
        design = _paired(found, rows, y, mass, weighting, fractions)
        swaps = _draw(design.swapped, design.work, bootstrap or None, run)
        estimate, work, has_errors = mean(swaps), design.work, True
        few = design.differing.round(6) < _FEW_PAIRS
        if len(unsure := np.flatnonzero(few & np.isfinite(estimate[:, 0]))) and bootstrap != 0:
            notes.append(
                f"Fewer than {_FEW_PAIRS} pairs differ in {cv.listing(names[k] for k in unsure)}: "
                "too few for an interval."
            )
        if design.anchored:
            notes.append("No pair is alike in every factor. Such a pair's mean difference is 0, by symmetry.")
        if design.rounded:
            notes.append(
                f"Fractional codes in {cv.listing(design.rounded)} were rounded at random (see --fractions)."
            )
        scales = [pd.Index([-1, 0, 1])] * len(found)
    if np.isnan(estimate[:, 0]).all():
        raise cv.CoalvalError(
            "No two cells differ by one level of one factor, so there is no step to measure. "
            "Use fewer factors or merge levels, and check that the factors vary apart from each other."
        )
    if weights is not None:
        notes.append(_WEIGHTINGS[weighting])
    if not has_errors and bootstrap != 0:
        notes.append(
            "The data are too few to show their own noise, so there are no intervals. Give more rows."
        )
    draws = _draw(design.resampled, work, bootstrap, run)[..., :3] if has_errors and bootstrap != 0 else None
    if isinstance(design, Pairs) and draws is not None:
        draws = design.widened(draws)
        draws[:, few] = np.nan

    index = pd.Index(names, name="player", tupleize_cols=False)
    frame = pd.DataFrame(estimate[:, :3], index, list(FIGURES)).assign(
        **intervals(estimate[:, :3], draws), unmatched=(1 - estimate[:, 3]).round(12).clip(0, 1) + 0.0
    )
    return Effects(
        frame=frame,
        steps=step_table(design.grid, design.masses, design.means, index, scales),
        outcome=outcome,
        mean=average,
        percent=percent,
        rows=rows.size,
        replicates=0 if draws is None else len(draws),
        notes=tuple(notes),
        design=design,
        scales=tuple(scales),
        swap_draws=swaps,
    )
