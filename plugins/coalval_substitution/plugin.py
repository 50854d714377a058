"""The plugin's hooks and command."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

import coalval as cv
import coalval_substitution as own
from coalval.cli import GameSource, Solving, names


def substitution(
    source: GameSource,
    solving: Solving,
    among: Annotated[str | None, Option(help="Compare only these players, as a,b,c.")] = None,
) -> Any:
    """Find which players can replace each other.

    For each pair: the change when one takes the other's place, and whether they are substitutes or complements.

    Example: coalval substitution examples/firm.csv
    """
    return own.substitution(source.load(), among=names(among), **solving.keywords())


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"substitution": substitution}


@cv.hookimpl
def coalval_valuations() -> dict[str, Callable[..., Any]]:
    return {"substitution": lambda *among: own.Substitution(among or None)}
