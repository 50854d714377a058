"""The plugin's hook and command."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

import coalval as cv
import coalval_price
from coalval.cli import GameSource, Solving


def price(
    source: GameSource,
    solving: Solving,
    smoothing: Annotated[
        float, Option(help="The densities' bandwidth, in standard deviations of the marginals.")
    ] = 0.3,
) -> Any:
    """Find the price at which each player's market clears.

    Coalitions that hold the player sell at their marginal gain, and the rest buy at their marginal loss.

    Example: coalval price examples/used_vans.py:game
    """
    return coalval_price.price(source.load(), smoothing=smoothing, **solving.keywords())


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"price": price}
