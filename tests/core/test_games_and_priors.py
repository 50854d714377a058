import numpy as np
import pytest
from numpy.testing import assert_allclose

import coalval as cv
from coalval import priors
from coalval.coalitions import from_index, to_index


def test_a_table_is_an_array_or_a_mapping():
    array = cv.TableGame([0, 1, 2, 5], players=["ann", "bob"])
    mapping = cv.TableGame({"ann": 1, ("bob",): 2, frozenset({"ann", "bob"}): 5})
    assert cv.value(array).value.to_dict() == cv.value(mapping).value.to_dict() == {"ann": 2, "bob": 3}
    assert "empty coalition" in cv.value(mapping).notes[0]


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("empty", [1, {"b": 1, "a": 1}])
def test_the_empty_coalition_need_not_be_called(vectorized, empty):
    def worth(coalition):
        size = coalition.sum(axis=1) if vectorized else len(coalition)
        assert np.all(size)
        return {"a": size + 1, "b": 2 * size + 1}

    result = cv.value(cv.FunctionGame(worth, 3, vectorized=vectorized, empty=empty))
    assert_allclose([result["a"].value, result["b"].value], [[1] * 3, [2] * 3])


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: cv.TableGame([1, 2, 3]), "2ⁿ"),
        (lambda: cv.TableGame([0, 1, np.inf, 3], ["a", "b"]), r"\{b\} is inf"),
        (lambda: cv.TableGame([0, 1, 2, 3], ["a", "a"]), "Repeated: a"),
        (lambda: cv.TableGame([0, 1, 2, 3], ["a"]), "2 players"),
        (lambda: cv.TableGame({"a": 1, "a+b": 2}), r"such as \{b\}"),
        (lambda: cv.TableGame({("a", "b"): 1, ("b", "a"): 2}), "more than once"),
        (lambda: cv.TableGame({}), "at least one player"),
        (lambda: cv.FunctionGame(len, "abc"), "list of names"),
        (lambda: cv.FunctionGame(lambda s: np.nan if s == {1} else 0, 2), r"\{1\} is NaN"),
        (lambda: cv.FunctionGame(lambda s: None, 2), "NaN"),
        (lambda: cv.FunctionGame(lambda s: "high", 2), "real numbers"),
        (lambda: cv.FunctionGame(lambda s: {len(s): 1}, 2), "same criteria"),
        (lambda: cv.FunctionGame(lambda s: 1 / len(s), 2), "empty="),
        (lambda: cv.FunctionGame(lambda c: np.zeros(7), 2, vectorized=True), "7 worths"),
        (lambda: len, "needs a Game"),
    ],
)
def test_bad_games(build, words):
    with pytest.raises(cv.CoalvalError, match=words):
        cv.value(build())


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: priors.Shapley(0.0501), r"-0.0333333 and 0.05"),
        (lambda: priors.Banzhaf(-0.07), "eta"),
        (lambda: priors.Binomial(1.2), "between 0 and 1"),
        (lambda: priors.Binomial(np.nan), "between 0 and 1"),
        (lambda: priors.BetaBinomial(0, 1), "above 0"),
        (lambda: priors.SizeRange(3, 2), "smaller one first"),
        (lambda: priors.SizeRange(3, 9), "4 players"),
        (lambda: priors.Sizes([0.5, 0.6]), "sum to 1"),
        (lambda: priors.Sizes([0.5, 0.5]), "need 5"),
        (lambda: priors.Independent([0.5]), "1 probabilities"),
        (lambda: priors.Independent({0: 0.5}), "no probability for 1, 2, 3"),
        (lambda: priors.Explicit({(9,): 1}), "Unknown player 9"),
        (lambda: priors.Explicit({(1,): 0}), "all zero"),
        (lambda: priors.Mixture([]), "pairs"),
        (lambda: "binomial", "Write it like"),
        (lambda: "shapely", "Did you mean 'shapley'"),
    ],
)
def test_bad_priors(build, words):
    with pytest.raises(cv.CoalvalError, match=words):
        cv.value(cv.FunctionGame(len, 4), build())


@pytest.mark.parametrize(
    "prior",
    [
        priors.Shapley(0.03),
        priors.BetaBinomial(1, 4),
        priors.Independent([0.1, 1, 0.5, 0.7]),
        priors.Mixture([(1, priors.Explicit({(0,): 1, (1, 2): 2})), (2, priors.SizeRange(3, 4))]),
    ],
    ids=repr,
)
def test_draws_follow_the_weights(prior):
    players = tuple(range(4))
    chances = np.exp(prior.log_weight(from_index(np.arange(16), 4), players))
    drawn = np.bincount(to_index(prior.draw(40_000, players, np.random.default_rng(0))), minlength=16)
    assert_allclose(chances.sum(), 1)
    assert_allclose(drawn / 40_000, chances, atol=0.01)


@pytest.mark.parametrize("prior", ["shapley", "banzhaf", "binomial:0.01", "beta:1,5000", "sizes:3-7"])
def test_priors_hold_up_with_thousands_of_players(prior):
    assert_allclose(np.exp(cv.as_prior(prior).log_sizes(5000)).sum(), 1, rtol=1e-8)
