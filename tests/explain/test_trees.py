"""Tree models' values, against every coalition put through the model's own prediction."""

import subprocess
import sys
from math import comb

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sklearn import ensemble as sk
from sklearn import tree
from sklearn.linear_model import LinearRegression

import coalval as cv
from coalval_explain.trees import ensemble, read_trees

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

rng = np.random.default_rng(0)
N = 400
# Tenths are not float32 numbers, and whole numbers land on XGBoost's thresholds.
X = np.column_stack([rng.normal(size=(N, 2)), rng.normal(size=N).round(1), rng.integers(-2, 3, (N, 2))])
Y = X[:, 0] * X[:, 3] + np.sin(2 * X[:, 1]) + X[:, 2] * (X[:, 4] == 0) + rng.normal(size=N) / 2
TWO, THREE, BOTH = (Y > 0).astype(int), np.digitize(Y, [-0.6, 0.6]), np.column_stack([Y, X[:, 1] * X[:, 2]])
HOLES = np.where(rng.random(X.shape) < 0.15, np.nan, X)
FRAME = pd.DataFrame(HOLES, columns=list("abcde")).assign(
    b=pd.Categorical.from_codes(rng.integers(-1, 40, N), [f"town {k}" for k in range(40)]),
    d=pd.Categorical(10 * X[:, 3].astype(int)),
)
MIXED = Y + FRAME["b"].cat.codes.to_numpy() % 3
CODES = np.column_stack([HOLES[:, :4], X[:, 4] + 2])
LGB = {"n_estimators": 8, "min_child_samples": 3, "verbose": -1, "n_jobs": 1}
LGB_SETS = {**LGB, "min_data_per_group": 3, "cat_smooth": 1}
XGB = {"n_estimators": 6, "max_depth": 5, "n_jobs": 1}


def predictor(model, output):
    if isinstance(model, xgb.Booster):
        return lambda data: model.predict(xgb.DMatrix(data), output_margin=output == "raw")
    if output != "raw":
        return getattr(model, output)
    if isinstance(model, xgb.XGBModel):
        return lambda data: model.predict(data, output_margin=True)
    if isinstance(model, lgb.LGBMModel | lgb.Booster):
        return lambda data: model.predict(data, raw_score=True)
    return model.decision_function


def outputs(predict, data):
    found = predict(data)
    return (np.hstack(found) if isinstance(found, list) else found).reshape(len(data), -1).astype(float)


def brute_force(predict, rows, background, weights, groups):
    n = weights.shape[1]
    coalition, row, other = np.indices((2**n, len(rows), len(background))).reshape(3, -1)
    picks = [np.where(coalition >> player & 1, row, len(rows) + other) for player in groups]
    if isinstance(rows, pd.DataFrame):
        both = pd.concat([rows, background])
        data = pd.DataFrame({name: both[name].array[pick] for name, pick in zip(both, picks, strict=True)})
    else:
        data = np.take_along_axis(np.vstack([rows, background]), np.column_stack(picks), axis=0)
    worth = outputs(predict, data).reshape(2**n, len(rows), len(background), -1).mean(axis=2)
    values = np.zeros((len(weights), len(rows), n, worth.shape[2]))
    for player in range(n):
        for without in (each for each in range(2**n) if not each >> player & 1):
            size = without.bit_count()
            marginal = worth[without | 1 << player] - worth[without]
            values[:, :, player] += weights[:, size, None, None] * marginal / comb(n - 1, size)
    return values


@pytest.fixture
def check(monkeypatch):
    """Compare predictions on all the data, and values by both kernels on some of it."""

    def compare(model, data, output="predict", groups=range(5), rows=6, background=9):
        trees, predict = read_trees(model, output), predictor(model, output)
        close = {"rtol": 0, "atol": 1e-5 if "xgboost" in type(model).__module__ else 1e-11}
        x = trees.encode(data)
        np.testing.assert_allclose(trees.predict(x), outputs(predict, data), **close)
        weights = np.random.default_rng(1).dirichlet(np.ones(max(groups) + 1), 2)
        expected = brute_force(predict, data[:rows], data[-background:], weights, groups)
        for most in (ensemble.MOST_TABLED_NODES, 0):
            with monkeypatch.context() as patch:
                patch.setattr(ensemble, "MOST_TABLED_NODES", most)
                found = trees.values(x[:rows], x[-background:], weights, np.array(groups), cv.Run())
            np.testing.assert_allclose(found, expected, **close)

    return compare


FEW, STAGES = {"n_estimators": 4, "random_state": 0}, {"max_iter": 6, "min_samples_leaf": 4}
CASES = {
    "tree": (tree.DecisionTreeRegressor(), HOLES, Y, "predict"),
    "lone leaf": (tree.DecisionTreeRegressor(), X, np.ones(N), "predict"),
    "tree classes": (tree.ExtraTreeClassifier(random_state=0), X, THREE, "predict_proba"),
    "forest": (sk.RandomForestRegressor(**FEW), HOLES, BOTH, "predict"),
    "forest targets": (sk.RandomForestClassifier(**FEW), X, np.column_stack([TWO, THREE]), "predict_proba"),
    "extra trees": (sk.ExtraTreesRegressor(**FEW), HOLES, Y, "predict"),
    "extra classes": (sk.ExtraTreesClassifier(**FEW), X, TWO, "predict_proba"),
    "boosting": (sk.GradientBoostingRegressor(loss="huber", **FEW), X, Y, "predict"),
    "boosting from zero": (sk.GradientBoostingRegressor(init="zero", **FEW), X, Y, "predict"),
    "boosting two": (sk.GradientBoostingClassifier(**FEW), X, TWO, "raw"),
    "boosting three": (sk.GradientBoostingClassifier(**FEW), X, THREE, "decision_function"),
    "binned": (sk.HistGradientBoostingRegressor(**STAGES), HOLES, Y, "predict"),
    "binned sets": (sk.HistGradientBoostingRegressor(**STAGES), FRAME, MIXED, "predict"),
    "binned codes": (
        sk.HistGradientBoostingClassifier(categorical_features=[4], **STAGES),
        CODES,
        THREE,
        "raw",
    ),
    "lgb": (lgb.LGBMRegressor(**LGB), HOLES, Y, "predict"),
    "lgb lone leaf": (lgb.LGBMRegressor(**LGB), X, np.ones(N), "predict"),
    "lgb zeros": (lgb.LGBMRegressor(zero_as_missing=True, **LGB), HOLES, Y, "predict"),
    "lgb no missing": (lgb.LGBMRegressor(use_missing=False, **LGB), HOLES, Y, "predict"),
    "lgb sets": (lgb.LGBMRegressor(**LGB_SETS), FRAME, MIXED, "predict"),
    "lgb dart": (lgb.LGBMRegressor(boosting_type="dart", drop_rate=0.5, **LGB), X, Y, "predict"),
    "lgb forest": (lgb.LGBMRegressor(boosting_type="rf", colsample_bytree=0.6, **LGB), X, Y, "predict"),
    "lgb forest two": (lgb.LGBMClassifier(boosting_type="rf", colsample_bytree=0.6, **LGB), X, TWO, "raw"),
    "lgb three": (lgb.LGBMClassifier(**LGB), HOLES, THREE, "raw"),
    "xgb": (xgb.XGBRegressor(**XGB), HOLES, Y, "predict"),
    "xgb pruned": (xgb.XGBRegressor(tree_method="exact", gamma=5, **XGB), HOLES, Y, "predict"),
    "xgb zeros": (xgb.XGBRegressor(missing=0, **XGB), X, Y, "predict"),
    "xgb sets": (xgb.XGBRegressor(enable_categorical=True, **XGB), FRAME, MIXED, "predict"),
    "xgb one-hot": (
        xgb.XGBRegressor(enable_categorical=True, max_cat_to_onehot=99, **XGB),
        FRAME,
        MIXED,
        "predict",
    ),
    "xgb dart": (xgb.XGBRegressor(booster="dart", rate_drop=0.5, **XGB), X, Y, "predict"),
    "xgb targets": (xgb.XGBRegressor(**XGB), X, BOTH, "predict"),
    "xgb vectors": (xgb.XGBRegressor(multi_strategy="multi_output_tree", **XGB), HOLES, BOTH, "predict"),
    "xgb quantiles": (
        xgb.XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.3, **XGB),
        X,
        Y,
        "predict",
    ),
    "xgb forest": (xgb.XGBRFClassifier(**XGB), X, THREE, "raw"),
    "xgb two": (xgb.XGBClassifier(**XGB), HOLES, (Y > 1).astype(int), "raw"),
    "xgb three": (xgb.XGBClassifier(**XGB), X, THREE, "raw"),
}


def fitted(name):
    model, data, target, output = CASES[name]
    return model.fit(data, target), data, output


@pytest.mark.parametrize("name", CASES)
def test_values_match_brute_force(check, name):
    check(*fitted(name))


@pytest.mark.parametrize("groups", [[1, 0, 1, 2, 0], [0] * 5, [0, 1, 2, 3, 5]])
def test_grouped_columns_and_a_long_background(check, groups):
    check(*fitted("forest"), groups=groups, background=130)


@pytest.mark.parametrize("name", ["tree", "binned", "lgb", "lgb zeros", "xgb"])
def test_values_on_and_beside_thresholds(check, name):
    model = fitted(name)[0]
    nodes = read_trees(model, "predict").nodes
    nodes, draw = nodes[(nodes["left"] >= 0) & (abs(nodes["threshold"]) < 9)], np.random.default_rng(2)
    cuts = np.column_stack([draw.choice(nodes["threshold"][nodes["column"] == k], 999) for k in range(5)])
    data = cuts * (1 + draw.choice([0, 2e-16, -2e-16, 1e-8, -1e-8, 1e-7, -1e-7], cuts.shape))
    check(model, data)
    check(model, data.astype(np.float32))


@pytest.mark.parametrize(
    "model", [sk.RandomForestRegressor(**FEW), CASES["binned"][0], CASES["lgb"][0], CASES["xgb"][0]]
)
def test_missing_values_that_training_never_saw(check, model):
    check(model.fit(X, Y), HOLES)


@pytest.mark.parametrize("name", ["binned sets", "lgb sets", "xgb sets"])
def test_categories_in_another_order_or_new(check, name):
    model = fitted(name)[0]
    check(
        model,
        FRAME.assign(**{k: FRAME[k].cat.set_categories(list(FRAME[k].cat.categories)[::-1]) for k in "bd"}),
    )
    new = FRAME.assign(b=FRAME["b"].cat.rename_categories({"town 3": "village"}))
    if name == "xgb sets":
        with pytest.raises(cv.CoalvalError, match="village"):
            read_trees(model, "predict").encode(new)
    else:
        check(model, new)


def test_categories_in_plain_trees(check):
    sets = {"categorical_features": ["b", "d"]}
    check(tree.DecisionTreeRegressor(**sets).fit(FRAME, MIXED), FRAME)
    check(sk.RandomForestRegressor(**sets, **FEW).fit(FRAME, MIXED), FRAME)
    assert read_trees(sk.ExtraTreesRegressor(**sets, **FEW).fit(FRAME, MIXED), "predict") is None


def test_categories_with_accents(check):
    data = FRAME.assign(d=FRAME["d"].cat.rename_categories(["Zürich", "Genève", "東京", "Bern", "Åre"]))
    check(xgb.XGBRegressor(enable_categorical=True, **XGB).fit(data, MIXED), data)


def test_odd_category_codes(check):
    odd = CODES.copy()
    odd[:, 4] = np.resize([-3, -1, -0.5, 0, 1.5, 2, 4, 31, 32, 1e6, np.nan], N)
    target = Y + 3 * (CODES[:, 4] % 2 == 0)
    check(lgb.LGBMRegressor(**LGB_SETS).fit(CODES, target, categorical_feature=[4]), odd)
    check(
        xgb.XGBRegressor(feature_types=list("qqqqc"), enable_categorical=True, **XGB).fit(CODES, target), odd
    )


def test_early_stopping_and_boosters(check):
    train, held = (X[:200], Y[:200]), (X[200:], Y[200:])
    model = xgb.XGBRegressor(learning_rate=0.9, early_stopping_rounds=3, n_jobs=1)
    model.fit(*train, eval_set=[held], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    check(model, X)
    check(model.get_booster(), X)
    booster = lgb.train(
        {"learning_rate": 0.9, "early_stopping_round": 3, "verbose": -1, "num_threads": 1},
        lgb.Dataset(*train),
        valid_sets=[lgb.Dataset(*held)],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.current_iteration()
    check(booster, X)
    check(fitted("lgb three")[0].booster_, X, "raw")
    check(fitted("xgb two")[0].get_booster(), X, "raw")


def test_a_path_through_a_hundred_features():
    # The tree peels off one row at each level, so against a row of zeros a row's one feature gets it all.
    data, target = np.eye(101, 100), np.append(1.5 ** np.arange(100), 0) / 1.5**60
    model = tree.DecisionTreeRegressor(random_state=0).fit(data, target)
    assert model.get_depth() > 64
    trees, shapley = read_trees(model, "predict"), np.full((1, 100), 0.01)
    found = trees.values(data[:100], data[100:], shapley, np.arange(100), cv.Run())[0, :, :, 0]
    np.testing.assert_allclose(
        found, np.diag(model.predict(data[:100]) - model.predict(data[100:])), atol=1e-7
    )
    dense = np.random.default_rng(3).integers(0, 2, (4, 100))
    found = trees.values(dense, data, shapley, np.arange(100), cv.Run())
    np.testing.assert_allclose(found.sum(axis=2).ravel(), model.predict(dense) - model.predict(data).mean())


def test_blocks_of_small_and_large_trees_agree_on_any_workers(monkeypatch):
    model, data, output = fitted("forest")
    trees = read_trees(model, output)
    x, arguments = trees.encode(data), (np.full((1, 5), 0.2), np.arange(5))
    tabled = trees.values(x, x[:70], *arguments, cv.Run())
    monkeypatch.setattr(ensemble, "MOST_TABLED_NODES", np.median(np.diff(trees.roots)))
    one, two = (trees.values(x, x[:70], *arguments, cv.Run(workers=workers)) for workers in (1, 2))
    np.testing.assert_array_equal(one, two)
    np.testing.assert_allclose(one, tabled, atol=1e-12)
    np.testing.assert_allclose(
        one[0].sum(axis=1), model.predict(x) - model.predict(x[:70]).mean(0), atol=1e-12
    )


class Doubled(sk.RandomForestRegressor):
    def predict(self, X):
        return 2 * super().predict(X)


@pytest.mark.parametrize(
    ("model", "target", "output"),
    [
        (Doubled(**FEW), Y, "predict"),
        (sk.AdaBoostRegressor(**FEW), Y, "predict"),
        (sk.RandomForestClassifier(**FEW), TWO, "predict"),
        (sk.RandomForestClassifier(**FEW), TWO, "raw"),
        (sk.GradientBoostingClassifier(**FEW), TWO, "predict_proba"),
        (sk.GradientBoostingRegressor(init=LinearRegression(), **FEW), Y, "predict"),
        (sk.HistGradientBoostingRegressor(loss="poisson", **STAGES), THREE, "predict"),
        (sk.HistGradientBoostingClassifier(**STAGES), TWO, "predict"),
        (lgb.LGBMRegressor(linear_tree=True, **LGB), Y, "predict"),
        (lgb.LGBMRegressor(reg_sqrt=True, **LGB), Y, "predict"),
        (lgb.LGBMRegressor(objective="poisson", **LGB), THREE, "predict"),
        (lgb.LGBMClassifier(**LGB), TWO, "predict_proba"),
        (xgb.XGBRegressor(booster="gblinear", n_estimators=2), Y, "predict"),
        (xgb.XGBRegressor(objective="count:poisson", **XGB), THREE, "predict"),
        (xgb.XGBClassifier(**XGB), TWO, "predict_proba"),
    ],
)
def test_outputs_that_are_no_sum_of_trees(model, target, output):
    assert read_trees(model, output) is None
    assert read_trees(model.fit(X, target), output) is None


@pytest.mark.parametrize("name", ["forest", "boosting", "binned", "lgb", "xgb"])
def test_the_wrong_columns_are_refused(name):
    with pytest.raises(cv.CoalvalError, match="columns"):
        read_trees(fitted(name)[0], "predict").encode(X[:, :4])


def test_other_models_load_no_compiler():
    code = (
        "import sys; from coalval_explain.trees import read_trees; assert read_trees(len, 'predict') is None;"
        "assert not {'numba', 'sklearn', 'lightgbm', 'xgboost'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
