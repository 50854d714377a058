"""Groups, substitution and synergy against their definitions."""

from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import coalval as cv
from coalval_coalition import coalition
from coalval_substitution import substitution
from coalval_synergy import synergy
from definitions import binomial_chances, random_worths, shapley_chances, shapley_value, subsets

N, RATES = 6, np.linspace(0.2, 0.9, 6)
V = random_worths(N, 1)
APART = {s: p for s, p in shapley_chances(range(N)).items() if not {0, 1} <= s}
PRIORS = [
    ("shapley", shapley_chances(range(N))),
    ("binomial:0.3", binomial_chances(range(N), 0.3)),
    ("sizes:2-2", {s: 1 / 15 for s in V if len(s) == 2}),
    (
        cv.priors.Independent(RATES),
        {s: np.prod([p if i in s else 1 - p for i, p in enumerate(RATES)]) for s in V},
    ),
    (cv.priors.Constrained("shapley", conflicts=nx.path_graph(2)), APART),
]
GAMES = [cv.TableGame(V, N), cv.FunctionGame(lambda s: {"v": V[s], "twice": 2 * V[s]}, N)]


def mean(function, chances, given=lambda s: True):
    return np.average([function(s) for s in chances], weights=[p * given(s) for s, p in chances.items()])


def first(result):
    return result[result.criteria[0]]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("prior", "chances"), PRIORS)
def test_groups(game, prior, chances):
    found = first(coalition(game, size=3, prior=prior))
    for z in map(frozenset, combinations(range(N), 3)):
        label = "+".join(map(str, sorted(z)))
        assert found.gain[label] == pytest.approx(mean(lambda s, z=z: V[s] - V[s - z], chances))
        assert found.value[label] == pytest.approx(mean(lambda s, z=z: V[s | z] - V[s - z], chances))
    assert found.to_frame()["value"].is_monotonic_decreasing


def test_a_group_is_worth_its_shapley_value_as_one_player():
    merged = {s: V[s | {5} if 4 in s else s] for s in subsets(range(5))}
    assert coalition(GAMES[0], {"pair": [4, 5]}).value["pair"] == pytest.approx(
        shapley_value(merged, range(5))[4]
    )


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("prior", "chances"), PRIORS)
def test_substitution(game, prior, chances):
    found = first(substitution(game, prior))
    for i, j in permutations(range(N), 2):
        a, b = {i}, {j}
        swap = mean(
            lambda s, a=a, b=b: V[s - a | b] - V[s], chances, lambda s, a=a, b=b: a <= s and not b <= s
        )
        both = mean(lambda s, a=a, b=b: V[s | a | b] - V[s - b | a] - V[s - a | b] + V[s - a - b], chances)
        assert_allclose([found.value[i, j], found.interaction[i, j]], [swap, both], atol=1e-12)


@pytest.mark.parametrize("prior", ["shapley", cv.priors.Independent(np.linspace(0.1, 0.9, 18))])
def test_pairs_across_blocks(prior):
    rng = np.random.default_rng(0)
    members, links = cv.coalitions.from_index(np.arange(1 << 18), 18), np.triu(rng.normal(size=(18, 18)), 1)
    found = substitution(cv.TableGame(1e6 + (members @ links * members).sum(axis=1)), prior)
    assert_allclose(found.interaction, (links + links.T)[~np.eye(18, dtype=bool)], atol=1e-8)


@pytest.mark.parametrize("game", GAMES)
def test_synergy(game):
    left, right = frozenset({0, 3}), frozenset({1, 2, 5})
    one, other = shapley_chances(left), binomial_chances(right, 0.8)
    chances = {x | y: p * q for x, p in one.items() for y, q in other.items()}
    u = {s: V[s] - V[s & left] - V[s & right] + V[frozenset()] for s in V}
    found = first(synergy(game, left, right, right_prior="binomial:0.8"))
    expected = [mean(u.get, chances)] + [
        mean(lambda s, i=i: u[s | {i}] - u[s - {i}], chances) for i in (0, 3, 1, 2, 5)
    ]
    assert found.value.index[0] == "total" and found.evaluations == 32
    assert_allclose(found.value, expected)
    apart = cv.priors.Constrained("shapley", conflicts=nx.path_graph(2))
    found = first(synergy(game, left, right, prior=apart, right_prior="binomial:0.8"))
    assert found.value["total"] == pytest.approx(mean(u.get, chances, lambda s: not {0, 1} <= s))


@pytest.mark.parametrize(
    "ask",
    [
        lambda game, **options: coalition(game, size=2, **options),
        lambda game, **options: substitution(game, among=range(6), **options),
        lambda game, **options: synergy(game, range(7), range(7, 13), **options),
    ],
)
def test_estimates_cover(ask):
    game = cv.FunctionGame(lambda c: np.sin(c @ np.linspace(0.1, 0.6, 13)), 13, vectorized=True)
    exact, estimates = (
        ask(game).value,
        [ask(game, budget=4000, method="sample", seed=seed) for seed in range(100)],
    )
    assert all(each.evaluations <= 4000 and not each.exact for each in estimates)
    assert 0.91 <= np.mean([(each.value - exact).abs() <= 1.96 * each.stderr for each in estimates]) <= 0.99


def test_commands(cli, tmp_path):
    frame = cli("substitution", "examples/firm.csv", "--format", "csv", "--plot", tmp_path / "map.png").frame
    assert {"player", "other", "value", "interaction"} <= set(frame) and len(frame) == 12
    frame = cli("coalition", "examples/firm.csv", "--group", "Ann, bob", "--format", "csv").frame
    assert frame["value"].tolist() == pytest.approx([20])
    for bad, cause in [
        (("coalition",), "--size"),
        (("coalition", "--size", 9), "from 1 to 4"),
        (("coalition", "--group", "an"), "Did you mean 'ann'"),
        (("synergy", "--left", "ann", "--right", "ann,bob"), "one side only"),
    ]:
        ran = cli(bad[0], "examples/firm.csv", *bad[1:])
        assert ran.status == 2 and cause in ran.err
