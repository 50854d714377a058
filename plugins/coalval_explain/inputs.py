"""The rows and the background as one table, from which the model's mixed inputs are made."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array

BACKGROUND_SIZE = 100
_BATCH_ROWS, _BATCH_CELLS = 1 << 14, 1 << 21


def require_count(name: str, number: Any, least: int) -> None:
    """Refuse anything but a whole number that is large enough."""
    if not isinstance(number, Integral) or int(number) < least:
        raise cv.CoalvalError(f"{name} must be a whole number, {least} or more, not {number!r}.")


def _frame(data: Any, what: str) -> pd.DataFrame:
    if isinstance(data, pd.Series):
        data = data.to_frame().T.infer_objects()
    elif hasattr(data, "toarray"):
        data = data.toarray()
    elif hasattr(data, "to_pandas"):
        data = data.to_pandas()
    elif isinstance(data, np.ndarray | list | tuple) and len(data) and np.isscalar(data[0]):
        data = np.asarray(data)[None]
    frame = cv.reading.as_frame(data)
    if frame.empty:
        raise cv.CoalvalError(f"There is nothing in the {what}. Give at least one row and one column.")
    return frame


def _aligned(background: pd.DataFrame, columns: pd.Index) -> pd.DataFrame:
    unnamed = isinstance(background.columns, pd.RangeIndex) or isinstance(columns, pd.RangeIndex)
    if unnamed and background.shape[1] == len(columns):
        return background.set_axis(columns, axis=1)
    if unnamed or not columns.isin(background.columns).all():
        raise cv.CoalvalError(
            f"The background must have the columns of the rows ({cv.listing(columns)}), but has "
            f"{cv.listing(background.columns)}."
        )
    return background[columns]


def _joined(background: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """One table above the other. A categorical column stays one, and its categories keep their codes."""
    shared = {}
    for name, *kinds in zip(rows, background.dtypes, rows.dtypes, strict=True):
        if known := [kind for kind in kinds if isinstance(kind, pd.CategoricalDtype)]:
            seen = [
                *known[0].categories,
                *known[-1].categories,
                *background[name].dropna(),
                *rows[name].dropna(),
            ]
            shared[name] = pd.CategoricalDtype(list(dict.fromkeys(seen)), known[0].ordered)
    parts = [part.astype(shared) if shared else part for part in (background, rows)]
    return pd.concat(parts, ignore_index=True)


def _players(
    columns: pd.Index, groups: Mapping[Hashable, Iterable[Hashable]]
) -> tuple[list[Hashable], Array]:
    """The players' names, and the number of each column's player."""
    owners: dict[Hashable, Hashable] = {}
    for group, members in groups.items():
        if not (members := [members] if isinstance(members, str) else list(members)):
            raise cv.CoalvalError(f"The group {group!r} is empty. Name its features.")
        for member in members:
            column = cv.reading.find_name(member, columns, "feature")
            if owners.setdefault(column, group) != group:
                raise cv.CoalvalError(f"{column!r} is in two groups. A feature may be in only one.")
    if clashes := [name for name in columns if name in groups and name not in owners]:
        raise cv.CoalvalError(
            f"The group {clashes[0]!r} has the name of a feature outside it. Rename the group."
        )
    numbers: dict[Hashable, int] = {}
    owner = [numbers.setdefault(owners.get(name, name), len(numbers)) for name in columns]
    return list(numbers), np.array(owner)


class Inputs:
    """``table`` holds ``size`` background rows and then the rows to explain. ``owner`` is each column's player."""

    def __init__(
        self,
        model: cv.models.Model,
        rows: Any,
        background: Any,
        size: int | None,
        features: Iterable[Hashable] | None,
        groups: Mapping[Hashable, Iterable[Hashable]] | None,
        rng: np.random.Generator,
    ) -> None:
        frame = _frame(rows, "rows")
        others = frame if background is None else _frame(background, "background")
        if isinstance(frame.columns, pd.RangeIndex):
            frame = frame.set_axis(others.columns, axis=1) if frame.shape[1] == others.shape[1] else frame
        elif isinstance(others.columns, pd.RangeIndex) and frame.shape[1] == others.shape[1]:
            others = others.set_axis(frame.columns, axis=1)
        if features is not None:
            frame = frame[cv.reading.find_names(features, frame.columns)]
        frame = model.select(frame)
        if not frame.shape[1]:
            raise cv.CoalvalError(
                "The data has none of the model's features. Check the names of its columns."
            )
        others, self.population = _aligned(others, frame.columns), len(others)
        size = BACKGROUND_SIZE if size is None and background is None else size
        if size is not None:
            require_count("The background's size", size, 1)
            if size < len(others):
                others = others.iloc[np.sort(rng.choice(len(others), size, replace=False))]
        self.rows, self.size, self.table = frame, len(others), _joined(others, frame)
        self.players, self.owner = _players(frame.columns, groups or {})
        tables = any(isinstance(each, pd.DataFrame | str | PathLike) for each in (rows, background))
        self.framed = tables or not isinstance(frame.columns, pd.RangeIndex)
        self.batch = int(np.clip(_BATCH_CELLS // frame.shape[1], 16, _BATCH_ROWS))

    def given(self, positions: Any) -> Any:
        """Some of the table's rows, in the form that the model takes."""
        part = self.table.iloc[positions]
        return part.reset_index(drop=True).copy() if self.framed else part.to_numpy(copy=True)

    def predict(self, model: cv.models.Model) -> tuple[Array, tuple[str, ...]]:
        """The model's outputs for the whole table, and their names."""
        starts = range(0, len(self.table), self.batch)
        parts = [model.labelled(self.given(slice(start, start + self.batch))) for start in starts]
        return np.concatenate([outputs for outputs, _ in parts]), parts[0][1]

    @cached_property
    def codes(self) -> Array:
        """Numbers (table rows × columns) that are equal where the cells are."""
        return np.column_stack([pd.factorize(column)[0] for _, column in self.table.items()])

    def block(self, start: int, stop: int) -> Mixer:
        """What a worker needs to explain some of the rows."""
        positions = np.r_[: self.size, self.size + start : self.size + min(stop, len(self.rows))]
        return Mixer(self.given(positions), self.codes[positions], self.size, self.owner, self.batch)


class Mixer:
    """Makes rows that take some players' cells from an explained row, and the rest from a background row."""

    def __init__(self, table: Any, codes: Array, size: int, owner: Array, batch: int) -> None:
        self.codes, self.size, self.owner, self.batch = codes, size, owner, batch
        self.names = table.columns if isinstance(table, pd.DataFrame) else None
        kinds = {table.dtype} if self.names is None else set(table.dtypes)
        uniform = self.names is None or (
            len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind in "fiub"
        )
        self.cells = np.ascontiguousarray(np.asarray(table).T) if uniform else None
        self.columns = [] if uniform else [column for _, column in table.items()]

    def differing(self, row: int) -> Array:
        """Whether each player's cells in a row differ from a background row's (background × players)."""
        others, columns = np.nonzero(self.codes[: self.size] != self.codes[row])
        found = np.zeros((self.size, self.owner.max() + 1), dtype=bool)
        found[others, self.owner[columns]] = True
        return found

    def mix(self, row: int, others: Array, members: Array) -> Any:
        """A table of len(others) × k rows. ``members`` (columns × others × k) says which cells are ``row``'s."""
        if self.cells is not None:
            mixed = np.where(members, self.cells[:, row, None, None], self.cells[:, others, None])
            matrix = mixed.reshape(len(mixed), -1).T
            return matrix if self.names is None else pd.DataFrame(matrix, columns=self.names, copy=False)
        columns = {}
        for column, inside in zip(self.columns, members, strict=True):
            taken = column.array.take(np.where(inside, row, others[:, None]).ravel())
            columns[column.name] = pd.Series(taken, dtype=column.dtype, copy=False)
        return pd.DataFrame(columns, copy=False)
