"""Labelled results, with section 3's bias, unbiased values and diagnostics."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from coalval.bias import ROUNDING, derived
from coalval.coalitions import Array
from coalval.errors import CoalvalError, unknown
from coalval.game import Game
from coalval.prior import Prior
from coalval.priors.parse import as_prior
from coalval.profile import Profile
from coalval.question import Answer, Question
from coalval.reporting.report import Report, Reportable


@dataclass(frozen=True, repr=False, eq=False)
class Result(Reportable):
    """What each player contributes.

    Figures are pandas Series by player in input order, or by (player, criterion) with several criteria.
    """

    game: Game
    question: Question
    answer: Answer
    only: str | None = None

    @property
    def criteria(self) -> tuple[str, ...]:
        """The names of the criteria."""
        return self.game.criteria if self.only is None else (self.only,)

    @property
    def prior(self) -> Prior:
        """The prior that the figures are under."""
        return self.question.prior

    @property
    def exact(self) -> bool:
        """False if the figures are estimates."""
        return self.answer.noise is None

    @property
    def method(self) -> str:
        """How the figures were computed."""
        return self.answer.method

    @property
    def seed(self) -> int:
        """The seed of every random choice."""
        return self.question.run.seed

    @property
    def evaluations(self) -> int:
        """How many coalitions' worths were used."""
        return self.answer.evaluations

    @property
    def relative_error(self) -> float:
        """‖stderr‖/‖value‖, under the worst criterion."""
        return float(self._own(self.answer.relative_errors()).max())

    @property
    def converged(self) -> bool:
        """False if ``tol`` was given and the estimate falls short of it."""
        return self.question.run.tol is None or self.relative_error <= self.question.run.tol

    @property
    def value(self) -> pd.Series:
        """ψ: gain plus loss (formula 1), or the valuation's headline figure."""
        return self.column("value")

    @property
    def gain(self) -> pd.Series:
        """γ = E[v(S) − v(S∖i)]."""
        return self.column("gain")

    @property
    def loss(self) -> pd.Series:
        """λ = E[v(S∪i) − v(S)]."""
        return self.column("loss")

    @property
    def bias(self) -> pd.Series:
        """κ = γ − λ, the endowment bias."""
        return self.column("bias")

    @property
    def alpha(self) -> float | pd.Series:
        """The bias ratio Σκ/Σψ: a number, or a Series by criterion. NaN where Σψ = 0."""
        return self._by_criterion(self._figure("alpha")[0], "alpha")

    @property
    def unbiased(self) -> pd.Series:
        """(1 − α)γ + (1 + α)λ (formula 6)."""
        return self.column("unbiased")

    @property
    def expected_unbiased(self) -> pd.Series:
        """The binomial prior's unbiased value, averaged over its rate (formula 8 and theorem 9)."""
        if "expected_unbiased" not in self._figures:
            raise CoalvalError(
                f"Formula (8) needs a mixture of binomial priors, such as Shapley or BetaBinomial; "
                f"{self.prior} is not one. Use .unbiased, which is formula (6)."
            )
        return self.column("expected_unbiased")

    @property
    def share(self) -> pd.Series:
        """Each value as a fraction of the total. NaN unless the total is positive."""
        return self.column("share")

    @property
    def unbiased_share(self) -> pd.Series:
        """Each unbiased value as a fraction of the total. NaN unless the total is positive."""
        return self.column("unbiased_share")

    @property
    def stderr(self) -> pd.Series:
        """The Monte Carlo standard error of ``value``; 0 if it is exact."""
        return self.error("value").rename("stderr")

    def column(self, name: str) -> pd.Series:
        """Any figure by name, including those of a valuation's own."""
        return pd.Series(self._figure(name).flatten(), self._index, name=name)

    def error(self, name: str) -> pd.Series:
        """The Monte Carlo standard error of any figure, by the delta method where it is a ratio."""
        return pd.Series(self._error(name), self._index, name=name)

    def _error(self, name: str) -> Array:
        figure, step = self._figure(name), 1e-4
        if (noise := self.answer.noise) is None:
            return np.where(np.isnan(figure), np.nan, 0.0).ravel()
        nudged = {key: self._own(mean + step * noise[key]) for key, mean in self.answer.columns.items()}
        change = (self._with_derived(nudged)[name] - figure) / step
        return np.sqrt((change**2).sum(axis=0)).ravel()

    @property
    def profile(self) -> pd.DataFrame:
        """Each player's mean marginal over coalitions of t others; a column for each t."""
        mean = self._own(self._profile().mean)
        sizes = pd.RangeIndex(mean.shape[1], name="others")
        return pd.DataFrame(mean.transpose(0, 2, 1).reshape(-1, len(sizes)), self._index, sizes, copy=True)

    @property
    def pi(self) -> pd.Series | pd.DataFrame:
        """π_t: the mean marginal loss at sizes t = 0..n−1; a column for each of several criteria."""
        means = self._own(self._profile().mean).mean(axis=0)
        frame = pd.DataFrame(means, pd.RangeIndex(len(means), name="size"), list(self.criteria))
        return frame if len(self.criteria) > 1 else frame.iloc[:, 0]

    @property
    def omega(self) -> pd.Series | pd.DataFrame:
        """ω_t: the mean marginal gain at sizes t = 1..n, which is π_(t−1) by theorem 6."""
        pi = self.pi
        return pi.set_axis(pi.index + 1)

    @property
    def diminishing(self) -> bool | pd.Series:
        """Whether ω_t ≥ π_t at every size; for an estimate, whether no rise stands out from the noise."""
        profile = self._profile()
        means = self._own(profile.mean).mean(axis=0)
        slack = ROUNDING * np.abs(self._own(profile.mean)).max(axis=(0, 1))
        if profile.noise is not None:
            slack = slack + 4 * np.linalg.norm(np.diff(self._own(profile.noise).mean(axis=1), axis=1), axis=0)
        return self._by_criterion((np.diff(means, axis=0) <= slack).all(axis=0), "diminishing")

    def under(self, prior: Prior | str) -> Self:
        """The same game under another prior. It never calls the user's function."""
        from coalval.engines.planner import plan

        question = replace(self.question, prior=as_prior(prior))
        weights, profile = question.size_weights(len(self.game.players)), self.answer.profile
        if weights is not None and profile is not None and profile.supports(weights["value"]):
            answer = Answer.from_profile(profile, weights, evaluations=self.evaluations, method=self.method)
        elif self.game.self_contained:
            answer = plan(self.game, question)
        else:
            raise CoalvalError(
                f"This result cannot be restated under {question.prior} without evaluating the game again. "
                "Call cv.value(game, prior) instead."
            )
        return replace(self, question=question, answer=answer)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result, with its seed, its method and a description of its prior, as versioned JSON."""
        from coalval.saving import save

        save(self, path)

    @staticmethod
    def load(path: str | PathLike[str]) -> Result:
        """Read a saved result."""
        from coalval.saving import load

        return load(path)

    def __getitem__(self, criterion: str) -> Self:
        """One criterion's result."""
        if criterion not in self.criteria:
            raise unknown("criterion", criterion, self.criteria)
        return replace(self, only=criterion)

    def to_frame(self) -> pd.DataFrame:
        """A row for each player and criterion, with the columns of the command line's CSV."""
        return self.figures()

    def figures(self) -> pd.DataFrame:
        """The valuation's own part of ``to_frame``, without any columns that a plugin adds."""
        return pd.DataFrame(self.arrays(), self._labels(with_criterion=True)).reset_index()

    def arrays(self) -> dict[str, Array]:
        """The columns of ``figures``, without labels."""
        names = [name for name in self.answer.columns if name != "expected_unbiased"]
        own = [] if self.exact else [name for name in names if name not in ("value", "gain", "loss")]
        names += [name for name in ("unbiased", "share") if name in self._figures]
        columns = {name: self._figure(name).flatten() for name in names} | {"stderr": self._error("value")}
        return columns | {f"{name}_stderr": self._error(name) for name in own}

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know: how the input was taken, and which figures are undefined."""
        from coalval.reporting.values import cautions

        return (*self.game.notes, *self.answer.notes, *cautions(self))

    def conclusion(self) -> str:
        """What to conclude under the first criterion, in a sentence."""
        from coalval.reporting.values import conclusion

        return conclusion(self[self.criteria[0]])

    def report(self) -> Report:
        from coalval.reporting.values import value_report

        return value_report(self)

    def plot(self) -> Figure:
        """Bars of the values, split into gain and loss, with 95% intervals for estimates."""
        from coalval.reporting.value_plots import value_plot

        return value_plot(self)

    def plot_shares(self) -> Figure:
        """Each player's share under every criterion."""
        from coalval.reporting.value_plots import share_plot

        return share_plot(self)

    def plot_sizes(self) -> Figure:
        """How values and ranks move with the expected size of a binomial prior, under the first criterion."""
        from coalval.reporting.value_plots import size_plot

        return size_plot(self, self._profile())

    def views(self) -> dict[str, Callable[[], Figure]]:
        views = super().views()
        if self.question.asks_d_value and len(self.criteria) > 1:
            views["shares"] = self.plot_shares
        if self.question.asks_d_value and self.answer.profile is not None and len(self.game.players) > 1:
            views["sizes"] = self.plot_sizes
        return views

    @cached_property
    def _figures(self) -> dict[str, Array]:
        return self._with_derived({name: self._own(each) for name, each in self.answer.columns.items()})

    def _with_derived(self, columns: Mapping[str, Array]) -> dict[str, Array]:
        return {**columns, **(derived(columns) if self.question.asks_d_value else {})}

    def _figure(self, name: str) -> Array:
        if name in self.answer.columns:
            return self._own(self.answer.columns[name])
        if name not in self._figures:
            raise unknown("figure", name, self._figures)
        return self._figures[name]

    def _own(self, figures: Array) -> Array:
        return figures if self.only is None else figures[..., [self.game.criteria.index(self.only)]]

    def _profile(self) -> Profile:
        if self.answer.profile is None:
            raise CoalvalError(
                "This result has no size profile. Value each player under a prior that depends on size alone."
            )
        return self.answer.profile

    def _by_criterion(self, figures: Array, name: str) -> Any:
        if len(figures) == 1:
            return figures[0].item()
        return pd.Series(figures, pd.Index(self.criteria, name="criterion"), name=name, copy=True)

    @cached_property
    def _index(self) -> pd.Index:
        return self._labels(with_criterion=len(self.criteria) > 1)

    def _labels(self, with_criterion: bool) -> pd.Index:
        valuation = self.question.valuation
        rows: list[Hashable] = list(valuation.rows(self.game.players))
        names = list(valuation.row_names)
        if len(names) == 1 and not with_criterion:
            numbered = type(rows[0]) is int and rows == list(range(len(rows)))
            return pd.Index(range(len(rows)) if numbered else rows, name=names[0], tupleize_cols=False)
        labels: list[Any] = rows if len(names) > 1 else [(row,) for row in rows]
        if with_criterion:
            labels, names = [(*row, each) for row in labels for each in self.criteria], [*names, "criterion"]
        return pd.MultiIndex.from_tuples(labels, names=names)
