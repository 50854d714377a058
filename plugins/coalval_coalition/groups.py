"""A group's gain E[v(S) − v(S∖Z)], its loss E[v(S∪Z) − v(S)], and their sum."""

import math
from collections.abc import Hashable, Iterable, Mapping
from itertools import combinations
from typing import Any

import pandas as pd

import coalval as cv

MOST_GROUPS = 200_000


class GroupValue(cv.Valuation):
    """The value of each of some groups, or of every group of one size."""

    title, row_noun, most_shown = "Values of groups", "group", 30
    notes = (
        "A group's value is what a coalition is worth with all of it, less what it is worth with none of it.",
    )

    def __init__(
        self, groups: Iterable[Any] | Mapping[Hashable, Any] | None = None, size: int | None = None
    ) -> None:
        if (groups is None) == (size is None):
            raise cv.CoalvalError("Give either the groups to value (--group a,c) or a size (--size 2).")
        listed = [groups] if isinstance(groups, str | set | frozenset) else groups or ()
        self._named = (
            list(groups.items()) if isinstance(groups, Mapping) else [(None, each) for each in listed]
        )
        self._size = size

    def _groups(self, players: cv.Players) -> dict[Hashable, cv.Players]:
        named: Iterable[tuple[Hashable, cv.Players]]
        if self._size is None:
            named = [(name, cv.reading.find_members(group, players)) for name, group in self._named]
        elif self._size not in range(1, len(players) + 1):
            raise cv.CoalvalError(
                f"The size must be a whole number from 1 to {len(players)}, not {self._size}."
            )
        elif (count := math.comb(len(players), int(self._size))) > MOST_GROUPS:
            raise cv.CoalvalError(
                f"There are {count:,} groups of {self._size}, and at most {MOST_GROUPS:,} can be ranked. Choose a "
                "smaller size, or name the groups."
            )
        else:
            named = ((None, group) for group in combinations(players, int(self._size)))
        return {"+".join(map(str, group)) if name is None else name: group for name, group in named}

    def rows(self, players: cv.Players) -> tuple[Hashable, ...]:
        return tuple(self._groups(players))

    def contrasts(self, players: cv.Players) -> dict[tuple[Hashable, str], cv.Contrast]:
        return cv.group_contrasts(self._groups(players))


class _Ranking(cv.Result):
    def to_frame(self) -> pd.DataFrame:
        frame = super().to_frame()
        first = frame.groupby("player", sort=False)["value"].transform("first")
        return frame.loc[first.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def coalition(
    game: cv.Game,
    groups: Iterable[Any] | Mapping[Hashable, Any] | None = None,
    *,
    size: int | None = None,
    prior: cv.Prior | str = "shapley",
    **options: Any,
) -> cv.Result:
    """Value groups of players, each as one.

    Parameters
    ----------
    groups : a list of groups, or a mapping from labels to groups
        A group is a collection of names, or text such as ``"a+c"``, which is also its default label.
    size : int
        Instead of ``groups``: every group of this size, ranked in ``to_frame``.
    options
        Those of ``cv.value``.
    """
    found = cv.value(game, prior, valuation=GroupValue(groups, size), **options)
    return found if size is None else _Ranking(game, found.question, found.answer)
