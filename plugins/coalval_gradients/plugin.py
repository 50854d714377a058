"""The plugin's hooks and command."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

import coalval as cv
import coalval_gradients
from coalval.cli import Reading, Running, names


def _baseline(text: str | None) -> Any:
    """Read ``mean``, ``0``, ``1,2,3`` or ``a=1,b=2``."""
    pieces = names(text) or []
    if pieces and all("=" in piece for piece in pieces):
        return {name.strip(): cell.strip() for name, _, cell in (piece.rpartition("=") for piece in pieces)}
    return pieces if len(pieces) > 1 else text


def gradients(
    data: Annotated[
        str,
        Argument(
            metavar="DATA", help="A table file, - for standard input, or file.py:name of a distribution."
        ),
    ],
    reading: Reading,
    running: Running,
    target: Annotated[str | None, Option(help="The column to fit a smooth model to.")] = None,
    model: Annotated[
        str | None,
        Option(
            help="file.py:name, module:name, or a saved model. Pickle and joblib files run code when opened."
        ),
    ] = None,
    gradient: Annotated[str | None, Option(help="The model's gradient, as file.py:name.")] = None,
    features: Annotated[str | None, Option(help="The columns to use, such as a,b,c.")] = None,
    categorical: Annotated[str | None, Option(help="Numeric columns that stand for categories.")] = None,
    response: Annotated[
        str | None, Option(help="The model's output: predict, predict_proba, decision_function or raw.")
    ] = None,
    contrasts: Annotated[
        bool, Option(help="Value a 0/1 input by its change from 0 to 1, not its slope.")
    ] = True,
    baseline: Annotated[
        str | None, Option(help="Value the path from here to --row: mean, median, a number, or a=1,b=2.")
    ] = None,
    row: Annotated[int | None, Option(help="The row at which the path ends, counted from 1.")] = None,
    step: Annotated[
        float | None, Option(help="Take slopes over this many standard deviations, and not derivatives.")
    ] = None,
    draws: Annotated[int, Option(help="How many points to draw from a distribution.")] = 32768,
    tol: Annotated[float | None, Option(help="The relative error to aim for on a path or in draws.")] = None,
) -> Any:
    """Value continuous inputs by their average slope.

    Gives each input's expected partial derivative, per unit and per standard deviation.

    Example: coalval gradients examples/penguins.csv --target body_mass_g
    """
    return coalval_gradients.gradients(
        model and cv.reading.load_model(model),
        cv.reading.load_model(data) if ".py:" in data else reading.table(data),
        target=target,
        gradient=gradient and cv.reading.load_model(gradient),
        features=names(features),
        categorical=names(categorical) or (),
        response=response,
        contrasts=contrasts,
        baseline=_baseline(baseline),
        row=None if row is None else row - 1,
        step=step,
        draws=draws,
        tol=tol,
        **running.keywords(),
    )


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"gradients": gradients}
