"""Black-box explanations against shap: squared error at equal time, or at equal predictions as ``explain:counts``."""

import time
import warnings

import numpy as np
import shap
from harness import regression_data, row
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from coalval_explain import explain

ROWS = 3


def cases():
    for p, size in ((13, 100), (30, 100), (30, 10), (60, 50)):
        data = regression_data(400, p).to_numpy()
        x = data[:, :p] / data[:, :p].std(axis=0)
        y = data[:, p] / data[:, p].std() + x[:, 0] * x[:, 1] + np.sin(x[:, 2] + x[:, 3] * x[:, 4])
        models = {
            "neural net": MLPRegressor(hidden_layer_sizes=(32, 32), max_iter=100, random_state=0),
            "boosted trees": HistGradientBoostingRegressor(max_iter=30),
            "kernel machine": SVR(epsilon=1.5, gamma=2 / p),
        }
        for name, model in models.items():
            predict = model.fit(x, y).predict
            yield f"{name}, {p} features, {size} background", lambda x, f=predict: f(x), x[:ROWS], x[-size:]


def timed(work, *arguments, **options):
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def peers(model, background):
    """Each at its default cost, with that cost in coalitions. KernelExplainer's lasso is off: it adds error."""
    p = background.shape[1]
    kernel = shap.KernelExplainer(model, background)
    yield "KernelExplainer", lambda rows: kernel.shap_values(rows, l1_reg=False, silent=True), 2 * p + 2048
    orderings = shap.PermutationExplainer(
        model, shap.maskers.Independent(background, len(background)), seed=0
    )
    yield "PermutationExplainer", lambda rows: orderings(rows, silent=True).values, 500


def in_time(model, rows, background, budget, allowed):
    """Our values from a budget that takes no longer than ``allowed``, if there is one."""
    taken = timed(explain, model, rows, background, budget=budget)[1]
    for seed in range(1, 6):
        budget = max(int(0.95 * budget * allowed / taken), 5 * rows.shape[1] + 26)
        found, taken = timed(explain, model, rows, background, budget=budget, seed=seed)
        if taken <= allowed:
            break
    return found


def main(counts=False):
    warnings.simplefilter("ignore")
    for name, model, rows, background in cases():
        truth = explain(
            model, rows, background, budget=1 << 14 if counts else 1 << 16, seed=99
        ).value.to_numpy()
        for peer, work, budget in peers(model, background):
            work(rows[:1])
            theirs, allowed = timed(work, rows)
            if counts:
                ours = explain(model, rows, background, budget=budget)
            else:
                ours = in_time(model, rows, background, budget, allowed)
            errors = [max(((each - truth) ** 2).mean(), 1e-20) for each in (ours.value.to_numpy(), theirs)]
            row(f"explain: {name}", errors[0], peer, errors[1], "2×", unit="MSE")
