"""Balance the budget: one linear equation in the size probabilities."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

import coalval as cv
from coalval_welfare.economy import Economy, measure
from coalval_welfare.outcome import Budget, Welfare
from coalval_welfare.prior import Balanced, floor

RULES = ("max", "expected")


def welfare(
    game: cv.Game,
    prior: cv.Prior | str = "shapley",
    *,
    rule: str = "max",
    employment: float | None = None,
    maximum: float | None = None,
    criterion: str | None = None,
    **options: Any,
) -> Welfare:
    """Find the prior that balances the budget, and each member's pay (gain) and benefit (loss) under it.

    Parameters
    ----------
    game : Game
    prior : Prior or str
        A prior on size alone. The solution is the nearest to it in relative entropy, and keeps its zeros.
    rule : {"max", "expected"}
        Whether the values must sum to the best worth of any coalition, or to the expected worth.
    employment : float, optional
        The expected fraction of the players who are in.
    maximum : float, optional
        The best worth, if it is known. Otherwise a game that is too large to enumerate is searched.
    criterion : str, optional
        By default each criterion is balanced, under a prior of its own.
    **options
        Those of ``cv.value``.
    """
    if not isinstance(game, cv.Game):
        raise cv.CoalvalError(f"welfare needs a Game, not a {type(game).__name__}. See cv.FunctionGame.")
    if game.direct:
        raise cv.CoalvalError(f"The criterion {game.direct[0]} has no worths to pay out. Use another.")
    if rule not in RULES:
        raise cv.unknown("rule", rule, RULES)
    if maximum is not None and not (rule == "max" and isinstance(maximum, Real) and math.isfinite(maximum)):
        raise cv.CoalvalError("A maximum must be a finite number, and goes with the rule max only.")
    given, run = cv.as_prior(prior), cv.Run(**options)
    logs = _log_sizes(given, len(game.players), employment)
    if game.criteria:
        _chosen(game, criterion, maximum)
    economy = measure(game, run, rule == "max" and maximum is None, criterion)
    budgets, question = {}, cv.Question(given, cv.DValue(), run)
    for name in _chosen(game, criterion, maximum):
        best = maximum
        if rule == "max" and best is None and economy.best is not None:
            best = economy.best[game.criteria.index(name)]
        budgets[name] = _balance(game, question, economy, name, logs, employment, best)
    return Welfare(budgets, given, rule, economy.searched)


def _chosen(game: cv.Game, criterion: str | None, maximum: float | None) -> tuple[str, ...]:
    if criterion is not None and criterion not in game.criteria:
        raise cv.unknown("criterion", criterion, game.criteria)
    if maximum is not None and criterion is None and len(game.criteria) > 1:
        raise cv.CoalvalError(f"Name the criterion that the maximum is for: {cv.listing(game.criteria)}.")
    return game.criteria if criterion is None else (criterion,)


def _log_sizes(prior: cv.Prior, n: int, rate: float | None) -> cv.Array:
    if (logs := prior.log_sizes(n)) is None:
        raise cv.CoalvalError(
            f"Welfare needs a prior that depends on size alone, and {prior} does not. Use one such as shapley, "
            "binomial:0.9, beta:9,1 or sizes:3-7, without constraints."
        )
    low, high = np.flatnonzero(logs > -np.inf)[[0, -1]] / n
    if rate is not None and not (isinstance(rate, Real) and low - 1e-12 <= rate <= high + 1e-12):
        raise cv.CoalvalError(
            f"On the sizes that the {prior} prior allows, the employment rate must be a fraction from "
            f"{low:.6g} to {high:.6g}, not {rate!r}."
        )
    return logs


def _by_size(marginals: cv.Array) -> tuple[cv.Array, cv.Array]:
    """Gains and losses given each size 0..n, from marginals over t = 0..n−1 others along the last axis."""
    inside = np.linspace(0, 1, marginals.shape[-1] + 1)
    zero = np.zeros((*marginals.shape[:-1], 1))
    return np.concatenate([zero, marginals], -1) * inside, np.concatenate([marginals, zero], -1) * (
        1 - inside
    )


def _accounts(marginals: cv.Array, empty: Any, best: float | None) -> tuple[cv.Array, cv.Array]:
    """What is paid out and what is available at each size, from a profile (... × players × sizes)."""
    paid = np.add(*_by_size(marginals.sum(axis=-2)))
    if best is not None:
        return paid, np.full_like(paid, best)
    # The mean marginal over t others is the step in mean worth from size t to size t + 1.
    return paid, empty + np.insert(marginals.mean(axis=-2).cumsum(axis=-1), 0, 0, axis=-1)


def _balance(
    game: cv.Game,
    question: cv.Question,
    economy: Economy,
    criterion: str,
    logs: cv.Array,
    rate: float | None,
    best: float | None,
) -> Budget:
    c, profile, n = game.criteria.index(criterion), economy.profile, len(game.players)
    paid, available = _accounts(profile.mean[..., c], economy.empty[c], best)
    deficits = paid - available
    slack = 1e-10 * np.abs(profile.mean[..., c]).sum(axis=0).max() + 1e-13 * n * abs(economy.empty[c])
    low, high = floor(deficits, logs, rate)[0], -floor(-deficits, logs, rate)[0]
    if low > slack or high < -slack:
        where = f" for {criterion}" if len(game.criteria) > 1 else ""
        where += "" if rate is None else f" at an employment rate of {rate:g}"
        what = "the payout less the expected worth" if best is None else "the payout"
        least, most = (
            cv.reporting.significant(0 if abs(x) <= slack else x, 6) for x in np.add((low, high), best or 0)
        )
        raise cv.CoalvalError(
            f"No prior balances the budget{where}. On the sizes that {question.prior} allows, {what} "
            f"{'ranges' if profile.noise is None else 'is estimated to range'} from {least} to {most}, and it must "
            f"be {best or 0:.6g}. Try the other rule, another employment rate, or a prior that allows more sizes."
        )
    prior = Balanced(logs, deficits, rate, slack)
    question = replace(question, prior=prior)
    weights = question.size_weights(n)
    assert weights is not None
    if not profile.supports(weights["value"]):
        raise cv.CoalvalError(
            "Too few samples fell on the sizes that balance the budget. Allow more evaluations."
        )
    answer = cv.Answer.from_profile(
        profile, weights, evaluations=economy.answer.evaluations, method=economy.answer.method
    )
    moves = np.zeros((1, n + 1))
    if profile.noise is not None and answer.noise is not None:
        # The prior is itself estimated, so its errors pass into pay and benefit. The last row is v(∅)'s.
        changes = np.subtract(*_accounts(profile.noise[..., c], 0, None if best is None else 0))
        moves = prior.response(np.vstack([changes, np.full(n + 1, economy.empty_error[c] * (best is None))]))
        gain, loss = (moves @ side.T for side in _by_size(profile.mean[..., c]))
        noise = {name: np.pad(each, ((0, 1), (0, 0), (0, 0))) for name, each in answer.noise.items()}
        for name, shift in (("gain", gain), ("loss", loss), ("value", gain + loss)):
            noise[name][..., c] += shift
        answer = replace(answer, noise=noise)
    return Budget(cv.Result(game, question, answer)[criterion], prior, moves)
