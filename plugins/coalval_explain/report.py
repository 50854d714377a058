"""An explanation in tables and words."""

from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval.reporting import Report, Table, number_format
from coalval_explain.explanation import Explanation

_MOST_ROWS, _MOST_FEATURES, _MOST_CONCLUDED = 3, 30, 4


def cell_text(cell: Any) -> str:
    """A cell of the data, briefly."""
    if pd.isna(cell):
        return ""
    return f"{cell:.6g}" if isinstance(cell, float | np.floating) else str(cell).removesuffix(" 00:00:00")


def _errorless(whole: Explanation) -> bool:
    return bool(np.linalg.norm(whole.stderr) <= 1e-9 * np.linalg.norm(whole.value))


def _one_row(one: Explanation, k: int) -> Table:
    figures = pd.DataFrame({name: getattr(one, name).iloc[k] for name in ("value", "stderr", "gain", "loss")})
    text = number_format(figures["value"], figures["stderr"])
    cells = figures.drop(columns=["stderr"] if _errorless(one) else []).map(text)
    cells.insert(0, "in this row", [cell_text(cell) for cell in one.data.astype(object).iloc[k]])
    cells.insert(0, "feature", [str(name) for name in figures.index])
    order = np.argsort(-figures["value"].abs().to_numpy(), kind="stable")[:_MOST_FEATURES]
    ends = f"{text(one.prediction.iloc[k])}, against a mean of {text(one.base)}"
    # Long text in a cell must be able to wrap.
    left = ("feature", "in this row") if cells["in this row"].str.len().max() > 20 else ("feature",)
    return Table(f"Row {one.data.index.tolist()[k]}: the {one.subject} is {ends}", cells.iloc[order], left)


def _all_rows(one: Explanation) -> Table:
    value = one.value
    figures = pd.DataFrame(
        {"mean |value|": value.abs().mean(), "lowest": value.min(), "highest": value.max()}
    )
    if not _errorless(one):
        figures["typical stderr"] = (one.stderr**2).mean() ** 0.5
    figures = figures.sort_values("mean |value|", ascending=False, kind="stable").head(_MOST_FEATURES)
    text = number_format(figures.to_numpy().ravel(), figures.get("typical stderr", ()))
    cells = figures.map(text)
    cells.insert(0, "feature", [str(name) for name in figures.index])
    title = f"Effects on the {one.subject} over {len(value):,} rows (background mean {text(one.base)})"
    return Table(title, cells, left=("feature",))


def _how(whole: Explanation) -> str:
    used = cv.counted(whole.evaluations, "prediction")
    if whole.exact:
        return "Exact, from the model's trees." if whole.method == "trees" else f"Exact, from {used}."
    error, size = np.linalg.norm(whole.stderr), np.linalg.norm(whole.value)
    if _errorless(whole):
        return (
            f"From {used} that showed no sampling error: exact, unless a rare interaction escaped them all."
        )
    share = f"{100 * error / size:.2g}% of the values" if error < size / 2 else "as large as the values"
    missed = "" if whole.converged else " The tolerance was not met for every row."
    method = "Algorithm 1" if whole.method == "algorithm1" else whole.method
    return f"Estimated by {method}, from {used}. The Monte Carlo standard error is {share}.{missed}"


def _conclusion(one: Explanation) -> str:
    value = one.value
    size = value.abs().mean()
    text = number_format(size, one.stderr.to_numpy().ravel())
    if not size.any():
        return f"No feature moves the {one.subject}."
    if len(value) > 1:
        return (
            f"Over these {len(value):,} rows, {size.idxmax()} moves the {one.subject} most: by "
            f"{text(size.max())} on average."
        )
    row = value.iloc[0]
    moves = [
        f"{verb} most by {side.idxmax()} ({sign}{text(side.max())})"
        for verb, sign, side in (("raised", "+", row), ("lowered", "-", -row))
        if side.max() > 1e-9 * size.max()
    ]
    return f"The {one.subject} is {' and '.join(moves)}."


def report(whole: Explanation) -> Report:
    """A table for each of a few rows, or a summary of many."""
    count, features = whole.data.shape
    if count <= _MOST_ROWS:
        tables = [_one_row(one, k) for k in range(count) for one in whole.shown()]
    else:
        tables = [_all_rows(one) for one in whole.shown()]
    drawn = f" drawn from {whole.population:,}" if whole.population > whole.background else ""
    notes = [
        f"Values of the {whole.quantity} under the {whole.prior} prior, against "
        f"{cv.counted(whole.background, 'background row')}{drawn}. They describe the model, not causes."
    ]
    reached = whole.value.sum(axis=1) + np.resize(whole.base, len(whole.value))
    if np.abs(reached - whole.prediction).max() > 1e-4 * np.abs(whole.prediction).max():
        notes.append(f"A row's values do not add up to the gap between its {whole.quantity} and the mean.")
    if whole.quantity in ("log-odds", "raw score"):
        notes.append("For a classifier's probabilities, use --response predict_proba.")
    if features > _MOST_FEATURES:
        notes.append(f"The largest {_MOST_FEATURES} of {features:,} features are shown.")
    if count > _MOST_ROWS or features > _MOST_FEATURES:
        notes.append("Every row's values are in --format csv, or .value in Python.")
    notes += [_how(whole), *map(_conclusion, whole.shown()[:_MOST_CONCLUDED])]
    names = ("quantity", "method", "exact", "evaluations", "converged", "background", "seed")
    details = {"prior": repr(whole.prior)} | {name: getattr(whole, name) for name in names}
    return Report(tuple(tables), tuple(notes), whole.to_frame(), details)
