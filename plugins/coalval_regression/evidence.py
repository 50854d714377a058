"""The evidence rule, which completes section 4's posterior over models."""

from collections.abc import Callable

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.likelihood import MarginalLikelihood

_TIE = 1e-8


def _marginals(likelihood: MarginalLikelihood, prior: cv.Prior, kept: Array) -> tuple[Array, Array]:
    """What each variable adds to the log-likelihood and to the log prior, around one model."""
    return likelihood.marginals(kept[None])[0, :, 0], prior.log_odds(kept[None], likelihood.players)[0]


def climb(likelihood: MarginalLikelihood, prior: cv.Prior, posterior: cv.Posterior) -> Array:
    """From the variables with positive evidence, make the best addition or removal until none helps.

    That keeps one of several near-copies, where cutting inclusion probabilities at ½ would drop them all.
    """
    kept = posterior.evidence > 0
    log_posterior = (
        likelihood.evaluate(kept[None])[0, 0] + prior.log_weight(kept[None], likelihood.players)[0]
    )
    if log_posterior == -np.inf:
        kept = posterior.best.copy()
    for _ in range(10 * len(kept)):
        rises = sum(_marginals(likelihood, prior, kept)) * np.where(kept, -1, 1)
        if rises.max() <= _TIE:
            break
        # Of equally good moves, drop the last variable or add the first, so that rounding decides nothing.
        best = np.flatnonzero(rises >= rises.max() - _TIE * max(1, rises.max()))
        kept[best[-1] if kept[best[-1]] else best[0]] ^= True
    return kept


def prune(
    likelihood: MarginalLikelihood, prior: cv.Prior, kept: Array, ratios: Callable[[Array], Array]
) -> Array:
    """Drop, worst first, the variables that do not pay their way once errors may be uneven or clustered.

    A variable's gain in fit is divided by ``ratios``: its robust variance over its ordinary one.
    """
    kept = kept.copy()
    while kept.any():
        members = np.flatnonzero(kept)
        gain, odds = (each[members] for each in _marginals(likelihood, prior, kept))
        ranks = likelihood.ranks(np.vstack([kept, kept & (np.arange(len(kept)) != members[:, None])]))
        penalty = likelihood.penalty * (ranks[0] - ranks[1:])
        pay = (gain + penalty) / ratios(kept)[members] - penalty + odds
        # A variable that adds no regressor goes even under a prior that would not mind it.
        pay[(penalty == 0) & np.isfinite(odds)] = -np.inf
        if pay.min() >= -_TIE:
            break
        kept[members[len(pay) - 1 - pay[::-1].argmin()]] = False
    return kept
