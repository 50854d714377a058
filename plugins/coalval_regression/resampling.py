"""Bootstrap intervals for values, shares, differences and ranks."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_regression.design import Design
from coalval_regression.game import RegressionGame
from coalval_regression.rows import Rows
from coalval_regression.tree import all_residuals

_MOST_TOGETHER, _BATCH = 13, 25
_ORDERINGS = 64


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """How the figures would vary with another sample of data. Intervals are 95% percentile intervals.

    Attributes
    ----------
    values : array (replicates × variables × criteria)
    unit : str
        What was resampled.
    """

    values: Array
    unit: str
    estimate: cv.Result

    @cached_property
    def shares(self) -> Array:
        """Each replicate's shares, in the shape of ``values``."""
        totals = self.values.sum(axis=1, keepdims=True)
        return self.values / np.where(totals > 0, totals, np.nan)

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """The low and high ends for each value, share and rank, labelled as the result is. Rank 1 is first."""
        by_criterion = (pd.DataFrame(each) for each in np.moveaxis(self.values, 2, 0))
        ranks = np.dstack([each.rank(axis=1, method="min", ascending=False) for each in by_criterion])
        low, high = cv.percentiles(ranks)
        ends = {"value": cv.percentiles(self.values), "share": cv.percentiles(self.shares)}
        ends["rank"] = np.array([np.floor(low), np.ceil(high)], dtype=int)
        columns = {
            f"{name}_{side}": pair[k].ravel()
            for name, pair in ends.items()
            for k, side in enumerate(("low", "high"))
        }
        return pd.DataFrame(columns, self.estimate.value.index)

    def difference(self, first: Array | int, second: Array) -> tuple[Array, Array]:
        """The differences in share between players at these positions (pairs × criteria), and their ends."""
        share = self.estimate.share.to_numpy().reshape(self.values.shape[1:])
        first = np.broadcast_to(first, second.shape)
        return share[first] - share[second], cv.percentiles(self.shares[:, first] - self.shares[:, second])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """For each pair of variables and each criterion: the difference in share, with its ends."""
        players, criteria = self.estimate.game.players, self.estimate.criteria
        rows = []
        for i, player in enumerate(players[:-1]):
            gap, (low, high) = self.difference(i, np.arange(i + 1, len(players)))
            for j, c in np.ndindex(gap.shape):
                rows.append((player, players[i + 1 + j], criteria[c], gap[j, c], low[j, c], high[j, c]))
        return pd.DataFrame(rows, columns=["player", "other", "criterion", "difference", "low", "high"])


def _units(design: Design) -> tuple[Array | None, int, str]:
    """Each row's unit if rows go together, how many consecutive units are drawn at once, and their name."""
    if design.clusters is not None:
        entities = design.absorbed is not None and np.array_equal(
            design.absorbed, design.clusters, equal_nan=True
        )
        return design.clusters, 1, "entities" if entities else "clusters"
    if design.panel is not None and not design.time_effects:
        length = round(len(design.rows) ** (1 / 3))
        return design.panel.period, length, f"runs of {cv.counted(length, 'period')}"
    return None, 1, "rows"


def _resampled(design: Design, rng: np.random.Generator) -> Design:
    """The design with each row counted as often as it was drawn."""
    labels, length, _ = _units(design)
    copies = np.zeros(len(design.target.values))
    if labels is None and design.copies is not None:
        copies[design.rows] = rng.multinomial(
            int(design.observations), design.row_copies / design.observations
        )
    elif labels is None:
        copies[design.rows] = np.bincount(
            rng.integers(len(design.rows), size=len(design.rows)), minlength=len(design.rows)
        )
    else:
        seen = np.unique(labels[design.rows])
        drawn = (rng.integers(len(seen), size=-(-len(seen) // length))[:, None] + np.arange(length)) % len(
            seen
        )
        counts = np.bincount(drawn.ravel()[: len(seen)], minlength=len(seen))
        # A row outside the sample, which a forecast may be scored on, follows its cluster.
        own = counts[np.searchsorted(seen, labels) % len(seen)]
        copies = np.where(np.isin(labels, seen), own, 1.0) * (1 if design.copies is None else design.copies)
    return replace(
        design, copies=copies, rows=design.rows[copies[design.rows] > 0], original_rows=design.rows
    )


def _replicate(game: RegressionGame, question: cv.Question, rng: np.random.Generator) -> Array:
    try:
        return cv.plan(game.on(_resampled(game.design, rng)), question).columns["value"]
    except cv.CoalvalError:  # A resample may, for one, have a constant target.
        return np.full((len(game.players), len(game.criteria)), np.nan)


def _r2_replicates(
    game: RegressionGame, question: cv.Question, rng: np.random.Generator, count: int
) -> Array:
    """Several replicates of a small problem at once: they share one walk, and are valued as one game's criteria."""
    values, reductions = np.full((count, len(game.players), 1), np.nan), {}
    for k in range(count):
        with suppress(cv.CoalvalError):
            reductions[k] = Rows(_resampled(game.design, rng)).reduction
    if reductions:
        worths = (1 - all_residuals(list(reductions.values()))) * [r.unexplained for r in reductions.values()]
        table = cv.TableGame(worths, game.players, map(str, reductions))
        values[list(reductions), :, 0] = cv.plan(table, question).columns["value"].T
    return values


def bootstrap(result: cv.Result, game: RegressionGame, replicates: int) -> Bootstrap:
    """Value the variables again on resampled rows, or on resampled clusters if there are any."""
    if game.design.from_moments:
        raise cv.CoalvalError("The bootstrap resamples rows, so it cannot start from a covariance matrix.")
    run, shift = replace(result.question.run, workers=1, progress=False), np.zeros(1)
    if not result.exact:
        # Every replicate uses the same few coalitions, and their error on the real data is taken off. That
        # keeps Monte Carlo error out of the intervals.
        few = _ORDERINGS * (len(game.players) + 1)
        run = replace(
            run,
            budget=min(run.budget or few, few),
            tol=None,
        )
        shift = (
            result.answer.columns["value"] - cv.plan(game, replace(result.question, run=run)).columns["value"]
        )
    together = result.exact and game.only_r2 and len(game.players) <= _MOST_TOGETHER
    question = replace(result.question, run=replace(run, checkpoint=None, executor=None))
    statistic = partial(_r2_replicates if together else _replicate, game, question)
    values = (
        cv.bootstrap(statistic, replicates, result.question.run, batch=_BATCH if together else None) + shift
    )
    usable = ~np.isnan(values).any(axis=(1, 2))
    if usable.mean() < 0.9:
        raise cv.CoalvalError(
            f"{1 - usable.mean():.0%} of the resamples could not be fitted: the data is too small to bootstrap."
        )
    return Bootstrap(values[usable], _units(game.design)[2], result)
