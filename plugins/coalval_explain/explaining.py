"""``explain``: choose a route, and take each row along it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

import coalval as cv
from coalval import Array
from coalval_explain.explanation import Explanation
from coalval_explain.game import Figures, RowGame, by_algorithm1, by_core, default_budget
from coalval_explain.inputs import Inputs, Mixer, require_count
from coalval_explain.kept import KeptRows
from coalval_explain.shapley import MOST_LISTED, by_design, least_budget
from coalval_explain.structure import Structure

_SAMPLES = 1000

Solver = Callable[..., Figures]


def _is_shapley(prior: cv.Prior, n: int) -> bool:
    sizes = prior.log_sizes(n)
    return sizes is not None and bool(np.ptp(np.exp(sizes)) < 1e-14)


def _route(
    inputs: Inputs, prior: cv.Prior, run: cv.Run, samples: int | None
) -> tuple[str, Solver, int, bool]:
    """For a black box: the method's name, its function, the predictions planned a row, and if it is exact."""
    n = len(inputs.players)
    if samples is not None:
        return "algorithm1", partial(by_algorithm1, samples=samples), 2 * n * samples, False
    budget = run.budget or (1 << n if run.method == "exact" else default_budget(n, inputs.size))
    if run.method == "exact" and n > RowGame.max_players:
        raise cv.CoalvalError(
            f"{n} features make 2^{n} coalitions, too many to enumerate: the limit is {RowGame.max_players}. "
            "Use the method auto, which samples, or group the features."
        )
    exact, planned = budget >= 1 << n, min(budget, 1 << n) * inputs.size
    listed = n <= MOST_LISTED or not exact
    if _is_shapley(prior, n) and listed and (run.method == "auto" or (run.method == "exact" and exact)):
        if budget < least_budget(n):
            raise cv.CoalvalError(
                f"A budget of {budget:,} coalitions a row is too small for an estimate with an error. "
                f"It takes at least {least_budget(n):,}."
            )
        settings = cv.Run(budget=budget) if exact else cv.Run(budget=run.budget, tol=run.tol, seed=run.seed)
        return "paired regression", partial(by_design, run=settings), planned, exact
    settings = cv.Run(run.method, run.budget, run.tol)
    method = "orderings" if run.method == "orderings" else "sampling"
    return (
        method,
        partial(by_core, prior=prior, run=settings),
        planned,
        exact and run.method in ("auto", "exact"),
    )


def _block(
    model: cv.models.Model, players: list[Hashable], solver: Solver, seed: int, work: tuple[int, Mixer, Array]
) -> dict[int, Figures]:
    start, mixer, outputs = work
    return {
        start + k: solver(
            RowGame(model, mixer, row, players, outputs), rng=cv.Run(seed=seed).rng(1, start + k)
        )
        for k, row in enumerate(range(mixer.size, len(outputs)))
    }


def _each_row(
    model: cv.models.Model, inputs: Inputs, outputs: Array, solver: Solver, run: cv.Run, kept: KeptRows
) -> list[Figures]:
    count, size, found = len(inputs.rows), inputs.size, kept.found()
    step = int(np.clip(count // 32, 1, 16)) if run.checkpoint is None else 1
    blocks = (
        (k, inputs.block(k, k + step), np.vstack([outputs[:size], outputs[size + k : size + k + step]]))
        for k in range(0, count, step)
        if k not in found
    )
    with run.bar("Explaining", count - len(found)) as advance:
        for done in run.map(partial(_block, model, inputs.players, solver, run.seed), blocks, ordered=False):
            found |= done
            kept.add(done)
            advance(len(done))
    return [found[k] for k in range(count)]


def _samples(inputs: Inputs, prior: cv.Prior, run: cv.Run, samples: int | None) -> int:
    n = len(inputs.players)
    if not _is_shapley(prior, n):
        raise cv.CoalvalError(f"Algorithm 1 estimates Shapley values only. For {prior}, use the method auto.")
    if run.tol is not None or (run.budget is not None and samples is not None):
        raise cv.CoalvalError(
            "Algorithm 1 takes a fixed number of samples. Give samples or a budget, and no tol."
        )
    if samples is None:
        samples = _SAMPLES if run.budget is None else run.budget * inputs.size // (2 * n)
    require_count("The number of samples for each feature", samples, 2)
    return samples


def explain(
    model: Any,
    rows: Any,
    background: Any = None,
    *,
    prior: cv.Prior | str = "shapley",
    response: str | None = None,
    groups: Mapping[Hashable, Iterable[Hashable]] | None = None,
    features: Iterable[Hashable] | None = None,
    background_size: int | None = None,
    method: str = "auto",
    samples: int | None = None,
    **options: Any,
) -> Explanation:
    """Attribute a model's prediction for each row to its features.

    Parameters
    ----------
    model : callable, fitted estimator or pipeline
        A function is given many rows at once, as a DataFrame if the data is one, and otherwise as an array.
    rows : DataFrame or array (rows × columns)
        What to explain. A Series or a vector is one row.
    background : DataFrame or array, optional
        The rows that stand in for absent features. By default, 100 are drawn from ``rows``.
    prior : Prior or str
    response : {"predict", "predict_proba", "decision_function", "raw"}, optional
        By default a boosted classifier's raw score, another classifier's probabilities, or the prediction.
    groups : mapping, optional
        A name for each list of features that is to be valued as one.
    features : list, optional
        The columns to give a model that does not name its own.
    background_size : int, optional
        Use a random sample of this many background rows.
    method : {"auto", "exact", "sample", "orderings", "algorithm1"}
    samples : int, optional
        Algorithm 1's draws for each feature.
    **options
        Those of ``cv.value``. ``budget`` and ``tol`` apply to each row, and a coalition counts as one
        prediction for every background row.
    """
    slides = method == "algorithm1"
    if samples is not None and not slides:
        raise cv.CoalvalError("samples belongs to the method algorithm1. The other methods take a budget.")
    run, prior = cv.Run("sample" if slides else method, **options), cv.as_prior(prior)
    adapted = cv.models.as_model(model, response)
    inputs = Inputs(adapted, rows, background, background_size, features, groups, run.rng(0))
    samples = _samples(inputs, prior, run, samples) if slides else None
    weights = cv.Question(prior, cv.DValue(), run).size_weights(len(inputs.players))
    readable = weights is not None and run.method in ("auto", "exact")
    structure = Structure.of(adapted, inputs) if readable else None
    name, _, planned, exact = ("trees", None, 0, True) if structure else _route(inputs, prior, run, samples)
    open_ended = not exact and run.tol is not None and run.budget is None
    total = None if open_ended else len(inputs.table) + planned * len(inputs.rows)
    cv.announce("exact" if exact and not structure else name, total, exact)

    kept = KeptRows(model, adapted.response, inputs, (prior, method, samples), run)
    outputs, criteria = inputs.predict(adapted)
    result = partial(Explanation.of, adapted, inputs, criteria, prior, run)
    if structure and weights:
        solved = structure.solve(inputs, outputs, np.array([weights["value"], weights["gain"]]), run)
        if solved is not None:
            return result(
                solved[1], np.concatenate([solved[0], np.zeros((3, *solved[0].shape[1:]))]), "trees"
            )
    name, solver, _, _ = _route(inputs, prior, run, samples)
    found = _each_row(adapted, inputs, outputs, solver, run, kept)
    return result(
        outputs,
        np.stack([each.figures for each in found], axis=1),
        "exact" if all(each.exact for each in found) else name,
        sum(each.evaluations for each in found),
        all(each.converged for each in found),
    )
