import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression

import coalval as cv
from coalval_gradients import gradients

SPECTOR = sm.datasets.spector.load_pandas().data
X = np.random.default_rng(0).normal(size=(300, 3))


@pytest.mark.parametrize("kind", ["logit", "probit", "poisson"])
@pytest.mark.parametrize("terms", ["GPA + TUCE + PSI", "I(GPA) + TUCE + C(PSI)", None])
def test_statsmodels_effects_and_errors(kind, terms):
    plain = getattr(sm, kind.title())(SPECTOR.GRADE, sm.add_constant(SPECTOR.iloc[:, :3])).fit(disp=0)
    found = gradients(getattr(smf, kind)(f"GRADE ~ {terms}", SPECTOR).fit(disp=0) if terms else plain)
    theirs = plain.get_margeff(dummy=True)
    np.testing.assert_allclose(found.value, theirs.margeff, atol=1e-8)
    np.testing.assert_allclose(found.stderr, theirs.margeff_se, rtol=1e-5)
    np.testing.assert_allclose(found.per_sd, theirs.margeff * SPECTOR.iloc[:, :3].std(), atol=1e-7)


def test_spectors_published_derivatives():
    found = gradients(smf.logit("GRADE ~ GPA + TUCE + PSI", SPECTOR).fit(disp=0), contrasts=False)
    np.testing.assert_allclose(found.value, [0.36258083, 0.01220841, 0.3051777], atol=1e-7)


def test_a_spline_that_refuses_points_past_its_knots():
    data = pd.DataFrame({"x": X[:, 0], "y": X[:, 0] ** 3})
    found = gradients(smf.ols("y ~ bs(x, df=4)", data).fit())
    assert found.value.x == pytest.approx(3 * (data.x**2).mean())


def test_a_plane_without_noise_is_recovered():
    found = gradients(pd.DataFrame(X).assign(y=X @ [3, -1, 0]), target="y")
    np.testing.assert_allclose(found.value, [3, -1, 0], atol=1e-8)


def test_a_variable_in_two_terms_is_one_player():
    fit = smf.logit("GRADE ~ GPA + I(GPA**2)", SPECTOR).fit(disp=0)
    assert gradients(fit, SPECTOR).value.to_dict() == {"GPA": pytest.approx(0.4296746, abs=1e-6)}


def test_a_classifier_gives_slopes_of_its_probability():
    model = LogisticRegression().fit(X, X[:, 0] + X[:, 1] ** 2 > 1)
    slope = model.predict_proba(X).prod(axis=1).mean()
    np.testing.assert_allclose(gradients(model, X).value, model.coef_[0] * slope, atol=1e-8)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_steps_follow_the_scale(unit, origin):
    x = X * unit + origin
    found = gradients(lambda x: np.sin((x - origin) / unit).sum(axis=1), x)
    np.testing.assert_allclose(found.value * unit, np.cos((x - origin) / unit).mean(axis=0), rtol=1e-6)


def test_the_edge_of_the_domain_and_single_precision():
    x = np.exp(5 * X[:, :1])
    assert gradients(lambda x: np.log(x[:, 0]), x).value[0] == pytest.approx((1 / x).mean(), rel=1e-6)
    found = gradients(lambda x: np.sin(x.astype("f4")).sum(axis=1), X)
    np.testing.assert_allclose(found.value, np.cos(X).mean(axis=0), atol=1e-4)


def test_the_sides_of_a_kink():
    found = gradients(lambda x: abs(x.a), pd.DataFrame({"a": [-1, 0, 0, 2, 3]}))
    assert (found.gain.a, found.value.a, found.loss.a) == pytest.approx((-0.2, 0.2, 0.6))


def test_a_gradient_is_used_and_checked():
    def function(x):
        return (x**3).sum(axis=1)

    found = gradients(function, X, gradient=lambda x: 3 * x**2)
    np.testing.assert_allclose(found.value, 3 * (X**2).mean(axis=0), rtol=1e-13)
    with pytest.raises(cv.CoalvalError, match="does not match"):
        gradients(function, X, gradient=lambda x: 2 * x**2)


def test_a_forest_gets_no_silent_zeros():
    forest = RandomForestRegressor(10, random_state=0).fit(X, X @ [3, -1, 0])
    found = gradients(forest, X)
    np.testing.assert_allclose(found.value, [3, -1, 0], atol=0.35)
    assert set(found.kind) == {"wide step"} and "wide steps" in repr(found)
    path = gradients(forest, [1, 1, 1], baseline=-1)
    assert path.value.sum() == pytest.approx(np.diff(forest.predict([[-1] * 3, [1] * 3]))[0])
    assert path.error.sum() < 1e-4


def test_jumps_among_slopes_are_counted():
    found = gradients(lambda x: x[:, 0] + np.floor(3 * x[:, 0]) + np.tanh(30 * x[:, 1]) + 1 / x[:, 2], X)
    assert list(found.kind) == ["wide step", "derivative", "derivative"]
    assert found.value[0] == pytest.approx(4, abs=0.15)


@pytest.mark.parametrize("prior", [[stats.norm(1), stats.norm(2)], stats.multivariate_normal([1, 2])])
def test_distributions(prior):
    found = gradients(lambda x: x[:, 0] ** 3 * x[:, 1], prior, draws=4096)
    assert (abs(found.value - [12, 4]) < 4 * found.stderr).all() and (found.stderr < 0.5).all()
    again = gradients(lambda x: x[:, 0] ** 3 * x[:, 1], prior, draws=4096, tol=0.01)
    assert np.linalg.norm(again.stderr) < 0.01 * np.linalg.norm(again.value)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x[0] ** 2 * x[1] * x[2], [3, 1.5, 1.5]),
        (lambda x: np.sqrt(x.prod()), [6**0.5 / 3] * 3),
        (lambda x: max(x[0], x[1] - 0.3), [0.3, 1.4, 0]),
        (lambda x: min(x[0], x[1] / 2, x[2] / 3), [1 / 3] * 3),
        (lambda x: x[0] * (x[1] > 0.6), [0.7, 0.3, 0]),
    ],
)
def test_paths(function, expected):
    found = gradients(function, [1, 2, 3], baseline=0, vectorized=False)
    np.testing.assert_allclose(found.value, expected, atol=1e-5)
    assert (abs(found.value - expected) <= found.error + 1e-14).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_paths_error_covers_the_kinks_of_a_network(seed):
    rng = np.random.default_rng(seed)
    w, b, out, end = (rng.normal(size=size) for size in ((4, 20), 20, 20, 4))
    found = gradients(lambda x: np.maximum(x @ w + b, 0) @ out, end, baseline=0)
    active = (np.maximum(end @ w + b, 0) - np.maximum(b, 0)) / (end @ w)
    assert (abs(found.value - end * (w @ (active * out))) <= found.error).all() and found.error.sum() < 1e-4


def test_the_smooth_model_recovers_effects():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(X, columns=list("abc")).assign(d=rng.integers(2, size=300), same=1)
    data["y"] = np.sin(2 * data.a) + data.b**2 + data.b + 2 * data.d + 0.2 * rng.normal(size=300)
    before, found = data.copy(), gradients(data, target="y")
    assert (
        abs(found.value - [2 * np.exp(-2), 1, 0, 2]) < 3 * found.stderr
    ).all() and found.stderr.max() < 0.2
    assert found.r2 > 0.95 and "same (constant)" in repr(found) and data.equals(before)
    with pytest.raises(cv.CoalvalError, match="a, twice determine"):
        gradients(data.assign(twice=2 * data.a), target="y")


def test_the_command(cli, tmp_path):
    given = ("gradients", "examples/penguins.csv", "--model", "examples/penguin_models.py:species")
    frame = cli(*given, "--format", "csv", "--plot", tmp_path / "plot.png").frame
    assert {"player", "value", "gain", "loss", "stderr", "per_sd"} <= set(frame) and len(frame) == 9
    np.testing.assert_allclose(frame.groupby("player").value.sum(), 0, atol=1e-8)
    assert (tmp_path / "plot.png").stat().st_size
    for more, message in [
        (["--target", "year"], "either a model"),
        (["--baseline", "mean"], "--row"),
        (["--baseline", "mean", "--row", 0], "no such row"),
        (["--baseline", "bill=1", "--row", 1], "Unknown input"),
        (["--baseline", "low", "--row", 1], "Cannot use the baseline"),
    ]:
        ran = cli(*given, *more)
        assert ran.status == 2 and message in ran.err


def test_blank_text_is_read_as_nan():
    assert all(isinstance(cell, str | float) for cell in cv.read_table("examples/penguins.csv")["sex"])
