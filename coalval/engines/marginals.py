"""Every player's marginal around each coalition that can form, or around draws of them."""

from typing import Any

import numpy as np

from coalval.coalitions import Array, from_index
from coalval.distribution import Marginals
from coalval.engines.contrasts import Contrasts
from coalval.engines.exact import affordable_support
from coalval.engines.replicates import Replicates, Target, sample_until
from coalval.engines.weighted import checked_log_weight
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.prior import Prior
from coalval.priors.parse import as_prior
from coalval.question import Answer, Question
from coalval.running.dry_run import announce
from coalval.running.evaluator import Evaluator
from coalval.running.run import Run
from coalval.valuation import DValue

_AUTO_PLAYERS, _MOST_PLAYERS = 16, 20


def marginals(game: Game, prior: Prior | str = "shapley", **options: Any) -> Marginals:
    """The distribution of each player's marginal v(S∪i) − v(S∖i). ``options`` are those of ``cv.value``."""
    question = Question(as_prior(prior), DValue(), Run(**options))
    n, run, prior = len(game.players), question.run, question.prior
    contrasts, evaluator = Contrasts(question.valuation, game.players), Evaluator(game, run)

    def around(coalitions: Array) -> Array:
        batches = np.split(coalitions, range(contrasts.batch_size, len(coalitions), contrasts.batch_size))
        return np.concatenate([contrasts.at(each, evaluator, prior)[0][:, ::3].copy() for each in batches])

    listed = None if game.noisy else affordable_support(game, question)
    small = n <= _MOST_PLAYERS and question.enumerates(n, min(game.auto_players, _AUTO_PLAYERS))
    if listed is None and small and not game.noisy:
        listed = from_index(np.arange(1 << n), n)
    if listed is not None:
        announce("exact", min(len(listed) * (n + 1), 1 << n), True)
        logs = checked_log_weight(prior, listed, game.players)
        if logs.max() == -np.inf:
            raise CoalvalError(f"{prior} gives no coalition of these players a positive probability.")
        listed, chances = listed[logs > -np.inf], np.exp(logs[logs > -np.inf] - logs.max())
        found_exactly = around(listed)  # A cheap game is asked again for what it has given.
        count = min(evaluator.count, 1 << n)
        return Marginals(game, question, listed, chances / chances.sum(), found_exactly, True, count)
    if run.method in ("exact", "orderings"):
        raise CoalvalError(
            f"A distribution is exact for at most {_MOST_PLAYERS} players, with no noise and a budget that covers "
            "them, and is otherwise drawn from the prior. Use the method auto."
        )
    announce("draws", Target.of(game, run).budget, False)
    drawn, found, replicates = list[Array](), list[Array](), Replicates()

    def draw(first: int, count: int) -> None:
        drawn.append(prior.draw(count, game.players, run.rng(first)))
        found.append(around(drawn[-1]))
        replicates.add(found[-1])

    def answer() -> Answer:
        mean, noise = replicates.estimate()
        return Answer({"value": mean}, evaluator.count, noise={"value": noise})

    sample_until(game, run, n + 1, draw, answer)
    chances = np.full(replicates.count, 1 / replicates.count)
    return Marginals(game, question, np.vstack(drawn), chances, np.vstack(found), False, evaluator.count)
