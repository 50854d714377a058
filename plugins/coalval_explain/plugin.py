"""The plugin's hooks and command."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

import coalval as cv
import coalval_explain
from coalval.cli import DataFile, Reading, Solving, named_groups, names


def _positions(text: str, count: int) -> list[int]:
    """Read ``1,5-8``, counted from 1, as positions counted from 0."""
    found: list[int] = []
    for piece in text.split(","):
        ends = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", piece)
        if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]) <= count:
            raise cv.CoalvalError(f"--rows takes numbers from 1 to {count:,}, such as 1,5-8; not {piece!r}.")
        found += range(int(ends[1]) - 1, int(ends[2] or ends[1]))
    return list(dict.fromkeys(found))


def _table(reading: Reading, path: str) -> Any:
    """A table with its rows numbered from 1."""
    table = reading.table(path)
    return table.set_axis(range(1, len(table) + 1)).rename_axis("row")


def explain(
    model: Annotated[
        str,
        Argument(
            metavar="MODEL",
            help="file.py:name, module:name, or a saved model. Pickle and joblib files run code when opened.",
        ),
    ],
    data: DataFile,
    solving: Solving,
    reading: Reading,
    rows: Annotated[str | None, Option(help="Which rows to explain, such as 1,5-8; all by default.")] = None,
    background: Annotated[
        str | None, Option(metavar="FILE", help="Rows to compare with; by default 100 drawn from DATA.")
    ] = None,
    background_size: Annotated[int | None, Option(help="Draw this many rows of the background.")] = None,
    features: Annotated[
        str | None, Option(help="The columns that the model takes, if it does not name them.")
    ] = None,
    group: Annotated[
        list[str] | None, Option(help="Features valued as one, as name=a,b. Repeatable.")
    ] = None,
    response: Annotated[
        str | None, Option(help="What to explain: predict, predict_proba, decision_function or raw.")
    ] = None,
    samples: Annotated[
        int | None, Option(help="Draws for each feature under --method algorithm1; 1000 by default.")
    ] = None,
) -> Any:
    """Attribute a model's predictions to its features.

    A feature's value is how far it moves a row's prediction from the mean prediction for background rows.

    Example: coalval explain examples/penguin_models.py:mass examples/penguins.csv --rows 1
    """
    table = _table(reading, data)
    if background is None and background_size is None:
        background_size = coalval_explain.BACKGROUND_SIZE
    return coalval_explain.explain(
        cv.reading.load_model(model),
        table if rows is None else table.iloc[_positions(rows, len(table))],
        table if background is None else _table(reading, background),
        background_size=background_size,
        features=names(features),
        groups=named_groups(group or []),
        response=response,
        samples=samples,
        **solving.keywords(),
    )


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"explain": explain}
