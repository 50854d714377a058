"""The plugin's hook and command."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

import coalval as cv
import coalval_synergy as own
from coalval.cli import GameSource, Solving, names


def synergy(
    source: GameSource,
    solving: Solving,
    left: Annotated[str, Option(help="One side's members, as a,b.")],
    right: Annotated[str, Option(help="The other side's members.")],
    left_prior: Annotated[str | None, Option(help="The left side's prior, in place of --prior.")] = None,
    right_prior: Annotated[str | None, Option(help="The right side's prior, in place of --prior.")] = None,
) -> Any:
    """Value a merger of two sides.

    Gives the expected synergy, and what each member adds to it.

    Example: coalval synergy examples/firm.csv --left boss,ann --right engineer,bob
    """
    priors: dict[str, Any] = {"left_prior": left_prior, "right_prior": right_prior}
    return own.synergy(source.load(), names(left) or (), names(right) or (), **priors, **solving.keywords())


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"synergy": synergy}
