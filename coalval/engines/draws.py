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

    def draw(first: int, count: int) -> None:
        coalitions = np.asarray(question.prior.draw(count, game.players, run.rng(first)), dtype=bool)
        if coalitions.shape != (count, n):
            raise CoalvalError(f"{question.prior}.draw must return {count} coalitions × {n} players.")
        step = contrasts.batch_size
        for start in range(0, count, step):
            figures, holds = contrasts.at(coalitions[start : start + step], evaluator)
            replicates.add(figures, holds[..., None])

    def answer() -> Answer:
        mean, noise = replicates.estimate()
        return Answer(contrasts.columns(mean), evaluator.count, "draws", contrasts.columns(noise))

    return sample_until(game, run, n + 1 if question.asks_d_value else len(contrasts.add), draw, answer)
