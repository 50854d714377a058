"""The options that say which models to fit."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

import coalval as cv

FAMILIES = ("linear", "logistic", "poisson")


def as_names(given: Any) -> list[Any]:
    """A list, from one name, several or none."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def flags(names: Iterable[str]) -> str:
    """Options as the command line spells them."""
    return cv.listing(f"--{name.replace('_', '-')}" for name in names)


@dataclass(frozen=True)
class Specification:
    """Which models to fit, and how to score them.

    Attributes
    ----------
    target : column
    features : columns, optional
        The candidates. By default, the columns that have no other role.
    formula : str, optional
        In place of both, such as ``"y ~ a + log(b) + a:c"``. Each term is a candidate.
    criteria : names and functions, or a mapping from names to either
    family : {"linear", "logistic", "poisson"}
    controls : columns that are in every model
    categorical, log : columns to take as categories, or in natural logs
    groups : mapping from a name to candidates that join together
    entity, time : columns
        They give fixed effects, and say which row comes before which.
    lags : int
        How many lags of each candidate are candidates too.
    cluster : column
        Groups whose errors may be correlated. By default, the entity.
    weights, frequency : columns
        Sampling weights; how many observations each row stands for.
    rows : int, optional
        The data is a covariance or correlation matrix of this many rows.
    folds, holdout : int, float
        The number of folds of ``cv_mse``, and the fraction that ``holdout_mse`` holds out.
    forecast_sample : {"common", "own"}
        Whether forecasts are scored on the rows that all models share, or on those that each one's lags allow.
    """

    target: Hashable | None = None
    features: Any = None
    formula: str | None = None
    criteria: Any = ("r2",)
    family: str = "linear"
    controls: Any = None
    categorical: Any = None
    log: Any = None
    groups: Mapping[Hashable, Any] | None = None
    entity: Hashable | None = None
    time: Hashable | None = None
    lags: int = 0
    cluster: Hashable | None = None
    weights: Hashable | None = None
    frequency: Hashable | None = None
    rows: int | None = None
    folds: int = 5
    holdout: float = 0.2
    forecast_sample: str = "common"

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise cv.unknown("family", self.family, FAMILIES)
        if self.forecast_sample not in ("common", "own"):
            raise cv.unknown("forecast sample", self.forecast_sample, ("common", "own"))
        for name, least in (("lags", 0), ("folds", 2), ("rows", 3)):
            number = getattr(self, name)
            if number is not None and not (isinstance(number, int | np.integer) and number >= least):
                raise cv.CoalvalError(
                    f"{flags([name])} must be a whole number, {least} or more, not {number!r}."
                )
        if not 0 < self.holdout < 1:
            raise cv.CoalvalError(f"--holdout is a fraction between 0 and 1, not {self.holdout!r}.")
        for name in self.given("entity", "time", "cluster", "weights", "frequency"):
            if not isinstance(getattr(self, name), Hashable):
                raise cv.CoalvalError(f"{name} must be the name of one column of the data.")
        self._refuse_clashes()

    def given(self, *names: str) -> list[str]:
        """Those of these options that are set."""
        return [name for name in names if getattr(self, name) is not None and (name != "lags" or self.lags)]

    def _refuse_clashes(self) -> None:
        if self.target is None and "~" not in (self.formula or "").lstrip()[1:]:
            raise cv.CoalvalError(
                "Name the column to explain with --target, or give a --formula like y ~ a + b."
            )
        if self.formula is not None and self.features is not None:
            raise cv.CoalvalError("A formula lists the candidates itself. Leave out --features.")
        if self.lags and self.time is None:
            raise cv.CoalvalError("Lags need --time, which says which row comes before which.")
        if self.lags and self.frequency is not None:
            raise cv.CoalvalError("Lags need one observation a period, so they cannot take --frequency.")
        if self.family != "linear" and self.entity is not None:
            raise cv.CoalvalError(
                f"Entity effects are for linear models only: a {self.family} fit would need a parameter for each "
                "entity. Use --cluster, and name the entity in --controls if there are few."
            )
        needs_rows = self.given(
            "formula", "categorical", "log", "entity", "time", "cluster", "weights", "frequency"
        )
        if self.rows is not None and (needs_rows or self.family != "linear"):
            raise cv.CoalvalError(
                f"{flags(needs_rows or ['family'])} needs the rows, not a covariance matrix."
            )


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Part keyword arguments into the specification's and ``cv.value``'s."""
    own, running = ([field.name for field in fields(kind) if field.init] for kind in (Specification, cv.Run))
    if wrong := [name for name in options if name not in own + running]:
        raise cv.unknown("option", wrong[0], own + running)
    return {k: v for k, v in options.items() if k in own}, {k: v for k, v in options.items() if k not in own}
