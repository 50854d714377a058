"""Squared error at equal budget, against the better of shapiq's OddSHAP and RegressionMSR."""

import time
import warnings

import numpy as np
from game_families import SET_ASIDE, TUNING, cases
from harness import row

import coalval as cv

SEEDS = 3


def peer_error(function, n, truth, budget):
    from shapiq.approximator import OddSHAP, RegressionMSR

    def error(peer):
        found = (
            peer(seed).approximate(budget, lambda c: function(np.atleast_2d(c))) for seed in range(SEEDS)
        )
        return np.mean([np.sum((each.get_n_order_values(1) - truth) ** 2) for each in found])

    peers = (
        lambda seed: OddSHAP(n, random_state=seed),
        lambda seed: RegressionMSR(n, index="SV", random_state=seed),
    )
    return min(map(error, peers))


def own_error(function, n, truth, budget, seeds=SEEDS):
    """The mean squared error, the intervals' coverage, and the seconds an evaluation, less the game's own."""
    inside = [0.0]

    def timed(coalitions):
        start = time.perf_counter()
        worths = function(coalitions)
        inside[0] += time.perf_counter() - start
        return worths

    start = time.perf_counter()
    results = [
        cv.value(cv.FunctionGame(timed, n, vectorized=True), budget=budget, seed=seed)
        for seed in range(seeds)
    ]
    overhead = (time.perf_counter() - start - inside[0]) / seeds / budget
    misses = np.array([result.value - truth for result in results])
    covered = (
        np.abs(misses) <= 1.96 * np.array([result.stderr for result in results]) + 1e-6 * np.abs(truth).max()
    )
    return (misses**2).sum(axis=1).mean(), covered.mean(), overhead


def main():
    warnings.simplefilter("ignore")
    for title, families in (("tuning", TUNING), ("set aside", SET_ASIDE)):
        ratios, coverage = [], []
        for name, n, function, truth in cases(families):
            for budget in (20 * n, 100 * n):
                ours, covered, overhead = own_error(function, n, truth, budget)
                theirs, floor = peer_error(function, n, truth, budget), 1e-8 * truth @ truth
                # An all but exact answer would swamp a geometric mean, so a ratio counts for at most 100.
                ratios.append(min((theirs + floor) / (ours + floor), 100))
                coverage.append(covered)
                about = f"covers {covered:.0%}, {1e3 * overhead:.2f} ms an evaluation"
                row(
                    f"{name}, n = {n}, budget {budget}",
                    ours + floor,
                    "shapiq",
                    theirs + floor,
                    about,
                    unit="",
                )
        summary = f"geometric mean {np.exp(np.mean(np.log(ratios))):.1f}×, worst {min(ratios):.2f}×"
        print(f"| All, {title} | | | {summary}; covers {np.mean(coverage):.1%} | 3×; 0.8×; 93-98% |")
