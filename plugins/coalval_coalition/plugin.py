"""The plugin's hooks and command."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

import coalval as cv
import coalval_coalition as own
from coalval.cli import GameSource, Solving, names


def coalition(
    source: GameSource,
    solving: Solving,
    group: Annotated[list[str] | None, Option(help="The members of a group, as a,c. Repeatable.")] = None,
    size: Annotated[int | None, Option(help="Rank all groups of this size instead.")] = None,
) -> Any:
    """Value groups that join and leave as one.

    Example: coalval coalition examples/firm.csv --group boss,engineer --group ann,bob
    """
    groups = [names(text) for text in group] if group else None
    return own.coalition(source.load(), groups, size=size, **solving.keywords())


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"coalition": coalition}


@cv.hookimpl
def coalval_valuations() -> dict[str, Callable[..., Any]]:
    return {"coalition": lambda *groups: own.GroupValue(groups or None)}
