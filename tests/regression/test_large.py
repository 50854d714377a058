"""Sampled values and Markov chains, checked where the exact answer is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import coalval as cv
from coalval_regression import RegressionGame, importance, select


def simulated(seed, rows, slopes, common=0.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, len(slopes))) + common * rng.normal(size=(rows, 1))
    return pd.DataFrame(x).add_prefix("x").assign(y=x @ slopes + rng.normal(size=rows))


def awkward(kind):
    frame = simulated(0, 9 if kind == "wide" else 90, np.linspace(1, 0, 12), common=1)
    if "collinear" in kind:
        frame = frame.assign(x3=frame["x0"], x4=1.0, x5=frame["x1"] - frame["x2"] + 1e6)
    if "categorical" in kind:
        frame = frame.assign(x6=pd.qcut(frame["x7"], 6).astype(str), x8=list("abc") * 30)
        frame["x9"] = frame["x8"].replace("c", "b") if "collinear" in kind else frame["x9"]
    return frame


KINDS = ["plain", "collinear", "wide", "categorical", "collinear categorical"]


@pytest.mark.parametrize("kind", KINDS)
def test_one_factorisation_gives_every_neighbouring_fit(kind):
    game = RegressionGame(awkward(kind), "y")
    ordering = np.random.default_rng(0).permutation(12)
    before = np.array(
        [[np.isin(range(12), ordering[ordering != i][:t]) for t in range(12)] for i in range(12)]
    )
    after = before | np.eye(12, dtype=bool)[:, None]
    without, within = (game.models.fit(each.reshape(-1, 12)) for each in (before, after))
    steps = (without.residual - within.residual).reshape(12, 12)
    assert_allclose(game.ordering_profile(ordering)[..., 0], steps, atol=2e-5)
    for coalitions in (before, after):
        for found, expected in zip(game.models.steps.around(coalitions[0]), (without, within), strict=True):
            assert_allclose(found.residual[:, 0], expected.residual[:12], atol=1e-6)
            assert_allclose(found.rank[:, 0], expected.rank[:12])


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("plain", {}),
        ("wide", {}),
        ("collinear categorical", {"prior": "binomial:0.2"}),
        ("plain", {"criteria": ["bic", "abs_t"]}),
        ("collinear", {"criteria": ["t2"]}),
        ("plain", {"prior": cv.priors.Independent(np.linspace(0.1, 0.9, 12))}),
    ],
)
def test_intervals_cover(kind, options):
    prior = options.pop("prior", "shapley")
    game = RegressionGame(awkward(kind), "y", **options)
    exact, covered = cv.value(game, prior).value, []
    for seed in range(60):
        found = cv.value(game, prior, budget=1500, seed=seed)
        assert not found.exact and found.evaluations <= 1500
        covered.append(((found.value - exact).abs() <= 1.96 * found.stderr)[exact.abs() > 1e-9])
    assert 0.92 <= np.mean(covered) <= 0.985


def test_auto_samples_past_enumeration_and_honours_tol():
    frame = simulated(1, 400, np.linspace(1, 0, 60), common=1)
    result = importance(frame, "y", tol=0.001)
    assert not result.exact and result.converged and "Estimated" in str(result)
    assert np.linalg.norm(result.stderr) <= 0.001 * np.linalg.norm(result.value)
    assert result.value.sum() == pytest.approx(result.game.evaluate(np.ones((1, 60), dtype=bool))[0, 0])
    assert result.under("binomial:0.1").stderr.all()
    short = importance(frame, "y", tol=1e-5, budget=2000)
    assert not short.converged and "not met" in " ".join(str(short).split())
    assert short.value.equals(importance(frame, "y", tol=1e-5, budget=2000, workers=2).value)


@pytest.mark.parametrize("kind", ["plain", "collinear categorical"])
def test_chains_agree_with_enumeration(kind):
    exact, sampled = (select(awkward(kind), "y", method=method) for method in ("exact", "sample"))
    assert sampled.posterior.converged and "R-hat" in str(sampled)
    assert_allclose(sampled.variables["probability"], exact.variables["probability"], atol=0.06)
    assert ((sampled.evidence - exact.evidence).abs() <= 4 * sampled.posterior.stderr + 1e-3).all()


def test_more_candidates_than_rows_with_near_copies():
    frame = simulated(2, 100, [1.5, -1.5, 1] + [0] * 197)
    frame = frame.assign(x10=frame["x0"] + frame["x10"] / 100, x11=frame["x0"] + frame["x11"] / 100)
    found = select(frame, "y", budget=4000)
    ((kept, copies),) = found.stand_ins.items()
    assert {kept, *copies} == {"x0", "x10", "x11"} and set(found.selected) == {kept, "x1", "x2"}
    assert "stand in for each other" in str(found)


def test_a_large_logistic_selection():
    frame = simulated(3, 400, [1, -1, 1] + [0] * 17)
    found = select(frame.assign(y=frame["y"] > 0), "y", family="logistic", budget=800)
    assert found.selected == ["x0", "x1", "x2"] and found.posterior.converged


def test_the_iteration_ends_at_its_own_inclusion_rate():
    frame = simulated(4, 300, [1, 1, 0.8] + [0] * 7, common=0.3)
    found = select(frame, "y", rule="iterate")
    assert found.selected == ["x0", "x1", "x2"] and found.inclusion_rate == 0.3
    assert select(frame, "y", rule="share", prior="binomial:0.3").result.value.equals(found.result.value)
    assert select(frame, "y", rule="iterate", threshold=1).inclusion_rate == 0


@pytest.mark.parametrize("role", ["entity", "cluster"])
def test_clustered_placebos_are_rarely_kept(role):
    kept = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        walks = (
            rng.normal(size=(2, 30, 20)).cumsum(axis=2)
            if role == "entity"
            else rng.normal(size=(2, 30, 1)).repeat(20, 2)
        )
        frame = simulated(seed + 100, 600, [1, 1]).assign(unit=np.arange(600) // 20, placebo=walks[0].ravel())
        kept += (
            "placebo" in select(frame.assign(y=frame["y"] + walks[1].ravel()), "y", **{role: "unit"}).selected
        )
    assert kept <= 8
