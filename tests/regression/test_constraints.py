"""Constraints in importance and select."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import coalval as cv
from coalval.priors import Constrained
from coalval_regression import importance, select
from definitions import gain_and_loss, r2_worths, shapley_chances

HIERARCHY = nx.DiGraph([("ab", "a"), ("ab", "b")])


def data(noise, rows=300):
    """y depends on the product ab, on c (of which d is a near-copy), and on the difference of e and f."""
    rng = np.random.default_rng(noise)
    frame = pd.DataFrame(
        rng.normal(size=(rows, 5 + noise)), columns=[*"abcef", *(f"x{k}" for k in range(noise))]
    )
    frame["ab"], frame["d"] = frame["a"] * frame["b"], frame["c"] + 0.3 * rng.normal(size=rows)
    return frame.assign(y=frame["ab"] + frame["c"] + frame["e"] - frame["f"] + rng.normal(size=rows))


def test_importance_matches_the_definition():
    frame, names = data(0), ["a", "b", "ab", "c"]
    chances = {s: p for s, p in shapley_chances(names).items() if "ab" not in s or {"a", "b"} <= s}
    gain, loss = gain_and_loss(r2_worths(frame, "y", names), chances, names)
    result = importance(frame, "y", features=names, prior=Constrained("shapley", requires=HIERARCHY))
    assert result.value.tolist() == pytest.approx((gain + loss) / sum(chances.values()))


@pytest.mark.parametrize("rule", ["evidence", "share", "iterate"])
@pytest.mark.parametrize("noise", [2, 40])
def test_the_selection_is_allowed(rule, noise):
    requires = nx.DiGraph([*HIERARCHY.edges, ("e", "f"), ("f", "e")])
    prior = Constrained(None, requires=requires, conflicts=nx.Graph([("c", "d")]))
    assert set(select(data(noise), "y", rule=rule, prior=prior, budget=20_000).selected) == {*"abcef", "ab"}


@pytest.mark.parametrize("noise", [2, 30])
def test_connected_selection_takes_a_bridge(noise):
    frame = data(noise)
    graph = nx.Graph([("ab", "c"), ("c", "x0"), ("x0", "e"), ("e", "f")])
    graph.add_edges_from(("f", name) for name in frame.columns.drop(["y", *graph]))
    found = select(frame, "y", prior=Constrained(None, connected=graph, moves="feasible"), budget=20_000)
    assert set(found.selected) == {"ab", "c", "x0", "e", "f"}


def test_posterior_routes_agree_with_the_definition():
    n, rng = 9, np.random.default_rng(0)
    effects = rng.normal(size=n) + 4 * (np.arange(n) < 2)
    game = cv.FunctionGame(lambda rows: rows @ effects, n, vectorized=True)
    prior = Constrained(
        "banzhaf", conflicts=nx.Graph([(0, 1)]), requires=nx.DiGraph([(2, 3), (3, 2), (4, 5)])
    )
    rows = cv.coalitions.from_index(np.arange(1 << n), n)

    def allowed(r):
        return ~(r[:, 0] & r[:, 1]) & (r[:, 2] == r[:, 3]) & (r[:, 4] <= r[:, 5])

    weights = np.exp(rows @ effects) * allowed(rows)
    weights /= weights.sum()
    evidence = [effects[i] * weights @ allowed(rows ^ (np.arange(n) == i)) for i in range(n)]
    exact, sampled = (cv.posterior(game, prior, cv.Run(method)) for method in ("auto", "sample"))
    assert exact.evidence == pytest.approx(evidence)
    assert exact.inclusion == pytest.approx(weights @ rows)
    assert sampled.inclusion == pytest.approx(weights @ rows, abs=0.06)
    assert (abs(sampled.evidence - evidence) <= 4 * sampled.stderr + 1e-9).all()


@pytest.mark.parametrize("moves", ["all", "feasible"])
def test_owen_values_sum_to_the_group(moves):
    prior = Constrained("shapley", requires=nx.DiGraph([("g", "a"), ("ab", "g")]), moves=moves)
    result = importance(data(0), "y", groups={"g": ["c", "d", "e"]}, prior=prior)
    assert math.isclose(result.owen["value"].sum(), result.value["g"])


def test_command_line(cli, tmp_path):
    data(2).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "needs.csv").write_text("term,needs\na:b,a\na:b,b\n")
    options = ["--formula", "y ~ a*b + c + x0", "--requires", tmp_path / "needs.csv", "--format", "csv"]
    ran = cli("select", tmp_path / "data.csv", *options)
    assert set(ran.frame.query("selected")["player"]) == {"a", "b", "a:b", "c"}
    assert "Constrained(BetaBinomial(1, 5))" in ran.err
    assert "moves: all" in ran.err
