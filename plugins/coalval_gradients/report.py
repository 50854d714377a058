"""Expected gradients in tables and words."""

from collections.abc import Iterator

import pandas as pd

import coalval as cv
from coalval.reporting import Report, Table, number_format, significant
from coalval_gradients.outcome import Gradients

_MOST = 40


def ranked(whole: Gradients, figures: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The largest effects first, and the column that makes them comparable."""
    key = "value" if whole.prior == "path" or not figures["per_sd"].fillna(0).any() else "per_sd"
    return figures.sort_values(key, key=abs, ascending=False, kind="stable").head(_MOST), key


def _table(whole: Gradients, name: str, figures: pd.DataFrame) -> Table:
    rows = []
    for row in ranked(whole, figures)[0].itertuples():
        # Each input has its own unit, and so its own rounding.
        text = number_format([row.value, row.gain, row.loss, row.stderr], [row.stderr])
        shown = text if abs(row.value) > row.error else number_format([1e4 * row.error])
        player = str(row.player)
        if row.kind == "contrast":
            player = f"{player.removesuffix('=' + row.contrast.rpartition(' to ')[2])} ({row.contrast})"
        cells = {"input": player, "value" if whole.prior == "path" else "per unit": shown(row.value)}
        if not whole.exact:
            cells["stderr"] = significant(row.stderr, 2) if row.stderr < 10 else text(row.stderr)
        cells |= {"gain": shown(row.gain), "loss": shown(row.loss)}
        if whole.prior == "path":
            cells |= {"moved by": significant(row.step), "per unit": significant(row.per_unit)}
        else:
            cells["per sd"] = number_format(figures["per_sd"], figures["stderr"] * figures["sd"])(row.per_sd)
        rows.append(cells)
    title = f"Average effects on the {name}" if whole.r2 is None else f"Average effects on {name}"
    if whole.prior == "path":
        start, end = (significant(figure, 6) for figure in whole.ends[name])
        title = f"Parts of the change in {name}, from {start} to {end}"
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


def report(whole: Gradients) -> Report:
    """A table for each output."""
    tables = tuple(_table(whole, name, part) for name, part in whole.figures.groupby("criterion", sort=False))
    details = {name: getattr(whole, name) for name in ("prior", "points", "exact", "r2", "ends")}
    return Report(tables, (*_how(whole), *_cautions(whole), *whole.notes), whole.to_frame(), details)
