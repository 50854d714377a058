"""Variables as players, and a model's fit as their worth (section 6.8)."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.criteria import MARGINALS, WORTHS
from coalval_regression.design import Design
from coalval_regression.fits import Fits
from coalval_regression.generalised import GeneralisedModels
from coalval_regression.linear import LinearModels, neighbour_pairs
from coalval_regression.preparation import prepare
from coalval_regression.scoring import check_criteria, named_criteria, row_scorer
from coalval_regression.specification import Specification
from coalval_regression.tree import Tree

_AUTO_SUMMED, _MOST_SUMMED = 30, 40
_AUTO_TABLED, _MOST_TABLED = 22, 26
_BATCH_CELLS = 1 << 21


class RegressionGame(cv.Game):
    """The game whose worths are criteria of the model fitted on a coalition of variables.

    ``options`` are the fields of ``Specification``, and ``seed`` fixes any random split of the rows.
    """

    player_noun = "variable"
    coalition_noun = "model"

    def __init__(self, data: Any, target: Hashable | None = None, *, seed: int = 0, **options: Any) -> None:
        spec = Specification(target, **options)
        self._set_up(prepare(data, spec), spec, seed, named_criteria(spec.criteria))

    def on(self, design: Design, criteria: Sequence[str] = ()) -> RegressionGame:
        """The same game on other rows or players, and perhaps with only some of its criteria."""
        game = object.__new__(RegressionGame)
        game._set_up(
            design, self.specification, self._seed, {c: self._kinds[c] for c in criteria or self.criteria}
        )
        return game

    def _set_up(self, design: Design, spec: Specification, seed: int, kinds: dict[str, Any]) -> None:
        super().__init__(design.players, kinds)
        self.design, self.specification, self._seed, self._kinds = design, spec, seed, kinds
        self.linear = spec.family == "linear"
        self.models = LinearModels(design) if self.linear else GeneralisedModels(design, spec.family)
        check_criteria(list(kinds.values()), self.models, spec)
        scorers = {
            name: row_scorer(kind, self.models, spec, seed)
            for name, kind in kinds.items()
            if kind not in (*WORTHS, *MARGINALS)
        }
        self._scorers = {name: scorer for name, (scorer, _) in scorers.items()}
        self.only_r2 = self.linear and list(kinds.values()) == ["r2"]
        self._from_residuals = self.linear and not scorers
        self.direct = tuple(name for name, kind in kinds.items() if kind in (*MARGINALS,))
        self.self_contained = not any(map(callable, kinds.values()))
        self.own_marginals = self._from_residuals or bool(self.direct)
        collinear = self.models.reduction.hard[:-1].any()
        self.own_orderings = self._from_residuals and (
            not collinear or set(kinds.values()) <= {"r2", "loglik"}
        )
        self.default_tol = 0.003 if self.own_orderings else 0.01
        self.auto_players, self.max_players = (24, 32) if self._from_residuals else self.slow_limits
        if self.direct:
            self.auto_players, self.max_players = min(self.auto_players, 16), min(self.max_players, 22)
        scoring = dict.fromkeys(note for _, notes in scorers.values() for note in notes)
        self.notes = (*design.notes, *self.models.notes, *scoring, *self.models.summary())

    def identity(self) -> object:
        design, usual = self.design, {field.name: field.default for field in fields(Specification)}
        options = {
            k: given
            for k, given in vars(self.specification).items()
            if repr(given) != repr(usual.get(k, given))
        }
        options.pop("criteria", None)
        groups = [design.absorbed, design.weights, design.copies, design.clusters]
        data = [[(variable.name, variable.values) for variable in design.variables], design.rows, groups]
        return {
            "data": data,
            "options": repr(options),
            "criteria": self._kinds,
            "split": self._seed * bool(self._scorers),
        }

    @property
    def slow_limits(self) -> tuple[int, int]:
        """The most players to enumerate, by default and on request, when each model is fitted on its own."""
        by_rows = int(math.log2(3e7 / len(self.design.rows)))
        return (min(max(by_rows, 12), 16) if self.self_contained else 14), 22

    @property
    def default_budget(self) -> int:
        if not self.own_orderings:
            return super().default_budget
        return len(self.players) * int(np.clip(1e10 / len(self.design.terms) ** 3, 256, 8192))

    def _worths(self, fits: Fits, coalitions: Array | None = None) -> Array:
        """Models' worths, with the criteria on a new last axis."""
        worths = np.zeros((len(self.criteria), *fits.residual.shape))
        for row, (name, kind) in zip(worths, self._kinds.items(), strict=True):
            if name in self._scorers and coalitions is not None:
                row[...] = self._scorers[name](coalitions, fits)
            elif name not in self._scorers and name not in self.direct:
                row[...] = WORTHS[kind](self.models, fits)
        return np.moveaxis(worths, 0, -1)

    def _steps(self, without: Fits, within: Fits) -> Array:
        steps = self._worths(within) - self._worths(without)
        for name in self.direct:
            steps[..., self.criteria.index(name)] = MARGINALS[self._kinds[name]](self.models, without, within)
        return steps

    def evaluate(self, coalitions: Array) -> Array:
        if not self._scorers:
            return self._worths(self.models.fit(coalitions))
        step = max(1, _BATCH_CELLS // len(self.design.rows))
        batches = np.split(coalitions, range(step, len(coalitions), step))
        return np.vstack([self._worths(self.models.fit(each, coefficients=True), each) for each in batches])

    def marginals(self, coalitions: Array) -> Array:
        steps = self._steps(*self.models.around(coalitions))
        if self._scorers:
            models, which = cv.coalitions.distinct(cv.coalitions.with_neighbours(coalitions))
            without, within = neighbour_pairs(self.evaluate(models)[which], coalitions)
            steps = np.where([name in self._scorers for name in self.criteria], within - without, steps)
        return steps

    def ordering_profile(self, ordering: Array) -> Array:
        ordering = np.ascontiguousarray(ordering)
        if self.only_r2:
            return (self.models.steps.falls(ordering)[0].T * self.models.unexplained)[..., None]
        return self._steps(*self.models.steps.along(ordering)).swapaxes(0, 1)

    def blocks(self, run: cv.Run) -> cv.Blocks | None:
        if not self._from_residuals:
            return None
        tree = Tree(
            self.models.reduction, residual_floor=float(set(self._kinds.values()) <= {"r2", "adj_r2"})
        )
        return cv.Blocks(tree.order, map(self._worths, tree.fits(run)))

    def solve(self, question: cv.Question) -> cv.Answer | None:
        n, run = len(self.players), question.run
        if (weights := question.size_weights(n)) is None or not self.linear:
            return None
        if self.only_r2 and n <= _MOST_SUMMED and question.enumerates(n, _AUTO_SUMMED):
            tree = Tree(self.models.reduction, summed=True)
            if tree.compiled and (tree.quick or run.method == "exact" or n <= self.auto_players):
                return cv.Answer.from_profile(tree.r2_profile(run), weights, evaluations=1 << n)
        auto, most = (_AUTO_TABLED, _MOST_TABLED) if self._from_residuals else self.slow_limits
        if self.direct and n <= most and question.enumerates(n, auto):
            return cv.Answer.from_profile(self._tabled_profile(question), weights, evaluations=1 << n)
        return None

    def _tabled_profile(self, question: cv.Question) -> cv.Profile:
        """The size profile when some criteria are marginals, which need the fits of both models at hand."""
        n, tree = len(self.players), Tree(self.models.reduction)
        blocks = list(tree.fits(question.run))
        residual, rank = (
            np.concatenate([b.residual for b in blocks]),
            np.concatenate([b.rank for b in blocks]),
        )
        sizes, others = cv.coalitions.index_sizes(n - 1), np.exp(cv.coalitions.log_binomials(n - 1))
        mean = np.empty((n, n, len(self.criteria)))
        for bit, player in enumerate(tree.order):
            sides = (
                Fits(*(each.reshape(-1, 2, 1 << bit)[:, side].ravel() for each in (residual, rank)))
                for side in (0, 1)
            )
            without, within = sides
            for name in self.direct:
                steps = MARGINALS[self._kinds[name]](self.models, without, within)
                mean[player, :, self.criteria.index(name)] = np.bincount(sizes, steps) / others
        if rest := [name for name in self.criteria if name not in self.direct]:
            exact = replace(question, run=replace(question.run, method="exact"))
            profile = cv.plan(self.on(self.design, rest), exact).profile
            assert profile is not None
            mean[..., np.isin(self.criteria, rest)] = profile.mean
        return cv.Profile(mean)
