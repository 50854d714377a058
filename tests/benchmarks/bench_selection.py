"""Wrong keep-or-drop decisions a run, and how often a placebo is kept, on seeded simulations."""

import time
import warnings

import abess
import numpy as np
import pandas as pd
from harness import row
from sklearn.linear_model import LassoCV

from coalval_regression import select

RUNS = 100
# Rows, slopes, and the correlation of neighbouring columns.
DESIGNS = {
    "pure noise": (200, [0] * 12, 0),
    "clear, sparse": (200, [1, 0, 0, -1, 0, 0, 0.7, 0, 0, 0, 0, 0], 0),
    "clear, correlated": (200, [1, 0, 0, -1, 0, 0, 0.7, 0, 0, 0, 0, 0], 0.8),
    "faint": (200, [0.25, 0, 0, -0.25, 0, 0, 0.25, 0, 0, 0.25, 0, 0], 0.3),
    "dense": (100, [0.4] * 9 + [0] * 3, 0.3),
    "all real": (100, [0.35] * 12, 0),
    "dense, p = 40": (300, [0.3, -0.3, 0.3, 0] * 10, 0.3),
    "p = 200, 100 rows": (100, [1] * 5 + [0] * 195, 0.3),
    "p = 200, 100 rows, faint": (100, [0.5, 0, 0, 0] * 5 + [0] * 180, 0.3),
}


def draw(seed, rows, slopes, correlation):
    rng = np.random.default_rng(seed)
    place = np.arange(len(slopes))
    x = (
        rng.normal(size=(rows, len(slopes)))
        @ np.linalg.cholesky(correlation ** abs(place - place[:, None])).T
    )
    return x, x @ slopes + rng.normal(size=rows)


def ours(x, y, **options):
    return select(pd.DataFrame(x).assign(y=y), "y", **options).variables["selected"].to_numpy()


def placebo_kept(seed, kind):
    rng = np.random.default_rng(seed)
    drivers, rows = (11, 100) if kind == "beside eleven drivers" else (3, 600)
    x, noise, options = rng.normal(size=(rows, drivers + 1)), rng.normal(size=rows), {}
    units = 10 if "ten" in kind else 30
    if kind == "heteroskedastic":
        noise *= x[:, -1] ** 2
    elif "walk" in kind:
        x[:, -1], noise = rng.normal(size=(2, units, rows // units)).cumsum(axis=2).reshape(2, -1)
        options = {"entity": "unit"}
    elif "schools" in kind:
        x[:, -1], shared = rng.normal(size=(2, units)).repeat(rows // units, axis=1)
        noise, options = noise + shared, {"cluster": "unit"}
    frame = pd.DataFrame(x).assign(y=x[:, :-1].sum(axis=1) + noise, unit=np.arange(rows) * units // rows)
    return drivers in select(frame, "y", features=range(drivers + 1), **options).selected


def main():
    warnings.simplefilter("ignore")
    methods = {
        "coalval": ours,
        "abess": lambda x, y: abess.LinearRegression().fit(x, y).coef_ != 0,
        "LassoCV": lambda x, y: LassoCV().fit(x, y).coef_ != 0,
    }
    for name, (rows, slopes, correlation) in DESIGNS.items():
        samples = [draw(seed, rows, slopes, correlation) for seed in range(RUNS if len(slopes) < 40 else 30)]
        wrong, took = {}, {}
        for method, keep in methods.items():
            start = time.perf_counter()
            wrong[method] = np.mean([(keep(x, y) != (np.array(slopes) != 0)).sum() for x, y in samples])
            took[method] = (time.perf_counter() - start) / len(samples)
        peers = f"abess {wrong['abess']:.2f}, LassoCV {wrong['LassoCV']:.2f}"
        times = ", ".join(f"{method} {1000 * each:.0f} ms" for method, each in took.items())
        row(f"Wrong decisions: {name}", wrong["coalval"], peers, target=times, unit="")
    for kind in (
        "beside eleven drivers",
        "heteroskedastic",
        "random walk",
        "within schools",
        "within ten schools",
    ):
        row(
            f"Placebo kept: {kind}",
            100 * np.mean([placebo_kept(seed, kind) for seed in range(500)]),
            target="8%",
            unit="%",
        )
