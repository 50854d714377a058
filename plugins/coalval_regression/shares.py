"""The paper's rules: keep by share (section 5.1), and iterate on the prior's inclusion rate (section 4)."""

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_regression.ranking import Importance


def deciding_shares(one: cv.Result) -> pd.Series:
    """Unbiased shares. Where every unbiased value is 0, as under Binomial(0) and (1), plain ones stand in."""
    return one.share if one.unbiased_share.isna().all() else one.unbiased_share


def by_share(result: cv.Result, threshold: float) -> Array:
    """Keep a variable with a positive value whose share reaches the threshold under any criterion."""
    kept = np.zeros(len(result.game.players), dtype=bool)
    for one in (result[criterion] for criterion in result.criteria):
        shares = deciding_shares(one)
        kept |= ((shares >= threshold - 1e-12) & (shares > 1e-12) & (one.value > 0)).to_numpy()
    return kept


def rebased(prior: cv.Prior, base: cv.Prior) -> cv.Prior:
    """``base`` under whatever constraints ``prior`` has."""
    return prior.on(base) if isinstance(prior, cv.priors.Constrained) else base


def iterate(result: Importance, threshold: float) -> tuple[Importance, list[float], bool]:
    """Keep by share, take the fraction kept as a binomial prior's rate, and repeat until that rate recurs.

    Returns the last result, the rates that were tried, and whether the last one gives itself back.
    """
    rates: list[float] = []
    plain = cv.Result(result.game, result.question, result.answer)
    while (rate := float(by_share(plain, threshold).mean())) not in rates:
        rates.append(rate)
        # At a rate of 1 only the full model forms, which constraints may forbid.
        highest = 1 - 0.5 / len(plain.game.players) if plain.prior.constrains else 1
        prior = rebased(plain.prior, cv.priors.Binomial(min(rate, highest)))
        question = cv.Question(prior, plain.question.valuation, plain.question.run)
        reusable = plain.game.self_contained or (plain.exact and plain.answer.profile is not None)
        plain = (
            plain.under(question.prior)
            if reusable
            else cv.Result(plain.game, question, cv.plan(plain.game, question))
        )
    return Importance(result.game, plain.question, plain.answer), rates, rate == rates[-1]
