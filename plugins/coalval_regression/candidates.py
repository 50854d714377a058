"""Which columns are candidates when the user names none."""

import re
from collections.abc import Collection, Hashable

import pandas as pd

import coalval as cv
from coalval_regression.columns import Columns
from coalval_regression.disguise import disguised
from coalval_regression.variables import Variable

_MOST_LEVELS = 30
_ROWS_A_LEVEL = 10
_ROW_LABEL = re.compile(r"unnamed: ?\d+|row[ _.]?(names?|number|no|id)|rowid", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(?i:(.*[ _.])?id|id[ _.].*)|.*[a-z]I[dD]")
_COUNTER = re.compile(r"index|obs|row|no\.?|nr\.?|#", re.IGNORECASE)


def _why_not(column: pd.Series) -> str | None:
    """Why a column is no automatic candidate, if it is not."""
    name = str(column.name).strip()
    if pd.isna(column.array[:1]).all() and not column.count():
        return "empty"
    if _ROW_LABEL.fullmatch(name) or (_COUNTER.fullmatch(name) and column.is_unique and _whole(column)):
        return "row labels"
    if column.dtype.kind == "M":
        return "dates"
    if cv.reading.holds_words(column):
        levels, present = column.nunique(), column.count()
        too_many = levels > min(_MOST_LEVELS, max(5, present // _ROWS_A_LEVEL)) or 2 < levels > present / 2
        return f"text with {levels:,} levels" if too_many else None
    return (
        "an identifier" if _IDENTIFIER.fullmatch(name) and _whole(column) and column.nunique() > 2 else None
    )


def _whole(column: pd.Series) -> bool:
    return not pd.api.types.is_float_dtype(column) or bool((column.dropna() % 1 == 0).all())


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
    note = f"Not candidates: {cv.listing(left_out, 30)}. To include one, name it in --features."
    return [v for v in variables if not reasons[v.name]], [note] if left_out else []
