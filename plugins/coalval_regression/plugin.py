"""The plugin's hooks and commands."""

import csv
import io
import shlex
import sys
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Option

import coalval as cv
import coalval_regression as regression
from coalval.cli import DataFile, Reading, Running, Solving
from coalval_regression.options import Models

Replicates = Annotated[
    int,
    Option(metavar="REPLICATES", help="Add intervals from this many resamples of the data, such as 1000."),
]


def _with_remedy(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a Python function. If incomplete columns stop it, give the command that leaves them out."""
    from coalval_regression.missing import TooManyMissing

    try:
        return function(*arguments, **options)
    except TooManyMissing as error:
        if not error.features:
            raise cv.CoalvalError(error.problem) from None
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(error.features)
        command = shlex.join(["coalval", *sys.argv[1:], "--features", line.getvalue()])
        raise cv.CoalvalError(f"{error.problem} To leave them out, run:\n\n{command}") from None


def importance(
    data: DataFile, models: Models, solving: Solving, reading: Reading, bootstrap: Replicates = 0
) -> Any:
    """Rank variables by what they add to a model.

    A variable's value is what it adds to R², or to other criteria, averaged over all models under the prior.

    Example: coalval importance examples/penguins.csv --target body_mass_g
    """
    options = {**models.keywords(), **solving.keywords(), "bootstrap": bootstrap}
    return _with_remedy(regression.importance, reading.table(data), **options)


def select(
    data: DataFile,
    models: Models,
    solving: Solving,
    reading: Reading,
    rule: Annotated[
        Literal["evidence", "share", "iterate"],
        Option(
            help="Keep by posterior evidence, by share as in the paper, or by its iteration on the prior."
        ),
    ] = "evidence",
    threshold: Annotated[float | None, Option(help="The least share to keep; 0.05 by default.")] = None,
    bootstrap: Replicates = 0,
) -> Any:
    """Decide which variables to keep.

    Shows each variable's share, evidence and direction, and the refitted model.

    Example: coalval select examples/penguins.csv --target body_mass_g
    """
    options = {**models.keywords(), **solving.keywords(), "bootstrap": bootstrap}
    return _with_remedy(regression.select, reading.table(data), rule=rule, threshold=threshold, **options)


def dominance(data: DataFile, models: Models, reading: Reading, running: Running) -> Any:
    """Say which variables dominate which.

    Compares each pair on average, at every model size, and in every model.

    Example: coalval dominance examples/penguins.csv --target body_mass_g
    """
    return _with_remedy(regression.dominance, reading.table(data), **models.keywords(), **running.keywords())


def _game(data: Any, **settings: str) -> Any:
    """``regression:FILE,target=y``. The keys are the options of ``importance`` that describe the models."""
    return regression.RegressionGame(data, **Models.from_text(settings).keywords())


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"importance": importance, "select": select, "dominance": dominance}


@cv.hookimpl
def coalval_games() -> dict[str, Callable[..., Any]]:
    return {"regression": _game}
