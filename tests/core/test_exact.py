import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import coalval as cv
import definitions as by
from coalval import Contrast, Term, priors

N = 6
PLAYERS = range(N)
CHANCES = np.array([0.1, 0.5, 1.0, 0.0, 0.8, 0.3])


class Crowded(cv.Prior):
    """A prior with an unknown constant."""

    def log_weight(self, coalitions, players):
        return 700 + 0.3 * (coalitions @ np.arange(N)) * coalitions[:, 0]

    def draw(self, count, players, rng):
        raise NotImplementedError


def crowded(s):
    return math.exp(0.3 * sum(s) * (0 in s))


def independent(s):
    return math.prod(CHANCES[i] if i in s else 1 - CHANCES[i] for i in PLAYERS)


def normalised(weight):
    total = sum(map(weight, by.subsets(PLAYERS)))
    return {s: weight(s) / total for s in by.subsets(PLAYERS)}


PRIORS = [
    (priors.SizeRange(2, 4), normalised(lambda s: (2 <= len(s) <= 4) / math.comb(N, len(s)))),
    (priors.Independent(CHANCES), normalised(independent)),
    (priors.Independent(dict(reversed(list(enumerate(CHANCES))))), normalised(independent)),
    (priors.Explicit({(0, 1): 1, (): 3}), normalised(lambda s: (s == {0, 1}) + 3 * (not s))),
    (Crowded(), normalised(crowded)),
    (
        priors.Mixture([(1, Crowded()), (3, priors.Explicit({(5,): 1}))]),
        {s: 0.25 * p + 0.75 * (s == {5}) for s, p in normalised(crowded).items()},
    ),
    (
        priors.Mixture({priors.Binomial(0.2): 0.5, priors.Shapley(): 0.5}),
        {s: (p + by.shapley_chances(PLAYERS)[s]) / 2 for s, p in by.binomial_chances(PLAYERS, 0.2).items()},
    ),
]


@pytest.fixture(params=[2, 8, 1 << 16], ids="block{}".format)
def game(request, monkeypatch):
    monkeypatch.setattr("coalval.engines.exact.BLOCK", request.param)
    a, b = by.random_worths(N, 0), by.random_worths(N, 1)
    return cv.FunctionGame(lambda s: {"a": a[s], "b": b[s]}, N)


@pytest.mark.parametrize(("prior", "chances"), PRIORS, ids=lambda each: type(each).__name__)
def test_every_prior_matches_the_definition(game, prior, chances):
    result = cv.value(game, prior)
    for seed, criterion in enumerate("ab"):
        gain, loss = by.gain_and_loss(by.random_worths(N, seed), chances, PLAYERS)
        one = result[criterion]
        assert_allclose([one.gain, one.loss, one.value], [gain, loss, gain + loss], atol=1e-11)


class Assorted(cv.Valuation):
    def contrasts(self, players):
        return {
            ("group", "value"): Contrast((Term(1, add=(0, 4, 5)), Term(-1, drop=(0, 4, 5)))),
            ("swap", "value"): Contrast(
                (Term(1, add=(4,), drop=(1,)), Term(-1)), given_in=(1,), given_out=(4,)
            ),
            ("level", "value"): Contrast((Term(2, add=(1,)),), given_in=(0,), given_out=(5,)),
        }


@pytest.mark.parametrize(("prior", "chances"), PRIORS, ids=lambda each: type(each).__name__)
def test_any_valuation_matches_its_definition(game, prior, chances):
    v = by.random_worths(N, 0)

    def expectation(contrast, given=lambda s: True):
        total = sum(p for s, p in chances.items() if given(s))
        return sum(p * contrast(s) for s, p in chances.items() if given(s)) / total if total else np.nan

    expected = [
        expectation(lambda s: v[s | {0, 4, 5}] - v[s - {0, 4, 5}]),
        expectation(lambda s: v[s - {1} | {4}] - v[s], lambda s: 1 in s and 4 not in s),
        expectation(lambda s: 2 * v[s | {1}], lambda s: 0 in s and 5 not in s),
    ]
    assert_allclose(cv.value(game, prior, valuation=Assorted())["a"].value, expected, atol=1e-11)


@pytest.mark.parametrize("prior", [priors.Shapley(), priors.Independent([0.5] * 21)], ids=repr)
def test_enumeration_streams(prior):
    weights = np.arange(21.0)
    game = cv.FunctionGame(lambda c: 1e9 + c @ weights, 21, vectorized=True)
    tracemalloc.start()
    result = cv.value(game, prior, method="exact")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    assert_allclose(result.value, weights, atol=1e-9)


def test_an_explicit_prior_needs_only_its_coalitions_and_their_neighbours():
    game = cv.FunctionGame(lambda s: len(s) ** 2, 100)
    result = cv.value(game, priors.Explicit({(0, 1, 2): 1}))
    assert result.exact and result.evaluations == 101
    assert list(result.value[[0, 99]]) == [9 - 4, 16 - 9]


def test_a_game_may_answer_from_its_own_structure():
    class Additive(cv.Game):
        def evaluate(self, coalitions):
            raise AssertionError

        def solve(self, question):
            profile = cv.Profile(np.full((500, 500, 1), 2.0))
            return cv.Answer.from_profile(profile, question.size_weights(500), evaluations=0)

    assert_allclose(cv.value(Additive(500), "binomial:0.3").gain, 0.6)


def test_workers_give_the_same_answer():
    game = cv.FunctionGame(lambda s: {"a": sum(s) ** 2, "b": len(s)}, 7, empty=0)
    assert cv.value(game, workers=2).value.equals(cv.value(game).value)


@pytest.mark.parametrize(
    ("n", "options", "words"),
    [(60, {"method": "exact"}, "too many"), (10, {"method": "exact", "budget": 100}, "budget")],
)
def test_too_much_work_is_refused_before_it_starts(n, options, words):
    with pytest.raises(cv.CoalvalError, match=words):
        cv.value(cv.FunctionGame(pytest.fail, n), **options)


def test_progress_goes_to_standard_error_when_asked(capsys):
    cv.value(cv.FunctionGame(len, 5))
    assert capsys.readouterr() == ("", "")
    cv.value(cv.FunctionGame(len, 5), progress=True)
    out, err = capsys.readouterr()
    assert not out and "100%" in err
