"""The evidence rule, which completes section 4's posterior over models."""

import numpy as np

import coalval as cv
from coalval import Array
from coalval_regression.likelihood import MarginalLikelihood
from coalval_regression.linear import LinearModels
from coalval_regression.refit import LinearModel
from coalval_regression.serial import repeats

_TIE = 1e-8


def _log_posterior(likelihood: MarginalLikelihood, prior: cv.Prior, kept: Array) -> float:
    return likelihood.evaluate(kept[None])[0, 0] + prior.log_weight(kept[None], likelihood.players)[0]


def _best_repair(likelihood: MarginalLikelihood, prior: cv.Prior, kept: Array) -> Array | None:
    """The best change of several variables that constraints tie together, if any helps."""
    if not len(trials := prior.repairs(kept, likelihood.players)):
        return None
    levels = likelihood.evaluate(trials)[:, 0] + prior.log_weight(trials, likelihood.players)
    return trials[levels.argmax()] if levels.max() > _log_posterior(likelihood, prior, kept) + _TIE else None


def allowed(prior: cv.Prior, players: cv.Players, kept: Array, posterior: cv.Posterior) -> Array:
    """Under constraints, add what the kept variables require, and settle conflicts by evidence."""
    if not isinstance(prior, cv.priors.Constrained):
        return kept
    order = np.lexsort((-posterior.inclusion, -posterior.evidence))
    return prior.settle(order[kept[order]], players)


def _climbed(likelihood: MarginalLikelihood, prior: cv.Prior, start: Array) -> Array:
    kept = start.copy()
    for _ in range(10 * len(kept)):
        odds = prior.log_odds(kept[None], likelihood.players)[0]
        np.add(odds, likelihood.marginals(kept[None])[0, :, 0], out=odds, where=np.isfinite(odds))
        rises = odds * np.where(kept, -1, 1)
        if rises.max() <= _TIE:
            if (repaired := _best_repair(likelihood, prior, kept)) is None:
                break
            kept = repaired
            continue
        # Of equally good moves, drop the last variable or add the first, so that rounding decides nothing.
        best = np.flatnonzero(rises >= rises.max() - _TIE * max(1, rises.max()))
        kept[best[-1] if kept[best[-1]] else best[0]] ^= True
    return kept


def climb(likelihood: MarginalLikelihood, prior: cv.Prior, posterior: cv.Posterior) -> Array:
    """From the variables with positive evidence, make the best addition or removal until none helps.

    That keeps one of several near-copies, where cutting inclusion probabilities at ½ would drop them all. If
    those variables make an impossible model, or the chains disagree on them, the likeliest model is the start.
    """
    start = allowed(prior, likelihood.players, posterior.evidence > 0, posterior)
    if _log_posterior(likelihood, prior, start) == -np.inf or not posterior.converged:
        start = posterior.best
    # Variables that constraints let in only together have no evidence of their own, so both starts are tried.
    starts = [start, posterior.best] if prior.constrains else [start]
    ends = [_climbed(likelihood, prior, each) for each in starts]
    return max(ends, key=lambda kept: _log_posterior(likelihood, prior, kept))


def _variance_ratios(models: LinearModels, model: LinearModel) -> Array:
    """By player: how many times too large its ordinary test statistic is, by the more cautious check."""
    design = models.design
    if design.time_order is None:
        return model.variance_ratios()
    # Autoregressive errors would take over the work of the target's own lags, by whatever name they come.
    rows, serial = design.rows[design.time_order], model.serial_ratios()
    serial[[models.reduction.owner[k] for k, _ in design.target_lags]] = 1
    for i, group in enumerate(design.players.values()):
        if serial[i] > 1 and any(repeats(v.values[rows], design.target.values[rows]) for v in group):
            serial[i] = 1
    return np.maximum(model.variance_ratios(), serial)


def _robust_gains(models: LinearModels, ratios: Array, gain: Array, added: Array) -> Array:
    """Each kept variable's gain in log marginal fit, had its test statistic used the robust variance.

    The statistic is divided by the ratio of that variance to the ordinary one. Dividing the gain itself would
    agree for weak variables, but the gain is a logarithm, and that would drop some of the strongest.
    """
    design = models.design
    # Kish's effective rows have already paid for unequal weights.
    scale = design.effective_rows / design.observations
    ratios = np.maximum(ratios * scale, 1)
    statistic = 2 * gain / ratios
    if (freedom := models.statistic_freedom) < np.inf:
        statistic = freedom * np.expm1(2 * gain / freedom) / ratios
    robust = statistic / 2 if freedom == np.inf else freedom / 2 * np.log1p(statistic / freedom)
    if design.clusters is None:
        return robust
    # A variance from few clusters is itself uncertain, which gives the statistic Student's tails.
    few = (len(np.unique(design.clusters[design.rows])) - 1) * np.maximum(added, 1)
    return np.minimum(robust, few / 2 * np.log1p(statistic / few))


def prune(likelihood: MarginalLikelihood, prior: cv.Prior, kept: Array) -> tuple[Array, LinearModel]:
    """Drop, worst first, the variables that do not pay their way once errors may be uneven or correlated.

    Returns those that are left, and their model.
    """
    kept, models = kept.copy(), likelihood.models
    model = models.model(kept)
    while kept.any():
        without, within = models.around(kept[None])
        gain = (models.log_marginal_fit(within) - models.log_marginal_fit(without))[0, kept]
        added = (within.rank - without.rank)[0, kept]
        odds = prior.log_odds(kept[None], likelihood.players)[0, kept]
        ratios = _variance_ratios(models, model)[kept]
        pay = _robust_gains(models, ratios, np.maximum(gain, 0), added) - models.penalty * added + odds
        # A variable that adds no regressor goes even under a prior that would not mind it.
        pay[(added == 0) & np.isfinite(odds)] = -np.inf
        if pay.min() >= -_TIE:
            break
        kept[np.flatnonzero(kept)[len(pay) - 1 - pay[::-1].argmin()]] = False
        model = models.model(kept)
    return kept, model
