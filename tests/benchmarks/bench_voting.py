"""Voting power, beside the fastest of power-bdd, powerindex and powerindices."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import command, row, seconds
from peers import VOTING

import coalval as cv
from coalval_voting import VotingGame, voting

ROOT = Path(__file__).parents[2]


def fastest_peer(weights, quota, index):
    # The other two take minutes on large weights.
    found = VOTING if quota < 10_000 else {"power-bdd": VOTING["power-bdd"]}
    times = {
        name: seconds(partial(work, weights, quota, index), patience=0.5) for name, work in found.items()
    }
    return min(times.items(), key=lambda item: item[1])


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
            row(f"voting: {name}, {index}", ours, *fastest_peer(weights, sum(weights) // 2 + 1, index), "10×")
    if (imf := ROOT.parent / "shared/data/voting/imf.csv").exists():
        row("`coalval voting`: the IMF's 190 members", seconds(command("voting", imf), 1), target="5 s")
    register = rng.lognormal(10, 2, 5000).round()
    row("voting: 5,000 shareholders, estimated to 1%", seconds(lambda: voting(register), 1))
    row(
        "`coalval voting`: Electoral College",
        seconds(command("voting", ROOT / "examples/electoral_college.csv")),
    )
