"""The plugin's hooks and commands."""

import csv
import io
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typer import Option

import coalval as cv
import coalval_regression as regression
from coalval.cli import DataFile, Options, Reading, Solving, names


@dataclass(frozen=True)
class Models(Options):
    """Which models to fit."""

    target: Annotated[str, Option(help="The column to explain.")]
    features: Annotated[
        str | None, Option(help="The candidates, as a,b,c. By default, the other columns.")
    ] = None
    categorical: Annotated[str | None, Option(help="Numeric columns that hold categories.")] = None

    def keywords(self) -> dict[str, Any]:
        """The options of the Python functions."""
        return {
            "target": self.target,
            "features": names(self.features),
            "categorical": names(self.categorical),
        }


def _with_remedy(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a Python function. If incomplete columns stop it, give the command that leaves them out."""
    from coalval_regression.candidates import TooManyMissing

    try:
        return function(*arguments, **options)
    except TooManyMissing as error:
        if not error.features:
            raise cv.CoalvalError(error.problem) from None
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(error.features)
        command = shlex.join(["coalval", *sys.argv[1:], "--features", line.getvalue()])
        raise cv.CoalvalError(f"{error.problem} To leave them out, run:\n\n{command}") from None


def importance(data: DataFile, models: Models, solving: Solving, reading: Reading) -> Any:
    """Rank variables by their contribution to R².

    A variable's value is what it adds to R², averaged over all least-squares models under the prior.

    Example: coalval importance examples/penguins.csv --target body_mass_g
    """
    return _with_remedy(regression.importance, reading.table(data), **models.keywords(), **solving.keywords())


def select(
    data: DataFile,
    models: Models,
    solving: Solving,
    reading: Reading,
    rule: Annotated[
        Literal["evidence", "share"], Option(help="Keep by posterior evidence, or by share as in the paper.")
    ] = "evidence",
    threshold: Annotated[float | None, Option(help="The share rule's least share; 0.05 by default.")] = None,
) -> Any:
    """Decide which variables to keep.

    Shows each variable's share, evidence and direction, and the refitted model.

    Example: coalval select examples/penguins.csv --target body_mass_g
    """
    options = {**models.keywords(), **solving.keywords()}
    return _with_remedy(regression.select, reading.table(data), rule=rule, threshold=threshold, **options)


def _game(data: Any, target: str, features: str | None = None, categorical: str | None = None) -> Any:
    return regression.RegressionGame(data, **Models(target, features, categorical).keywords())


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"importance": importance, "select": select}


@cv.hookimpl
def coalval_games() -> dict[str, Callable[..., Any]]:
    return {"regression": _game}
