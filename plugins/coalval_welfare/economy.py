"""What the budget needs to know about a game: its size profile, its empty worth and its best worth."""

from dataclasses import dataclass, replace

import numpy as np

import coalval as cv

_MOST_TABULATED, _NOISY_REPEATS, _STARTS = 24, 32, 8


@dataclass(frozen=True)
class Economy:
    """Figures by criterion. ``best`` is None unless it was asked for, and a lower bound if ``searched``."""

    answer: cv.Answer
    profile: cv.Profile
    empty: cv.Array
    empty_error: cv.Array
    best: cv.Array | None
    searched: bool = False


def _search(evaluator: cv.Evaluator, n: int, columns: list[int], most: int) -> cv.Array:
    """The best worths met while climbing from everyone, from nobody, and from random coalitions."""
    rng = evaluator.run.rng(1 << 30)
    starts = np.vstack(
        [np.ones(n, bool), np.zeros(n, bool), rng.random((_STARTS, n)) < rng.random((_STARTS, 1))]
    )
    best = evaluator(starts[:2]).max(axis=0)
    for start in starts:
        for c in columns:
            here = start
            while evaluator.count + 2 * n + 1 <= most:
                near = cv.coalitions.with_neighbours(here[None])
                worths = evaluator(near)
                best, rises = np.maximum(best, worths.max(axis=0)), worths[1:, c] - worths[0, c]
                if rises.max() <= 0:
                    break
                # Making the few best changes at once reaches a distant peak in a few steps.
                ranks = np.argsort(np.argsort(-rises, kind="stable"))
                leaps = here ^ (ranks < np.arange(1, (rises > 0).sum() + 1)[:, None])
                worths = evaluator(leaps)
                best, here = np.maximum(best, worths.max(axis=0)), leaps[worths[:, c].argmax()]
    return best


def measure(game: cv.Game, run: cv.Run, wants_best: bool, criterion: str | None) -> Economy:
    """Work under the Shapley prior, which visits every size, since balancing may move weight to any of them."""
    n, question = len(game.players), cv.Question(cv.priors.Shapley(), cv.DValue(), run)
    listed = not game.noisy and n <= game.max_players and question.enumerates(n, game.auto_players)
    if listed and n <= _MOST_TABULATED:
        cv.announce("exact", 1 << n, True)
        table = cv.worth_table(game, run)
        answer = cv.plan(
            cv.TableGame(table, n, criteria=game.criteria), replace(question, run=cv.Run("exact"))
        )
        assert answer.profile is not None
        return Economy(answer, answer.profile, table[0], np.zeros_like(table[0]), table.max(axis=0))
    if wants_best and game.noisy:
        raise cv.CoalvalError(
            "A noisy game's best worth cannot be found. State the maximum, or use the rule expected."
        )
    repeats = _NOISY_REPEATS if game.noisy else 1
    kept = max(2, (run.budget or 4 * game.default_budget) // 4) if wants_best else repeats
    if run.budget is not None and not listed:
        if run.budget <= kept:
            raise cv.CoalvalError(f"A budget of {run.budget:,} evaluations is too small. Raise it.")
        question = replace(question, run=replace(run, budget=run.budget - kept))
    answer = cv.plan(game, question)
    if answer.profile is None:
        # The game's own formula gives no figures by size, so the general engines take over.
        plain = cv.FunctionGame(game.evaluate, n, vectorized=True, criteria=game.criteria, noisy=game.noisy)
        answer = cv.plan(plain, question)
    assert answer.profile is not None
    evaluator = cv.Evaluator(game, replace(run, budget=None))
    empties = evaluator(np.zeros((repeats, n), dtype=bool))
    columns = [c for c, name in enumerate(game.criteria) if criterion in (None, name)]
    best = _search(evaluator, n, columns, kept) if wants_best else None
    spent = answer.evaluations if listed else answer.evaluations + evaluator.count
    error = empties.std(axis=0) / np.sqrt(max(repeats - 1, 1))
    return Economy(
        replace(answer, evaluations=spent), answer.profile, empties.mean(axis=0), error, best, wants_best
    )
