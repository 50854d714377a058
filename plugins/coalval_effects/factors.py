"""Putting a factor's levels in order."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv


@dataclass(frozen=True)
class Factor:
    """``codes`` holds each row's place among the levels, or -1. ``measured`` levels are the column's numbers."""

    name: Hashable
    levels: pd.Index
    codes: cv.Array
    measured: bool = False


def read(
    path: Any, orders: Mapping[Any, Iterable[Any]], na: Iterable[str] = (), **options: Any
) -> pd.DataFrame:
    """Read a table in which a stated level, such as "None", is a level although it also spells a missing value."""
    table = cv.read_table(path, text=orders, na=na, **options)
    for name, order in orders.items():
        column, stated = cv.reading.find_name(name, table.columns), set(map(cv.reading.folded, order))
        blank = [code for code in (*cv.reading.MISSING, *na) if cv.reading.folded(code) not in stated]
        table[column] = table[column].mask(table[column].isin(blank))
    return table


def _key(level: Any) -> Any:
    """What makes two spellings one level: 1, 1.0 and "1", or "Low" and "low"."""
    try:
        number = float(level)
    except TypeError, ValueError:
        number = np.nan
    return cv.reading.folded(level).rstrip(".") if np.isnan(number) else number


def _stated(column: pd.Series, order: Iterable[Any]) -> Factor:
    if isinstance(order, str | set | frozenset) or not isinstance(order, Iterable):
        raise cv.CoalvalError(
            f"Give the levels of {column.name!r} as a list, from the lowest to the highest."
        )
    levels = pd.Index(list(order), dtype=object, tupleize_cols=False)
    if len(levels) < 2 or not levels.is_unique:
        raise cv.CoalvalError(f"Give two or more levels of {column.name!r}, each once.")
    exact = {level: k for k, level in enumerate(levels)}
    loose = {_key(level): k for k, level in enumerate(levels)}
    codes, seen = pd.factorize(column)
    places = [exact.get(level, loose.get(_key(level))) for level in seen]
    if None in places:
        first = places.index(None)
        raise cv.CoalvalError(
            f"In {cv.reading.place(column, int((codes == first).argmax()))}, {str(seen[first])!r} is not among "
            f"the levels ({cv.listing(levels)}). Add it to --levels, or declare it missing with --na."
        )
    return Factor(column.name, levels, np.array([*places, -1])[codes])


def ordered(column: pd.Series, order: Iterable[Any] | None) -> Factor:
    """A column as a factor, in the stated order or else that of its categories or numbers."""
    if order is not None:
        return _stated(column, order)
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.ordered:
            return Factor(column.name, column.cat.categories, column.cat.codes.to_numpy())
        column = column.astype(object)
    if column.dtype.kind in "mM":
        codes, times = pd.factorize(column, sort=True)
        return Factor(column.name, times, codes)
    if cv.reading.holds_words(column):
        raise cv.CoalvalError(
            f"Column {column.name!r} holds text ({cv.listing(column.dropna().unique(), 8)}), which has no order "
            f'of its own. State one with --levels "{column.name}=LOWEST,...,HIGHEST", or in Python with '
            "levels= or an ordered Categorical."
        )
    codes, numbers = pd.factorize(cv.reading.numbers(column), sort=True)
    return Factor(column.name, pd.Index(numbers), codes, measured=True)
