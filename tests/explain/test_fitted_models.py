import io
import json

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import coalval as cv
from coalval_explain import explain

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(200, 4)), columns=["a", "b b", "c", "d"])
Y = X["a"] * X["b b"] + X["c"] + 0.1 * rng.normal(size=200)
MIXED = X.assign(town=rng.choice(list("pqrstuvw"), 200), c=X["c"].mask(X["d"] > 1))
LINEAR = LinearRegression().fit(X, Y)


def same(found, function, data, **options):
    """A plain function hides the model's structure, so it is answered from every coalition."""
    wanted = explain(lambda rows: function(rows), data[:3], data[:20], **options)
    assert wanted.method == "exact"
    np.testing.assert_allclose([found.value, found.gain], [wanted.value, wanted.gain], atol=1e-5)


def test_a_linear_model_takes_its_own_columns_by_name():
    found = explain(LINEAR, X.assign(y=Y).iloc[:5, ::-1], X)
    np.testing.assert_allclose(found.value, (X[:5] - X.mean()) * LINEAR.coef_, atol=1e-12)
    pd.testing.assert_frame_equal(found.value, explain(LINEAR, X[:5].to_numpy(), X.to_numpy()).value)
    assert found.base == pytest.approx(Y.mean())


def test_each_class_is_a_criterion():
    model = LogisticRegression().fit(X, pd.cut(Y, [-9, -0.5, 0.5, 9], labels=["low", "mid", "top"]))
    found = explain(model, X[:4], X)
    assert found.criteria == ("low", "mid", "top") and found.value.shape == (12, 4)
    chances = model.predict_proba(X)
    np.testing.assert_allclose(found["mid"].value.sum(axis=1), chances[:4, 1] - chances[:, 1].mean())
    np.testing.assert_allclose(found.value.loc[(2, "top")], found.row(2)["top"].value.iloc[0])
    assert explain(model.decision_function, X[:1], X).quantity == "score"


@pytest.mark.parametrize(
    "model",
    [
        GradientBoostingClassifier(n_estimators=5),
        HistGradientBoostingClassifier(max_iter=5),
        lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1),
        xgboost.XGBClassifier(n_estimators=5, n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_boosted_classifier_is_explained_in_log_odds_from_its_trees(model):
    model.fit(X, (Y > 0).astype(int))
    found = explain(model, X[:3], X[:20], prior="beta:1,4")
    assert (found.method, found.subject) == ("trees", "log-odds of 1")
    same(found, lambda rows: np.log(model.predict_proba(rows)) @ [-1, 1], X, prior="beta:1,4")
    same(explain(model, X[:3], X[:20], response="predict_proba"), model.predict_proba, X)


def test_a_forest_with_groups():
    model, groups = RandomForestClassifier(5, random_state=0).fit(X, Y > 0), {"g": ["a", "d"]}
    found = explain(model, X[:3], X[:20], groups=groups)
    assert found.method == "trees" and found.criteria == ("False", "True")
    same(found, model.predict_proba, X, groups=groups)


@pytest.mark.parametrize("sparse", [0, 1])
@pytest.mark.parametrize(
    "last", [DecisionTreeRegressor(max_depth=6), xgboost.XGBRegressor(n_estimators=5, n_jobs=1)]
)
def test_trees_are_read_behind_steps_that_keep_columns_apart(last, sparse):
    columns = make_column_transformer(
        (OneHotEncoder(drop="first", max_categories=6), ["town"]),
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), [2, 0]),
        ("drop", ["d"]),
        remainder="passthrough",
        sparse_threshold=sparse,
    )
    model = make_pipeline(columns, last).fit(MIXED, Y + (MIXED["town"] > "r"))
    found = explain(model, MIXED[:3], MIXED[:20])
    assert found.method == "trees"
    same(found, model.predict, MIXED)


def test_a_step_that_mixes_columns_makes_a_black_box():
    model = make_pipeline(Normalizer(), DecisionTreeRegressor(max_depth=4)).fit(X, Y)
    assert explain(model, X[:3], X[:20]).method == "exact"


def test_statsmodels_with_a_formula_or_a_constant():
    import statsmodels.api as sm

    data = MIXED.assign(y=Y)
    fit = sm.formula.ols("y ~ a + I(d ** 2) + C(town)", data).fit()
    found = explain(fit, data[:3], data)
    assert list(found.value.columns) == ["a", "d", "town"]
    np.testing.assert_allclose(found.value["a"], fit.params["a"] * (X["a"][:3] - X["a"].mean()))
    for table in (X, X.to_numpy()):
        found = explain(sm.OLS(Y, sm.add_constant(table)).fit(), table[:3], table)
        np.testing.assert_allclose(found.value, (X[:3] - X.mean()) * LINEAR.coef_)


def test_unusable_models_are_refused():
    with pytest.raises(cv.CoalvalError, match="not been fitted"):
        explain(make_pipeline(StandardScaler(), LinearRegression()), X)
    with pytest.raises(cv.CoalvalError, match="lacks: d"):
        explain(LINEAR, X.drop(columns="d"))
    with pytest.raises(cv.CoalvalError, match="(?s)Values are missing in: c"):
        explain(LINEAR, MIXED)


def test_shap_takes_the_result():
    import matplotlib.pyplot as plt
    import shap

    converted = explain(LINEAR, X[:9], X).to_shap()
    np.testing.assert_allclose(converted.values.sum(axis=1) + converted.base_values, LINEAR.predict(X[:9]))
    shap.plots.waterfall(converted[0], show=False)
    plt.close("all")
    classes = explain(LogisticRegression().fit(X, Y > 0), X[:9], X)
    np.testing.assert_array_equal(classes.to_shap()[:, :, 1].values, classes[True].value)


@pytest.mark.parametrize("count", [1, 5])
def test_plots_and_reports_keep_names_as_text(count):
    data = MIXED.rename(columns={"a": "$\\oops$"})
    found = explain(lambda rows: rows.iloc[:, 0] * rows["d"], data[:count], data, groups={"g": ["c", "d"]})
    found.plot().savefig(io.BytesIO(), format="png")
    assert "$\\oops$" in repr(found) and max(map(len, repr(found).splitlines())) <= 80


@pytest.mark.parametrize("name", ["model.joblib", "model.txt", "model.json", "model.ubj"])
def test_the_command_opens_saved_models(name, cli, tmp_path):
    MIXED.assign(y=Y).to_csv(tmp_path / "data.csv", index=False)
    data, target = MIXED.astype({"town": "category"}), Y + (MIXED["town"] > "r")
    if name in ("model.json", "model.ubj"):
        model = xgboost.XGBRegressor(n_estimators=5, enable_categorical=True, n_jobs=1).fit(data, target)
        model.save_model(tmp_path / name)
    else:
        model = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1).fit(data, target)
        model.booster_.save_model(tmp_path / name) if name == "model.txt" else joblib.dump(
            model, tmp_path / name
        )
    options = ["--rows", "2,4-5", "--background-size", 200, "--format", "csv"]
    frame = cli("explain", tmp_path / name, tmp_path / "data.csv", *options).frame
    wanted = model.predict(data)
    np.testing.assert_allclose(
        frame.groupby("row")["value"].sum(), wanted[[1, 3, 4]] - wanted.mean(), atol=1e-5
    )


def test_the_command_with_a_function(cli, tmp_path):
    (tmp_path / "own.py").write_text("def price(rows):\n    return rows.a * rows.b + rows.c\n")
    (tmp_path / "rows.csv").write_text("a,b,c,note\n2,3,1,x\n")
    (tmp_path / "zero.csv").write_text("a,b,c\n0,0,0\n")
    command = [
        "explain",
        f"{tmp_path}/own.py:price",
        tmp_path / "rows.csv",
        "--background",
        tmp_path / "zero.csv",
    ]
    found = json.loads(cli(*command, "--features", "a,b,c", "--format", "json").out)
    assert found["exact"] and [row["value"] for row in found["rows"]] == pytest.approx([3, 3, 1])
    for more, words in (([], "must have the columns"), (["--rows", "2"], "from 1 to 1")):
        ran = cli(*command, *more)
        assert ran.status == 2 and words in ran.err
    assert "Cannot load" in cli("explain", tmp_path / "zero.csv", tmp_path / "rows.csv").err


def test_a_dry_run_never_calls_the_model(cli, tmp_path):
    (tmp_path / "own.py").write_text("def model(rows):\n    raise RuntimeError\n")
    X.to_csv(tmp_path / "data.csv", index=False)
    ran = cli("explain", f"{tmp_path}/own.py:model", tmp_path / "data.csv", "--dry-run")
    assert ran.status == 0 and f"{300 + 200 * 100 * 16:,}" in ran.out


def test_the_command_gives_blank_words_to_the_model_as_nan(cli):
    frame = cli(
        "explain", "examples/penguin_models.py:mass", "examples/penguins.csv", "--format", "csv"
    ).frame
    rows = frame.groupby("row").agg({"value": "sum", "prediction": "first", "base": "first"})
    assert len(rows) == 344
    np.testing.assert_allclose(rows["value"], rows["prediction"] - rows["base"])


@pytest.mark.parametrize("name", ["model.txt", "model.json"])
def test_a_saved_classifier_is_explained_in_log_odds(name, tmp_path):
    if name == "model.txt":
        model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(X, Y > 0)
    else:
        model = xgboost.XGBClassifier(n_estimators=5, n_jobs=1).fit(X, Y > 0)
    getattr(model, "booster_", model).save_model(tmp_path / name)
    found = explain(cv.reading.load_model(str(tmp_path / name)), X[:3], X[:20])
    assert (found.method, found.quantity) == ("trees", "log-odds")
    same(found, lambda rows: np.log(model.predict_proba(rows)) @ [-1, 1], X)


def test_a_constrained_prior_names_features():
    import networkx as nx

    prior = cv.priors.Constrained("banzhaf", conflicts=nx.Graph([("a", "b b")]), moves="feasible")
    found = explain(lambda rows: rows["a"] + rows["c"], X[:1], X[1:2], prior=prior)
    # a may move in two of the three allowed states of the pair.
    np.testing.assert_allclose(found.value.iloc[0], (X.iloc[0] - X.iloc[1]) * [2 / 3, 0, 1, 0], atol=1e-12)
