"""Voting power, beside the fastest of power-bdd, powerindex and powerindices."""

from pathlib import Path

import numpy as np
import pandas as pd
from harness import command, row, seconds

import coalval as cv
from coalval_voting import VotingGame, voting

ROOT = Path(__file__).parents[2]


def peers(weights, quota, index):
    import powerindex
    import powerindices
    from power_bdd.bdd import BDD, WeightedGame

    found = {"power-bdd": lambda: getattr(BDD(WeightedGame(quota, sorted(weights)[::-1])), f"calc_{index}")()}
    if quota < 10_000:  # The other two take minutes on large weights.
        method = "calc_banzhaf" if index == "banzhaf" else "calc_shapley_shubik"
        found["powerindex"] = lambda: getattr(powerindex.Game(quota, weights), method)()
        count = powerindices.compute_pbi if index == "banzhaf" else powerindices.compute_ssi
        found["powerindices"] = lambda: count(quota, weights)
    return min((seconds(work, patience=0.5), name) for name, work in found.items())[::-1]


def main():
    rng = np.random.default_rng(1)
    bodies = {
        "60 parties": rng.integers(1, 40, 60).tolist(),
        "24 shareholders": rng.integers(10**6, 10**9, 24).tolist(),
        "Electoral College": pd.read_csv(ROOT / "examples/electoral_college.csv")["weight"].tolist(),
    }
    for name, weights in bodies.items():
        for index in ("shapley", "banzhaf"):
            ours = seconds(lambda w=weights, prior=index: cv.value(VotingGame(w), prior).value, repeats=50)
            row(f"voting: {name}, {index}", ours, *peers(weights, sum(weights) // 2 + 1, index), "10×")
    if (imf := ROOT.parent / "shared/data/voting/imf.csv").exists():
        row("`coalval voting`: the IMF's 190 members", seconds(command("voting", imf), 1), target="5 s")
    register = rng.lognormal(10, 2, 5000).round()
    row("voting: 5,000 shareholders, estimated to 1%", seconds(lambda: voting(register), 1))
    row(
        "`coalval voting`: Electoral College",
        seconds(command("voting", ROOT / "examples/electoral_college.csv")),
    )
