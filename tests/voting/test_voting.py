"""Voting power against its definitions, and against published figures."""

import math
from fractions import Fraction
from itertools import permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import coalval as cv
from coalval_coalition import coalition
from coalval_voting import VotingGame, division, exact, halves, voting
from definitions import beta_chances, binomial_chances, gain_and_loss, shapley_chances, subsets

N = 8
RATES = np.append(np.linspace(0.1, 0.9, N - 2), [0, 1])
PRIORS = {
    "shapley": shapley_chances(range(N)),
    "shapley:0.0005": shapley_chances(range(N), 0.0005),
    "banzhaf": binomial_chances(range(N), 0.5),
    "binomial:0.8": binomial_chances(range(N), 0.8),
    "binomial:1": binomial_chances(range(N), 1),
    "beta:0.5,0.5": beta_chances(range(N), 0.5, 0.5),
    "beta:1,4": beta_chances(range(N), 1, 4),
    cv.priors.Independent(RATES): {
        s: np.prod([p if i in s else 1 - p for i, p in enumerate(RATES)]) for s in subsets(range(N))
    },
}


def random_body(seed):
    """A game, and its rule written out."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.integers(0, 12, N) + (np.arange(N) == 0), "b": rng.integers(1, 99, N)})
    quotas = {"a": int(rng.integers(1, table["a"].sum() + 1))}
    quotas |= [{}, {}, {"members": 4}, {"b": int(table["b"].sum() * 0.6)}][seed % 4]
    blocking, veto = [None, None, 3][seed % 3], [[], [], [], [2], [1, 6]][seed % 5]
    table["members"] = 1

    def passes(s):
        met = all(table[name].to_numpy()[list(s)].sum() >= quota for name, quota in quotas.items())
        return set(veto) <= s and (met or N - len(s) < (blocking or 0))

    return VotingGame(table, quotas, blocking_minority=blocking, veto=veto), {
        s: 1 * passes(s) for s in subsets(range(N))
    }


@pytest.mark.parametrize("halving", [True, False])
@pytest.mark.parametrize("seed", range(20))
def test_every_exact_method(seed, halving, monkeypatch):
    monkeypatch.setattr(halves, "MOST_MEMBERS", 40 * halving)
    game, v = random_body(seed)
    for prior, chances in PRIORS.items():
        found = voting(game, prior=prior)
        assert found.exact and not found.result.evaluations
        assert_allclose(found.figures[["gain", "loss"]].T, gain_and_loss(v, chances, range(N)), atol=1e-13)
        assert found.passes == pytest.approx(sum(p * v[s] for s, p in chances.items()), abs=1e-13)
    assert_allclose(
        cv.value(game).expected_unbiased, cv.value(cv.TableGame(v, N)).expected_unbiased, atol=1e-13
    )


@pytest.mark.parametrize(
    "prior", [cv.priors.Shapley(), cv.priors.BetaBinomial(0.3, 7), cv.priors.BetaBinomial(40, 9)]
)
@pytest.mark.parametrize("n", [1, 30, 190, 1000])
def test_the_quadrature_stands_in_for_the_prior(prior, n):
    rates, chances = division.rates(prior, n)
    t = np.arange(n + 1)[:, None]
    sizes = (
        np.exp(cv.coalitions.log_binomials(n)[:, None] + t * np.log(rates) + (n - t) * np.log1p(-rates))
        @ chances
    )
    assert np.abs(sizes - np.exp(prior.log_sizes(n))).sum() < 2e-10


@pytest.mark.parametrize(
    ("weights", "quota"),
    [([0.7, 0.1, 0.2], 0.8), ([3, 1, 2], 4), ([0.007, 0.001, 0.002], "80%"), ([7e20, 1e20, 2e20], "4/5")],
)
def test_decimals_are_taken_as_written(weights, quota):
    assert_allclose(voting(weights, quota).value, [2 / 3, 1 / 6, 1 / 6])


def test_many_equal_voters():
    assert_allclose(voting([1] * 501).value, 1 / 501, rtol=1e-9)
    assert_allclose(voting([1] * 3001, prior="banzhaf").value, math.comb(3000, 1500) / 2**3000, rtol=1e-9)
    for prior in ("banzhaf", "binomial:0.2", "binomial:0.99"):
        assert_allclose(voting([1] * 200, "90%", prior=prior).share, 1 / 200, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("electoral_college", {"quota": 270}),
        ("eu_council", {"quota": {"members": 15, "weight": "65%"}, "blocking_minority": 4}),
        ("imf", {"quota": 2519966}),
    ],
)
def test_real_bodies(name, rule, reference):
    table = pd.read_csv(reference(f"voting/{name}.csv"))
    for prior in ("shapley", "banzhaf"):
        assert_allclose(
            voting(table, prior=prior, **rule).value, table[f"expected_{prior}"], atol=1e-10, rtol=0
        )


def test_the_security_council():
    def council(**options):
        return voting("examples/security_council.csv", 9, veto="permanent", **options)

    assert council().value["France"] == pytest.approx(421 / 2145, abs=1e-13)
    assert council(abstention=True).value["France"] == pytest.approx(118525786 / 725416965, abs=1e-13)
    assert council(abstention=True, prior="banzhaf").share["France"] == pytest.approx(0.100945, abs=1e-6)


@pytest.fixture(autouse=True)
def _in_the_checkout(cli):
    """The examples' paths are relative to it."""


@pytest.mark.parametrize(
    ("prior", "counts"),
    [("shapley", (35, 23, 7, 7)), ("banzhaf", (21, 17, 5, 5)), ("binomial:1", (7, 3, 1, 1))],
)
def test_known_ternary_indices(prior, counts):
    assert_allclose(voting([4, 3, 2, 1], 7, fail_below=4, prior=prior).value, np.divide(counts, sum(counts)))


def pivots(outcome, votes, ballots):
    """Each member's chance of being the first after whom the outcome is fixed."""
    n = len(next(iter(votes)))
    found = np.zeros(n)
    for (cast, chance), order in product(votes.items(), permutations(range(n))):
        for k in range(1, n + 1):
            choices = ([cast[i]] if i in order[:k] else ballots for i in range(n))
            if len({outcome(each) for each in product(*choices)}) == 1:
                found[order[k - 1]] += chance / math.factorial(n)
                break
    return found


@pytest.mark.parametrize("seed", range(4))
def test_ternary_outcomes_by_definition(seed):
    weights = np.random.default_rng(seed).integers(1, 9, 4)
    quota, floor = int(weights.sum() * 0.7), int(weights.sum() * 0.15 * seed)
    votes = {tuple(int(i in s) for i in range(4)): p for s, p in beta_chances(range(4), 2, 1).items()}
    expected = pivots(
        lambda b: 2 if weights @ b >= quota and b[0] else int(weights @ b >= floor), votes, (0, 1)
    )
    options = {"fail_below": floor, "prior": "beta:2,1", "veto": [0]}
    assert_allclose(voting(weights, quota, **options).value, expected, atol=1e-13)
    drawn = voting(weights, quota, method="sample", **options)
    assert (abs(drawn.value - expected) <= 4 * drawn.stderr + 1e-12).all()
    assert drawn.outcomes["chance"].sum() == pytest.approx(1)


@pytest.mark.parametrize("quota", [None, "2/3", 6])
def test_abstention_by_definition(quota):
    weights, votes = np.array([5, 3, 2, 2]), dict.fromkeys(product((-1, 0, 1), repeat=4), 1 / 81)

    def passes(ballots):
        yes, no = (
            sum(w for w, b in zip(weights.tolist(), ballots, strict=True) if b == side) for side in (1, -1)
        )
        return {None: yes > no, "2/3": yes > 0 and Fraction(yes, yes + no) >= Fraction(2, 3), 6: yes >= 6}[
            quota
        ]

    swings = [
        sum(passes((*b[:i], 1, *b[i + 1 :])) - passes((*b[:i], -1, *b[i + 1 :])) for b in votes) / 81
        for i in range(4)
    ]
    for prior, expected in (("shapley", pivots(passes, votes, (-1, 1))), ("banzhaf", swings)):
        found, drawn = (
            voting(weights, quota, abstention=True, prior=prior, method=m) for m in ("auto", "sample")
        )
        assert_allclose(found.value, expected, atol=1e-13)
        assert found.passes == pytest.approx(np.mean([passes(b) for b in votes]))
        assert not drawn.exact and (abs(drawn.value - expected) <= 4 * drawn.stderr + 1e-12).all()


def test_estimates_cover():
    covered = []
    for seed in range(40):
        game = random_body(seed)[0]
        found, truth = cv.value(game, method="sample", budget=1600, seed=seed), cv.value(game)
        covered.append(abs(found.value - truth.value) <= 1.96 * found.stderr + 1e-12)
    assert 0.92 <= np.mean(covered) <= 0.99


def test_a_share_register_is_estimated():
    weights = np.random.default_rng(0).lognormal(10, 2, 3000).round()
    found = voting(weights, tol=0.05)
    assert not found.exact and "Estimated" in repr(found) and found.value.sum() == pytest.approx(1)
    with pytest.raises(cv.CoalvalError, match="too many"):
        voting(weights, method="exact")


def test_several_large_weights_are_enumerated(monkeypatch):
    game, v = random_body(3)
    monkeypatch.setattr(exact, "tally", lambda *given: None)
    assert_allclose(cv.value(game).gain, gain_and_loss(v, PRIORS["shapley"], range(N))[0], atol=1e-13)


def test_a_party_that_everyone_refuses_has_no_power(cli, tmp_path):
    (tmp_path / "seats.csv").write_text("Party;Seats\nleft;30\nright;35\nfar;25\n007;10\n")
    (tmp_path / "refusals.csv").write_text("a,b\nFar,left\nfar,right\nfar,007\n")
    command = ["voting", tmp_path / "seats.csv", "--name", "party", "--weight", "seats"]
    command += ["--conflicts", tmp_path / "refusals.csv"]
    assert "No power: far, 007" in cli(*command, "--plot", tmp_path / "power.png").out
    assert cli(*command, "--moves", "all", "--format", "csv").frame["value"][2] > 0
    apart = cv.priors.Constrained("banzhaf", conflicts=nx.Graph([(0, 2)]), moves="feasible")
    assert_allclose(voting([1, 1, 1], prior=apart).value, [1 / 3, 2 / 3, 1 / 3])


def test_a_bloc():
    assert coalition(VotingGame({"a": 2, "b": 2, "c": 3}), ["a+b"]).value["a+b"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("rows", "quota", "cause"),
    [
        ("a,1\nb,-2", "1", "weight of b is -2"),
        ("a,1\nA ,2", "1", "listed again"),
        ("a,1\nb,2", "4", "never be reached"),
        ("a,1\nb,2", ">100%", "never be reached"),
        ("a,1\nb,2", "0", "no votes at all"),
        ("a,10\nb,20", "0.6", "write 60%"),
        ("a,1\nb,2", "most", "Cannot read the quota"),
        ("a,1\nb,", "1", "line 3"),
    ],
)
def test_bad_input(rows, quota, cause, cli):
    ran = cli("voting", "-", "--quota", quota, stdin=f"name,weight\n{rows}\n")
    assert ran.status == 2 and cause in ran.err
