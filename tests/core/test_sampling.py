import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import coalval as cv
from coalval import Contrast, Term, priors
from definitions import random_worths, shapley_chances

N = 13
WEIGHTS = np.linspace(1, 4, N)


def worth(coalitions):
    total = coalitions @ WEIGHTS
    return {"root": np.sqrt(total), "wave": np.sin(total / 4) + coalitions[:, 0] * coalitions[:, 1]}


def counting(function=worth, n=N):
    seen = []
    return cv.FunctionGame(lambda c: seen.extend(map(bytes, c)) or function(c), n, vectorized=True), seen


class Swaps(cv.Valuation):
    def contrasts(self, players):
        swaps = {j: (Term(1, add=(j,), drop=(0,)), Term(-1)) for j in players[1:]}
        return {(j, "value"): Contrast(terms, given_in=(0,), given_out=(j,)) for j, terms in swaps.items()}


UNEVEN = priors.Independent(np.linspace(0.3, 0.7, N))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "orderings"},
        {"prior": "binomial:0.3"},
        {"prior": "banzhaf", "method": "orderings"},
        {"prior": UNEVEN},
        {"prior": UNEVEN, "method": "orderings"},
        {"valuation": Swaps()},
    ],
    ids=repr,
)
def test_intervals_cover_within_the_budget(options):
    exact = cv.value(counting()[0], **{**options, "method": "exact"})
    covered = {name: [] for name in exact.answer.columns}
    fitted = cv.dry_run(cv.value, counting()[0], budget=2000, **options).method == "surrogates"
    budget, seeds = (260, 40) if fitted else (2000, 100)
    for seed in range(seeds):
        game, seen = counting()
        found = cv.value(game, budget=budget, seed=seed, **options)
        assert not found.exact and len(set(seen)) == len(seen) == found.evaluations <= budget
        for name, hits in covered.items():
            hits.append((found.column(name) - exact.column(name)).abs() <= 1.96 * found.error(name) + 1e-12)
    assert all(0.92 <= np.mean(hits) <= 0.985 for hits in covered.values()), {
        k: np.mean(h) for k, h in covered.items()
    }


def test_a_budget_that_covers_everything_is_exact_and_a_tiny_one_is_an_error():
    assert cv.value(counting()[0], method="sample", budget=2**N).exact
    with pytest.raises(cv.CoalvalError, match="too small"):
        cv.value(counting()[0], budget=10)


def test_auto_samples_a_large_function_to_its_tolerance():
    game = cv.FunctionGame(lambda c: np.sqrt(c @ np.arange(1, 31)), 30, vectorized=True)
    result = cv.value(game, tol=0.02)
    assert result.converged and 0 < result.relative_error <= 0.02
    assert_allclose(result.value.sum(), np.sqrt(465))
    assert cv.value(game).relative_error <= game.default_tol


def test_tol_stops_when_the_values_are_zero():
    game = cv.FunctionGame(lambda c: 1.0 * (c[:, 0] ^ c[:, 1] ^ c[:, 2] ^ c[:, 3]), 25, vectorized=True)
    result = cv.value(game, "banzhaf", tol=0.05)
    assert result.evaluations < 100_000 and result.value.abs().max() < 0.2


def test_seeds_decide_the_answer_and_workers_do_not():
    game = cv.FunctionGame(lambda s: sum(s) ** 0.5, N)
    first = cv.value(game, budget=600)
    assert_allclose(first.value, cv.value(game, budget=600, workers=2).value, rtol=1e-12)
    assert not first.value.equals(cv.value(game, budget=600, seed=1).value)


def test_the_distribution_of_marginals():
    v, chances = random_worths(5, 0), shapley_chances(range(5))
    found = cv.marginals(cv.TableGame(v, 5))
    for side, counts in {"value": {True, False}, "gain": {True}, "loss": {False}}.items():
        expected = pd.Series({s: p for s, p in chances.items() if (2 in s) in counts})
        expected = expected.groupby(lambda s: v[s | {2}] - v[s - {2}]).sum() / expected.sum()
        assert_allclose(found.of(2, side).reset_index(), expected.reset_index())
    assert found.plot().axes


def test_a_sampled_distribution_carries_errors():
    exact, covered = cv.value(counting()[0]).value.to_numpy(), []
    for seed in range(20):
        frame = cv.marginals(counting()[0], budget=1500, seed=seed).to_frame()
        covered.append(abs(frame["value"] - exact) <= 1.96 * frame["stderr"])
    assert 0.92 <= np.mean(covered) <= 0.985
