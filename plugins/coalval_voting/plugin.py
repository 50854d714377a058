"""The plugin's hooks and command."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

import coalval as cv
import coalval_voting as own
from coalval.cli import Reading, Solving, names


def _quotas(texts: list[str]) -> dict[str | None, str] | None:
    quotas: dict[str | None, str] = {}
    for text in texts:
        column, _, quota = text.replace(">=", "≥").rpartition("=")
        if (column.strip() or None) in quotas:
            raise cv.CoalvalError("Give each column one quota, as in --quota 55% --quota population=65%.")
        quotas[column.strip() or None] = quota
    return quotas or None


def voting(
    file: Annotated[
        str, Argument(metavar="FILE", help="A table with a row for each member, or - for standard input.")
    ],
    solving: Solving,
    reading: Reading,
    quota: Annotated[
        list[str] | None,
        Option(
            help="270, 55%, 2/3 or '>50%', the default. Repeat it as column=65% or members=15 for several."
        ),
    ] = None,
    name: Annotated[str, Option(help="The column of names.")] = "name",
    weight: Annotated[str, Option(help="The column of weights.")] = "weight",
    blocking_minority: Annotated[int | None, Option(help="The fewest members that can block a bill.")] = None,
    veto: Annotated[str | None, Option(help="Members with a veto, as a,b; or a yes/no column.")] = None,
    probability: Annotated[str | None, Option(help="A column of each member's chance of voting yes.")] = None,
    fail_below: Annotated[
        str | None,
        Option(help="A bill with less yes weight fails, and one between this and the quota is dropped."),
    ] = None,
    abstention: Annotated[bool, Option("--abstention", help="Members may also abstain.")] = False,
) -> Any:
    """Measure voting power.

    Gives the Shapley-Shubik index, or Banzhaf's with --prior banzhaf. Under constraints, only feasible moves count
    unless --moves all is given.

    Example: coalval voting examples/security_council.csv --quota 9 --veto permanent
    """
    return own.voting(
        reading.table(file, text=[name]),
        _quotas(quota or []),
        name=name,
        weight=weight,
        blocking_minority=blocking_minority,
        veto=names(veto),
        probability=probability,
        fail_below=fail_below,
        abstention=abstention,
        **solving.keywords(moves="feasible"),
    )


def _game(
    table: Any,
    quota: str = "",
    name: str = "name",
    weight: str = "weight",
    blocking_minority: str = "",
    veto: str = "",
) -> Any:
    """``voting:FILE,quota=Q``. Several quotas are written ``quota=members:55%,population:65%``."""
    from coalval_voting.body import read_body

    if blocking_minority and not blocking_minority.isdigit():
        raise cv.CoalvalError(f"The blocking minority must be a whole number, not {blocking_minority!r}.")
    quotas = _quotas([each.replace(":", "=") for each in names(quota) or ()])
    blocking = int(blocking_minority) if blocking_minority else None
    return read_body(table, quotas, name=name, weight=weight, blocking_minority=blocking, veto=names(veto))


@cv.hookimpl
def coalval_commands() -> dict[str, Callable[..., Any]]:
    return {"voting": voting}


@cv.hookimpl
def coalval_games() -> dict[str, Callable[..., Any]]:
    return {"voting": _game}
