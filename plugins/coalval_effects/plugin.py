"""The plugin's hook and command."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Option

import coalval as cv
import coalval_effects
from coalval.cli import DataFile, Reading, Running, named_groups, names


def effects(
    data: DataFile,
    outcome: Annotated[str, Option(help="The column to explain.")],
    factors: Annotated[str, Option(help="The ordered columns, such as U,M,E.")],
    reading: Reading,
    running: Running,
    levels: Annotated[
        list[str] | None,
        Option(
            metavar="FACTOR=LOW,...,HIGH", help="A factor's levels in order. Repeat for each text factor."
        ),
    ] = None,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="Each row's frequency or weight.")] = None,
    weighting: Annotated[
        Literal["auto", "counts", "means", "sampling"],
        Option(help="Whether weights count identical rows, count those behind a mean, or are a survey's."),
    ] = "auto",
    pairs: Annotated[
        str | None, Option(metavar="COLUMN", help="Names each row's pair; work on differences within pairs.")
    ] = None,
    fractions: Annotated[
        Literal["auto", "round", "keep"],
        Option(help="With --pairs, whether to round fractional codes at random; auto does if they are rare."),
    ] = "auto",
    percent: Annotated[bool, Option("--percent", help="Report in percent of the mean outcome.")] = False,
    bootstrap: Annotated[
        int | None,
        Option(
            "--bootstrap",
            "--replicates",
            metavar="REPLICATES",
            help="2,000 by default, and fewer on very large problems. 0 gives no intervals.",
        ),
    ] = None,
) -> Any:
    """Measure the effect of a step in each ordered factor.

    Compares groups of rows that differ by one level of one factor, and assumes no model.

    Example: coalval effects examples/wages.csv --outcome wage --factors union,grade
    """
    from coalval_effects.factors import read

    orders = named_groups(levels or [])
    return coalval_effects.effects(
        read(data, orders, **reading.keywords()),
        outcome,
        names(factors) or [],
        levels=orders,
        weights=weights,
        weighting=weighting,
        pairs=pairs,
        fractions=fractions,
        percent=percent,
        bootstrap=bootstrap,
        **running.keywords(),
    )


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"effects": effects}
