"""Owen's value: how a group's value divides among its members (Owen, 1977)."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array, Players
from coalval_regression.game import RegressionGame

_INSIDE = cv.priors.Shapley()


@dataclass(frozen=True, repr=False)
class _Opened(cv.Prior):
    """The other players come whole, under the prior over ``outer``. The group at ``place`` gives way to its
    members, who come last and join in random order. Their values then sum to the group's."""

    prior: cv.Prior
    outer: Players
    place: int

    def log_weight(self, coalitions: Array, players: Players) -> Array:
        others, members = np.split(coalitions, [len(self.outer) - 1], axis=1)
        sides = (
            self.prior.log_weight(np.insert(others, self.place, side, axis=1), self.outer) for side in (0, 1)
        )
        without, within = sides
        opened = np.logaddexp(without, within) + _INSIDE.log_weight(members, players[len(self.outer) - 1 :])
        whole = np.where(members.all(axis=1), within, np.where(members.any(axis=1), -np.inf, without))
        return np.where(self._sides_reached(others).all(axis=0), opened, whole)

    def _sides_reached(self, others: Array) -> Array:
        """Whether the group may be out, and whether in, beside the others. It opens only if both may be."""
        sides = (np.insert(others, self.place, side, axis=1) for side in (0, 1))
        return np.array([self.prior.reachable(side, self.outer) for side in sides])

    @property
    def constrains(self) -> bool:
        return self.prior.constrains

    @property
    def feasible_moves(self) -> bool:
        return self.prior.feasible_moves

    def reachable(self, coalitions: Array, players: Players) -> Array:
        others, members = np.split(coalitions, [len(self.outer) - 1], axis=1)
        out, within = self._sides_reached(others)
        return (out | members.all(axis=1)) & (within | ~members.any(axis=1))

    def draw(self, count: int, players: Players, rng: np.random.Generator) -> Array:
        drawn = self.prior.draw(count, self.outer, rng)
        others, members = (
            np.delete(drawn, self.place, axis=1),
            _INSIDE.draw(count, players[len(self.outer) - 1 :], rng),
        )
        opens = np.reshape(self._sides_reached(others).all(axis=0), (-1, 1))
        return np.hstack([others, np.where(opens, members, drawn[:, [self.place]])])

    def log_total(self, players: Players) -> float:
        return self.prior.log_total(self.outer)


def owen_values(result: cv.Result, game: RegressionGame) -> pd.DataFrame:
    """A row for each member of a group and each criterion. Shares are of the total over all players."""
    design, frames = game.design, []
    totals = {criterion: result[criterion].value.sum() for criterion in game.criteria}
    for group, members in design.groups.items():
        players: dict[Hashable, object] = {
            (0, name): own for name, own in design.players.items() if name != group
        }
        players |= {(1, name): own for name, own in members.items()}
        opened = game.on(replace(design, players=players, groups={}))  # type: ignore[arg-type]
        opened.auto_players = min(opened.auto_players, 20)
        question = replace(
            result.question, prior=_Opened(result.prior, game.players, game.players.index(group))
        )
        found = (
            cv.Result(opened, question, cv.plan(opened, question)).to_frame().tail(len(members) * len(totals))
        )
        names = [name for name in members for _ in totals]
        total = found["criterion"].map(totals)
        frames.append(found.assign(player=names, share=found["value"] / total.where(total > 0), group=group))
    return pd.concat(frames, ignore_index=True)[["group", "player", "criterion", "value", "share", "stderr"]]
