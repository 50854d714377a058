"""A linear model's errors on rows that it may not have been fitted to."""

from dataclasses import replace

import numpy as np

from coalval import Array
from coalval_regression.rows import Rows


def prediction_basis(rows: Rows, positions: Array) -> tuple[Array, Array, Array]:
    """Columns whose blend (−coefficients, 1) is a model's error on some rows, in the target's units.

    The intercepts and controls are re-estimated with each model, and are linear in its coefficients, so they
    are taken out here once. Returns the columns (regressors and target × rows), and whether each row's entity
    and its period have no fitted effect. Such a row gets the mean effect.
    """
    design, centring = rows.design, rows.centring
    matrix = np.hstack([chunk for _, chunk in replace(design, rows=positions).chunks()])
    new_entity, new_period = np.zeros((2, len(positions)), dtype=bool)
    if design.time_effects:
        effects = design.controls[-1]
        fitted = np.unique(effects.values[design.rows])
        new_period, dummies = ~np.isin(effects.values[positions], fitted), len(effects.terms)
        shares = np.isin(np.arange(1, dummies + 1), fitted) / len(fitted)
        matrix[design.control_width - dummies : design.control_width, new_period] = shares[:, None]
    means = np.column_stack(
        [centring.means, np.average(centring.means, axis=1, weights=centring.group_weights)]
    )
    group = np.zeros(len(positions), dtype=int)
    if design.absorbed is not None:
        fitted = np.unique(design.absorbed[design.rows])
        new_entity = ~np.isin(design.absorbed[positions], fitted)
        group = np.where(new_entity, -1, np.searchsorted(fitted, design.absorbed[positions]))
    matrix -= means[:, group]
    own = matrix[design.control_width :] - rows.on_controls.T @ matrix[rows.controls]
    return own * (rows.reduction.scale[-1] / rows.reduction.scale)[:, None], new_entity, new_period


def errors(basis: Array, coefficients: Array) -> Array:
    """Each model's errors (models × rows)."""
    return basis[-1] - coefficients @ basis[:-1]
