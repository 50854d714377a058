"""The plain sampler: draw coalitions from the prior, and average the contrasts around them."""

import numpy as np

from coalval.engines.contrasts import Contrasts
from coalval.engines.replicates import Replicates, sample_until
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.question import Answer, Question
from coalval.running.evaluator import Evaluator


def sample_draws(game: Game, question: Question, evaluator: Evaluator) -> Answer:
    """Estimate any valuation under any prior."""
    contrasts, replicates = Contrasts(question.valuation, game.players), Replicates()
    n, run = len(game.players), question.run
    weights, unbiased = question.size_weights(n), Replicates()

    def draw(first: int, count: int) -> None:
        coalitions = np.asarray(question.prior.draw(count, game.players, run.rng(first)), dtype=bool)
        if coalitions.shape != (count, n):
            raise CoalvalError(f"{question.prior}.draw must return {count} coalitions × {n} players.")
        step = contrasts.batch_size
        for start in range(0, count, step):
            figures, holds = contrasts.at(coalitions[start : start + step], evaluator, question.prior)
            replicates.add(figures, holds[..., None])
            if weights is not None and "expected_unbiased" in weights:
                around = coalitions[start : start + step]
                others = around.sum(axis=1, keepdims=True) - around
                unbiased.add(
                    figures[:, ::3]
                    * (weights["expected_unbiased"][others] / weights["value"][others])[..., None]
                )

    def answer() -> Answer:
        mean, noise = replicates.estimate()
        columns, noises = contrasts.columns(mean), contrasts.columns(noise)
        if unbiased.count:
            columns["expected_unbiased"], noises["expected_unbiased"] = unbiased.estimate()
        return Answer(columns, evaluator.count, "draws", noises)

    return sample_until(game, run, n + 1 if question.asks_d_value else len(contrasts.add), draw, answer)
