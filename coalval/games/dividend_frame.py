"""A table of observed combinations: which columns are players, and which are outcomes."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from coalval.coalitions import Listed
from coalval.errors import CoalvalError, counted, listing
from coalval.games.dividend import DividendGame
from coalval.reading.columns import as_frame, find_name, folded, holds_words, numbers
from coalval.reading.game_table import listed_coalitions
from coalval.reading.table import read_table

_OUTCOME = re.compile(
    r"((is|has|did|n|total)[ _]?)?(converted|convert|conversions?|purchased?|purchases|bought|outcome|count"
    r"|revenue|worth|value|orders|signed[ _]?up)"
)
_PERHAPS_OUTCOME = re.compile(
    r"conver[st]|purchas|(?<![a-z])(conv|sales?|orders?|ordered|buy|sign.?ups?|success|won|target|label|y|goal"
    r"|response|responded|subscribed|churn(ed)?|result|(is|has|did)(?=[ _]))(?![a-z])"
)
_LABEL = re.compile(r"(.*[ _.]|user|customer|session)?id|unnamed: 0")
_ASK = (
    "Name the outcome columns with --outcomes (outcomes= in Python); the other 0/1 columns are the players."
)


def dividend_game(data: Any, outcomes: Hashable | Iterable[Hashable] | None = None) -> DividendGame:
    """The game in a frame or file with a ``coalition`` column, or a 0/1 column a player."""
    is_path = isinstance(data, str) or hasattr(data, "__fspath__")
    frame = read_table(data, text=["coalition"]) if is_path else as_frame(data)
    source = frame.attrs.get("source", "the table")
    if frame.empty:
        raise CoalvalError(f"There are no rows in {source}.")
    named = [name for name in frame if folded(name) == "coalition"][:1]
    numeric = [name for name in frame if name not in named and _holds_numbers(frame[name])]
    flags = [] if named else [name for name in numeric if _is_flag(frame[name])]
    if outcomes is None:
        chosen = [n for n in numeric if _OUTCOME.fullmatch(folded(n)) or n not in flags]
        chosen = [name for name in chosen if not _LABEL.fullmatch(folded(name))]
    else:
        given = outcomes if isinstance(outcomes, Iterable) and not isinstance(outcomes, str) else [outcomes]
        chosen = [find_name(name, frame.columns) for name in given]
    flags = [name for name in flags if name not in chosen]
    if not named and not flags:
        raise CoalvalError(
            f"Give {source} a 'coalition' column (such as a+b), or a 0/1 column for each player."
        )
    if not chosen:
        remedy = "Add a numeric column, such as conversions." if named else _ASK
        raise CoalvalError(f"No column of {source} is clearly an outcome. {remedy}")
    amounts = np.column_stack([numbers(frame[name], complete=True) for name in chosen])
    if named:
        listed = listed_coalitions(frame[named[0]])
        _refuse_other_separators(listed, source)
    else:
        if outcomes is None:
            _refuse_doubt(frame, flags, chosen, source)
        matrix = np.empty((len(frame), len(flags)), dtype=bool, order="F")
        for k, name in enumerate(flags):
            matrix[:, k] = numbers(frame[name], complete=True)
        listed = Listed.of_matrix(matrix, tuple(flags))
    game = DividendGame.from_rows(listed, amounts, criteria=map(str, chosen))
    if flags and outcomes is None:
        game.notes += (
            f"Players: {counted(len(flags), '0/1 column')}, {flags[0]} to {flags[-1]}. "
            f"Outcomes: {listing(chosen)}; name others with --outcomes.",
        )
    if unused := [name for name in frame if name not in (*named, *flags, *chosen)]:
        game.notes += (f"Columns not used: {listing(unused)}.",)
    return game


def _holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind not in "mM" and not holds_words(column) and bool(column.notna().any())


def _is_flag(column: pd.Series) -> bool:
    """Blanks do not stop a column from being a player's, so that they are reported."""
    return bool(((column == 0) | (column == 1) | column.isna()).all())


def _refuse_doubt(frame: pd.DataFrame, flags: list[Any], outcomes: list[Any], source: str) -> None:
    """Ask, where a 0/1 column has an outcome's name, place or pattern, or an outcome sits among the players."""
    order = [name for name in frame if name in flags or name in outcomes]
    for name in order[order.index(flags[0]) : order.index(flags[-1])]:
        if name in outcomes:
            raise CoalvalError(f"In {source}, 0/1 columns lie on both sides of {name!r}. {_ASK}")
    doubtful = [name for name in flags if _PERHAPS_OUTCOME.search(folded(name))]
    sums = [name for name in outcomes if not _is_flag(frame[name])]
    for name in (flags[0], flags[-1]):
        zero = (frame[name] == 0).to_numpy(dtype=bool, na_value=False)
        # Revenue is 0 exactly where nobody converted; a player's presence does not settle it so.
        if any(np.array_equal(zero, numbers(frame[each]) == 0) for each in sums) and zero.any():
            doubtful.append(name)
    if doubtful:
        raise CoalvalError(
            f"In {source}, the 0/1 column {doubtful[0]!r} may be a player or an outcome. {_ASK}"
        )


def _refuse_other_separators(listed: Listed, source: str) -> None:
    """A path such as ``search > email`` would otherwise pass for one player."""
    if listed.counts.max() > 1:
        return
    known = set(listed.players)
    for name in listed.players:
        parts = [part.strip() for part in re.split(r"-?>|[,;|]", str(name))]
        if len(parts) > 1 and (">" in str(name) or known.issuperset(parts)):
            raise CoalvalError(f"In {source}, {name!r} looks like several players. Write {'+'.join(parts)}.")
