"""The default sampler, against enumeration and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import coalval as cv
from coalval.coalitions import from_index
from coalval.engines.surrogates.process import product_moments
from coalval.engines.surrogates.rules import rule_moments


def moments_by_enumeration(function, n):
    members = from_index(np.arange(1 << n), n)
    sizes, worths = members.sum(axis=1), function(members)
    lines = np.column_stack([members - sizes[:, None] / n, np.ones(len(members))]) * worths[:, None]
    return np.array([lines[sizes == size].mean(axis=0) for size in range(n + 1)])


@pytest.mark.parametrize("seed", range(3))
def test_closed_form_moments(seed):
    rng, n = np.random.default_rng(seed), 9
    ratios, weights = rng.lognormal(0, 1.5, (5, n)), rng.normal(size=5)
    products = moments_by_enumeration(lambda c: np.exp(c @ np.log(ratios).T) @ weights, n)
    assert_allclose(product_moments(ratios, weights[:, None])[..., 0], products, atol=1e-9)
    rules = rng.choice([-1, 0, 0, 1], (5, n))
    sums = moments_by_enumeration(lambda c: ((2 * c - 1) @ rules.T == abs(rules).sum(axis=1)) @ weights, n)
    assert_allclose(rule_moments(rules, weights), sums, atol=1e-12)


def test_a_sparse_sum_of_unanimity_games_is_recovered():
    rng, n = np.random.default_rng(0), 25
    sets, amounts = rng.permuted(np.arange(n) < rng.integers(1, 4, (12, 1)), axis=1), rng.normal(size=12)
    game = cv.FunctionGame(lambda c: (1.0 * ~c @ sets.T == 0) @ amounts, n, vectorized=True)
    result = cv.value(game, budget=800)
    assert_allclose(result.value, amounts / sets.sum(axis=1) @ sets, atol=1e-8)
    assert not result.exact


@pytest.mark.parametrize(
    ("prior", "n"),
    [
        ("shapley", 1000),
        *((p, 99) for p in ("banzhaf", "binomial:0.02", "beta:1,4", "sizes:3-3", "binomial:1")),
    ],
)
def test_an_additive_game_is_recovered(prior, n):
    slopes = np.random.default_rng(0).normal(size=n)
    game = cv.FunctionGame(lambda c: 7 + c @ slopes, n, vectorized=True)
    assert_allclose(cv.value(game, prior, budget=6 * n).value, slopes, atol=1e-6)


@pytest.mark.parametrize("n", range(1, 8))
def test_sampling_a_small_game_ends_in_the_exact_answer(n):
    table = cv.TableGame(np.random.default_rng(n).normal(size=1 << n))
    for prior in ("shapley", "binomial:0.1"):
        found, exact = cv.value(table, prior, method="sample", tol=1e-9), cv.value(table, prior)
        assert found.exact
        assert_allclose([found.gain, found.loss], [exact.gain, exact.loss], atol=1e-12)


def test_under_another_prior_carries_that_priors_errors():
    game = cv.FunctionGame(lambda c: np.sin(c @ np.linspace(0.1, 0.8, 12)), 12, vectorized=True)
    exact = cv.value(game, "binomial:0.3").value
    restated = [cv.value(game, budget=240, seed=seed).under("binomial:0.3") for seed in range(8)]
    assert np.mean([(each.value - exact).abs() <= 1.96 * each.stderr for each in restated]) >= 0.9


def test_a_constant_game_is_worth_nothing():
    result = cv.value(cv.FunctionGame(lambda s: 5.0, 30), tol=0.01)
    assert not result.value.any() and result.evaluations < 1000


@pytest.mark.parametrize(
    "options", [{}, {"method": "orderings"}, {"prior": cv.priors.Independent([0.3, 0.4, 0.5, 0.6])}], ids=repr
)
def test_a_noisy_games_errors_include_its_noise(options):
    rng, slopes, covered = np.random.default_rng(0), np.arange(4.0), []
    game = cv.FunctionGame(lambda c: c @ slopes + rng.normal(size=len(c)), 4, vectorized=True, noisy=True)
    game.cheap = True
    for seed in range(100):
        result = cv.value(game, budget=500, seed=seed, **options)
        assert not result.exact and 400 < result.evaluations <= 500
        covered.append((result.value - slopes).abs() <= 1.96 * result.stderr)
    assert 0.92 <= np.mean(covered) <= 0.985
    with pytest.raises(cv.CoalvalError, match="noisy"):
        cv.value(game, method="exact")


def test_a_dry_run_evaluates_nothing(cli):
    def plan(n, **options):
        found = cv.dry_run(cv.value, cv.FunctionGame(pytest.fail, n), **options)
        return found.method, found.evaluations, found.exact

    assert plan(10) == ("exact", 1024, True)
    assert plan(30) == ("surrogates", 16384, False)
    assert plan(30, budget=901) == ("surrogates", 900, False)
    assert plan(30, tol=0.1, method="orderings") == ("orderings", None, False)
    assert "16 evaluations" in cli("value", "examples/firm.csv", "--dry-run").out
