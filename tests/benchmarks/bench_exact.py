"""Exact values of regressions and tables."""

from functools import partial

import coopgame
import numpy as np
import pingouin
from harness import python, regression_data, row, seconds

import coalval as cv
from coalval_regression import importance, select

PEAK = """
import harness, coalval_regression
coalval_regression.importance(harness.regression_data(1000, 28), "y", method="exact")
"""


def main():
    for p, target in ((8, "2×"), (16, "300×")):
        data = regression_data(1000, p)
        peer = partial(pingouin.linear_regression, data.drop(columns="y"), data["y"], relimp=True)
        np.testing.assert_allclose(importance(data, "y").value, peer()["relimp"][1:], atol=1e-10)
        theirs = seconds(peer)
        row(
            f"Shapley R², 1,000 rows, p = {p}",
            seconds(partial(importance, data, "y"), 20),
            "pingouin",
            theirs,
            target,
        )
    large = partial(importance, regression_data(1000, 28), "y", method="exact")
    row(
        "The same, p = 28, per model",
        seconds(large) / 2**28 * 1e9,
        "pingouin",
        theirs / 2**16 * 1e9,
        "50,000×",
        "ns",
    )
    row("The same, two workers", seconds(partial(large, workers=2)) / 2**28 * 1e9, unit="ns")
    peak = python(PEAK)()
    row("The same, peak memory of the process", peak, target="500 MB", unit="MB")
    hard = regression_data(1000, 24).assign(x1=lambda d: d["x0"], x2=1.0)
    row("Shapley R², p = 24, a duplicate and a constant", seconds(partial(importance, hard, "y")))
    row("`select`, p = 24", seconds(partial(select, regression_data(1000, 24), "y")), target="1 s")
    for n, target in ((10, ""), (23, "10×")):
        worths = np.append(0, np.random.default_rng(0).random(2**n - 1))
        theirs = seconds(partial(coopgame.shapley, coopgame.Game(worths[1:].tolist())))
        ours = seconds(lambda worths=worths: cv.value(cv.TableGame(worths)))
        row(f"`cv.value`, a table of 2^{n}", ours, "coopgame-py", theirs, target)
