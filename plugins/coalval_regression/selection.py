"""Decide which variables to keep (sections 4 and 5.1)."""

from collections.abc import Hashable, Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_regression.evidence import allowed, climb, prune
from coalval_regression.game import RegressionGame
from coalval_regression.likelihood import MarginalLikelihood
from coalval_regression.outcome import Selection
from coalval_regression.ranking import valued
from coalval_regression.shares import by_share, iterate, rebased
from coalval_regression.specification import split_options

RULES = ("evidence", "share", "iterate")
_NEAR_COPY, _SHARE_TOL = 0.9, 0.01
# Evidence nearer to zero prints as 0.0.
_FAINT = 0.05


def select(
    data: Any,
    target: Hashable | None = None,
    *,
    rule: str = "evidence",
    threshold: float | None = None,
    features: Iterable[Hashable] | None = None,
    criteria: Any = ("r2",),
    prior: cv.Prior | str | None = None,
    bootstrap: int = 0,
    **options: Any,
) -> Selection:
    """Decide which variables to keep, and refit the model on them.

    Parameters
    ----------
    rule : {"evidence", "share", "iterate"}
        By posterior evidence; by share, as in the paper; or by share under a binomial prior whose rate is
        estimated by section 4's iteration.
    threshold : float, optional
        The least share that the last two rules keep; 0.05 by default.
    prior : Prior or str, optional
        For both shares and evidence. By default shares are under the Shapley prior, and evidence is under
        ``BetaBinomial(1, candidates)``, which expects few variables to matter. A ``Constrained`` prior makes the
        selection an allowed model, and keeps those defaults if its base is None.

    The other arguments are those of ``importance``.
    """
    if rule not in RULES:
        raise cv.unknown("rule", rule, RULES)
    if threshold is not None and rule == "evidence":
        raise cv.CoalvalError("A threshold belongs to the share rule. Add --rule share, or leave it out.")
    if not 0 <= (threshold := 0.05 if threshold is None else threshold) <= 1:
        raise cv.CoalvalError(f"The threshold is a fraction from 0 to 1, such as 0.05; not {threshold:g}.")
    model_options, solving = split_options(options)
    run = cv.Run(**solving)
    game = RegressionGame(data, target, features=features, criteria=criteria, seed=run.seed, **model_options)
    model_prior = cv.as_prior(prior or "shapley")
    if prior is None or (isinstance(prior, cv.priors.Constrained) and prior.default_base):
        model_prior = rebased(model_prior, cv.priors.BetaBinomial(1, len(game.players)))
    if rule == "evidence":  # Shares then decide nothing, and are shown to a tenth of a percent.
        game.default_tol = max(game.default_tol, _SHARE_TOL)
    likelihood = MarginalLikelihood(game)
    posterior = cv.posterior(likelihood, model_prior, run)
    evidence = posterior.evidence
    result, rate = valued(game, prior or "shapley", solving), float(posterior.inclusion.mean())
    if rule == "evidence":
        best = climb(likelihood, model_prior, posterior)
        kept, model = prune(likelihood, model_prior, best)
        errors = f"{game.design.robust_kind} standard errors"
        if game.design.time_order is not None:
            errors = "serially correlated errors"
        notes = _naming(
            game,
            {
                f"Dropped as too weak under {errors}": best & ~kept,
                "Dropped despite the evidence, as redundant beside those kept": ~best & (evidence > _FAINT),
                "Kept despite the evidence, as the best model needs them": kept & (evidence < -_FAINT),
            },
        )
    else:
        notes = [f"Kept if the share of the unbiased value reaches {100 * threshold:g}% under any criterion."]
        if rule == "iterate":
            result, rates, settled = iterate(result, threshold)
            path, rate = ", ".join(f"{each:.3g}" for each in rates), rates[-1]
            ending = "settled" if settled else "went round without settling; the evidence rule avoids that"
            notes.append(f"The prior's inclusion rate, estimated from the data, went {path} and {ending}.")
        wanted = by_share(result, threshold)
        kept = allowed(model_prior, game.players, wanted, posterior)
        model = game.models.model(kept)
        notes += _naming(
            game,
            {
                "Added to meet the constraints": kept & ~wanted,
                "Dropped to meet the constraints": wanted & ~kept,
                "Kept by share, though the evidence is against them": kept & wanted & (evidence < -_FAINT),
            },
        )
    notes.append(
        f"Shares are of {cv.listing(game.criteria)}, under the {result.prior} prior. Evidence is the expected "
        f"log odds of belonging in the model, under {model_prior}."
    )
    columns = {
        "evidence": evidence,
        "evidence_stderr": np.zeros(len(kept)) if posterior.stderr is None else posterior.stderr,
        "probability": posterior.inclusion,
        "correlation": _correlations(game)[:, -1],
        "coefficient": model.directions(),
        "selected": kept,
    }
    variables = pd.DataFrame(columns, result[game.criteria[0]].value.index)
    stand_ins = _stand_ins(game, kept)
    return Selection(
        result.completed(bootstrap), variables, model.refit(), rule, rate, posterior, stand_ins, tuple(notes)
    )


def _naming(game: RegressionGame, kinds: dict[str, Array]) -> list[str]:
    """A note that names the variables of each kind that has any."""
    return [
        f"{kind}: {cv.listing(compress(game.players, which))}."
        for kind, which in kinds.items()
        if which.any()
    ]


def _correlations(game: RegressionGame) -> Array:
    """Players × (players and the target), net of the controls; NaN for a player with several regressors."""
    reduction = game.models.reduction
    columns, single = np.append(np.cumsum(reduction.widths) - 1, -1), np.append(reduction.widths == 1, True)
    return np.where(single & single[:, None], reduction.gram[np.ix_(columns, columns)], np.nan)[:-1]


def _stand_ins(game: RegressionGame, kept: Array) -> dict[Hashable, list[Hashable]]:
    """For each kept variable that has any, the dropped ones that are near-copies of it."""
    near = (np.abs(_correlations(game)[:, :-1]) >= _NEAR_COPY) & ~kept
    return {
        game.players[i]: list(compress(game.players, near[i]))
        for i in np.flatnonzero(kept & near.any(axis=1))
    }
