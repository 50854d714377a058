"""The paper's theorems, on seeded games that are not monotone and have v(∅) ≠ 0."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import coalval as cv
import definitions as by
from coalval.priors import Banzhaf, BetaBinomial, Binomial, Explicit, Shapley, Sizes


@pytest.fixture(params=[(n, seed) for n in range(1, 8) for seed in (0, 1)], ids=str)
def case(request):
    n, seed = request.param
    v = by.random_worths(n, seed)
    return range(n), v, cv.TableGame(v, players=n)


def close(found, expected):
    assert_allclose(found, expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("tilt", [-1, 0, 0.4, 1])
def test_theorem_1_the_shapley_prior_gives_the_shapley_value(case, tilt):
    players, v, game = case
    plain = by.shapley_chances(players)
    eta = tilt * min(p for s, p in plain.items() if len(s) % 2 == (tilt > 0))
    result = cv.value(game, Shapley(eta))
    close(result.value, by.shapley_value(v, players))
    close(result.value.sum(), v[frozenset(players)] - v[frozenset()])
    close([result.gain, result.loss], by.gain_and_loss(v, by.shapley_chances(players, eta), players))


@pytest.mark.parametrize("tilt", [-1, 0, 0.5])
def test_theorem_2_the_uniform_prior_gives_the_banzhaf_value(case, tilt):
    players, v, game = case
    expected = by.semivalue(v, players, lambda t: 2.0 ** (1 - len(players)))
    close(cv.value(game, Banzhaf(tilt / len(v))).value, expected)


@pytest.mark.parametrize("p", [0, 0.2, 0.7, 1])
def test_theorems_3_and_8_binomial_priors(case, p):
    players, v, game = case
    value = by.semivalue(v, players, lambda t: p ** (t - 1) * (1 - p) ** (len(players) - t))
    result = cv.value(game, Binomial(p))
    close([result.value, result.gain, result.loss], [value, p * value, (1 - p) * value])
    close(result.alpha, 2 * p - 1)
    close([result.unbiased, result.expected_unbiased], [4 * p * (1 - p) * value] * 2)


def test_lemma_1_bias_under_any_prior(case):
    players, v, game = case
    chances = dict(zip(v, np.random.default_rng(2).dirichlet(np.ones(len(v))), strict=True))
    bias = [sum((2 * chances[s] - chances[s | {i}] - chances[s - {i}]) * v[s] for s in v) for i in players]
    close(cv.value(game, Explicit(chances)).bias, bias)


def test_theorems_4_and_5_only_the_uniform_prior_is_unbiased(case):
    players, _, game = case
    close(cv.value(game, Banzhaf()).bias, 0)
    other = Sizes(np.random.default_rng(3).dirichlet(np.ones(len(players) + 1)))
    assert abs(cv.value(game, other).bias.sum()) > 1e-6


def test_theorem_6_omega_and_pi(case):
    players, v, game = case
    n, result = len(players), cv.value(game)
    omega = [np.mean([v[s] - v[s - {i}] for s in v if len(s) == t for i in s]) for t in range(1, n + 1)]
    pi = [np.mean([v[s | {j}] - v[s] for s in v if len(s) == t for j in set(players) - s]) for t in range(n)]
    close(result.omega.loc[list(range(1, n + 1))], omega)
    close(result.pi.loc[list(range(n))], pi)
    assert result.diminishing == all(omega[t - 1] >= pi[t] for t in range(1, n))


@pytest.mark.parametrize("n", range(1, 8))
def test_theorem_7_the_sign_of_the_shapley_bias(n):
    weights = np.random.default_rng(n).random(n)
    concave = cv.value(cv.FunctionGame(lambda s: 5 + math.sqrt(weights[list(s)].sum()), n))
    assert concave.diminishing and concave.bias.sum() <= 1e-12
    assert cv.value(cv.FunctionGame(lambda s: weights[list(s)].sum() ** 2, n)).bias.sum() >= -1e-12


def test_formula_6_leaves_no_total_bias(case):
    players, v, game = case
    gain, loss = by.gain_and_loss(v, by.shapley_chances(players), players)
    alpha = (gain - loss).sum() / (gain + loss).sum()
    result = cv.value(game)
    close(result.alpha, alpha)
    close(result.unbiased, (1 - alpha) * gain + (1 + alpha) * loss)


@pytest.mark.parametrize(("s", "t"), [(1, 1), (0.5, 3), (4, 2)])
def test_formulas_7_and_8(case, s, t):
    players, v, game = case
    n, result = len(players), cv.value(game, BetaBinomial(s, t))
    close(result.value, by.semivalue(v, players, lambda k: by.beta(s + k - 1, t + n - k)) / by.beta(s, t))
    expected = 4 * by.semivalue(v, players, lambda k: by.beta(s + k, t + n - k + 1)) / by.beta(s, t)
    close(result.expected_unbiased, expected)


def test_theorem_9_the_unbiased_shapley_value(case):
    players, v, game = case
    n, f = len(players), math.factorial
    close(
        cv.value(game).expected_unbiased,
        4 * by.semivalue(v, players, lambda t: f(t) * f(n - t + 1) / f(n + 2)),
    )


def test_theorem_10_orderings_weigh_to_gain_and_loss(case):
    from itertools import permutations

    players, v, game = case
    n, chances, f = len(players), by.beta_chances(players, 2, 5), math.factorial
    gain, loss = np.zeros(n), np.zeros(n)
    for ordering in permutations(players):
        for k, i in enumerate(ordering):
            before = frozenset(ordering[:k])
            step = (v[before | {i}] - v[before]) / (f(k) * f(n - k - 1))
            gain[i] += chances[before | {i}] * step
            loss[i] += chances[before] * step
    result = cv.value(game, BetaBinomial(2, 5))
    close([result.gain, result.loss], [gain, loss])
