"""How much each variable contributes (sections 5.1 and 6.8)."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval.reporting import Report, Table, number_format, percent
from coalval_regression import resampling
from coalval_regression.game import RegressionGame
from coalval_regression.owen import owen_values
from coalval_regression.specification import split_options

_MOST_PAIRED = 50
_NOTABLE_CHANCE = 0.01


@dataclass(frozen=True, repr=False, eq=False)
class Importance(cv.Result):
    """A ``Result`` for regression variables.

    Attributes
    ----------
    owen : DataFrame, if there are groups
        Each member's part of its group's value.
    bootstrap : Bootstrap, if asked for
    """

    game: RegressionGame
    owen: pd.DataFrame | None = None
    bootstrap: resampling.Bootstrap | None = None

    @property
    def chance(self) -> pd.Series:
        """The R² that each categorical or group would get, on its own, if it were shuffled; NaN for the rest."""
        design = self.game.design
        wide = (design.widths > 1) | [any(v.levels for v in group) for group in design.players.values()]
        chance = np.where(wide & ~self.game.models.idle(), self.game.models.chance_r2(), np.nan)
        return pd.Series(chance, self[self.criteria[0]].value.index, name="chance")

    def under(self, prior: cv.Prior | str) -> Importance:
        """The same game under another prior. Owen values and intervals are computed again, unless that would
        call a criterion of the user's; then they are left out."""
        found = replace(super().under(prior), owen=None, bootstrap=None, only=None)
        if self.game.self_contained:
            found = found.completed(0 if self.bootstrap is None else len(self.bootstrap.values))
        return replace(found, only=self.only)

    def completed(self, replicates: int) -> Importance:
        """The result with its Owen values, and with this many bootstrap replicates."""
        owen = owen_values(self, self.game) if self.game.design.groups else None
        return replace(
            self,
            owen=owen,
            bootstrap=resampling.bootstrap(self, self.game, replicates) if replicates else None,
        )

    def to_frame(self) -> pd.DataFrame:
        frame = super().to_frame()
        if self.chance.notna().any():
            frame["chance_r2"] = np.repeat(self.chance.to_numpy(), len(self.criteria))
        if self.bootstrap is not None:
            own = np.tile(np.isin(self.game.criteria, self.criteria), len(self.game.players))
            frame = pd.concat([frame, self.bootstrap.intervals[own].reset_index(drop=True)], axis=1)
        return frame

    def _owen_table(self, owen: pd.DataFrame) -> Table:
        cells = owen[["group", "player", "criterion"]].astype(str).rename(columns={"player": "variable"})
        for name in ["value", "stderr"] if owen["stderr"].any() else ["value"]:
            for _, rows in owen.groupby("criterion"):
                cells.loc[rows.index, name] = rows[name].map(number_format(rows["value"], rows["stderr"]))
        cells["share"] = owen["share"].map(percent)
        title = f"{'Estimated ' if owen['stderr'].any() else ''}Owen values inside the groups"
        return Table(title, cells.drop(columns=["criterion"] * (len(self.criteria) == 1)), tuple(cells)[:3])

    def _interval_table(self, bootstrap: resampling.Bootstrap, criterion: str) -> Table:
        frame, c = self[criterion].to_frame(), self.game.criteria.index(criterion)
        frame = frame.sort_values("value", ascending=False, kind="stable")
        _, (low, high) = bootstrap.difference(frame.index[:-1].to_numpy(), frame.index[1:].to_numpy())

        def spans(lows: Iterable[float], highs: Iterable[float], text: Any = percent) -> list[str]:
            return [f"{text(a)} to {text(b)}" for a, b in zip(lows, highs, strict=True)]

        cells = {
            "variable": frame["player"].astype(str),
            "share": spans(frame["share_low"], frame["share_high"]),
            "rank": spans(frame["rank_low"], frame["rank_high"], str),
            "lead over the next": [*spans(low[:, c], high[:, c]), ""],
        }
        title = f"95% bootstrap intervals for {criterion} ({len(bootstrap.values):,} resamples of {bootstrap.unit})"
        return Table(title, pd.DataFrame(cells), ("variable",))

    def supplement(self) -> Report:
        """The tables, notes and details that a regression adds to a result's. Its frame is the Owen values."""
        tables, notes, details = [], [], dict[str, Any]()
        owen = pd.DataFrame() if self.owen is None else self.owen[self.owen["criterion"].isin(self.criteria)]
        if len(owen):
            tables.append(self._owen_table(owen))
            details["owen"] = owen
        if self.bootstrap is not None:
            tables += [self._interval_table(self.bootstrap, criterion) for criterion in self.criteria]
            apart = "" if self.exact else " They leave out the Monte Carlo error, which is in stderr."
            notes.append(f"Bootstrap intervals show how the figures would vary with other data.{apart}")
            details["bootstrap"] = {"replicates": len(self.bootstrap.values), "unit": self.bootstrap.unit}
            if len(self.game.players) <= _MOST_PAIRED:
                details["bootstrap"]["differences"] = self.bootstrap.differences
        return Report(tuple(tables), tuple(notes), owen, details)

    def chance_notes(self) -> list[str]:
        """For a report with no chance column: the figures that are large enough to mislead."""
        large = self.chance[self.chance >= _NOTABLE_CHANCE].sort_values(ascending=False)
        each = cv.listing((f"{name} {r2:.3f}" for name, r2 in large.items()), 8)
        return [f"R² that chance alone gives to a variable with this many levels: {each}."] if each else []

    def report(self) -> Report:
        own, more = super().report(), self.supplement()
        tables, notes = list(own.tables), self.chance_notes()
        if "r2" in self.criteria and self.chance.notna().any():
            place = self.criteria.index("r2")
            text = number_format(self["r2"].value)
            chance = self.chance.reset_index(drop=True).map(lambda r2: "" if np.isnan(r2) else text(r2))
            tables[place] = replace(tables[place], cells=tables[place].cells.assign(chance=chance))
            notes = ["Chance is the R² that the variable would get on its own if it were shuffled."]
        frame = pd.concat([own.frame, more.frame], ignore_index=True) if len(more.frame) else own.frame
        return Report(
            (*tables, *more.tables), (*more.notes, *notes, *own.notes), frame, {**own.details, **more.details}
        )


def importance(
    data: Any,
    target: Hashable | None = None,
    *,
    features: Iterable[Hashable] | None = None,
    criteria: Any = ("r2",),
    prior: cv.Prior | str = "shapley",
    bootstrap: int = 0,
    **options: Any,
) -> Importance:
    """Value each variable by what it adds to a model, averaged over all models under a prior.

    Parameters
    ----------
    data : DataFrame, or a path
    target : column
    features : columns, optional
        The candidates. By default, the other columns.
    criteria : names and functions
        How a model is scored.
    prior : Prior or str
    bootstrap : int
        How many resamples to draw for intervals.
    **options
        The other fields of ``Specification``, and the options of ``cv.value``.
    """
    model, solving = split_options(options)
    seed = cv.Run(**solving).seed
    return valued(
        RegressionGame(data, target, features=features, criteria=criteria, seed=seed, **model), prior, solving
    ).completed(bootstrap)


def valued(game: RegressionGame, prior: cv.Prior | str, solving: dict[str, Any]) -> Importance:
    """``cv.value`` for a regression."""
    result = cv.value(game, prior, **solving)
    return Importance(game, result.question, result.answer)
