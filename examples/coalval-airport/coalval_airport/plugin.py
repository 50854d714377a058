"""The hooks. ``coalval --help`` loads this module, so NumPy and pandas wait until they are needed."""

from collections.abc import Callable
from typing import Any

import coalval as cv
from coalval.cli import DataFile, Reading, Solving


def _game(table: Any) -> Any:
    from coalval_airport.game import AirportGame

    return AirportGame(table)


def _traffic(rate: str) -> Any:
    from coalval_airport.prior import Traffic

    return Traffic(float(rate))


def airport(data: DataFile, solving: Solving, reading: Reading) -> Any:
    """Share the cost of a runway among aircraft.

    Example: coalval airport examples/coalval-airport/runway.csv
    """
    return cv.value(_game(reading.table(data)), **solving.keywords())


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"airport": airport}


@cv.hookimpl
def coalval_games() -> dict[str, Callable[..., Any]]:
    return {"airport": _game}


@cv.hookimpl
def coalval_priors() -> dict[str, Callable[..., Any]]:
    return {"traffic": _traffic}
