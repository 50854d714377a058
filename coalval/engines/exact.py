"""The exact engine: every coalition once, in blocks, so that memory does not grow as 2ⁿ."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from coalval.coalitions import Array, from_index, row_keys
from coalval.engines import patterns
from coalval.engines.contrasts import Contrasts
from coalval.engines.size_sums import profile_of
from coalval.engines.weighted import checked_log_weight, expectations, reached
from coalval.errors import CoalvalError
from coalval.game import Blocks, Game
from coalval.question import Answer, Question
from coalval.running.evaluator import Evaluator
from coalval.running.run import Run

BLOCK = 1 << 16
_MOST_LISTED_MOVES = 1 << 25


def _tracked(blocks: Iterable[Array], advance: Callable[[float], None]) -> Iterator[Array]:
    for worths in blocks:
        yield worths
        advance(len(worths))


def require_worths(game: Game) -> None:
    """Refuse criteria that have marginals only."""
    if game.direct:
        raise CoalvalError(
            f"The criterion {game.direct[0]} is not the difference of any worth, so it serves only each "
            f"{game.player_noun}'s own value. Use another criterion here."
        )


@contextmanager
def all_worths(game: Game, run: Run) -> Iterator[Blocks]:
    """Stream a game's worths under a progress bar: its own listing, or else its evaluations."""
    n = len(game.players)
    with run.bar("Coalitions", 1 << n) as advance:
        if (own := game.blocks(run)) is not None:
            pick = own.pick
            tracked = None if pick is None else lambda wanted: _tracked(pick(wanted), advance)
            yield replace(own, worths=_tracked(own.worths, advance), pick=tracked)
        else:
            evaluator, step = Evaluator(game, run, advance), min(BLOCK, 1 << n)
            indices = (np.arange(start, start + step) for start in range(0, 1 << n, step))
            yield Blocks(np.arange(n), (evaluator.fresh(from_index(index, n)) for index in indices))


def worth_table(game: Game, run: Run) -> Array:
    """All of a game's worths in memory (2ⁿ × criteria), bit i of the index being player i."""
    n = len(game.players)
    require_worths(game)
    with all_worths(game, run) as blocks:
        table = np.concatenate(list(blocks.worths)).reshape(*(2,) * n, -1)
    return table.transpose(*(n - 1 - np.argsort(blocks.order)[::-1]), n).reshape(1 << n, -1)


def enumerate_all(game: Game, question: Question) -> Answer:
    """Answer from all 2ⁿ worths."""
    n = len(game.players)
    weights = question.size_weights(n)
    if game.direct:
        everyone = from_index(np.arange(1 << n), n)
        possible = everyone[checked_log_weight(question.prior, everyone, game.players) > -np.inf]
        unlimited = replace(question, run=replace(question.run, budget=None))
        return replace(enumerate_support(game, unlimited, possible), evaluations=1 << n)
    if weights is None and question.prior.constrains and not game.self_contained:
        return _enumerate_needed(game, question)
    with all_worths(game, question.run) as blocks:
        if weights is not None:
            return Answer.from_profile(profile_of(blocks), weights, evaluations=1 << n)
        contrasts = Contrasts(question.valuation, game.players)
        engine = patterns.expectations if patterns.suits(question.prior, game.players) else expectations
        figures = engine(blocks, question.prior, contrasts, game.players)
        return Answer(contrasts.columns(figures), 1 << n)


def _enumerate_needed(game: Game, question: Question) -> Answer:
    """Go through all 2ⁿ coalitions, but evaluate only those that the prior's moves lead to."""
    n, prior, run = len(game.players), question.prior, question.run
    contrasts, evaluator, step = (
        Contrasts(question.valuation, game.players),
        Evaluator(game, run),
        min(BLOCK, 1 << n),
    )
    starts = range(0, 1 << n, step)

    def block(start: int) -> Array:
        return from_index(np.arange(start, start + step), n)

    forms = np.concatenate([checked_log_weight(prior, block(k), game.players) > -np.inf for k in starts])
    needed = reached(forms, contrasts)
    if prior.feasible_moves:
        needed = (needed | forms) & np.concatenate([prior.reachable(block(k), game.players) for k in starts])
    if not forms.any():
        raise CoalvalError(f"{prior} gives no coalition of these players a positive probability.")
    # The rest get the worth of one that is needed. They have no weight, and this keeps rounding small.
    first = int(needed.argmax())
    filler, needed[first] = evaluator.fresh(from_index(np.array([first]), n)), False

    def worths(start: int) -> Array:
        found, wanted = np.repeat(filler, step, axis=0), needed[start : start + step]
        if wanted.any():
            found[wanted] = evaluator.fresh(block(start)[wanted])
        return found

    with run.bar("Coalitions", 1 << n) as advance:
        blocks = Blocks(np.arange(n), _tracked(map(worths, starts), advance))
        return Answer(
            contrasts.columns(expectations(blocks, prior, contrasts, game.players)), evaluator.count
        )


def support_cost(game: Game, question: Question, support: Array) -> int:
    """How many evaluations ``enumerate_support`` makes."""
    contrasts, seen = Contrasts(question.valuation, game.players), set()
    if contrasts.uses_marginals(game, question.prior):
        return len(support) + support.size
    for batch in np.split(support, range(contrasts.batch_size, len(support), contrasts.batch_size)):
        seen.update(row_keys(contrasts.visited(batch, question.prior, game.players)[2]).tolist())
    return len(seen)


def affordable_support(game: Game, question: Question) -> Array | None:
    """The coalitions that can form, if going through them is the way to answer within the run's settings."""
    n, run, prior = len(game.players), question.run, question.prior
    if run.method not in ("auto", "exact"):
        return None
    support = prior.support(game.players)
    enumerable = n <= game.max_players and question.enumerates(n, game.auto_players)
    if support is None and not enumerable and (run.budget is not None or run.method == "exact"):
        support = prior.longer_support(game.players, min(run.budget or 1 << n, _MOST_LISTED_MOVES // (n + 1)))
    if support is None or run.budget is None:
        return support
    return support if support_cost(game, question, support) <= run.budget else None


def enumerate_support(game: Game, question: Question, support: Array) -> Answer:
    """Answer from the few coalitions that the prior lets form, and their neighbours."""
    contrasts = Contrasts(question.valuation, game.players)
    logs = checked_log_weight(question.prior, support, game.players)
    weights = np.exp(logs - logs.max())
    step = contrasts.batch_size
    sums, chances = np.zeros(1), np.zeros(1)
    with question.run.bar("Coalitions", len(support)) as advance:
        evaluator = Evaluator(game, question.run)
        for start in range(0, len(support), step):
            figures, holds = contrasts.at(support[start : start + step], evaluator, question.prior)
            sums = sums + np.tensordot(weights[start : start + step], figures, 1)
            chances = chances + weights[start : start + step] @ holds
            advance(len(figures))
    with np.errstate(invalid="ignore"):
        # A game's own marginals count a coalition again for each of its neighbours.
        return Answer(
            contrasts.columns(sums / chances[:, None]), min(evaluator.count, 1 << len(game.players))
        )
