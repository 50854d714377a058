"""The rows and columns that every model is fitted on."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.panel import Panel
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
        With ``time_effects``, the last is the period.
    absorbed : array, optional
        Codes of entities, which each have their own intercept.
    weights, copies : arrays, optional
        Each row's sampling weight, and how many observations it stands for.
    clusters : array, optional
        Codes of groups whose errors may be correlated.
    groups : mapping
        For each named group among the players, its members' variables.
    original_rows : integer array, optional
        In a bootstrap replicate, the rows that were resampled.
    from_moments : bool
        Whether the rows were made up to match a covariance matrix.
    """

    target: Variable
    players: Mapping[Hashable, Sequence[Variable]]
    rows: Array
    notes: tuple[str, ...] = ()
    controls: Sequence[Variable] = ()
    time_effects: bool = False
    absorbed: Array | None = None
    weights: Array | None = None
    copies: Array | None = None
    clusters: Array | None = None
    panel: Panel | None = None
    groups: Mapping[Hashable, Mapping[Hashable, Sequence[Variable]]] = field(default_factory=dict)
    original_rows: Array | None = None
    from_moments: bool = False

    @property
    def sample(self) -> Array:
        """The rows in use before any resampling."""
        return self.rows if self.original_rows is None else self.original_rows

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
    def target_lags(self) -> list[tuple[int, int]]:
        """For each lag of the target among the candidates: its regressor's place, and the lag."""
        terms = [v for v in self.variables[len(self.controls) : -1] for _ in v.terms]
        return [
            (k, v.lag) for k, v in enumerate(terms) if v.lag and v.name == f"{self.target.name}_lag{v.lag}"
        ]

    @cached_property
    def row_copies(self) -> Array:
        """How many observations each row in use stands for."""
        return np.ones(len(self.rows)) if self.copies is None else self.copies[self.rows]

    @cached_property
    def observations(self) -> float:
        """How many observations the rows stand for."""
        return float(round(self.row_copies.sum()))

    def weights_of(self, rows: Array) -> Array:
        """Any rows' weights, counting their copies, up to a common factor."""
        weights = np.ones(len(rows)) if self.copies is None else self.copies[rows]
        return (
            weights
            if self.weights is None
            else weights * (self.weights[rows] / self.weights[self.rows].max())
        )

    @cached_property
    def row_weights(self) -> Array:
        """The weight of each row in use. They sum to ``observations``."""
        weights = self.weights_of(self.rows)
        return weights * (self.observations / weights.sum())

    @cached_property
    def effective_rows(self) -> float:
        """Kish's effective sample size, which without sampling weights is the observations."""
        return float(self.observations**2 / (self.row_weights**2 / self.row_copies).sum())

    @cached_property
    def log_weight_sum(self) -> float:
        """Σ log(sampling weight), which a weighted normal likelihood includes."""
        return float(self.row_copies @ np.log(self.row_weights / self.row_copies))

    @cached_property
    def time_order(self) -> Array | None:
        """For a single series without clusters, what sorts the rows in use by time."""
        if self.panel is None or self.time_effects or self.clusters is not None or self.copies is not None:
            return None
        period = self.panel.period[self.rows]
        return np.argsort(period, kind="stable") if np.ptp(period) else None

    @property
    def robust_kind(self) -> str:
        """What the robust standard errors are called."""
        if self.clusters is not None:
            return "clustered"
        return "robust" if self.time_order is None else "Newey-West"

    def summary(self) -> str:
        """What is fitted on what, to follow "Least squares of"."""
        text = f"{self.target.name} on {len(self.rows):,} rows"
        if self.copies is not None:
            source = "a matrix" if self.from_moments else f"{len(self.rows):,} rows"
            text = f"{self.target.name} on {source} of {self.observations:,.0f} observations"
        if self.weights is not None:
            text += f", weighted (as good as {self.effective_rows:,.0f})"
        effects = ["entity"] * (self.absorbed is not None) + ["time"] * self.time_effects
        fixed = [str(v.name) for v in self.controls[: len(self.controls) - self.time_effects]]
        fixed += [f"{' and '.join(effects)} effects"] if effects else []
        return text + (f", with {cv.listing(fixed)} in every model" if fixed else "")

    def chunks(self) -> Iterator[tuple[slice, Array]]:
        """Runs of the rows in use, each with a new matrix (terms × rows)."""
        step = max(_CHUNK_CELLS // len(self.terms), 4 * len(self.terms))
        for start in range(0, len(self.rows), step):
            rows = self.rows[start : start + step]
            picked = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else rows
            matrix = np.concatenate([variable.regressors(picked) for variable in self.variables], dtype=float)
            yield slice(start, start + len(rows)), matrix
