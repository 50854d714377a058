"""Finding the column that the user meant, and checking what it holds."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from coalval.coalitions import Array, Players, members
from coalval.errors import CoalvalError, listing, unknown

_ROW_LABEL = re.compile(r"unnamed: ?\d+|row[ _.]?(names?|number|no|id)", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(?i:(.*[ _.])?id|id[ _.].*)|.*[a-z]I[dD]")
_COUNTER = re.compile(r"index|obs|row|no\.?|nr\.?|#", re.IGNORECASE)


def folded(name: Hashable) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def find_name(name: Hashable, known: Iterable[Hashable], kind: str = "column") -> Hashable:
    """The known name that is ``name``, or the only one that differs from it in case or spaces alone."""
    if isinstance(name, str) and isinstance(known, Mapping) and name in known:
        return name
    names = list(known)
    alike = [each for each in names if each == name] or [
        each for each in names if folded(each) == folded(name)
    ]
    if len(alike) > 1:
        raise CoalvalError(f"More than one {kind} is named {name!r}: {alike}. Rename one.")
    if not alike:
        raise unknown(kind, name, names)
    return alike[0]


def find_names(names: Iterable[Hashable], known: Collection[Hashable]) -> list[Hashable]:
    """The known columns that one name or several stand for, each once."""
    return list(
        dict.fromkeys(find_name(name, known) for name in ([names] if isinstance(names, str) else names))
    )


def find_members(group: Any, players: Players) -> Players:
    """The players in a group that is written as a collection, a lone name, or text such as ``"a+c"``."""
    names = [group] if isinstance(group, str) and group in players else members(group)
    if not names:
        raise CoalvalError("A group needs at least one member.")
    return tuple(dict.fromkeys(find_name(name, players, "player") for name in names))


def place(column: pd.Series, position: int) -> str:
    """Where a cell is, for a message: ``column 'x', line 7 of data.csv``."""
    row = f"{'line' if column.index.name == 'line' else 'row'} {column.index[position]}"
    source = f" of {column.attrs['source']}" if "source" in column.attrs else ""
    return f"column {column.name!r}, {row}{source}"


def holds_words(column: pd.Series) -> bool:
    """Whether a column is categorical. One that is mostly numbers is not, whatever its other cells hold."""
    if column.dtype.kind in "fiubc":
        return False
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    counts = column.value_counts()
    numeric = pd.to_numeric(counts.index.astype(object), errors="coerce").notna()
    return bool(2 * counts[numeric].sum() < counts.sum())


def identifies_rows(column: pd.Series) -> str | None:
    """What a column is, in a word or two, if its name and contents show that it only tells rows apart."""
    name = str(column.name).strip()
    if _ROW_LABEL.fullmatch(name):
        return "row labels"
    if not (counts := _COUNTER.fullmatch(name)) and not _IDENTIFIER.fullmatch(name):
        return None
    if column.dtype.kind == "f" and (column % 1 > 0).any():
        return None
    if counts:
        return "row labels" if column.is_unique else None
    return "an identifier" if not holds_words(column) and column.nunique() > 2 else None


def numbers(column: pd.Series, *, complete: bool = False, remedy: str = "") -> Array:
    """A column as finite floats, with NaN for missing values unless it must be ``complete``."""
    if column.dtype.kind == "c":
        raise CoalvalError(f"Column {column.name!r} holds complex numbers. Only real ones can be used.")
    found = column
    if column.dtype.kind not in "fiub":
        found = pd.to_numeric(column.astype(object), errors="coerce")
        if (wrong := np.flatnonzero(found.isna() & column.notna())).size:
            raise CoalvalError(
                f"In {place(column, wrong[0])}, {str(column.iloc[wrong[0]])!r} is not a number. Correct it, "
                f"or declare it missing with --na{remedy}."
            )
    values = found.to_numpy() if found.dtype == np.float64 else found.to_numpy(dtype=float, na_value=np.nan)
    if not np.isfinite(values).all():
        if (wrong := np.flatnonzero(np.isinf(values))).size:
            raise CoalvalError(f"In {place(column, wrong[0])}, the value is infinite. Correct or blank it.")
        if complete:
            raise CoalvalError(f"In {place(column, int(np.isnan(values).argmax()))}, a number is missing.")
    return values


def refuse_cells(column: pd.Series, wrong: Array, why: str) -> None:
    """Name the first cell that is ``wrong``, if any is. ``why`` follows its value in the message."""
    if wrong.any():
        row = int(wrong.argmax())
        raise CoalvalError(f"In {place(column, row)}, {column.iloc[row]} {why}.")


def logarithms(column: pd.Series) -> Array:
    """A column's natural logarithms."""
    values = numbers(column)
    refuse_cells(column, values <= 0, "has no logarithm. Take the column out of --log, or mend the value")
    return np.log(values)


def as_frame(data: Any) -> pd.DataFrame:
    """A DataFrame, from one, from a file's path, or from anything that pandas makes one of."""
    if isinstance(data, str | PathLike):
        from coalval.reading.table import read_table

        return read_table(data)
    try:
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, copy=False)
    except (TypeError, ValueError) as error:
        raise CoalvalError(f"The data must be a table, such as a pandas DataFrame: {error}") from None
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise CoalvalError(f"More than one column is named {listing(map(repr, repeated))}. Rename one.")
    return frame
