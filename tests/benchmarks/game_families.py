"""Games whose Shapley values are known exactly. Each builder returns a vectorised function and those values."""

import numpy as np
from harness import regression_data
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import expit
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.neural_network import MLPRegressor

import coalval as cv
from coalval_regression import RegressionGame


def enumerated(function, n):
    table = function(cv.coalitions.from_index(np.arange(1 << n), n))
    return lambda c: table[cv.coalitions.to_index(c)], cv.value(cv.TableGame(table)).value.to_numpy()


def training_data(rng, n, rows=600):
    x = rng.normal(size=(rows, n)) + 0.5 * rng.normal(size=(rows, 1))
    y = x @ (rng.normal(size=n) / np.arange(1, n + 1) ** 0.7) + 0.3 * rng.normal(size=rows)
    for i, j, k in rng.integers(min(n, 10), size=(4, 3)):
        y += 0.7 * x[:, i] * np.tanh(x[:, j]) + (x[:, k] > 0) * (x[:, i] > 0)
    return x, y


def model_fit(rng, n):
    game = RegressionGame(regression_data(300, n, rng.integers(1000)), "y")
    return lambda c: game.evaluate(c)[:, 0], cv.value(game).value.to_numpy()


def _trees(model, rng, n, references):
    import shap

    x, y = training_data(rng, n)
    model, row, background = model.fit(x, y), x[0], x[1 : 1 + references]
    truth = shap.TreeExplainer(model, background).shap_values(row, check_additivity=False)
    return lambda c: np.mean([model.predict(np.where(c, row, each)) for each in background], axis=0), truth


def boosted_trees(rng, n):
    return _trees(GradientBoostingRegressor(max_depth=4, random_state=0), rng, n, 1)


def forest(rng, n):
    return _trees(RandomForestRegressor(20, max_depth=8, max_features=0.5, random_state=0), rng, n, 5)


def kernel_model(rng, n):
    x, y = training_data(rng, n, 200)
    gamma, row, base = 1.5 / n, rng.normal(size=n), rng.normal(size=n)
    weights = KernelRidge(alpha=0.05, kernel="rbf", gamma=gamma).fit(x, y).dual_coef_
    inside, outside = (np.exp(-gamma * (x - point) ** 2) for point in (row, base))
    nodes, chances = np.polynomial.legendre.leggauss(n)
    blends = outside + (inside - outside) * (nodes[:, None, None] + 1) / 2
    truth = np.einsum(
        "q,r,qri->i", chances / 2, weights, blends.prod(axis=2, keepdims=True) * (inside - outside) / blends
    )
    return lambda c: np.exp(c @ np.log(inside / outside).T + np.log(outside).sum(axis=1)) @ weights, truth


def neural_net(rng, n):
    x, y = training_data(rng, n)
    model = MLPRegressor(
        hidden_layer_sizes=(32, 16), max_iter=150, learning_rate_init=0.01, random_state=0
    ).fit(x, y)
    return enumerated(lambda c: model.predict(np.where(c, x[0], x[1])), n)


def voting(rng, n):
    weights = np.ceil(rng.lognormal(2, 0.9, n)).astype(int)
    quota, truth = int(weights.sum() * rng.choice([0.5, 0.6])) + 1, np.zeros(n)
    for i in range(n):
        counts = np.zeros((n, weights.sum() + 1))
        counts[0, 0] = 1
        for weight in np.delete(weights, i):
            counts[1:, weight:] += counts[:-1, :-weight].copy()
        truth[i] = (counts[:, max(quota - weights[i], 0) : quota].sum(axis=1) / counts.sum(axis=1)).mean()
    return lambda c: 1.0 * (c @ weights >= quota), truth


def _subsets(rng, count, n, most):
    return rng.permuted(np.arange(n) < rng.integers(1, most + 1, (count, 1)), axis=1)


def unanimity(rng, n):
    sets, amounts = _subsets(rng, 2 * n, n, 5), rng.normal(size=2 * n)
    return lambda c: (1.0 * ~c @ sets.T == 0) @ amounts, amounts / sets.sum(axis=1) @ sets


def large_unanimity(rng, n):
    sets, amounts = _subsets(rng, 30, n, n), rng.uniform(-1, 1, 30)
    return lambda c: (1.0 * ~c @ sets.T == 0) @ amounts, amounts / sets.sum(axis=1) @ sets


def coverage(rng, n):
    sets, amounts = _subsets(rng, 8 * n, n, n // 4), rng.exponential(size=8 * n)
    return lambda c: (1.0 * c @ sets.T > 0) @ amounts, amounts / sets.sum(axis=1) @ sets


def _largest(costs):
    """v(S) = Σ over rows of the largest cost in S."""
    steps = np.diff(np.sort(costs), prepend=0) / np.arange(costs.shape[1], 0, -1)
    truth = np.take_along_axis(steps.cumsum(axis=1), costs.argsort().argsort(), axis=1).sum(axis=0)
    return lambda c: sum((c * each).max(axis=1) for each in costs), truth


def airport(rng, n):
    return _largest(rng.lognormal(size=(1, n)))


def facility_location(rng, n):
    return _largest(np.exp(-3 * np.linalg.norm(rng.random((40, 1, 2)) - rng.random((n, 2)), axis=2)))


def spanning_tree(rng, n):
    points = rng.random((n + 1, 2))
    lengths = np.linalg.norm(points[:, None] - points, axis=2)
    kept = lambda c: np.column_stack([c, np.ones(len(c), dtype=bool)])  # noqa: E731
    return enumerated(lambda c: np.array([minimum_spanning_tree(lengths[k][:, k]).sum() for k in kept(c)]), n)


def bankruptcy(rng, n):
    claims = rng.lognormal(size=n)
    return enumerated(lambda c: np.maximum(0.4 * claims.sum() - ~c @ claims, 0), n)


def classifier(rng, n):
    hidden, outer = rng.normal(size=(n, 3)) * rng.exponential(0.6, (n, 1)), rng.normal(size=3) * 2
    return enumerated(lambda c: expit(np.tanh((c - 0.5) @ hidden) @ outer), n)


def data_valuation(rng, n):
    x, beta = rng.normal(size=(n, 4)), rng.normal(size=4)
    y = x @ beta + rng.standard_t(3, n)

    def worth(c):
        fitted = np.linalg.solve(
            np.einsum("ci,ia,ib->cab", c, x, x) + np.eye(4), (c @ (x * y[:, None]))[..., None]
        )
        return -((fitted[..., 0] - beta) ** 2).sum(axis=1)

    return enumerated(worth, n)


TUNING = {
    model_fit: (12, 24),
    boosted_trees: (20, 60),
    kernel_model: (16, 40),
    neural_net: (14,),
    voting: (15, 50),
    unanimity: (20, 50),
    airport: (30,),
    coverage: (16, 40),
}
SET_ASIDE = {
    forest: (14, 36),
    large_unanimity: (25,),
    facility_location: (18, 45),
    spanning_tree: (12,),
    bankruptcy: (16,),
    classifier: (18,),
    data_valuation: (15,),
}


def cases(families):
    for build, sizes in families.items():
        for n in sizes:
            yield (build.__name__.replace("_", " "), n, *build(np.random.default_rng(n), n))
