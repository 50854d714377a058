"""Coalitions that form independently inside two firms."""

from collections.abc import Iterator

import numpy as np

import coalval as cv

_MOST_LISTED = 14


class Sides(cv.Prior):
    """Each side's members follow that side's own prior. Players on neither side are never in."""

    constrains = True

    def __init__(
        self, left: cv.Players, left_prior: cv.Prior, right: cv.Players, right_prior: cv.Prior
    ) -> None:
        self._sides = ((left, left_prior), (right, right_prior))

    def _each(self, players: cv.Players) -> Iterator[tuple[list[int], cv.Players, cv.Prior]]:
        return (([players.index(name) for name in names], names, prior) for names, prior in self._sides)

    def log_weight(self, coalitions: cv.Array, players: cv.Players) -> cv.Array:
        logs = sum(prior.log_weight(coalitions[:, at], names) for at, names, prior in self._each(players))
        outsiders = np.delete(coalitions, [k for at, _, _ in self._each(players) for k in at], axis=1)
        return np.where(outsiders.any(axis=1), -np.inf, logs)

    def log_total(self, players: cv.Players) -> float:
        return sum(prior.log_total(names) for names, prior in self._sides)

    def draw(self, count: int, players: cv.Players, rng: np.random.Generator) -> cv.Array:
        drawn = np.zeros((count, len(players)), dtype=bool)
        for at, names, prior in self._each(players):
            drawn[:, at] = prior.draw(count, names, rng)
        return drawn

    def support(self, players: cv.Players) -> cv.Array | None:
        return self.longer_support(players, 1 << _MOST_LISTED)

    def longer_support(self, players: cv.Players, most: int) -> cv.Array | None:
        listed = np.zeros((1, len(players)), dtype=bool)
        for at, names, prior in self._each(players):
            if (own := prior.support(names)) is None:
                if 1 << len(names) > most:
                    return None
                own = cv.coalitions.from_index(np.arange(1 << len(names)), len(names))
                own = own[prior.log_weight(own, names) > -np.inf]
            if len(listed) * len(own) > most:
                return None
            listed = np.repeat(listed, len(own), axis=0)
            listed[:, at] = np.resize(own, (len(listed), len(at)))
        return listed

    @property
    def feasible_moves(self) -> bool:
        return any(prior.feasible_moves for _, prior in self._sides)

    def reachable(self, coalitions: cv.Array, players: cv.Players) -> cv.Array:
        return np.all(
            [prior.reachable(coalitions[:, at], names) for at, names, prior in self._each(players)], axis=0
        )

    def notes(self, players: cv.Players) -> tuple[str, ...]:
        notes = [note for names, prior in self._sides for note in prior.notes(names)]
        if outsiders := [name for name in players if all(name not in names for names, _ in self._sides)]:
            notes.append(f"On neither side, and so never in: {cv.listing(outsiders)}.")
        return tuple(dict.fromkeys(notes))

    def __repr__(self) -> str:
        return " × ".join(repr(prior) for _, prior in self._sides)
