"""The rows and columns that every model is fitted on."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coalval import Array
from coalval_regression.variables import Variable

_CHUNK_CELLS = 1 << 18


@dataclass(frozen=True, eq=False)
class Design:
    """A target and its candidates. It points into the user's data, and copies only a chunk at a time.

    Arrays have an entry for every row of the data, used or not.

    Attributes
    ----------
    players : mapping
        Each candidate's variables.
    rows : integer array
        The positions of the rows in use, ascending.
    controls : variables that are in every model
    absorbed : integer array, optional
        Codes of groups that each have their own intercept.
    weights : array, optional
        How many observations each row stands for if ``frequency``; otherwise its sampling weight.
    clusters : integer array, optional
        Codes of groups whose errors may be correlated.
    """

    target: Variable
    players: Mapping[Hashable, Sequence[Variable]]
    rows: Array
    notes: tuple[str, ...] = ()
    controls: Sequence[Variable] = ()
    absorbed: Array | None = None
    weights: Array | None = None
    frequency: bool = False
    clusters: Array | None = None

    @cached_property
    def variables(self) -> list[Variable]:
        """Every variable, in the order of a chunk's lines: the controls, the candidates', the target."""
        return [
            *self.controls,
            *(variable for group in self.players.values() for variable in group),
            self.target,
        ]

    @cached_property
    def terms(self) -> list[str]:
        """The name of each line of a chunk."""
        return [term for variable in self.variables for term in variable.terms]

    @cached_property
    def widths(self) -> Array:
        """How many regressors each candidate has."""
        return np.array([sum(len(v.terms) for v in group) for group in self.players.values()], dtype=int)

    @cached_property
    def control_width(self) -> int:
        """How many regressors the controls have."""
        return sum(len(variable.terms) for variable in self.controls)

    @cached_property
    def observations(self) -> float:
        """How many observations the rows stand for."""
        return (
            float(self.weights[self.rows].sum())
            if self.frequency and self.weights is not None
            else len(self.rows)
        )

    @cached_property
    def row_weights(self) -> Array:
        """The weight of each row in use. They sum to ``observations``."""
        if self.weights is None:
            return np.ones(len(self.rows))
        weights = self.weights[self.rows] / self.weights[self.rows].max()
        return weights * (self.observations / weights.sum())

    @cached_property
    def effective_rows(self) -> float:
        """Kish's effective sample size under sampling weights, and otherwise the observations."""
        if self.weights is None or self.frequency:
            return self.observations
        return float(self.observations**2 / (self.row_weights @ self.row_weights))

    def chunks(self) -> Iterator[tuple[slice, Array]]:
        """Runs of the rows in use, each with a new matrix (terms × rows)."""
        step = max(_CHUNK_CELLS // len(self.terms), 4 * len(self.terms))
        for start in range(0, len(self.rows), step):
            rows = self.rows[start : start + step]
            picked = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else rows
            matrix = np.concatenate([variable.regressors(picked) for variable in self.variables], dtype=float)
            yield slice(start, start + len(rows)), matrix
