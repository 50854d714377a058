"""A covariance or correlation matrix in place of rows."""

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array


def _matrix(frame: pd.DataFrame) -> tuple[list, Array]:
    """The variables' names and their matrix, with its rows in the columns' order and a blank half filled."""
    if frame.shape[1] == len(frame) + 1 and cv.reading.holds_words(frame.iloc[:, 0]):
        frame = frame.set_index(frame.columns[0])
    if frame.shape[1] != len(frame):
        raise cv.CoalvalError(
            f"--rows goes with a square covariance matrix, and this table is {len(frame):,} × {frame.shape[1]:,}."
        )
    labels = [cv.reading.folded(label) for label in frame.index]
    if sorted(labels) == sorted(names := [cv.reading.folded(name) for name in frame]):
        frame = frame.iloc[[labels.index(name) for name in names]]
    matrix = np.column_stack([cv.reading.numbers(frame[name]) for name in frame])
    return list(frame), np.where(np.isnan(matrix), matrix.T, matrix)


def looks_like_moments(frame: pd.DataFrame) -> bool:
    """Whether a table of supposed rows is a symmetric matrix with a positive diagonal."""
    if len(frame) < 2 or frame.shape[1] - len(frame) not in (0, 1):
        return False
    try:
        matrix = _matrix(frame)[1]
    except cv.CoalvalError:
        return False
    return bool((np.diag(matrix) > 0).all() and np.allclose(matrix, matrix.T, atol=0))


def equivalent_rows(frame: pd.DataFrame, count: int) -> pd.DataFrame:
    """A few rows that have exactly this covariance when they share ``count`` observations equally."""
    names, matrix = _matrix(frame)
    if np.isnan(matrix).any() or (np.diag(matrix) < 0).any():
        raise cv.CoalvalError("The covariance matrix has a blank pair of cells, or a negative variance.")
    spread = np.sqrt(np.where(np.diag(matrix) > 0, np.diag(matrix), 1))
    matrix = matrix / spread / spread[:, None]
    if (skew := np.abs(matrix - matrix.T)).max() > 1e-6:
        i, j = np.unravel_index(skew.argmax(), skew.shape)
        raise cv.CoalvalError(
            f"The matrix is not symmetric: the two cells for {names[i]} and {names[j]} differ."
        )
    roots, axes = np.linalg.eigh(matrix)
    if roots[0] < -1e-8:
        raise cv.CoalvalError(
            f"No data has this matrix: it has a negative eigenvalue, {roots[0]:.3g}. Rounded figures, or pairs "
            "computed on different rows, cause that."
        )
    half = (axes * np.sqrt(np.where(roots > 1e-13, roots, 0) * len(names) * (count - 1) / count)).T * spread
    return pd.DataFrame(np.vstack([half, -half]), columns=names)
