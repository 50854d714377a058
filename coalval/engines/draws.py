"""The plain sampler: draw coalitions from the prior, and average the contrasts around them."""

import math
from collections.abc import Iterator

import numpy as np

from coalval.coalitions import Array
from coalval.engines.contrasts import Contrasts
from coalval.engines.rare import Hits
from coalval.engines.replicates import Replicates, sample_until
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.question import Answer, Question
from coalval.running.evaluator import Evaluator

_MORE_IF_FEASIBLE = 8


def sample_draws(game: Game, question: Question, evaluator: Evaluator) -> Answer:
    """Estimate any valuation under any prior."""
    contrasts, replicates = Contrasts(question.valuation, game.players), Replicates()
    n, run = len(game.players), question.run
    weights, unbiased = question.size_weights(n), Replicates()
    hits, feasible = Hits(), question.prior.feasible_moves
    cost = n + 1 if question.asks_d_value else contrasts.neighbours + feasible

    def batches(first: int, count: int) -> Iterator[Array]:
        """``count`` draws. Forbidden moves cost nothing, so more follow if they leave evaluations over."""
        rng, before, done, wanted = run.rng(first), evaluator.count, 0, count
        most = count * (_MORE_IF_FEASIBLE if feasible else 1)
        while wanted > count // 8:
            coalitions = np.asarray(question.prior.draw(wanted, game.players, rng), dtype=bool)
            if coalitions.shape != (wanted, n):
                raise CoalvalError(f"{question.prior}.draw must return {wanted} coalitions × {n} players.")
            while len(coalitions):
                if (room := count - math.ceil((evaluator.count - before) / cost)) <= 0:
                    return
                batch, coalitions = np.split(coalitions, [min(room, contrasts.batch_size)])
                done += len(batch)
                yield batch
            wanted = min(most, done * count * cost // max(evaluator.count - before, 1)) - done

    def draw(first: int, count: int) -> None:
        for around in batches(first, count):
            figures, holds = contrasts.at(around, evaluator, question.prior)
            replicates.add(figures, holds[..., None])
            hits.add(figures)
            if weights is not None and "expected_unbiased" in weights:
                others = around.sum(axis=1, keepdims=True) - around
                unbiased.add(
                    figures[:, ::3]
                    * (weights["expected_unbiased"][others] / weights["value"][others])[..., None]
                )

    def answer() -> Answer:
        mean, noise = replicates.estimate()
        noise = hits.widened(noise) if question.prior.constrains else noise
        columns, noises = contrasts.columns(mean), contrasts.columns(noise)
        if unbiased.count:
            columns["expected_unbiased"], noises["expected_unbiased"] = unbiased.estimate()
        return Answer(columns, evaluator.count, "draws", noises)

    return sample_until(game, run, cost, draw, answer)
