"""The ``GAME`` argument: a table file, a Python object, or a plugin's ``kind:FILE,key=value``."""

import importlib
import inspect
import re
import runpy
import sys
from pathlib import Path
from typing import Any

from coalval.errors import CoalvalError, listing, unknown
from coalval.game import Game
from coalval.reading.game_table import table_game
from coalval.reading.table import read_table
from coalval.registry import not_provided, provided


def load_game(
    spec: str,
    *,
    worths: str = "totals",
    outcomes: list[str] | None = None,
    missing: str = "error",
    **reading: Any,
) -> Game:
    """Build the game that a command-line argument names. ``reading`` holds ``read_table``'s options."""
    if worths not in ("totals", "dividends"):
        raise unknown("reading of worths", worths, ("totals", "dividends"))
    if outcomes is not None and worths != "dividends":
        raise CoalvalError("--outcomes names the columns of observed outcomes. Add --worths dividends.")
    kind, colon, rest = spec.partition(":")
    source, _, name = spec.rpartition(":")
    if colon and not Path(spec).exists():
        if worths == "dividends" and (kind in provided("games") or name.isidentifier()):
            raise CoalvalError(f"--worths dividends says how to read a table file, and {spec} is not one.")
        if kind in provided("games"):
            return _from_plugin(kind, rest, reading)
        if name.isidentifier():
            return _from_python(source, name)
        if kind.isidentifier() and len(kind) > 1:
            raise not_provided("kind of game", kind, list(provided("games")))
    if spec.endswith(".py"):
        raise CoalvalError(f"Name the Game object in {spec}, as in {spec}:game.")
    frame = read_table(spec, text=["coalition"], **reading)
    if worths == "dividends":
        from coalval.games.dividend_frame import dividend_game

        return dividend_game(frame, outcomes)
    return table_game(frame, missing)


def _from_plugin(kind: str, rest: str, reading: dict[str, Any]) -> Game:
    # A comma starts a new setting only before "key=", so a value may be a list: features=a,b,c.
    path, *settings = re.split(r",\s*(?=[\w-]+=)", rest)
    options = {key.replace("-", "_"): each for key, _, each in (s.partition("=") for s in settings)}
    build = provided("games")[kind]
    try:
        inspect.signature(build).bind(None, **options)
    except TypeError as error:
        known = list(inspect.signature(build).parameters)[1:]
        raise CoalvalError(
            f"Cannot build {kind}:{rest}: {error}. Write {kind}:FILE,key=value with keys from {listing(known)}."
        ) from None
    if not isinstance(game := build(read_table(path, **reading), **options), Game):
        raise CoalvalError(f"The plugin for {kind}: gave a {type(game).__name__}, not a Game.")
    return game


def python_names(source: str) -> dict[str, Any]:
    """Run ``file.py`` or import a module, and return the names that it defines."""
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise CoalvalError(f"Cannot read {source}: there is no such file. Check the path.")
    sys.path.insert(0, str(Path(source).resolve().parent if is_file else Path.cwd()))
    try:
        return runpy.run_path(source) if is_file else vars(importlib.import_module(source))
    except Exception as error:
        raise CoalvalError(f"Cannot load {source}: {type(error).__name__}: {error}") from error


def _from_python(source: str, name: str) -> Game:
    names = python_names(source)
    games = [key for key, each in names.items() if isinstance(each, Game)]
    if name not in games:
        others = f"Its games are: {listing(games)}." if games else "Wrap a function in coalval.FunctionGame."
        raise CoalvalError(f"{source} has no Game named {name!r}. {others}")
    return names[name]
