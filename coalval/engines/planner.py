"""The planner: ask the game first, then choose a general engine by size and budget."""

from coalval.engines.exact import enumerate_all, enumerate_support
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.prior import Prior
from coalval.priors.parse import as_prior
from coalval.priors.sizes import Shapley
from coalval.question import Answer, Question
from coalval.result import Result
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
    method : {"auto", "exact"}
        ``auto`` chooses by the size of the problem and the budget, never by the clock.
    budget : int, optional
        The most evaluations to make.
    tol : float, optional
        A target for ‖stderr‖/‖value‖. An exact answer always meets it.
    seed : int
        Fixes every random choice.
    workers : int
        How many cores to use; -1 uses all. The answer does not depend on it.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal.
    """
    if not isinstance(game, Game):
        raise CoalvalError(
            f"cv.value needs a Game, not a {type(game).__name__}. Wrap a function in cv.FunctionGame, or "
            "worths in cv.TableGame."
        )
    question = Question(as_prior(prior), valuation, Run(method, budget, tol, seed, workers, progress))
    return Result(game, question, plan(game, question))


def plan(game: Game, question: Question) -> Answer:
    """Answer a question by the best route that its settings allow."""
    n, run = len(game.players), question.run
    if (answer := game.solve(question)) is not None:
        return answer
    if (support := question.prior.support(game.players)) is not None:
        return enumerate_support(game, question, support)
    if n > game.max_players:
        raise CoalvalError(
            f"{n} players have 2^{n} coalitions, too many to enumerate: this game's limit is "
            f"{game.max_players}. Use fewer players."
        )
    if not question.enumerates(n, game.max_players):
        raise CoalvalError(
            f"An exact answer for {n} players takes {1 << n:,} evaluations, and the budget is {run.budget:,}."
        )
    return enumerate_all(game, question)
