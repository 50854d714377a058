"""Outliers, beside scikit-learn's MinCovDet and statsmodels' CovDetMCD."""

import warnings
from functools import partial

import numpy as np
from harness import row, seconds
from outlier_families import SET_ASIDE, TUNING, sample
from peers import det_mcd, min_cov_det

from coalval_outliers import outliers


def ours(x):
    return outliers(x).outlier.to_numpy()


def main():
    warnings.simplefilter("ignore")
    peers = {"MinCovDet": min_cov_det, "CovDetMCD": det_mcd}
    for rows, columns in ((500, 5), (5000, 20), (100_000, 10)):
        x, _ = sample("shifted", rows, columns, 0.2)
        for name, peer in peers.items():
            times = [seconds(partial(each, x), patience=1) for each in (ours, peer)]
            row(f"outliers: {rows:,} × {columns}", times[0], name, times[1], "5×" * (name == "MinCovDet"))
    for kind, families in (("tuning", TUNING), ("set-aside", SET_ASIDE)):
        samples = [sample(family, 500, 10, share, 7) for family in families for share in (0.1, 0.3)]
        wrong = [
            100 * np.mean([each(x) != truth for x, truth in samples]) for each in (ours, *peers.values())
        ]
        for name, theirs in zip(peers, wrong[1:], strict=True):
            row(f"outliers: rows misjudged, {kind} shapes", wrong[0], name, theirs, "3.5%", unit="%")
