"""The plugin's hook and command."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

import coalval as cv
import coalval_outliers
from coalval.cli import DataFile, Reading, names


def outliers(
    data: DataFile,
    reading: Reading,
    columns: Annotated[
        str | None,
        Option("--columns", "--features", help="The columns to use; by default, all numeric ones."),
    ] = None,
    log: Annotated[str | None, Option(help="Columns to take logarithms of first.")] = None,
    level: Annotated[float, Option(help="The share of ordinary rows that may be flagged.")] = 0.025,
    prior: Annotated[
        str | None, Option(help="Give the paper's literal value under a fixed prior, such as binomial:0.95.")
    ] = None,
    seed: Annotated[int, Option(help="Fixes every random choice.")] = 0,
) -> Any:
    """Find the rows that do not belong with the rest.

    Scores each row by its effect on the covariance determinant, and says which columns make it unusual.

    Example: coalval outliers examples/parcels.csv
    """
    chosen, logged = names(columns), names(log) or ()
    return coalval_outliers.outliers(
        reading.table(data), level=level, columns=chosen, log=logged, prior=prior, seed=seed
    )


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"outliers": outliers}
