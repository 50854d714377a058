"""Decide which variables to keep (sections 4 and 5.1)."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_regression.evidence import climb, prune
from coalval_regression.game import RegressionGame
from coalval_regression.likelihood import MarginalLikelihood
from coalval_regression.outcome import Selection
from coalval_regression.refit import LinearModel

RULES = ("evidence", "share")


def select(
    data: Any,
    target: Hashable,
    *,
    rule: str = "evidence",
    threshold: float | None = None,
    features: Iterable[Hashable] | None = None,
    criteria: Iterable[str] = ("r2",),
    categorical: Iterable[Hashable] | None = None,
    prior: cv.Prior | str | None = None,
    **options: Any,
) -> Selection:
    """Decide which variables to keep, and refit the model on them."""
    if rule not in RULES:
        raise cv.unknown("rule", rule, RULES)
    if threshold is not None and rule == "evidence":
        raise cv.CoalvalError("A threshold belongs to the share rule. Add --rule share, or leave it out.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise cv.CoalvalError(f"The threshold is a fraction from 0 to 1, such as 0.05; not {threshold:g}.")
    game = RegressionGame(data, target, features=features, criteria=criteria, categorical=categorical)
    model_prior = cv.priors.BetaBinomial(1, len(game.players)) if prior is None else cv.as_prior(prior)
    likelihood = MarginalLikelihood(game.players, game.reduction, game.design.effective_rows)
    posterior = cv.posterior(likelihood, model_prior, cv.Run(**options))
    result = cv.value(game, prior or "shapley", **options)
    if rule == "evidence":
        best = climb(likelihood, model_prior, posterior)
        kept = prune(
            likelihood, model_prior, best, lambda model: LinearModel(game.rows, model).variance_ratios()
        )
        notes = [f"Kept by evidence, the expected log odds for a variable, under the {model_prior} prior."]
        if (best & ~kept).any():
            weak = cv.listing(name for name, gone in zip(game.players, best & ~kept, strict=True) if gone)
            notes.append(f"Dropped as too weak under robust standard errors: {weak}.")
    else:
        threshold = 0.05 if threshold is None else threshold
        kept = _by_share(result, threshold)
        notes = [
            f"Kept where the share of the unbiased value reaches {100 * threshold:g}% under any criterion."
        ]
    model = LinearModel(game.rows, kept)
    reduction = game.reduction
    correlation = np.where(reduction.widths == 1, reduction.gram[np.cumsum(reduction.widths) - 1, -1], np.nan)
    columns = {
        "evidence": posterior.evidence,
        "probability": posterior.inclusion,
        "correlation": correlation,
        "coefficient": model.directions(),
        "selected": kept,
    }
    variables = pd.DataFrame(columns, result[game.criteria[0]].value.index)
    return Selection(result, variables, model.refit(), rule, tuple(notes))


def _by_share(result: cv.Result, threshold: float) -> Array:
    """The paper's rule. Where every unbiased value is 0, as under Binomial(0) and (1), plain shares stand in."""
    kept = np.zeros(len(result.game.players), dtype=bool)
    for one in (result[criterion] for criterion in result.criteria):
        shares = one.share if one.unbiased_share.isna().all() else one.unbiased_share
        kept |= ((shares >= threshold - 1e-12) & (shares > 1e-12) & (one.value > 0)).to_numpy()
    return kept
