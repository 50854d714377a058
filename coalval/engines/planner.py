"""The planner: ask the game first, then choose a general engine by size and budget."""

from os import PathLike
from typing import Any

from coalval.engines.draws import sample_draws
from coalval.engines.exact import (
    affordable_support,
    enumerate_all,
    enumerate_support,
    require_worths,
    support_cost,
)
from coalval.engines.orderings import sample_orderings, sample_profiles
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.prior import Prior
from coalval.priors.parse import as_prior
from coalval.priors.sizes import Shapley
from coalval.question import Answer, Question
from coalval.result import Result
from coalval.running.dry_run import announce
from coalval.running.evaluator import Evaluator, claims_checkpoint
from coalval.running.run import Run
from coalval.valuation import DValue, Valuation

_SHAPLEY, _D_VALUE = Shapley(), DValue()


def value(
    game: Game,
    prior: Prior | str = _SHAPLEY,
    *,
    valuation: Valuation = _D_VALUE,
    method: str = "auto",
    budget: int | None = None,
    tol: float | None = None,
    seed: int = 0,
    workers: int = 1,
    executor: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool | None = None,
) -> Result:
    """Value each player of a game: its expected gain when in, plus its expected loss when out.

    Parameters
    ----------
    game : Game
    prior : Prior or str
        Which coalitions form. Text is read as on the command line, such as ``"binomial:0.2"``.
    valuation : Valuation
        What is asked.
    method : {"auto", "exact", "sample", "orderings"}
        ``auto`` chooses by the size of the problem and the budget, never by the clock.
    budget : int, optional
        The most evaluations to make.
    tol : float, optional
        A target for ‖stderr‖/‖value‖. Alone it sets no cap on evaluations.
    seed : int
        Fixes every random choice.
    workers : int
        How many cores to use; -1 uses all. The answer does not depend on it.
    executor : optional
        Runs the work instead: a ``concurrent.futures`` executor, a Dask client, or a Dask scheduler's address.
    checkpoint : path, optional
        A file that keeps finished evaluations, for this run and later ones.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal.
    """
    if not isinstance(game, Game):
        raise CoalvalError(
            f"cv.value needs a Game, not a {type(game).__name__}. Wrap a function in cv.FunctionGame, or "
            "worths in cv.TableGame."
        )
    question = Question(
        as_prior(prior), valuation, Run(method, budget, tol, seed, workers, progress, executor, checkpoint)
    )
    return Result(game, question, plan(game, question))


def plan(game: Game, question: Question) -> Answer:
    """Answer a question by the best route that its settings allow."""
    n, run = len(game.players), question.run
    claims_checkpoint(game, run)
    if not question.asks_d_value:
        require_worths(game)
    if game.noisy:
        if run.method == "exact":
            raise CoalvalError("A noisy game has no exact answer. Use the method auto, which samples.")
        return _sample(game, question)
    if (answer := game.solve(question)) is not None:
        announce(answer.method, answer.evaluations, answer.noise is None)
        return answer
    if (support := affordable_support(game, question)) is not None:
        announce("exact", lambda: support_cost(game, question, support), True)
        return enumerate_support(game, question, support)
    if n <= game.max_players and question.enumerates(n, game.auto_players):
        announce("exact", 1 << n, True)
        return enumerate_all(game, question)
    if run.method == "exact" and n > game.max_players:
        raise CoalvalError(
            f"{n} {game.player_noun}s make 2^{n} {game.coalition_noun}s, too many to enumerate: the limit here "
            f"is {game.max_players} {game.player_noun}s. Use the method auto, which samples."
        )
    if run.method == "exact":
        raise CoalvalError(f"An exact answer takes {1 << n:,} evaluations, and the budget is {run.budget:,}.")
    return _sample(game, question)


def _sample(game: Game, question: Question) -> Answer:
    weights, orderings = question.size_weights(len(game.players)), question.run.method == "orderings"
    if weights is not None and game.own_orderings:
        return sample_profiles(game, question, weights)
    if orderings and (game.direct or not question.asks_d_value):
        raise CoalvalError(
            "Orderings estimate only each player's own value, from worths. Use the method sample."
        )
    evaluator = Evaluator(game, question.run)
    if orderings:
        return sample_orderings(game, question, evaluator)
    if weights is not None and not game.direct:
        from coalval.engines.stratified import sample_stratified

        return sample_stratified(game, question, weights, evaluator)
    return sample_draws(game, question, evaluator)
