"""Every built-in game, prior and valuation passes ``coalval.testing``, and broken ones do not.

To cover another, add a line to GAMES, PRIORS or VALUATIONS.
"""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import coalval as cv
import coalval_regression as regression
from coalval import priors
from coalval.testing import check_game, check_prior, check_valuation
from coalval_coalition import GroupValue
from coalval_substitution import Substitution
from coalval_synergy import Sides, Synergy
from coalval_voting import VotingGame
from coalval_welfare import Balanced

PLAYERS = tuple("abcde")
WORTHS = np.random.default_rng(0).normal(size=(32, 2))
DATA = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 6)), columns=[*PLAYERS, "y"]).eval(
    "y = y + a - c"
)


def table():
    return cv.TableGame(WORTHS, PLAYERS, ["profit", "sales"])


GAMES = {
    "table": table,
    "one player": lambda: cv.TableGame([1, 3]),
    "dividends": lambda: cv.DividendGame({"a": 1, "a+b": -2, "b+c+d": 5, "e+a": 0.5, "": 3}),
    "function": lambda: cv.FunctionGame(lambda members: len(members) ** 2 + ("a" in members), PLAYERS),
    "myerson": lambda: cv.MyersonGame(table(), nx.path_graph(PLAYERS)),
    "regression": lambda: regression.RegressionGame(DATA, "y"),
    "collinear": lambda: regression.RegressionGame(DATA.eval("f = a + b"), "y"),
    "criteria": lambda: regression.RegressionGame(DATA, "y", criteria=["r2", "adj_r2", "loglik"]),
    "direct criteria": lambda: regression.RegressionGame(DATA, "y", criteria=["r2", "abs_t"]),
    "logistic": lambda: regression.RegressionGame(DATA.assign(y=1 * (DATA.y > 0)), "y", family="logistic"),
    "voting": lambda: VotingGame([5, 4, 2, 2, 1], {"weight": "60%", "members": 3}, veto=[2]),
    "estimator": lambda: regression.EstimatorGame(LinearRegression(), DATA[["a", "b", "c"]], DATA.y, cv=2),
}
PRIORS = {
    "shapley": priors.Shapley,
    "tilted": lambda: priors.Shapley(0.01),
    "banzhaf": priors.Banzhaf,
    "binomial": lambda: priors.Binomial(0.2),
    "beta": lambda: priors.BetaBinomial(1, 4),
    "range": lambda: priors.SizeRange(2, 3),
    "sizes": lambda: priors.Sizes([0.1, 0, 0.4, 0.2, 0.3, 0]),
    "independent": lambda: priors.Independent([0, 0.2, 0.5, 0.9, 1]),
    "explicit": lambda: priors.Explicit({"a+b": 1, "c": 3, "": 2}),
    "mixture": lambda: priors.Mixture([(0.3, priors.Banzhaf()), (0.7, priors.Explicit({"a": 1}))]),
    "conflicts": lambda: priors.Constrained(
        "shapley", conflicts=nx.Graph(["ab"]), requires=nx.DiGraph(["cd"])
    ),
    "connected": lambda: priors.Constrained("banzhaf", connected=nx.path_graph(PLAYERS), moves="feasible"),
    "sides": lambda: Sides(("a", "d"), priors.Shapley(), ("b", "c"), priors.Binomial(0.3)),
    "balanced": lambda: Balanced(priors.Shapley().log_sizes(5), np.arange(6) - 1.5, None, 1e-9),
}
VALUATIONS = {
    "dvalue": cv.DValue,
    "groups": lambda: GroupValue([("a", "c"), ("b",)]),
    "groups of a size": lambda: GroupValue(size=2),
    "substitution": Substitution,
    "synergy": lambda: Synergy(("a", "d"), ("b", "c")),
}


@pytest.mark.parametrize("name", GAMES)
def test_built_in_games(name):
    check_game(GAMES[name]())


@pytest.mark.parametrize("name", PRIORS)
def test_built_in_priors(name):
    check_prior(PRIORS[name](), PLAYERS)


@pytest.mark.parametrize("name", VALUATIONS)
def test_built_in_valuations(name):
    check_valuation(VALUATIONS[name](), PLAYERS)


def altered(base, **members):
    return type("Altered", (base,), members)


def solved(question, **changes):
    return cv.plan(table(), replace(question, **changes))


@pytest.mark.parametrize(
    ("members", "fault"),
    [
        ({"evaluate": lambda _, c: c.sum(axis=1)}, "evaluate must be an array of shape"),
        ({"evaluate": lambda _, c: np.full((len(c), 2), np.nan)}, "finite"),
        ({"evaluate": lambda _, c: WORTHS[np.arange(len(c)) % 32]}, "another batch"),
        ({"evaluate": lambda _, c: np.logical_not(c, out=c)[:, :2]}, "must not change"),
        ({"marginals": lambda _, c: -table().marginals(c)}, "marginals disagrees"),
        ({"blocks": lambda *_: cv.Blocks(np.arange(5)[::-1], [WORTHS])}, "blocks disagrees"),
        ({"blocks": lambda *_: cv.Blocks(np.arange(5), [WORTHS[:16]])}, "blocks must be"),
        ({"blocks": lambda *_: cv.Blocks(np.arange(5), [WORTHS], [-99], lambda _: [WORTHS])}, "its ceiling"),
        ({"blocks": lambda *_: cv.Blocks(np.arange(5), [WORTHS], [999], lambda _: [-WORTHS])}, "pick"),
        ({"own_orderings": True, "ordering_profile": lambda *_: np.ones((5, 5, 2))}, "ordering_profile"),
        ({"solve": lambda _, q: solved(q, prior=priors.Shapley())}, "solve, for DValue under Banzhaf"),
        ({"solve": lambda _, q: solved(q, valuation=cv.DValue())}, "lacks the column"),
    ],
)
def test_a_broken_game_is_caught(members, fault):
    with pytest.raises(AssertionError, match=fault):
        check_game(altered(cv.TableGame, **members)(WORTHS, PLAYERS, ["profit", "sales"]))


@pytest.mark.parametrize(
    ("members", "fault"),
    [
        ({"log_sizes": lambda _, n: np.zeros(n + 1)}, "sum to one, not 6"),
        ({"log_weight": lambda _, c, p: np.zeros((len(c), 1))}, "log_weight must be an array"),
        ({"log_weight": priors.Shapley().log_weight}, "log_sizes disagrees"),
        ({"log_odds": lambda _, c, p: np.ones(c.shape)}, "log_odds disagrees"),
        ({"support": lambda *_: np.eye(5, dtype=bool)}, "support must list"),
        ({"draw": lambda _, k, p, rng: rng.random((k, 5)) < 0.53}, "by player"),
        ({"draw": priors.Shapley().draw}, "by size"),
        ({"draw": lambda _, k, p, rng: rng.integers(2, size=(k, 5))}, "booleans"),
        ({"draw": lambda _, k, p, rng: np.random.default_rng().random((k, 5)) < 0.5}, "generator"),
    ],
)
def test_a_broken_prior_is_caught(members, fault):
    with pytest.raises(AssertionError, match=fault):
        check_prior(altered(priors.Banzhaf, **members)())


@pytest.mark.parametrize(
    ("contrasts", "fault"),
    [
        ({}, "at least one"),
        ({"a": cv.Contrast((cv.Term(1),))}, "Each key"),
        ({("a", "value"): cv.Term(1)}, "Contrast of Terms"),
        ({("a", "value"): cv.Contrast((cv.Term(np.nan),))}, "finite signs"),
        ({("a", "value"): cv.Contrast((cv.Term(1, add=("z",)),))}, "name players"),
        ({("a", "value"): cv.Contrast((cv.Term(1, add="ab"),))}, "name players"),
        ({("a", "value"): cv.Contrast((cv.Term(1),), ("a",), ("a",))}, "both in and out"),
    ],
)
def test_a_broken_valuation_is_caught(contrasts, fault):
    with pytest.raises(AssertionError, match=fault):
        check_valuation(altered(cv.Valuation, contrasts=lambda *_: contrasts)(), PLAYERS)


def test_a_game_too_large_to_list_is_refused():
    with pytest.raises(cv.CoalvalError, match="at most 16 players"):
        check_game(cv.FunctionGame(len, 40))
