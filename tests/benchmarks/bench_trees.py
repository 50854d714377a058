"""Exact values of tree models, with the time to read the model included."""

from functools import partial

import numpy as np
from harness import regression_data, row, seconds
from lightgbm import LGBMRegressor
from peers import with_shap, with_woodelf
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from xgboost import XGBRegressor

from coalval_explain import explain


def main():
    data = regression_data(5000, 20).astype(np.float32).astype(float)
    x = data.drop(columns="y")
    y = data["y"] + 3 * np.sin(x["x1"] * x["x2"]) + x["x4"] * x["x5"]
    both = [("shap", with_shap, "10×"), ("woodelf", with_woodelf, "2×")]
    alone = [("shap", with_shap, "")]
    cases = [
        ("XGBoost, 100 trees of depth 6", XGBRegressor(max_depth=6, n_jobs=1), 1000, both),
        ("LightGBM, the same", LGBMRegressor(max_depth=6, num_leaves=64, n_jobs=1, verbose=-1), 1000, both),
        ("scikit-learn, 100 trees of 31 leaves", HistGradientBoostingRegressor(), 1000, alone),
        ("Forest of 20 full-grown trees", RandomForestRegressor(20, random_state=0), 200, alone),
    ]
    for name, model, count, peers in cases:
        arguments = (model.fit(x, y), x[:count], x[-100:])
        ours = seconds(partial(explain, *arguments))
        for peer, work, target in peers:
            theirs = seconds(partial(work, *arguments))
            row(f"{name}, {count:,} rows, 100 background rows", ours, peer, theirs, target)


if __name__ == "__main__":
    main()
