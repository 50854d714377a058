"""One row's game: a coalition is worth the mean prediction when its features are set to the row's."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

import coalval as cv
from coalval import Array
from coalval_explain.inputs import Mixer


@dataclass(frozen=True)
class Figures:
    """One row's value and gain, and the standard errors of value, gain and loss (5 × players × criteria)."""

    figures: Array
    evaluations: int
    exact: bool
    converged: bool = True


def default_budget(players: int, background: int) -> int:
    """Coalitions a row: all of them if that is affordable, or else about 130,000 predictions' worth."""
    if players <= 14 and background << players <= 1 << 19:
        return 1 << players
    return max(10 * players, min(1 << 14, (1 << 17) // background), 128)


class RowGame(cv.Game):
    """The game of one of a mixer's rows. ``outputs`` holds the predictions for all of them."""

    cheap = True
    player_noun = "feature"

    def __init__(
        self, model: cv.models.Model, mixer: Mixer, row: int, players: list[Hashable], outputs: Array
    ) -> None:
        super().__init__(players, map(str, range(outputs.shape[1])))
        self.model, self.mixer, self.row = model, mixer, row
        self.full, self.empty = outputs[row], outputs[: mixer.size]
        self.auto_players, self.calls = self.default_budget.bit_length() - 1, 0

    @property
    def default_budget(self) -> int:
        return default_budget(len(self.players), self.mixer.size)

    def predict(self, others: Array, members: Array) -> Array:
        """Predictions (others × k × criteria), where ``members`` (columns × others × k) marks the row's cells."""
        self.calls += members[0].size
        return self.model(self.mixer.mix(self.row, others, members)).reshape(*members.shape[1:], -1)

    def evaluate(self, coalitions: Array) -> Array:
        size, batch = self.mixer.size, self.mixer.batch
        totals, step = np.zeros((len(coalitions), len(self.criteria))), max(1, batch // size)
        for start in range(0, len(coalitions), step):
            members = coalitions[start : start + step].T[self.mixer.owner, None]
            for first in range(0, size, batch):
                others = np.arange(first, min(first + batch, size))
                spread = np.broadcast_to(members, (len(members), len(others), members.shape[2]))
                totals[start : start + step] += self.predict(others, spread).sum(axis=0)
        return totals / size - self.empty.mean(axis=0)


def by_core(game: RowGame, prior: cv.Prior, run: cv.Run, rng: np.random.Generator) -> Figures:
    """Any prior and method, with each coalition scored on the whole background."""
    settings = cv.Run(run.method, run.budget, run.tol, int(rng.integers(1 << 62)), progress=False)
    question = cv.Question(prior, cv.DValue(), settings)
    answer = cv.plan(game, question)
    figures = [answer.columns["value"], answer.columns["gain"]]
    for name in ("value", "gain", "loss"):
        figures.append(0 * figures[0] if answer.noise is None else np.linalg.norm(answer.noise[name], axis=0))
    return Figures(
        np.array(figures), game.calls, answer.noise is None, cv.Result(game, question, answer).converged
    )


def by_algorithm1(game: RowGame, samples: int, rng: np.random.Generator) -> Figures:
    """The slides' Algorithm 1: for each feature, the mean of f(x′) − f(x″) over random orderings and rows."""
    n, step = len(game.players), max(1, game.mixer.batch // 2)
    figures = np.empty((5, n, len(game.criteria)))
    for i in range(n):
        sums, squares = np.zeros((2, 3, len(game.criteria)))
        for start in range(0, samples, step):
            places = rng.random((n, min(step, samples - start)))
            others = rng.integers(game.mixer.size, size=places.shape[1:])
            members = np.stack([places <= places[i], places < places[i]], axis=2)
            worths = game.predict(others, members[game.mixer.owner])
            # After t others, a marginal counts (t + 1)/(n + 1) as gain and the rest as loss.
            gain = members[..., 0].sum(axis=0) / (n + 1)
            parts = np.array([np.ones_like(gain), gain, 1 - gain])[..., None] * (worths[:, 0] - worths[:, 1])
            sums, squares = sums + parts.sum(axis=1), squares + (parts**2).sum(axis=1)
        figures[:2, i] = sums[:2] / samples
        figures[2:, i] = np.sqrt(np.maximum(squares - sums**2 / samples, 0) / (samples * (samples - 1)))
    return Figures(figures, game.calls, exact=False)
