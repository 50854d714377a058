import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import coalval as cv
from coalval_explain import explain


def by_definition(function, row, background, chance, owner=None):
    """Gain and loss from a list of every coalition. ``chance`` gives a coalition's probability."""
    owner = np.arange(len(row)) if owner is None else np.array(owner)
    n = owner.max() + 1
    index = np.arange(1 << n)
    members = (index[:, None] >> np.arange(n) & 1).astype(bool)
    worths = np.mean([function(np.where(members[:, owner], row, other)) for other in background], axis=0)
    chances = np.array([chance(each) for each in members])
    gain = [chances @ (worths - worths[index & ~(1 << i)]) for i in range(n)]
    loss = [chances @ (worths[index | 1 << i] - worths) for i in range(n)]
    return np.array(gain), np.array(loss)


def shapley(members):
    return 1 / (len(members) + 1) / math.comb(len(members), members.sum())


def binomial(rates):
    return lambda members: np.where(members, rates, 1 - np.asarray(rates)).prod()


def network(n, seed=0):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(n, 8)) * 1.5 / n**0.5, rng.normal(size=8)
    return lambda x: np.tanh(x @ first) @ second


def table(rows, n, seed=1):
    """Some columns have few values, so that rows often agree in them."""
    x = np.random.default_rng(seed).normal(size=(rows, n))
    x[:, ::3] = x[:, ::3] > 0
    return x


RATES = [0.1, 0.5, 0.7, 0.3, 0.9, 0.2]


@pytest.mark.parametrize(
    ("prior", "chance"),
    [
        ("shapley", shapley),
        ("banzhaf", binomial(0.5)),
        ("binomial:0.2", binomial(0.2)),
        (cv.priors.Independent(dict(enumerate(RATES))), binomial(RATES)),
    ],
)
def test_small_models_match_the_definition(prior, chance):
    x, model = table(9, 6), network(6)
    found = explain(model, x[:2], x[1:], prior=prior)
    assert found.exact and not found.stderr.to_numpy().any()
    for k in range(2):
        gain, loss = by_definition(model, x[k], x[1:], chance)
        np.testing.assert_allclose([found.gain.iloc[k], found.loss.iloc[k]], [gain, loss], atol=1e-12)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5])
def test_few_features_with_many_ties(n):
    x, model = np.random.default_rng(n).integers(2, size=(12, n)), network(n)
    gain, loss = by_definition(model, x[0], x, shapley)
    found = explain(model, x[0], x)
    np.testing.assert_allclose([found.gain.iloc[0], found.loss.iloc[0]], [gain, loss], atol=1e-12)


def test_a_group_is_one_player():
    x, model = table(8, 5), network(5)
    found = explain(model, x[:1], x, groups={"ends": [0, 4]})
    assert list(found.value.columns) == ["ends", 1, 2, 3]
    np.testing.assert_allclose(
        found.value.iloc[0], sum(by_definition(model, x[0], x, shapley, [0, 1, 2, 3, 0]))
    )


@pytest.mark.parametrize(
    ("n", "prior"), [(30, "shapley"), (30, "banzhaf"), (30, "beta:1,4"), (70, "shapley")]
)
def test_an_additive_model_is_exact_by_default(n, prior):
    x = table(22, n)
    terms = np.sin(x * np.arange(n))
    found = explain(lambda x: np.sin(x * np.arange(n)).sum(axis=1), x[:2], x[2:], prior=prior)
    np.testing.assert_allclose(found.value, terms[:2] - terms[2:].mean(axis=0), atol=1e-8)
    assert found.stderr.to_numpy().max() < 1e-8


def test_pairwise_interactions_are_exact():
    x, pairs = table(11, 40), np.random.default_rng(0).normal(size=(40, 40))
    found = explain(lambda x: (x @ pairs * x).sum(axis=1), x[0], x[1:], budget=400)
    wanted = ((x[0] - x[1:]) * ((x[0] + x[1:]) / 2 @ (pairs + pairs.T))).mean(axis=0)
    np.testing.assert_allclose(found.value.iloc[0], wanted, atol=1e-9)


@pytest.mark.parametrize(("size", "budget"), [(1, 120), (10, 90), (10, 1000)])
def test_estimates_are_unbiased_add_up_and_have_honest_errors(size, budget):
    x, model = table(size + 1, 13), network(13)
    gain, loss = by_definition(model, x[0], x[1:], shapley)
    runs = [explain(model, np.tile(x[0], (10, 1)), x[1:], budget=budget, seed=seed) for seed in range(20)]
    for found in runs:
        assert not found.exact and found.evaluations <= 10 * budget * size + len(x) + 9
        np.testing.assert_allclose(found.value.sum(axis=1), model(x[:1])[0] - model(x[1:]).mean(), atol=1e-12)
    for name, wanted, most in (("value", gain + loss, 0.985), ("gain", gain, 1), ("loss", loss, 1)):
        misses = np.vstack([getattr(found, name) for found in runs]) - wanted
        errors = np.vstack([found.error(name) for found in runs])
        assert (np.abs(misses.mean(axis=0)) <= 4 * misses.std(axis=0) / 200**0.5 + 1e-12).all()
        assert 0.92 <= (np.abs(misses) <= 1.96 * errors + 1e-12)[:, errors.any(axis=0)].mean() <= most


def test_half_the_error_of_shap_with_no_more_predictions():
    shap = pytest.importorskip("shap")
    x, model = table(53, 13), network(13)
    wanted = np.array([sum(by_definition(model, row, x[3:], shapley)) for row in x[:3]])
    theirs = shap.KernelExplainer(model, x[3:]).shap_values(x[:3], nsamples=400, l1_reg=False, silent=True)
    ours = explain(model, x[:3], x[3:], budget=400).value.to_numpy()
    assert ((ours - wanted) ** 2).sum() < ((theirs - wanted) ** 2).sum() / 2


def test_a_tolerance_is_met_or_said_to_be_missed():
    x, model = table(12, 20), network(20)
    found = explain(model, x[:2], x[2:], tol=0.01)
    assert found.converged
    assert (np.linalg.norm(found.stderr, axis=1) <= 0.01 * np.linalg.norm(found.value, axis=1)).all()
    capped = explain(model, x[:2], x[2:], tol=1e-6, budget=1500)
    assert not capped.converged and capped.evaluations <= 2 * 1500 * 10 and "not met" in repr(capped)


@pytest.mark.parametrize("method", ["algorithm1", "orderings", "sample"])
def test_the_other_estimators_agree_with_the_definition(method):
    x, model = table(6, 9), network(9)
    gain, loss = by_definition(model, x[0], x[1:], shapley)
    found = explain(model, x[0], x[1:], method=method, budget=400)
    for name, wanted in (("value", gain + loss), ("gain", gain)):
        assert (
            np.abs(getattr(found, name).iloc[0] - wanted) <= 4.5 * found.error(name).iloc[0] + 1e-12
        ).all()
    assert 0 < np.linalg.norm(found.stderr) < 0.5 * np.linalg.norm(found.value)


def test_algorithm_1_predicts_two_rows_for_each_sample_and_feature():
    x = table(5, 4)
    assert explain(network(4), x[0], x[1:], method="algorithm1", samples=50).evaluations == 2 * 50 * 4 + 5


def test_workers_do_not_change_the_answer():
    x, model = table(8, 16), network(16)
    alone, shared = (explain(model, x[:3], x, budget=200, workers=workers) for workers in (1, 2))
    np.testing.assert_allclose(alone.value, shared.value, atol=1e-13)


@pytest.mark.parametrize("prior", ["shapley", "banzhaf"])
def test_model_calls_are_batched_in_bounded_memory(prior):
    x, calls = np.random.default_rng(0).normal(size=(20_000, 7)), []

    def model(x):
        calls.append(len(x))
        return x[:, 0] * x[:, 1]

    tracemalloc.start()
    explain(model, x[0], x, prior=prior)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(calls) <= 1 << 14 and np.mean(calls) > 5000 and peak < 40e6


def test_a_function_sees_the_columns_types_and_cannot_change_the_inputs():
    frame = pd.DataFrame(
        {
            "town": pd.Categorical(["b", "a", "b", None], categories=["b", "a", "c"]),
            "word": ["x", "y", "y", "x"],
            "count": pd.array([1, None, 3, 4], dtype="Int64"),
            "day": pd.date_range("2020-01-01", periods=4),
        },
        index=list("pqrs"),
    )
    before = frame.copy()

    def model(rows):
        assert rows.dtypes.equals(frame.dtypes)
        out = (
            rows["town"].cat.codes + 10 * (rows["word"] == "y") + rows["count"].fillna(0) + rows["day"].dt.day
        )
        rows["word"] = "spoilt"
        return out

    found = explain(model, frame.loc[["q"]], frame[frame.columns[::-1]])
    np.testing.assert_allclose(found.value.loc["q"], [1, 5, -2, -0.5])
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (lambda x: x.sum(), {}, "for each of the"),
        (lambda x: np.full(len(x), np.nan), {}, "not a finite number"),
        (lambda x: ["yes"] * len(x), {}, "must return numbers"),
        (lambda x: x.missing, {}, "AttributeError"),
        (3, {}, "must be a function"),
        (network(20), {"budget": 10}, "at least 126"),
        (network(20), {"budget": 500, "method": "exact"}, "budget is 500"),
        (network(20), {"groups": {"a": [0], "b": [0]}}, "two groups"),
        (network(20), {"groups": {"a": [77]}}, "Unknown feature"),
        (network(20), {"method": "algorithm1", "prior": "banzhaf"}, "Shapley values only"),
        (network(20), {"background": np.ones((3, 2))}, "must have the columns"),
        (network(20), {"background": np.ones((0, 20))}, "nothing in the background"),
        (network(20), {"response": "predict_proba"}, "Unknown response"),
    ],
)
def test_bad_input_is_refused(model, options, words):
    with pytest.raises(cv.CoalvalError, match=words):
        explain(model, table(3, 20), **options)
