"""Formulas: each term is a candidate."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from formulaic import Formula

import coalval as cv
from coalval_regression.columns import Columns
from coalval_regression.variables import Variable


def from_formula(
    text: str, columns: Columns
) -> tuple[Variable | None, dict[Hashable, list[Variable]], list[Variable]]:
    """The left side, if any; each term's regressors, on the complete rows; and the columns that they are made of."""
    try:
        left, tilde, right = text.rpartition("~")
        sides = [Formula(f"0 + {left}")] if left.strip() else []
        everything = {"__formulaic_variables_available__": list(map(str, columns.frame))}
        sides.append(Formula(text if tilde else right, _context=everything, _ordering="none"))
        sides[-1] = getattr(sides[-1], "rhs", sides[-1])
        if "1" not in list(map(str, sides[-1])):
            raise cv.CoalvalError("Every model has an intercept. Take the 0 or - 1 out of the formula.")
        used = {name: columns.variable(name) for side in sides for name in sorted(side.required_variables)}
        complete = ~np.isnan(sum((v.values * 0 for v in used.values()), np.zeros(len(columns.frame))))
        frame = pd.DataFrame({str(name): _series(v, complete) for name, v in used.items()})
        with np.errstate(all="ignore"):
            matrices = [side.get_model_matrix(frame, na_action="ignore", context={}) for side in sides]
    except cv.CoalvalError:
        raise
    except Exception as error:
        raise cv.CoalvalError(f"Cannot use the formula {text!r}: {str(error).splitlines()[0]}") from error

    def variable(column: pd.Series) -> Variable:
        values = np.full(len(complete), np.nan)
        values[complete] = column.to_numpy(dtype=float)
        if (wrong := np.flatnonzero(complete & ~np.isfinite(values))).size:
            where = cv.reading.place(columns.frame.iloc[:, 0].rename(column.name), wrong[0])
            raise cv.CoalvalError(
                f"In {where}, the formula's value is {values[wrong[0]]}. Change the term or the data."
            )
        return Variable(column.name, values)

    target = None
    if left.strip():
        lone = list(sides[0].required_variables)
        if lone == [left.strip().strip("`")]:
            target = used[lone[0]]
        elif matrices[0].shape[1] == 1:
            target = variable(matrices[0].iloc[:, 0])
        else:
            raise cv.CoalvalError(
                f"The left side of the formula must be one number a row, not {left.strip()!r}."
            )
    terms = matrices[-1].model_spec.term_indices
    players: dict[Hashable, list[Variable]] = {
        str(term): [variable(matrices[-1].iloc[:, k]) for k in places]
        for term, places in terms.items()
        if str(term) != "1" and places
    }
    return target, players, list(used.values())


def _series(variable: Variable, rows: cv.Array) -> pd.Series:
    if variable.levels is None:
        return pd.Series(variable.values[rows])
    categories = pd.Categorical.from_codes(
        variable.values[rows].astype(int), pd.Index(variable.levels, dtype=object)
    )
    return pd.Series(categories.remove_unused_categories())
