"""Balanced budgets in tables and words."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval.reporting import Report, Table, how_computed, number_format, percent
from coalval_welfare.outcome import Budget, Welfare

_ERRORS = {"pay": "pay_stderr", "benefit": "benefit_stderr", "value": "stderr"}
_MOST_SIZES = 12
_CASES = {
    "any": "every prior on these sizes balances the budget, so the budget did not move the prior.",
    "boundary": "the budget is at the end of what is attainable, so only some sizes can occur.",
}


def _rate(chance: float, error: float) -> str:
    """A percentage, with its error if that would show."""
    return percent(chance) + (f" ± {percent(error)}" if error >= 5e-4 else "")


def _pay_table(one: Welfare) -> Table:
    result, frame = one.result, one.to_frame().sort_values("value", ascending=False, kind="stable")
    text = number_format(frame[list(_ERRORS)].to_numpy().ravel(), frame["stderr"])
    noun = result.game.player_noun
    cells = pd.DataFrame({noun: frame["player"].astype(str)})
    for name, error in _ERRORS.items():
        cells[name] = frame[name].map(text) + ("" if result.exact else " ± " + frame[error].map(text))
    about = "" if result.criteria == ("worth",) else f" from {result.criteria[0]}"
    lead = "Pay" if result.exact else "Estimated pay"
    title = f"{lead} and benefit{about} (total {text(frame['value'].sum())})"
    return Table(title + ("" if result.exact else ", ± one standard error"), cells, left=(noun,))


def _prior_table(one: Welfare) -> Table:
    (budget,), chances, rows = one.budgets.values(), one.sizes(), []
    for band in np.array_split(chances.index.to_numpy(), min(len(chances), _MOST_SIZES)):
        given, balanced, _ = chances.loc[band].sum()
        name = f"{band[0]}-{band[-1]}" if len(band) > 1 else str(band[0])
        rows.append((name, percent(given), _rate(balanced, math.hypot(*budget.moves[:, band].sum(axis=1)))))
    cells = pd.DataFrame(rows, columns=["employed", "given", "balanced"])
    return Table(f"The balancing prior (employment {_rate(*budget.employment())})", cells)


def _cautions(budget: Budget) -> Iterator[str]:
    result = budget.result
    if budget.prior.case in _CASES:
        yield _CASES[budget.prior.case]
    if np.linalg.norm(budget.moves, axis=0).sum() > 0.25:
        yield "the prior is poorly determined and the errors are rough. Allow more evaluations."
    if min(result.gain.min(), result.loss.min()) < -1e-9 * result.value.abs().max():
        yield "some figures are negative: those members pay in."


def _conclusion(budget: Budget) -> str:
    pay, benefit = budget.result.gain.sum(), budget.result.loss.sum()
    members = cv.counted(len(budget.result.value), budget.result.game.player_noun)
    balances = f"the budget balances with {percent(budget.employment()[0])} of {members} employed"
    if min(pay, benefit) < 0 or pay + benefit <= 0:
        return f"{balances}."
    return f"{balances}. Pay takes {pay / (pay + benefit):.0%} of it, and benefit the rest."


def _solution(budget: Budget) -> dict[str, Any]:
    return {
        "total": float(budget.result.value.sum()),
        **dict(zip(("employment", "employment_stderr"), budget.employment(), strict=True)),
        "relative_entropy": budget.prior.relative_entropy,
        "case": budget.prior.case,
        "sizes": budget.prior.probabilities.tolist(),
        "sizes_stderr": np.linalg.norm(budget.moves, axis=0).tolist(),
    }


def report(whole: Welfare) -> Report:
    """For each criterion, a table of pay and benefit and one of the prior."""
    budgets, results = whole.budgets, [each.result for each in whole.budgets.values()]

    def led(criterion: str, clause: str) -> str:
        return f"Under {criterion}, {clause}" if len(budgets) > 1 else clause[0].upper() + clause[1:]

    total = "the best worth of any coalition" if whole.rule == "max" else "the expected worth of the employed"
    notes = [
        *results[0].game.notes,
        f"Pay and benefit sum to {total}, under the prior nearest to {whole.given} that does so.",
        *(led(criterion, clause) for criterion, budget in budgets.items() for clause in _cautions(budget)),
    ]
    if whole.searched:
        notes.append(
            "The best worth is the best that a search met, so it may be too low, and the errors leave "
            "that out. State it with --maximum if it is known."
        )
    notes.append(how_computed(max(results, key=lambda result: result.relative_error)))
    notes += [led(criterion, _conclusion(budget)) for criterion, budget in budgets.items()]
    details = cv.reporting.details(results[0]) | {
        "prior": repr(whole.given),
        "exact": whole.exact,
        "converged": all(each.converged for each in results),
        "rule": whole.rule,
        "budgets": {criterion: _solution(budget) for criterion, budget in budgets.items()},
    }
    del details["alpha"]
    tables = tuple(table(whole[criterion]) for criterion in budgets for table in (_pay_table, _prior_table))
    return Report(tables, tuple(notes), whole.to_frame(), details)
