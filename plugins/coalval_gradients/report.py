"""Expected gradients in tables and words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

import coalval as cv
from coalval.reporting import Report, Table, number_format, significant
from coalval_gradients.outcome import Gradients

_MOST, _MOST_CONCLUDED = 40, 4


def ranked(whole: Gradients, figures: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The largest effects first, and the column that makes them comparable."""
    key = "value" if whole.prior == "path" or not figures["per_sd"].fillna(0).any() else "per_sd"
    return figures.sort_values(key, key=abs, ascending=False, kind="stable").head(_MOST), key


def _subject(whole: Gradients, name: str) -> str:
    """A column's name stands alone, and a model's output takes an article."""
    return f"the {name}" if whole.r2 is None else name


def input_name(row: Any) -> str:
    """A row's input, with the direction of its contrast if it has one."""
    if row.kind != "contrast":
        return str(row.player)
    return f"{str(row.player).removesuffix('=' + row.contrast.rpartition(' to ')[2])} ({row.contrast})"


def _table(whole: Gradients, name: str, figures: pd.DataFrame) -> Table:
    rows = []
    for row in ranked(whole, figures)[0].itertuples():
        # Each input has its own unit, and so its own rounding.
        text = number_format([row.value, row.gain, row.loss, row.stderr], [row.stderr])
        shown = text if abs(row.value) > row.error else number_format([1e4 * row.error])
        cells = {"input": input_name(row), "value" if whole.prior == "path" else "per unit": shown(row.value)}
        if not whole.exact:
            cells["stderr"] = text(row.stderr)
        cells |= {"gain": shown(row.gain), "loss": shown(row.loss)}
        if whole.prior == "path":
            cells |= {"moved by": significant(row.step), "per unit": significant(row.per_unit)}
        else:
            cells["per sd"] = number_format(figures["per_sd"], figures["stderr"] * figures["sd"])(row.per_sd)
        rows.append(cells)
    title = f"Average effects on {_subject(whole, name)}"
    if whole.prior == "path":
        start, end = (significant(figure, 6) for figure in whole.ends[name])
        title = f"Parts of the change in {_subject(whole, name)}, from {start} to {end}"
    return Table(title, pd.DataFrame(rows), left=("input",))


def _how(whole: Gradients) -> Iterator[str]:
    if whole.prior == "path":
        error = significant(whole.figures.groupby("criterion")["error"].sum().max(), 2)
        yield (
            "Aumann-Shapley values along the straight path from the baseline. They sum to the change, and their "
            f"numerical error is within {error}."
        )
    else:
        drawn = whole.prior == "distribution"
        yield (
            f"Slopes averaged over {cv.counted(whole.points, 'draw' if drawn else 'row')}; gain steps backward and "
            "loss forward. They describe the model, not causes."
        )
        if drawn:
            yield "These are estimates, and stderr covers the error of the draws."
        elif whole.exact:
            yield "The model and the rows are taken as given, so there is no sampling error."
    if whole.r2 is not None:
        yield (
            f"Estimated from a smooth model of {cv.counted(whole.points, 'row')}, with a leave-one-out R² of "
            f"{whole.r2:.2f}. stderr covers the error of that fit."
            + (" The model explains little of the target." if whole.r2 < 0.05 else "")
        )
    elif whole.coefficient_error:
        yield "stderr covers the error in the model's coefficients, by the delta method."


def _cautions(whole: Gradients) -> Iterator[str]:
    figures = whole.figures

    def those(chosen: pd.Series) -> str:
        return cv.listing(figures["player"][chosen].unique())

    wide = figures[figures["kind"] == "wide step"].drop_duplicates("player")
    if len(wide):
        steps = cv.listing(f"{row.player} ±{significant(row.step, 3)}" for row in wide.itertuples())
        yield (
            f"Slopes over wide steps stand in for derivatives, which say nothing where a model is flat or jumps: "
            f"{steps}. They depend on the step (--step, in standard deviations)."
        )
    if names := those(figures["mean_abs"] == 0):
        yield f"The output did not respond to: {names}."
    size = figures["mean_abs"].fillna(figures["value"].abs())
    uneven = (figures["gain"] - figures["loss"]).abs() > 1e-3 * size + 10 * figures["error"] * (
        whole.prior != "path"
    )
    if names := those(uneven & figures["kind"].isin(["derivative", "path"])):
        yield f"Gain and loss differ because of kinks or jumps in: {names}. The value lies between them."
    if names := those(
        (figures["value"].abs() < size / 4) & (size > 4 * figures["stderr"] + 10 * figures["error"])
    ):
        yield f"Slopes of both signs largely cancel for: {names}. Their mean size is mean_abs in --format csv."
    if (count := figures["player"].nunique()) > _MOST:
        yield f"The largest {_MOST} of {count:,} inputs are shown. All are in --format csv."


def _conclusion(whole: Gradients, name: str, figures: pd.DataFrame) -> str:
    rows, key = ranked(whole, figures)
    rows = rows[rows["value"].abs() > 1.96 * rows["stderr"] + rows["error"]]
    if rows.empty:
        return f"No input has a clear effect on {_subject(whole, name)}."
    first, size = next(rows.itertuples()), "largest" if whole.exact else "largest clear"
    scale = "part of the change in" if whole.prior == "path" else "effect on"
    unit = ", per standard deviation," if key == "per_sd" else ""
    way = "raises" if first.value > 0 else "lowers"
    lead = f"The {size} {scale} {_subject(whole, name)}{unit} is that of {input_name(first)}, which {way} it."
    unclear = figures[figures["value"].abs() < 1.96 * figures["stderr"]]
    if whole.exact or unclear.empty:
        return lead
    return f"{lead} Within their error of zero: {cv.listing(unclear['player'], 5)}."


def report(whole: Gradients) -> Report:
    """A table for each output."""
    parts = list(whole.figures.groupby("criterion", sort=False))
    conclusions = (_conclusion(whole, *part) for part in parts[:_MOST_CONCLUDED])
    notes = (*whole.notes, *_cautions(whole), *_how(whole), *conclusions)
    details = {name: getattr(whole, name) for name in ("prior", "points", "exact", "r2", "ends")}
    return Report(tuple(_table(whole, *part) for part in parts), notes, whole.to_frame(), details)
