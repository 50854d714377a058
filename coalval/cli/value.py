"""``coalval value``."""

from typing import Annotated, Any

from typer import Option

from coalval.cli.options import GameSource, Solving
from coalval.registry import build


def value(
    source: GameSource,
    solving: Solving,
    valuation: Annotated[str, Option(help="What to ask: dvalue, or a kind that a plugin adds.")] = "dvalue",
    distribution: Annotated[
        bool, Option("--distribution", help="Show how each player's marginals spread about their mean.")
    ] = False,
) -> Any:
    """Value each player of a game.

    A player's value is its expected gain when in plus its expected loss when out.

    Example: coalval value examples/firm.csv --prior banzhaf
    """
    import coalval as cv

    if distribution:
        if valuation != "dvalue":
            raise cv.CoalvalError("--distribution shows each player's own marginals. Leave out --valuation.")
        return cv.marginals(source.load(), **solving.keywords())
    asked = build(valuation, "valuation", {"dvalue": cv.DValue}, "kind or kind:a,b")
    return cv.value(source.load(), valuation=asked, **solving.keywords())
