"""Section 6.1, against brute force from the definitions."""

import json
import math
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import coalval as cv
from coalval.constraints import conditioned, diagram
from coalval.priors import Banzhaf, Constrained, Explicit, Independent, Mixture, Shapley, SizeRange
from definitions import beta_chances, random_worths, shapley_chances, shapley_value, subsets

MAJORITY = cv.FunctionGame(lambda s: len(s) >= 2, ["a", "b", "c"])


def is_allowed(s, conflicts=None, requires=None, connected=None):
    return not (
        (conflicts is not None and any(a in s and b in s for a, b in conflicts.edges))
        or (requires is not None and any(a in s and b not in s for a, b in requires.edges))
        or (connected is not None and s and not nx.is_connected(connected.subgraph(s)))
    )


def random_graphs(n, seed):
    made = {
        "conflicts": nx.gnm_random_graph(n, 2, seed),
        "requires": nx.gnm_random_graph(n, 2 + seed % 3, seed + 99, directed=True),
        "connected": nx.gnm_random_graph(n, n + seed % 5, seed + 999),
    }
    return {role: graph for bit, (role, graph) in enumerate(made.items()) if (seed % 7 + 1) >> bit & 1}


def given(chances, graphs):
    kept = {s: p for s, p in chances.items() if p > 0 and is_allowed(s, **graphs)}
    return {s: p / sum(kept.values()) for s, p in kept.items()}


def expected(v, chances, graphs, moves, contrast):
    def end(s, term):
        moved = s - set(term.drop) | set(term.add)
        return moved if moves == "all" or is_allowed(moved, **graphs) else s

    held = {
        s: p for s, p in chances.items() if set(contrast.given_in) <= s and not s & set(contrast.given_out)
    }
    total = sum(p * t.sign * v[end(s, t)] for s, p in held.items() for t in contrast.terms)
    return total / sum(held.values()) if held else np.nan


class Swaps(cv.Valuation):
    def contrasts(self, players):
        table = {}
        for i, j in zip(players, players[1:], strict=False):
            table[i, "value"] = cv.Contrast((cv.Term(1, (j,), (i,)), cv.Term(-1)), (i,), (j,))
            table[i, "pair"] = cv.Contrast((cv.Term(2, (i, j)), cv.Term(-1, (), (i, j))))
        return table


class Spied(cv.Game):
    own_marginals = True

    def __init__(self, v, n):
        super().__init__(n)
        self.v, self.seen = v, []

    def evaluate(self, coalitions):
        sets = [frozenset(np.flatnonzero(row).tolist()) for row in coalitions]
        self.seen += sets
        return np.array([[self.v[s]] for s in sets])


class Clannish(cv.Prior):
    """Nearly everybody or nearly nobody is in, and the first player prefers to be."""

    def log_weight(self, coalitions, players):
        return 3 * (2 * coalitions.mean(axis=1) - 1) ** 2 * math.sqrt(len(players)) + coalitions[:, 0]


@pytest.fixture
def unlisted(monkeypatch):
    """Make small problems take the routes of large ones."""
    monkeypatch.setattr(conditioned, "_FEW", 64)
    monkeypatch.setattr(conditioned, "_FEW_MOVES", 0)


@pytest.mark.parametrize(
    ("base", "moves", "value"),
    [
        ("banzhaf", "all", [1 / 2, 2 / 3, 1 / 2]),
        ("banzhaf", "feasible", [1 / 3, 2 / 3, 1 / 3]),
        ("shapley", "all", [3 / 8, 1 / 2, 3 / 8]),
        ("shapley", "feasible", [1 / 4, 1 / 2, 1 / 4]),
    ],
)
def test_majority_of_three(base, moves, value):
    result = cv.value(MAJORITY, Constrained(base, conflicts=nx.Graph([("a", "c")]), moves=moves))
    assert result.value.tolist() == pytest.approx(value)
    assert f"moves: {moves}" in " ".join(result.notes)


@pytest.mark.parametrize("route", ["listed", "streamed", "table"])
@pytest.mark.parametrize("moves", ["all", "feasible"])
@pytest.mark.parametrize("seed", range(7))
def test_exact_contrasts(seed, moves, route, request, monkeypatch):
    n = 6
    v, graphs = random_worths(n, seed), random_graphs(n, seed)
    if route != "listed":
        request.getfixturevalue("unlisted")
        monkeypatch.setattr("coalval.engines.exact.BLOCK", 8)
        monkeypatch.setattr("coalval.games.table.BLOCK", 8)
    chances = given(beta_chances(range(n), 2, 3), graphs)
    for valuation in (cv.DValue(), Swaps()):
        game = cv.TableGame(v, n) if route == "table" else Spied(v, n)
        result = cv.value(game, Constrained("beta:2,3", **graphs, moves=moves), valuation=valuation)
        for (row, column), contrast in valuation.contrasts(game.players).items():
            truth = expected(v, chances, graphs, moves, contrast)
            assert result.column(column)[row] == pytest.approx(truth, nan_ok=True, abs=1e-10)
        if route != "table" and moves == "feasible":
            assert all(is_allowed(s, **graphs) for s in game.seen)
            assert len(set(game.seen)) == len(game.seen) == result.evaluations


@pytest.mark.parametrize("method", ["sample", "orderings"])
@pytest.mark.parametrize("moves", ["all", "feasible"])
def test_samplers(method, moves):
    v, graphs = random_worths(7, 1), random_graphs(7, 13)
    prior, game = Constrained("shapley", **graphs, moves=moves), Spied(v, 7)
    result, exact = cv.value(game, prior, method=method, budget=20_000), cv.value(cv.TableGame(v, 7), prior)
    for name in ("gain", "loss"):
        assert (abs(result.column(name) - exact.column(name)) <= 4 * result.error(name) + 1e-12).all()
    assert moves == "all" or all(is_allowed(s, **graphs) for s in game.seen)


def bases(n):
    everyone, rates = subsets(range(n)), np.array([1, 0.2, 0.7, 0.5, 0.4, 0.9, 0.3])
    alone = {s: np.prod([p if i in s else 1 - p for i, p in enumerate(rates)]) for s in everyone}
    even = shapley_chances(range(n))
    rows = np.array([[i in s for i in range(n)] for s in everyone])
    return [
        (Shapley(), even),
        (SizeRange(2, 3), {s: (2 <= len(s) <= 3) / math.comb(n, len(s)) for s in everyone}),
        (Independent(rates), alone),
        (Mixture([(1, Shapley()), (2, Independent(rates))]), {s: even[s] + 2 * alone[s] for s in everyone}),
        (Clannish(), dict(zip(everyone, np.exp(Clannish().log_weight(rows, range(n))), strict=True))),
    ]


@pytest.mark.parametrize("route", ["diagram", "chains"])
@pytest.mark.parametrize("seed", range(3, 10))
def test_draws_follow_the_conditioned_prior(seed, route, unlisted, monkeypatch):
    n, count, graphs = 7, 4000, random_graphs(7, seed)
    if route == "chains":
        monkeypatch.setattr(diagram, "_MOST_NODES", 0)
    base, chances = bases(n)[seed % 5]
    prior, truth, players = Constrained(base, **graphs), given(chances, graphs), tuple(range(n))
    if not truth:
        with pytest.raises(cv.CoalvalError, match="No allowed coalition"):
            prior.draw(count, players, np.random.default_rng(0))
        return
    drawn = [
        frozenset(np.flatnonzero(row).tolist())
        for row in prior.draw(count, players, np.random.default_rng(0))
    ]
    assert set(drawn) <= set(truth)
    for s, p in truth.items():
        assert abs(drawn.count(s) - count * p) < 5 * math.sqrt(count * p) + 3
    rows = cv.coalitions.from_names(truth, players)
    assert np.exp(prior.log_weight(rows, players) - prior.log_total(players)) == pytest.approx(
        [*truth.values()]
    )
    assert prior.log_odds(rows, players) == pytest.approx(cv.Prior.log_odds(prior, rows, players))


def additive(n):
    return cv.FunctionGame(lambda rows: rows.sum(axis=1), n, vectorized=True)


@pytest.mark.parametrize("method", ["auto", "orderings"])
def test_a_long_chain_of_conflicts(method):
    n, ways = 70, [1, 2]  # ways[k] allowed coalitions lie in a chain of k.
    for _ in range(n):
        ways.append(ways[-1] + ways[-2])
    inclusion = np.array([ways[max(i - 1, 0)] * ways[max(n - i - 2, 0)] / ways[n] for i in range(n)])
    prior = Constrained(Banzhaf(), conflicts=nx.path_graph(n), moves="feasible")
    assert prior.log_total(tuple(range(n))) == pytest.approx(math.log(ways[n] / 2**n))
    result = cv.value(additive(n), prior, method=method, budget=30_000)
    assert result.evaluations <= 30_000
    assert (abs(result.value - 2 * inclusion) < 1.96 * result.stderr).mean() > 0.85
    assert result.relative_error < 0.2


def test_few_allowed_coalitions_among_many_players_are_exact():
    n = 80
    ladder = nx.DiGraph((i + 1, i) for i in range(n - 1))
    result = cv.value(additive(n), Constrained(Banzhaf(), requires=ladder, moves="feasible"), budget=n + 1)
    assert result.exact
    assert result.evaluations == n + 1
    assert result.value.to_numpy() == pytest.approx(2 / (n + 1))
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(10, 10))
    pairs = cv.value(additive(100), Constrained(SizeRange(2, 2), connected=grid))
    assert pairs.exact
    assert pairs.gain.tolist() == pytest.approx([grid.degree[i] / 180 for i in range(100)])


def test_a_prior_needs_only_log_weight():
    n = 30
    size = np.arange(n + 1)
    each = np.exp(3 * (2 * size / n - 1) ** 2 * math.sqrt(n)) * [math.comb(n, t) for t in size]
    weights = each * (1 + (math.e - 1) * size / n)
    drawn = Clannish().draw(1000, tuple(range(n)), np.random.default_rng(0)).sum(axis=1)
    assert (
        np.abs(np.bincount(drawn, minlength=n + 1).cumsum() / 1000 - weights.cumsum() / weights.sum()).max()
        < 0.06
    )


def test_default_draws_follow_a_changed_prior():
    class Tilted(cv.Prior):
        def log_weight(self, coalitions, players):
            return self.tilt * coalitions.sum(axis=1)

    prior = Tilted()
    for prior.tilt in (-30, 30):
        assert (prior.draw(20, (0, 1, 2), np.random.default_rng(0)) == (prior.tilt > 0)).all()


def test_a_move_too_rare_to_be_seen_still_has_an_error():
    n = 40  # The hub is in, or can join, in 2 of the 2³⁹ + 1 allowed coalitions.
    result = cv.value(additive(n), Constrained("banzhaf", conflicts=nx.star_graph(n - 1), moves="feasible"))
    assert abs(result.value[0] - 2 / (2**39 + 1)) < result.stderr[0] < 0.05


def test_chains_cross_between_small_and_large_coalitions(monkeypatch):
    monkeypatch.setattr(diagram, "_MOST_NODES", 0)
    monkeypatch.setattr(conditioned, "_FEW_MOVES", 0)
    n = 24  # A ring has n connected coalitions of each size from 1 to n − 1.
    weights = np.array([1, *(n / math.comb(n, t) for t in range(1, n)), 1])
    drawn = Constrained("shapley", connected=nx.cycle_graph(n)).draw(
        1000, tuple(range(n)), np.random.default_rng(0)
    )
    assert np.bincount(drawn.sum(axis=1)) / 1000 == pytest.approx(weights / weights.sum(), abs=0.06)


def test_nested_constraints_are_both_kept():
    v, graphs = random_worths(6, 0), random_graphs(6, 2)
    nested = Constrained(Constrained("banzhaf", conflicts=graphs["conflicts"]), requires=graphs["requires"])
    game = cv.TableGame(v, 6)
    assert cv.value(game, nested).value.tolist() == pytest.approx(
        cv.value(game, Constrained("banzhaf", **graphs)).value
    )


def test_myerson():
    assert cv.value(cv.MyersonGame(MAJORITY, nx.path_graph("abc"))).value.tolist() == pytest.approx(
        [1 / 6, 2 / 3, 1 / 6]
    )
    v, graph = random_worths(7, 3), nx.gnm_random_graph(7, 7, 1)
    empty, game = v[frozenset()], Spied(v, 7)
    summed = {s: sum(v[frozenset(c)] - empty for c in nx.connected_components(graph.subgraph(s))) for s in v}
    assert cv.value(cv.MyersonGame(game, graph)).value.tolist() == pytest.approx(
        shapley_value(summed, range(7))
    )
    assert sorted(map(sorted, game.seen)) == sorted(sorted(s) for s in v if is_allowed(s, connected=graph))


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (
            lambda: Constrained("shapley", conflicts=nx.Graph([("a", "d")])),
            "conflicts graph: Unknown player 'd'",
        ),
        (lambda: Constrained("sizes:3", conflicts=nx.Graph(["ab"])), "No allowed coalition"),
        (lambda: Constrained(Explicit({"a": 1}), requires=nx.DiGraph(["ab"])), "No allowed coalition"),
        (lambda: Constrained("shapley", conflicts=[("a", "b")]), "networkx graph"),
        (lambda: Constrained("shapley", moves="some"), "Unknown reading"),
        (lambda: Mixture([(1, Constrained("shapley", moves="feasible"))]), "Constrain the mixture"),
    ],
)
def test_bad_constraints(prior, message):
    with pytest.raises(cv.CoalvalError, match=message):
        cv.value(MAJORITY, prior())


def test_nothing_is_left_among_many_players():
    with pytest.raises(cv.CoalvalError, match="No allowed coalition"):
        cv.value(additive(70), Constrained(SizeRange(36, 40), conflicts=nx.path_graph(70)))


def test_command_line(cli, tmp_path):
    game, edges = tmp_path / "game.csv", tmp_path / "edges.csv"
    game.write_text("coalition,wins\n007,0\nNA,0\nc,0\n007+NA,1\n007+c,1\nNA+c,1\n007+NA+c,1\n")
    edges.write_text("from;to\n007; C\n")
    ran = cli("value", game, "--conflicts", edges, "--moves", "feasible", "--format", "csv")
    assert ran.frame["value"].tolist() == pytest.approx([1 / 4, 1 / 2, 1 / 4])
    assert "moves: feasible" in ran.err
    assert '"moves": "all"' in json.dumps(
        json.loads(cli("value", game, "--requires", edges, "--format", "json").out)
    )
    edges.write_text("from,to\n007,NA\nNA,c\n")
    myerson = cli("value", game, "--myerson", edges, "--format", "csv")
    assert myerson.frame["value"].tolist() == pytest.approx([1 / 6, 2 / 3, 1 / 6])
    for text, message in {
        "from,to\nc,d\n": "edges.csv: Unknown player 'd'",
        "c,NA\nc,007\n": "Put a header",
        "from,to\nc,NA\nc,\n": "line 3",
        "x,y,z\nc,NA,c\n": "3 columns",
    }.items():
        edges.write_text(text)
        ran = cli("value", game, "--connected", edges)
        assert ran.status == 2
        assert message in ran.err
    assert cli("value", game, "--moves", "feasible").status == 2


def test_networkx_is_loaded_only_for_graphs():
    code = (
        "import sys, coalval as cv; str(cv.value(cv.TableGame([0, 1]))); assert 'networkx' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
