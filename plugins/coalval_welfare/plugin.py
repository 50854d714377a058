"""The plugin's hook and command."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Option

import coalval as cv
import coalval_welfare
from coalval.cli import GameSource, Solving


def welfare(
    source: GameSource,
    solving: Solving,
    rule: Annotated[
        Literal["max", "expected"],
        Option(help="Pay out the best worth of any coalition, or the expected worth of the employed."),
    ] = "max",
    employment: Annotated[float | None, Option(help="The expected employment rate, from 0 to 1.")] = None,
    maximum: Annotated[float | None, Option(help="The best worth, if it is known.")] = None,
    criterion: Annotated[str | None, Option(help="Balance this criterion only.")] = None,
) -> Any:
    """Set pay and benefit so that the budget balances.

    Finds the balancing prior nearest to the given one. A member's gain is its pay, and its loss its benefit.

    Example: coalval welfare examples/cannery.py:game --rule expected --employment 0.6
    """
    asked = {"rule": rule, "employment": employment, "maximum": maximum, "criterion": criterion}
    return coalval_welfare.welfare(source.load(), **{**asked, **solving.keywords()})


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"welfare": welfare}
