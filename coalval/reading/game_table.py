"""A table file of coalitions and their worths."""

from itertools import repeat

import numpy as np
import pandas as pd

from coalval.coalitions import Array, Listed, Players, describe, members, row_keys, to_index
from coalval.errors import CoalvalError
from coalval.games.table import MissingCoalitions, TableGame, TooManyPlayers
from coalval.reading.columns import folded, holds_words, numbers

_SPLIT_AT_ONCE = 1 << 12
_DIVIDENDS = "If each row counts outcomes for exactly that combination, use --worths dividends."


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
    if (again := _repeat(coalitions)) is not None:
        raise CoalvalError(
            f"In {source}, {frame.index.name} {frame.index[again]} lists "
            f"{describe(coalitions[again], players)} again. "
            f"{_DIVIDENDS} Otherwise keep one row for each coalition."
        )
    worths = np.column_stack([numbers(frame[name], complete=True) for name in criteria])
    try:
        return TableGame.from_rows(coalitions, worths, players, criteria, fill=missing == "zero")
    except MissingCoalitions as error:
        raise CoalvalError(
            f"In {source}, {error} {_DIVIDENDS} Otherwise add them, or count them as 0 with --missing zero."
        ) from None
    except TooManyPlayers as error:
        raise CoalvalError(f"{error} {_DIVIDENDS}") from None


def _by_name(column: pd.Series) -> tuple[Players, Array]:
    listed = listed_coalitions(column)
    return listed.players, listed.matrix()


def listed_coalitions(column: pd.Series) -> Listed:
    """Read a ``coalition`` column. Names that differ only in case or spaces are one player."""
    cells = column.to_numpy(dtype=object, na_value="")
    if pd.api.types.infer_dtype(cells) != "string":
        return Listed.of(cells.tolist())
    listed = _split(cells)
    alike, _ = pd.factorize(np.array([folded(name) for name in listed.players], dtype=object))
    first = np.unique(alike, return_index=True)[1]
    if len(first) == len(alike):
        return listed
    varied = np.flatnonzero((np.bincount(alike) > 1)[alike][listed.places])
    row, place = np.searchsorted(np.cumsum(listed.counts), varied, side="right"), listed.places[varied]
    if len(pd.unique(row * len(alike) + alike[place])) < len(pd.unique(row * len(alike) + place)):
        return listed  # "a+A" shows that letter case tells players apart.
    places = alike.astype(listed.places.dtype)[listed.places]
    return Listed(tuple(listed.players[k] for k in first), places, listed.counts)


def _split(cells: Array) -> Listed:
    """Split many cells at once, and tidy each distinct name once."""
    known: dict[str, int] = {}
    places, counts = [], []
    for start in range(0, len(cells), _SPLIT_AT_ONCE):
        batch = cells[start : start + _SPLIT_AT_ONCE].tolist()
        text = "+".join(batch)
        if any(mark in text for mark in "{}∅"):
            batch = ["" if cell.strip() == "∅" else "+".join(map(str, members(cell))) for cell in batch]
            text = "+".join(batch)
        codes, written = pd.factorize(np.array(text.split("+"), dtype=object))
        names = [name.strip() for name in written]
        found = np.array([known.setdefault(name, len(known)) if name else -1 for name in names])[codes]
        lengths = np.fromiter(map(str.count, batch, repeat("+")), int, len(batch)) + 1
        counts.append(np.add.reduceat(found >= 0, np.cumsum(lengths) - lengths, dtype=int))
        places.append(found[found >= 0].astype(np.min_scalar_type(len(known))))
    return Listed(tuple(known), np.concatenate(places), np.concatenate(counts))


def _by_flags(frame: pd.DataFrame) -> tuple[Players, Array]:
    flags = [name for name in frame if _is_flag(frame[name])]
    matrix = np.array([frame[name].to_numpy(dtype=bool) for name in flags]).reshape(-1, len(frame)).T
    # Worths may be 0/1 too, as in a vote. The players are the columns that it takes to tell the rows apart.
    while (n := len(flags)) > 1 and (
        n == frame.shape[1]
        or (2 ** (n - 1) - 1 <= len(frame) <= 2 ** (n - 1) and _repeat(matrix[:, : n - 1]) is None)
    ):
        flags.pop()
    return tuple(flags), matrix[:, : len(flags)]


def _is_flag(column: pd.Series) -> bool:
    cells = column.to_numpy() if column.dtype.kind in "fiub" and not column.hasnans else None
    return cells is not None and bool(((cells == 0) | (cells == 1)).all())


def _repeat(coalitions: Array) -> int | None:
    """The first row that an earlier one repeats."""
    keys = to_index(coalitions) if coalitions.shape[1] < 63 else row_keys(coalitions).tolist()
    again = pd.Index(keys).duplicated()
    return int(again.argmax()) if again.any() else None
