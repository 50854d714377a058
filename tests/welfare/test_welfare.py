import numpy as np
import pytest
from scipy.optimize import linprog

import coalval as cv
from coalval_welfare import welfare


def by_size(v, n):
    """Each player's gain and loss, and the worth, averaged over the coalitions of each size."""
    index = np.arange(1 << n)
    sizes = np.array([bin(s).count("1") for s in index])
    mean = np.array([(sizes == t) / (sizes == t).sum() for t in range(n + 1)])
    gain = np.array([v - v[index & ~(1 << i)] for i in range(n)]).T
    loss = np.array([v[index | 1 << i] - v for i in range(n)]).T
    return mean @ gain, mean @ loss, mean @ v


@pytest.mark.parametrize("rate", [None, 0.55])
@pytest.mark.parametrize("rule", ["max", "expected"])
@pytest.mark.parametrize("prior", ["shapley", "binomial:0.2", "sizes:1-4"])
def test_definition(prior, rule, rate):
    n, rng, solved = 5, np.random.default_rng(0), 0
    given = np.exp(cv.as_prior(prior).log_sizes(n))
    for _ in range(15):
        v = rng.normal(size=32) + rng.normal(1, 2, n + 1)[cv.coalitions.index_sizes(n)]
        gain, loss, worth = by_size(v, n)
        deficit = (gain + loss).sum(axis=1) - (v.max() if rule == "max" else worth)
        rows = np.array([np.ones(n + 1), deficit] + ([] if rate is None else [np.arange(n + 1) / n - rate]))
        sums = np.eye(len(rows))[0]
        if linprog(deficit, A_eq=rows, b_eq=sums, bounds=[(0, int(q > 0)) for q in given]).status:
            with pytest.raises(cv.CoalvalError, match="ranges from"):
                welfare(cv.TableGame(v, n), prior, rule=rule, employment=rate)
            continue
        found = welfare(cv.TableGame(v, n), prior, rule=rule, employment=rate)
        p, kept, solved = found.sizes()["balanced"].to_numpy(), given > 0, solved + 1
        assert rows @ p == pytest.approx(sums, abs=1e-9) and not p[~kept].any()
        # The Lagrange condition for least relative entropy.
        logs = found.prior.log_sizes(n)[kept] - np.log(given[kept])
        assert rows.T[kept] @ np.linalg.lstsq(rows.T[kept], logs, rcond=None)[0] == pytest.approx(
            logs, abs=1e-7
        )
        assert found.pay.to_numpy() == pytest.approx(p @ gain)
        assert found.benefit.to_numpy() == pytest.approx(p @ loss)
    assert solved


def test_additive_game():
    game = cv.FunctionGame(len, 4)
    found = welfare(game, "banzhaf")
    assert found.prior.case == "any" and found.prior.probabilities * 16 == pytest.approx([1, 4, 6, 4, 1])
    assert welfare(game, "banzhaf", employment=0.9).prior.probabilities[4] == pytest.approx(0.9**4)
    assert welfare(game, rule="expected").prior.probabilities == pytest.approx([0, 0, 0, 0, 1])
    assert welfare(game, employment=0).benefit.tolist() == pytest.approx([1] * 4)
    with pytest.raises(cv.CoalvalError, match="from 1 to 3, and it must be 0"):
        welfare(game, "sizes:1-3", rule="expected")


def test_boundary_at_a_rate():
    # Majority of three pays out 0, 2, 2, 0 by size.
    game = cv.FunctionGame(lambda s: len(s) >= 2, 3)
    assert welfare(game, maximum=2, employment=0.6).prior.probabilities == pytest.approx([0, 0.2, 0.8, 0])
    assert welfare(game, maximum=0, employment=0.6).prior.probabilities == pytest.approx([0.4, 0, 0, 0.6])


@pytest.mark.parametrize(
    "options",
    [{"rule": "x"}, {"employment": 95}, {"employment": np.nan}, {"criterion": "x"}, {"maximum": np.inf}],
)
def test_bad_input(options):
    with pytest.raises(cv.CoalvalError):
        welfare(cv.FunctionGame(len, 3), **options)


def test_criteria_have_their_own_priors():
    found = welfare(cv.FunctionGame(lambda s: {"a": len(s) ** 2, "b": len(s) ** 0.5}, 4), "binomial:0.7")
    assert found.to_frame().groupby("criterion")["value"].sum().tolist() == pytest.approx([16, 2])
    assert found["a"].employment == pytest.approx(0.5) and found["b"].employment != pytest.approx(0.5)
    assert len(found.plot().axes) == 4


@pytest.mark.parametrize(("rule", "rate"), [("max", None), ("expected", 0.6)])
def test_errors_cover(rule, rate):
    skills = np.random.default_rng(1).uniform(0.3, 1.7, 13)
    game = cv.FunctionGame(
        lambda s: (x := s @ skills) ** 2 / (30 + x**2) + 0.01 * np.sin(9 * x), 13, vectorized=True
    )
    truth, scores = welfare(game, "beta:2,1", rule=rule, employment=rate).to_frame(), []
    for seed in range(10):
        found = welfare(game, "beta:2,1", rule=rule, employment=rate, budget=1500, seed=seed)
        frame = found.to_frame()
        assert not found.exact and found.result.evaluations <= 1500 and "±" in repr(found)
        scores += [(frame[name] - truth[name]) / frame[f"{name}_stderr"] for name in ("pay", "benefit")]
    print("cover", np.mean(np.abs(scores) < 1.96), np.std(scores))
    assert np.mean(np.abs(scores) < 1.96) > 0.85 and np.std(scores) > 0.5
