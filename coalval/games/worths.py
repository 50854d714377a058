"""Worths as users give them, turned into a matrix (coalitions × criteria)."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from coalval.coalitions import Array
from coalval.errors import CoalvalError, listing


def as_numbers(worths: Any) -> Array:
    """A vector or matrix of real numbers, as a matrix."""
    try:
        if np.iscomplexobj(worths):
            raise TypeError("they are complex")
        matrix = np.asarray(worths, dtype=float)
    except (TypeError, ValueError) as error:
        raise CoalvalError(f"Worths must be real numbers, one for each criterion: {error}.") from None
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise CoalvalError(f"Worths must be a vector, or coalitions × criteria; not shape {matrix.shape}.")
    return matrix.reshape(len(matrix), -1)


def criteria_names(matrix: Array, criteria: Iterable[str] | None) -> tuple[str, ...]:
    """The given names, checked against the matrix, or else made-up ones."""
    width = matrix.shape[1]
    if not (
        names := (criteria,) if isinstance(criteria, str) else tuple(() if criteria is None else criteria)
    ):
        return ("worth",) if width == 1 else tuple(f"worth{k}" for k in range(width))
    if len(names) != width:
        raise CoalvalError(f"Each coalition has {width} worths, but the criteria are {listing(names)}.")
    return names


def worth_rows(rows: Sequence[Any], criteria: Iterable[str] | None) -> tuple[Array, tuple[str, ...]]:
    """The matrix and criteria of worths that are each a number, a vector or a mapping of criteria."""
    if rows and hasattr(rows[0], "keys"):
        criteria = tuple(criteria or rows[0].keys())
        if any(not hasattr(row, "keys") or set(row.keys()) != set(criteria) for row in rows):
            raise CoalvalError(f"Every coalition needs a worth for the same criteria: {listing(criteria)}.")
        rows = [[row[name] for name in criteria] for row in rows]
    matrix = as_numbers(rows)
    return matrix, criteria_names(matrix, criteria)
