"""The report of a ``Result``."""

from typing import Any

import numpy as np
import pandas as pd

from coalval.bias import ROUNDING
from coalval.errors import counted, listing
from coalval.priors.constrained import Constrained
from coalval.reporting.numbers import number_format, percent
from coalval.reporting.report import Report, Table
lazy from coalval.result import Result


def cautions(result: Result) -> list[str]:
    """Say how constraints were read, which figures are undefined, and where shares mislead."""
    notes = list(result.prior.notes(result.game.players))
    for criterion in result.criteria:
        one, lead = result[criterion], f"Under {criterion}, the" if len(result.criteria) > 1 else "The"
        value = one.value.to_numpy()
        if np.isnan(value).any():
            why = "never holds under this prior" if result.exact else "held in none of the draws"
            notes.append(f"{lead} blank figures rest on a condition that {why}.")
        elif not result.question.asks_d_value:
            continue
        elif np.isnan(one.alpha):
            notes.append(f"{lead} values sum to zero, so α, unbiased values and shares are undefined.")
        elif one.share.isna().all():
            notes.append(f"{lead} values sum to less than zero, so shares are undefined.")
        elif (value + 2 * one.stderr.to_numpy()).min() < -ROUNDING * value.max():
            notes.append(f"{lead} values have mixed signs, so a share can be negative or above 100%.")
    return notes


def how_computed(result: Result) -> str:
    """One sentence on whether the figures are exact, and what they cost."""
    used = counted(result.evaluations, result.game.coalition_noun)
    if result.exact:
        return f"Exact, over {used}." if result.evaluations else "Exact."
    error = (
        f"{100 * result.relative_error:.2g}% of the values"
        if result.relative_error < 0.5
        else "as large as the values"
    )
    missed = "" if result.converged else f" The tolerance of {result.question.run.tol:g} was not met."
    return f"Estimated by {result.method}, from {used}. The Monte Carlo standard error is {error}.{missed}"


def conclusion(one: Result) -> str:
    """Which row leads under one criterion, and whether any other is level with it."""
    asked, value = one.question.valuation, one.value.iloc[one.question.valuation.lead_rows :]
    if value.count() < 2:
        return ""
    figures, errors = value.to_numpy(), one.stderr.to_numpy()[asked.lead_rows :]
    first = int(np.nanargmax(figures))
    slack = ROUNDING * np.nanmax(np.abs(figures)) + 1.96 * np.hypot(errors, errors[first])
    level = [k for k in np.argsort(-figures, kind="stable") if figures[first] - figures[k] <= slack[k]]
    names = [" with ".join(map(str, row)) if len(asked.row_names) > 1 else row for row in value.index[level]]
    what = "value" if one.game.criteria == ("worth",) else f"value in {one.criteria[0]}"
    if len(level) == len(figures):
        return f"Every {what} is the same{'' if one.exact else ', to within the error'}."
    if len(level) > 1:
        tied = " and ".join(map(str, names)) if len(names) == 2 else listing(names, 4)
        return f"{tied} tie for the largest {what}{'' if one.exact else ', to within the error'}."
    share = one.share.iloc[first] if one.question.asks_d_value else np.nan
    return f"{names[0]} has the largest {what}{f', {percent(share)} of the total' * bool(0 < share <= 1)}."


def details(result: Result) -> dict[str, Any]:
    """How a result was computed, for JSON."""
    found: dict[str, Any] = {
        "prior": repr(result.prior),
        "method": result.method,
        "exact": result.exact,
        "evaluations": result.evaluations,
        "converged": result.converged,
        "seed": result.question.run.seed,
    }
    if isinstance(result.prior, Constrained):
        found["moves"] = "feasible" if result.prior.feasible_moves else "all"
    if result.question.asks_d_value:
        found["alpha"] = dict(zip(result.criteria, np.atleast_1d(result.alpha).tolist(), strict=True))
    return found


def _table(one: Result) -> Table:
    asked, frame = one.question.valuation, one.figures().drop(columns="criterion")
    labels, ranked = (
        asked.row_names,
        frame[asked.lead_rows :].sort_values("value", ascending=False, kind="stable"),
    )
    frame = frame.loc[[*frame.index[: asked.lead_rows], *ranked.index[: asked.most_shown]]]
    figures = frame.drop(columns=[*labels, "share", "stderr"], errors="ignore")
    text = number_format(figures.to_numpy().ravel(), frame["stderr"])
    cells = pd.concat([frame[list(labels)].astype(str), figures.map(text)], axis=1)
    if not one.exact:
        cells.insert(len(labels) + 1, "stderr", frame["stderr"].map(text))
    if "share" in frame:
        cells["share"] = frame["share"].map(percent)
    cells = cells.rename(columns={"player": asked.row_noun or one.game.player_noun})
    about = (
        ""
        if one.criteria == ("worth",)
        else f" {'of' if one.question.asks_d_value else 'in'} {one.criteria[0]}"
    )
    what = asked.title if one.exact else f"Estimated {asked.title.lower()}"
    title = f"{what}{about} under the {one.prior} prior"
    if one.question.asks_d_value and not np.isnan(one.alpha):
        title += f" (total {text(frame['value'].sum())}, α = {round(one.alpha, 3) + 0:g})"
    if len(ranked) > asked.most_shown:
        title += f": the largest {asked.most_shown:,} of {len(ranked):,} (CSV has all)"
    return Table(title, cells, left=tuple(cells.columns[: len(labels)]))


def value_report(result: Result) -> Report:
    """A table for each criterion, largest value first."""
    tables = tuple(_table(result[criterion]) for criterion in result.criteria)
    closing = f"{how_computed(result)} {result.conclusion()}"
    return Report(
        tables,
        (*result.question.valuation.notes, *result.notes, closing.strip()),
        result.to_frame(),
        details(result),
    )
