"""Which columns are candidates, above all when the user names none."""

import re
from collections.abc import Collection, Hashable
from typing import Any

import pandas as pd

import coalval as cv
from coalval_regression.columns import Columns
from coalval_regression.disguise import disguised
from coalval_regression.variables import Variable

_MOST_LEVELS = 30
_ROWS_A_LEVEL = 10
_DATE = re.compile(r"\d{4}-\d\d")


def _with_dates(column: pd.Series) -> pd.Series:
    """Text like 2020-03 or 2020-03-31 as dates, if it has too many levels to be meant as categories."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype) or not len(column):
        return column
    if (
        not _DATE.match(str(column.iloc[column.notna().to_numpy().argmax()]))
        or column.nunique() <= _MOST_LEVELS
    ):
        return column
    dates = pd.to_datetime(column.astype(str), format="ISO8601", errors="coerce", utc=True)
    return dates if dates.count() == column.count() else column


def named_candidates(columns: Columns, names: Any) -> tuple[list[Variable], list[str]]:
    """The columns that the user names, and a note on any that hold dates."""
    found = {name: _with_dates(columns.column(name)) for name in columns.find(names)}
    dated = [name for name in found if found[name].dtype.kind == "M" and name not in columns.categorical]
    variables = [Variable.of(found[name]) if name in dated else columns.variable(name) for name in found]
    return variables, [f"Dates are counted in days: {cv.listing(dated)}."] if dated else []


def _why_not(column: pd.Series) -> str | None:
    """Why a column is no automatic candidate, if it is not."""
    if pd.isna(column.array[:1]).all() and not column.count():
        return "empty"
    if reason := cv.reading.identifies_rows(column):
        return reason
    if _with_dates(column).dtype.kind == "M":
        return "dates: to allow for time, give it as --time"
    if not cv.reading.holds_words(column):
        return None
    levels, present = column.nunique(), column.count()
    too_many = levels > min(_MOST_LEVELS, max(5, present // _ROWS_A_LEVEL)) or 2 < levels > present / 2
    return f"text with {levels:,} levels" if too_many else None


def automatic_candidates(
    columns: Columns, target: Variable, taken: Collection[Hashable], wanted: Collection[Hashable]
) -> tuple[list[Variable], list[str]]:
    """The columns that are not ``taken`` by another role, and a note on those left out. ``wanted`` ones stay."""
    names = [name for name in columns.frame if name not in taken]
    reasons = {name: None if name in wanted else _why_not(columns.column(name)) for name in names}
    variables = [columns.variable(name) for name in names if not reasons[name]]
    suspects = [v for v in variables if v.name not in wanted and len(v.levels or ()) <= 2]
    for variable, same in zip(suspects, disguised([v.values for v in suspects], target.values), strict=True):
        reasons[variable.name] = "the target in disguise" if same else None
    left_out = [f"{name} ({reason})" for name, reason in reasons.items() if reason]
    note = f"Not candidates: {cv.listing(left_out, 30)}."
    if set(reasons.values()) - {None, "row labels", "empty"}:
        note += " To include one, name it in --features."
    return [v for v in variables if not reasons[v.name]], [note] if left_out else []
