"""A table file of coalitions and their worths."""

import numpy as np
import pandas as pd

from coalval.coalitions import Array, Players, describe, from_names, members, row_keys
from coalval.errors import CoalvalError
from coalval.games.table import MissingCoalitions, TableGame
from coalval.reading.columns import folded, holds_words, numbers


def table_game(frame: pd.DataFrame, missing: str = "error") -> TableGame:
    """The game in a frame with a ``coalition`` column, or a 0/1 column a player, and a column a criterion."""
    source = frame.attrs.get("source", "The table")
    named = [name for name in frame if folded(name) == "coalition"]
    players, coalitions = _by_name(frame[named[0]]) if named else _by_flags(frame)
    criteria = [name for name in frame if name not in (named or players) and not holds_words(frame[name])]
    if not players or not criteria:
        raise CoalvalError(
            f"{source} is not a game. It needs a 'coalition' column (such as a+b) or a 0/1 column for each "
            "player, and a numeric column of worths. For regression data, use 'coalval importance'."
        )
    if (again := np.flatnonzero(pd.Index(row_keys(coalitions).tolist()).duplicated())).size:
        raise CoalvalError(
            f"Line {frame.index[again[0]]} of {source} lists {describe(coalitions[again[0]], players)} again. "
            "Keep one row for each coalition."
        )
    worths = np.column_stack([numbers(frame[name], complete=True) for name in criteria])
    try:
        return TableGame.from_rows(coalitions, worths, players, criteria, fill=missing == "zero")
    except MissingCoalitions as error:
        raise CoalvalError(
            f"In {source}, {error} Add them, or count them as 0 with --missing zero."
        ) from None


def _by_name(column: pd.Series) -> tuple[Players, Array]:
    listed = [members(cell) if cell.strip() != "∅" else [] for cell in column.fillna("")]
    first: dict[str, object] = {}
    spelling = {
        name: first.setdefault(folded(name), name) for name in dict.fromkeys(n for c in listed for n in c)
    }
    if any(len({spelling[name] for name in names}) < len(set(names)) for names in listed):
        spelling = {name: name for name in spelling}  # "a+A" shows that letter case tells players apart.
    players = tuple(dict.fromkeys(spelling.values()))
    return players, from_names(([spelling[name] for name in names] for names in listed), players)


def _by_flags(frame: pd.DataFrame) -> tuple[Players, Array]:
    flags = [name for name in frame if frame[name].isin([0, 1]).all()]
    # Worths may be 0/1 too, as in a vote. The players are the columns that it takes to tell the rows apart.
    while len(flags) > 1 and (
        len(flags) == frame.shape[1]
        or (len(frame) >= 2 ** (len(flags) - 1) - 1 and not frame.duplicated(flags[:-1]).any())
    ):
        flags.pop()
    return tuple(flags), frame[flags].to_numpy(dtype=bool)
