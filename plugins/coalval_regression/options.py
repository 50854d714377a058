"""The specification's fields as command-line options."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typer import Option

import coalval as cv
from coalval.cli import Options, named_groups, names


def _panel(help: str) -> Any:
    return Option(help=help, rich_help_panel="Panels and weights")


def _model(help: str) -> Any:
    return Option(help=help, rich_help_panel="Models")


def _scoring(help: str) -> Any:
    return Option(help=help, rich_help_panel="Criteria")


def _criterion(name: str) -> Any:
    source, _, function = name.rpartition(":")
    if not source:
        return name
    if not callable(found := cv.reading.python_names(source).get(function)):
        raise cv.CoalvalError(f"{source} has no function named {function!r}.")
    return {function: found}


@dataclass(frozen=True)
class Models(Options):
    """Which models to fit, and how to score them."""

    target: Annotated[str | None, Option(help="The column to explain.")] = None
    features: Annotated[
        str | None, Option(help="The candidates, as a,b,c. By default, the other columns.")
    ] = None
    formula: Annotated[str | None, _model("In place of both, such as 'y ~ a + log(b) + a:c'.")] = None
    family: Annotated[Literal["linear", "logistic", "poisson"] | None, _model("Linear by default.")] = None
    controls: Annotated[str | None, _model("Columns that are in every model.")] = None
    categorical: Annotated[str | None, _model("Numeric columns that hold categories.")] = None
    log: Annotated[str | None, _model("Columns to take in natural logs.")] = None
    group: Annotated[list[str] | None, _model("Candidates that join together, as name=a,b. Repeatable.")] = (
        None
    )
    rows: Annotated[int | None, _model("DATA is a covariance or correlation matrix of this many rows.")] = (
        None
    )
    entity: Annotated[str | None, _panel("Gives entity effects, and clusters errors by entity.")] = None
    time: Annotated[str | None, _panel("Gives period effects, and puts rows in order.")] = None
    lags: Annotated[int | None, _panel("How many lags of each candidate are candidates too.")] = None
    cluster: Annotated[str | None, _panel("Groups whose errors may be correlated.")] = None
    weights: Annotated[str | None, _panel("Sampling weights.")] = None
    frequency: Annotated[str | None, _panel("How many observations each row stands for.")] = None
    criteria: Annotated[
        str | None,
        _scoring(
            "Any of r2 (the default), adj_r2, f, t2, abs_t, loglik, aic, bic, cv_mse, holdout_mse, static_mse, "
            "dynamic_mse, theil_u2, and file.py:function."
        ),
    ] = None
    folds: Annotated[int | None, _scoring("The folds of cv_mse; 5 by default.")] = None
    holdout: Annotated[float | None, _scoring("The fraction that holdout_mse holds out; 0.2 by default.")] = (
        None
    )
    forecast_sample: Annotated[
        Literal["common", "own"] | None,
        _scoring(
            "Score forecasts on the rows that all models share (the default), or that each one's lags allow."
        ),
    ] = None

    def keywords(self) -> dict[str, Any]:
        """The options of the Python functions, without those that were left unset."""
        given = {name: each for name, each in vars(self).items() if each is not None}
        for name in given.keys() & {"features", "controls", "categorical", "log", "criteria"}:
            given[name] = names(given[name])
        if "criteria" in given:
            given["criteria"] = [_criterion(name) for name in given["criteria"]]
        if texts := given.pop("group", ()):
            given["groups"] = named_groups(texts)
        return given
