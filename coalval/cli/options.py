"""Options that mean the same in every command."""

import csv
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_type_hints

from typer import Argument, Option
lazy import pandas as pd

from coalval.errors import CoalvalError, unknown
lazy from coalval.game import Game

_CONSTRAINTS = "Constraints (a FILE has two columns of names under a header)"


def names(text: str | None) -> list[str] | None:
    """Split ``a,b,c``. A name that holds a comma goes in double quotes."""
    if text is None:
        return None
    return [
        name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row if name
    ]


def named_groups(texts: list[str]) -> dict[Any, Any]:
    """Read repeated options of the form ``name=a,b``."""
    groups: dict[str, Any] = {}
    for text in texts:
        name, equals, members = text.partition("=")
        if not equals or name.strip() in groups:
            raise CoalvalError(f"Give each name once, in the form name=a,b; not {text!r}.")
        groups[name.strip()] = names(members)
    return groups


class Options:
    """A dataclass of options. A command that takes one as a parameter gets each of its fields as an option."""

    @classmethod
    def from_text(cls, settings: Mapping[str, str]) -> Self:
        """Build it from the ``key=value`` settings of a ``GAME`` argument."""
        hints = get_type_hints(cls)
        given: dict[str, Any] = {}
        for key, text in settings.items():
            if key not in hints:
                raise unknown("setting", key, hints)
            kinds = {hints[key], *get_args(hints[key])}
            try:
                given[key] = next((kind(text) for kind in (int, float) if kind in kinds), text)
            except ValueError:
                raise CoalvalError(f"The setting {key} must be a number, not {text!r}.") from None
            if list[str] in kinds:
                given[key] = [text]
        return cls(**given)

    def keywords(self) -> dict[str, Any]:
        """The options that are set, by name."""
        return {name: given for name, given in vars(self).items() if given is not None}


def _in(panel: str, help: str, *flags: str, **more: Any) -> Any:
    return Option(*flags, help=help, rich_help_panel=panel, **more)


def _edges(help: str) -> Any:
    return _in(_CONSTRAINTS, help, metavar="FILE")


DataFile = Annotated[str, Argument(metavar="DATA", help="A table file, or - for standard input.")]


@dataclass(frozen=True)
class Reading(Options):
    """How to read table files."""

    na: Annotated[str | None, _in("Reading", "More codes for a missing value, such as 98,99.")] = None
    decimal: Annotated[str | None, _in("Reading", "The decimal mark, where the file leaves it in doubt.")] = (
        None
    )
    encoding: Annotated[str | None, _in("Reading", "If not UTF-8, UTF-16 or Windows-1252.")] = None
    sheet: Annotated[str | None, _in("Reading", "A workbook's sheet, by name or number.")] = None

    def keywords(self) -> dict[str, Any]:
        """The options of ``read_table``."""
        return vars(self) | {"na": names(self.na) or ()}

    def table(self, path: str, text: Collection[str] = ()) -> pd.DataFrame:
        """Read a table file. The columns in ``text`` are kept as written."""
        from coalval.reading.table import read_table

        return read_table(path, text=text, **self.keywords())

    def edges(self, path: str) -> Any:
        """Read an edge list as a networkx graph."""
        from coalval.reading.edges import read_edges

        return read_edges(path, encoding=self.encoding)


@dataclass(frozen=True)
class GameSource(Options):
    """The ``GAME`` argument."""

    game: Annotated[
        str,
        Argument(
            metavar="GAME",
            help="A table file, file.py:name, module:name, or a plugin's kind:FILE,key=value.",
        ),
    ]
    reading: Reading
    worths: Annotated[
        Literal["totals", "dividends"],
        _in(
            "Reading",
            "Whether a row gives a coalition's whole worth, or the outcomes of exactly that combination.",
        ),
    ] = "totals"
    outcomes: Annotated[
        str | None, _in("Reading", "With --worths dividends, the outcome columns, such as converted,revenue.")
    ] = None
    missing: Annotated[
        Literal["error", "zero"], _in("Reading", "What to make of coalitions that a table leaves out.")
    ] = "error"
    myerson: Annotated[
        str | None, _edges("Sum each coalition's worth over its connected parts in this graph.")
    ] = None

    def load(self) -> Game:
        """Build the game."""
        from coalval.games.myerson import MyersonGame
        from coalval.reading.games import load_game

        game = load_game(
            self.game,
            worths=self.worths,
            outcomes=names(self.outcomes),
            missing=self.missing,
            **self.reading.keywords(),
        )
        return game if self.myerson is None else MyersonGame(game, self.reading.edges(self.myerson))


@dataclass(frozen=True)
class Running(Options):
    """How any work is run."""

    seed: Annotated[int, _in("Computing", "Fixes every random choice.")] = 0
    workers: Annotated[int, _in("Computing", "How many cores to use; -1 uses all.")] = 1
    scheduler: Annotated[str | None, _in("Computing", "Run on the Dask cluster here.", metavar="ADDRESS")] = (
        None
    )

    def keywords(self) -> dict[str, Any]:
        """The options of ``cv.Run``."""
        return {
            "executor" if name == "scheduler" else name: given for name, given in super().keywords().items()
        }


@dataclass(frozen=True)
class Solving(Running):
    """The options of ``cv.value``."""

    prior: Annotated[
        str | None, Option(help="shapley (the default), banzhaf, binomial:0.2, beta:1,4 or sizes:3-7.")
    ] = None
    method: Annotated[str, _in("Computing", "auto, exact, sample or orderings.")] = "auto"
    budget: Annotated[int | None, _in("Computing", "The most coalitions to evaluate.")] = None
    tol: Annotated[float | None, _in("Computing", "A target for the relative standard error.")] = None
    checkpoint: Annotated[Path | None, _in("Computing", "Keep finished evaluations in this file.")] = None
    conflicts: Annotated[str | None, _edges("Pairs that are never both in.")] = None
    requires: Annotated[str | None, _edges("The first of each pair is in only if the second is.")] = None
    connected: Annotated[str | None, _edges("Links, through which a coalition must be connected.")] = None
    moves: Annotated[
        Literal["all", "feasible"] | None,
        _in(
            _CONSTRAINTS, "Evaluate moves into forbidden coalitions (all), or count them as zero (feasible)."
        ),
    ] = None
    reading: Reading = Reading()

    def keywords(self, moves: str = "all") -> dict[str, Any]:
        """The options of ``cv.value``, with constraints built into the prior. ``moves`` is their default reading."""
        given = super().keywords()
        reading, chosen = given.pop("reading"), given.pop("moves", None)
        graphs = {role: given.pop(role) for role in ("conflicts", "requires", "connected") if role in given}
        if graphs:
            from coalval.priors.constrained import Constrained

            graphs = {role: reading.edges(path) for role, path in graphs.items()}
            given["prior"] = Constrained(self.prior, moves=chosen or moves, **graphs)
        elif chosen is not None:
            raise CoalvalError(
                "--moves says how to read constraints. Add --conflicts, --requires or --connected."
            )
        return given


@dataclass(frozen=True)
class Output(Options):
    """Where results go. Every command has these."""

    format: Annotated[Literal["table", "csv", "json", "md", "tex"], _in("Output", "What to print.")] = "table"
    output: Annotated[
        Path | None,
        _in("Output", "Also write .html, .xlsx, .md, .tex, .csv, .json or .txt."),
    ] = None
    plot: Annotated[Path | None, _in("Output", "Draw a .png, .svg or .pdf file.")] = None
    view: Annotated[str, _in("Output", "Which plot to draw: main, or where they apply shares or sizes.")] = (
        "main"
    )
