"""Coalitions as names, as rows of booleans, and as table indices whose bit i is player i."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coalval.errors import CoalvalError, listing, unknown

type Array = NDArray[Any]
type Players = tuple[Hashable, ...]


def as_players(players: int | Iterable[Hashable]) -> Players:
    """Check a list of names, or number the players from 0 when given a count."""
    if isinstance(players, str):
        raise CoalvalError(f"Give the players as a list of names or a count, not as the text {players!r}.")
    names = tuple(range(players) if isinstance(players, int | np.integer) else players)
    if not names:
        raise CoalvalError("A game needs at least one player.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise CoalvalError(f"Each player needs its own name. Repeated: {listing(repeated)}.")
    return names


def members(coalition: Any) -> list[Hashable]:
    """The names in a coalition written as a collection, a lone name, or text such as ``"boss+ann"``."""
    if isinstance(coalition, str):
        names = coalition.strip().removeprefix("{").removesuffix("}").split("+")
        return [name.strip() for name in names if name.strip()]
    if isinstance(coalition, set | frozenset):
        return sorted(coalition, key=lambda name: (isinstance(name, str), name))
    return list(coalition) if isinstance(coalition, Iterable) else [coalition]


def from_names(coalitions: Iterable[Any], players: Players) -> Array:
    """The boolean matrix (coalitions × players) of coalitions given by name."""
    place = {name: i for i, name in enumerate(players)}
    named = [[each] if isinstance(each, str) and each in place else members(each) for each in coalitions]
    matrix = np.zeros((len(named), len(players)), dtype=bool)
    try:
        columns = [place[name] for names in named for name in names]
    except KeyError as error:
        raise unknown("player", error.args[0], players) from None
    matrix[np.repeat(np.arange(len(named)), [len(names) for names in named]), columns] = True
    return matrix


@dataclass(frozen=True)
class Listed:
    """Coalitions by their members: ``places`` in ``players``, row after row, and ``counts`` of them a row."""

    players: Players
    places: Array
    counts: Array

    @classmethod
    def of(cls, coalitions: Sequence[Any], players: Players | None = None) -> Listed:
        """Read coalitions given by name. By default the players are the names, in order of appearance."""
        place = {name: i for i, name in enumerate(players or ())}
        named = [[each] if isinstance(each, str) and each in place else members(each) for each in coalitions]
        places = [place.setdefault(name, len(place)) for names in named for name in names]
        if players is not None and len(place) > len(players):
            raise unknown("player", list(place)[len(players)], players)
        narrow = np.array(places, dtype=np.min_scalar_type(len(place)))
        return cls(tuple(place), narrow, np.array([len(names) for names in named], dtype=int))

    @classmethod
    def of_matrix(cls, matrix: Array, players: Players) -> Listed:
        """Read a 0/1 matrix (coalitions × players)."""
        if matrix.shape[1] != len(players):
            raise CoalvalError(f"The coalitions have {matrix.shape[1]} columns for {len(players)} players.")
        places = np.arange(len(players), dtype=np.min_scalar_type(len(players)))
        matrix = matrix.astype(bool, copy=False)
        return cls(players, np.broadcast_to(places, matrix.shape)[matrix], matrix.sum(axis=1))

    def matrix(self) -> Array:
        """The boolean matrix (coalitions × players)."""
        matrix = np.zeros((len(self.counts), len(self.players)), dtype=bool)
        matrix[np.repeat(np.arange(len(self.counts)), self.counts), self.places] = True
        return matrix


def describe(coalition: Array, players: Players) -> str:
    """One row of booleans as text, such as ``{boss, ann}``."""
    return "{" + listing((players[i] for i in np.flatnonzero(coalition)), 30) + "}"


def from_index(index: Array, n: int) -> Array:
    """The boolean matrix (coalitions × players) of table indices."""
    octets = np.ascontiguousarray(index, dtype="<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=n, bitorder="little").view(bool)


def to_index(coalitions: Array) -> Array:
    """The table index of each row of booleans."""
    return np.einsum("ij,j->i", coalitions, 1 << np.arange(coalitions.shape[1], dtype=np.int64))


def with_neighbours(coalitions: Array) -> Array:
    """Each coalition, followed by the n that differ from it in one player."""
    n = coalitions.shape[1]
    return (coalitions[:, None, :] ^ np.eye(n + 1, n, -1, dtype=bool)).reshape(-1, n)


def row_keys(coalitions: Array) -> Array:
    """One sortable key for each row of booleans, for any number of players."""
    packed = np.ascontiguousarray(np.packbits(coalitions, axis=1))
    return packed.view(f"S{packed.shape[1]}").ravel()


def distinct(coalitions: Array) -> tuple[Array, Array]:
    """The different rows of a boolean matrix, and which of them each row is."""
    _, first, which = np.unique(row_keys(coalitions), return_index=True, return_inverse=True)
    return coalitions[first], which


@cache
def index_sizes(n: int) -> Array:
    """The size of the coalition at each of the 2ⁿ table indices."""
    sizes = np.zeros(1, dtype=np.uint8)
    for _ in range(n):
        sizes = np.concatenate([sizes, sizes + 1])
    sizes.flags.writeable = False
    return sizes


def log_rising(start: float, n: int) -> Array:
    """log Γ(start + t) − log Γ(start) for t = 0..n."""
    return np.concatenate([[0.0], np.cumsum(np.log(start + np.arange(n)))])


@cache
def log_binomials(n: int) -> Array:
    """log C(n, t) for t = 0..n."""
    factorials = np.array([math.lgamma(t + 1) for t in range(n + 1)])
    logs = factorials[n] - factorials - factorials[::-1]
    logs.flags.writeable = False
    return logs
