"""From a data frame to a design: which columns are candidates, and which rows are complete."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_regression.design import Design
from coalval_regression.variables import Variable

MOST_REGRESSORS = 2000
_MOST_LEVELS = 30
_ROWS_A_LEVEL = 10
_ROW_LABEL = re.compile(r"unnamed: ?\d+|row[ _.]?(names?|number|no|id)|rowid", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(?i:(.*[ _.])?id|id[ _.].*)|.*[a-z]I[dD]")
_COUNTER = re.compile(r"index|obs|row|no\.?|nr\.?|#", re.IGNORECASE)


class TooManyMissing(cv.CoalvalError):
    """Automatic candidates would cost over half the rows; ``features`` would not."""

    def __init__(self, problem: str, features: Sequence[Hashable] = ()) -> None:
        super().__init__(f"{problem} Name the other columns: features={list(features)}")
        self.problem, self.features = problem, features


def as_names(given: Any) -> list[Hashable]:
    """A list of column names, from one name, several or none."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _why_not(column: pd.Series) -> str | None:
    """Why a column is no automatic candidate, if it is not."""
    name, present = str(column.name).strip(), column.count()
    if not present:
        return "empty"
    if _ROW_LABEL.fullmatch(name) or (_COUNTER.fullmatch(name) and column.is_unique and _whole(column)):
        return "row labels"
    if pd.api.types.is_datetime64_any_dtype(column):
        return "dates"
    if cv.reading.holds_words(column):
        levels = column.nunique()
        too_many = levels > min(_MOST_LEVELS, max(5, present // _ROWS_A_LEVEL)) or 2 < levels > present / 2
        return f"text with {levels:,} levels" if too_many else None
    return (
        "an identifier" if _IDENTIFIER.fullmatch(name) and _whole(column) and column.nunique() > 2 else None
    )


def _whole(column: pd.Series) -> bool:
    return not pd.api.types.is_float_dtype(column) or bool((column.dropna() % 1 == 0).all())


def _complete_rows(required: list[Variable], automatic: list[Variable]) -> tuple[Array, list[str]]:
    """The rows on which nothing is missing, and a note on those that were dropped."""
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
    complete, available = complete_without([]), complete_without(optional).sum()
    if complete.sum() < available / 2:
        cut = next(
            k for k in range(len(optional) + 1) if complete_without(optional[:k]).sum() >= available / 2
        )
        raise TooManyMissing(
            f"Missing values in the automatic candidates would cost {available - complete.sum():,} of "
            f"{available:,} rows, over half. The most are missing in {costs(optional[:cut])}; without those "
            f"columns {complete_without(optional[:cut]).sum():,} rows remain.",
            [variable.name for variable in automatic if variable.name not in optional[:cut]],
        )
    note = f"Dropped {total - complete.sum():,} of {total:,} rows from all models, for missing values in"
    return np.flatnonzero(complete), [f"{note} {costs(worst)}."]


def build_design(data: Any, target: Hashable, features: Any = None, categorical: Any = None) -> Design:
    """Choose and check the columns, and drop incomplete rows once for all models."""
    frame = cv.reading.as_frame(data)

    def found(names: Any) -> list[Hashable]:
        return [cv.reading.find_name(name, frame.columns) for name in as_names(names)]

    (target,), categories, notes = found([target]), found(categorical), []
    if features is None:
        reasons = {name: _why_not(frame[name]) for name in frame if name != target and name not in categories}
        chosen = [name for name in frame if name != target and not reasons.get(name)]
        if left_out := [f"{name} ({reason})" for name, reason in reasons.items() if reason]:
            notes.append(
                f"Not candidates: {cv.listing(left_out, 30)}. To include one, name it in --features."
            )
    else:
        chosen = list(dict.fromkeys(found(features)))
        if target in chosen:
            raise cv.CoalvalError(f"{target!r} is the target, so it cannot also be a feature.")
    if not chosen:
        raise cv.CoalvalError(" ".join(["There is no candidate variable.", *notes]))
    if cv.reading.holds_words(frame[target]):
        raise cv.CoalvalError(f"The target {target!r} holds text. Least squares needs numbers.")
    outcome = Variable(target, cv.reading.numbers(frame[target]))
    variables = [Variable.of(frame[name], name in categories) for name in chosen]
    required, automatic = ([], variables) if features is None else (variables, [])
    rows, dropped = _complete_rows([outcome, *required], automatic)
    if len(rows) < 2:
        raise cv.CoalvalError(
            " ".join([f"Only {cv.counted(len(rows), 'complete row')}: too few to fit.", *dropped])
        )
    design = Design(outcome, {v.name: [v.seen_in(rows)] for v in variables}, rows, (*notes, *dropped))
    if design.widths.sum() > MOST_REGRESSORS:
        raise cv.CoalvalError(
            f"The candidates make {design.widths.sum():,} regressors, and the limit is {MOST_REGRESSORS:,}. "
            "Name fewer in --features, or merge the levels of categorical ones."
        )
    return design
