"""Every feature on a small and a large input: the data, the Python call, the command and the peers.

Calls are source text over ``data`` and ``model``, so that the same call can run here and in a new process.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from bench_dividends import journeys
from harness import regression_data
from outlier_families import sample
from peers import VOTING

import coalval as cv


@dataclass
class Case:
    name: str
    make: Callable
    call: str
    command: str
    peers: dict = field(default_factory=dict)
    fit: Callable | None = None


def table(n):
    coalitions = cv.coalitions.from_index(np.arange(1 << n), n)
    worths = (coalitions @ np.random.default_rng(0).uniform(1, 3, n)) ** 0.8
    return pd.DataFrame(coalitions.view(np.uint8)).add_prefix("p").assign(worth=worths)


def chain_of_conflicts(n):
    import networkx as nx

    return cv.priors.Constrained("shapley", conflicts=nx.path_graph(n))


def body(members, heaviest):
    weights = np.random.default_rng(2).integers(1, heaviest, members)
    return pd.DataFrame({"name": [f"m{k}" for k in range(members)], "weight": weights})


def factors(rows):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(4, size=(rows, 3)), columns=list("abc"))
    return data.assign(y=data.sum(axis=1) + rng.normal(size=rows))


def binary(rows, p):
    return regression_data(rows, p).assign(y=lambda data: 1 * (data["y"] > 0))


def contaminated(rows, columns):
    return pd.DataFrame(sample("clusters", rows, columns, 0.15)[0]).add_prefix("x")


def boosted(data):
    from xgboost import XGBRegressor

    return XGBRegressor(max_depth=6, n_jobs=1).fit(data.drop(columns="y"), data["y"])


def network(data):
    from sklearn.neural_network import MLPRegressor

    return MLPRegressor(hidden_layer_sizes=(32,), max_iter=30, random_state=0).fit(
        data.drop(columns="y"), data["y"]
    )


def logit(data):
    import statsmodels.api as sm

    return sm.Logit(data["y"], sm.add_constant(data.drop(columns="y"))).fit(disp=0)


def regressions():
    choosers = {"abess": "abess_select(data)", "LassoCV": "lasso_select(data)"}
    rankers = {"pingouin": "pingouin_importance(data)", "ls-spa": "ls_spa_importance(data)"}
    for name, rows, p, peers in (
        ("importance", 442, 10, rankers),
        ("importance", 10_000, 100, {}),
        ("select", 442, 10, choosers),
        ("select", 100_000, 24, choosers),
        ("select", 2000, 200, choosers),
        ("dominance", 442, 10, {}),
        ("dominance", 10_000, 18, {}),
    ):
        call, make = f"coalval_regression.{name}(data, 'y')", partial(regression_data, rows, p)
        yield Case(f"{name}, {rows:,} × {p}", make, call, f"{name} DATA --target y", peers)
    # Here ls-spa's default stops at an error of about 7%.
    call, make = "coalval_regression.importance(data, 'y', tol=0.05)", partial(regression_data, 10_000, 100)
    peers = {"ls-spa": rankers["ls-spa"]}
    yield Case("importance to 5%, 10,000 × 100", make, call, "importance DATA --target y --tol 0.05", peers)


def games():
    game = "cv.TableGame(data['worth'].to_numpy())"
    for n in (10, 20):
        half = [",".join(f"p{k}" for k in side) for side in (range(4), range(4, 8))]
        for name, call, options, peers in (
            ("value", f"cv.value({game}).value", "", {"coopgame-py": "coopgame_value(data)"}),
            ("coalition", f"coalval_coalition.coalition({game}, size=3)", "--size 3", {}),
            (
                "substitution",
                f"coalval_substitution.substitution({game})",
                "",
                {"shapiq": "shapiq_pairs(data)"},
            ),
            (
                "synergy",
                f"coalval_synergy.synergy({game}, range(4), range(4, 8))",
                "--left {} --right {}".format(*half),
                {},
            ),
            ("value --method sample", f"cv.value({game}, method='sample', budget=500)", "--budget 500", {}),
            ("value --conflicts", f"cv.value({game}, chain_of_conflicts({n}))", "EDGES", {}),
            ("welfare", f"coalval_welfare.welfare({game})", "", {}),
            ("price", f"coalval_price.price({game}).to_frame()", "", {}),
        ):
            peers = {} if name == "substitution" and n > 12 else peers  # shapiq would take many minutes.
            yield Case(f"{name}, table of 2^{n}", partial(table, n), call, f"{name} {options} DATA", peers)
    for rows in (1000, 1_000_000):
        call, command = "cv.value(cv.DividendGame.from_frame(data))", "value DATA --worths dividends"
        yield Case(f"dividends, {rows:,} rows", lambda rows=rows: journeys(rows, 50, 5)[0], call, command)


def others():
    peers = {name: f"voting_power(data, {name!r})" for name in VOTING}
    for members, heaviest in ((12, 20), (60, 40)):
        make, call = partial(body, members, heaviest), "coalval_voting.voting(data)"
        yield Case(f"voting, {members} members", make, call, "voting DATA", peers)
    for rows, columns in ((500, 5), (100_000, 10)):
        peers = {"MinCovDet": "min_cov_det(data)"}
        make, call = partial(contaminated, rows, columns), "coalval_outliers.outliers(data)"
        yield Case(f"outliers, {rows:,} × {columns}", make, call, "outliers DATA", peers)
    for rows in (500, 1_000_000):
        call, command = (
            "coalval_effects.effects(data, 'y', list('abc'))",
            "effects DATA --outcome y --factors a,b,c",
        )
        yield Case(f"effects, {rows:,} rows", partial(factors, rows), call, command)
    for rows, p in ((1000, 10), (100_000, 20)):
        peers, call = {"statsmodels": "model.get_margeff()"}, "coalval_gradients.gradients(model)"
        make, command = partial(binary, rows, p), "gradients DATA --model MODEL"
        yield Case(f"gradients of a logit, {rows:,} × {p}", make, call, command, peers, logit)
    for rows, p in ((100, 8), (5000, 20)):
        arguments = "(model, x := data.drop(columns='y'), x[:100])"
        peers = {name: f"with_{name}{arguments}" for name in ("shap", "woodelf")}
        make, call = partial(regression_data, rows, p), f"coalval_explain.explain{arguments}"
        yield Case(f"explain XGBoost, {rows:,} × {p}", make, call, "explain MODEL DATA", peers, boosted)
    for p in (8, 30):
        call = "coalval_explain.explain(model, (x := data.drop(columns='y'))[:5], x[:100])"
        make, command = partial(regression_data, 500, p), "explain MODEL DATA --rows 1-5"
        yield Case(f"explain a neural net, 5 × {p}", make, call, command, fit=network)


CASES = [*regressions(), *games(), *others()]
