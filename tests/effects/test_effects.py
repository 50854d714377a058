import itertools
import json

import numpy as np
import pandas as pd
import pytest

import coalval as cv
from coalval_effects import effects

FIGURES = ["value", "gain", "loss"]


def by_definition(data, factors, factor):
    """Value, gain, loss and unmatched share of whole-numbered levels, a row at a time."""
    keys = list(map(tuple, data[factors].to_numpy()))
    means = {key: data["y"][[each == key for each in keys]].mean() for key in set(keys)}
    move = np.array([name == factor for name in factors])
    gains = [means[key] - means.get(tuple(key - move), np.nan) for key in keys]
    losses = [means.get(tuple(key + move), np.nan) - means[key] for key in keys]
    sides = pd.DataFrame({"gain": gains, "loss": losses})
    value = sides.mean(axis=1)
    return [value.mean(), *sides.mean(), value.isna().mean()]


def sample(rng, rows, factors=3, levels=3):
    data = pd.DataFrame(rng.integers(levels, size=(rows, factors))).add_prefix("x")
    return data.assign(
        y=2 * data["x0"] + data["x0"] * (data["x1"] - (levels - 1) / 2) + rng.normal(size=rows)
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_definition(seed):
    data = sample(np.random.default_rng(seed), 50, levels=3 + seed % 2)
    names, before = ["x0", "x1", "x2"], data.copy()
    found = effects(data, "y", names, bootstrap=0).frame
    for name in names:
        assert list(found.loc[name, [*FIGURES, "unmatched"]]) == pytest.approx(
            by_definition(data, names, name)
        )
    pd.testing.assert_frame_equal(data, before)


def test_more_combinations_than_can_be_numbered():
    rng = np.random.default_rng(0)
    data = pd.DataFrame((rng.random((150, 70)) < 0.03).astype(int)).add_prefix("x")
    names = list(data)
    data["y"] = rng.normal(size=150)
    found = effects(data, "y", names, bootstrap=20).frame
    for name in names[::12]:
        expected = by_definition(data, names, name)
        assert list(found.loc[name, [*FIGURES, "unmatched"]]) == pytest.approx(expected, nan_ok=True)


def test_table_4(cli, reference):
    path = reference("printed_table_4.csv")
    ran = cli(
        "effects",
        path,
        *["--outcome", "v", "--factors", "U,M,E", "--weights", "frequency", "--format", "csv"],
    )
    row = ran.frame.set_index("player").loc["E"]
    assert list(row[FIGURES]) == pytest.approx([2.7959, 3.0452, 2.5861], abs=1e-4)
    assert row["unmatched"] == pytest.approx(2 / 340) and row["stderr"] > 0.5
    printed = pd.read_csv(path).query("frequency > 0")
    cells = effects(printed, "v", list("UME"), weights="frequency", bootstrap=0).cells("E")
    np.testing.assert_allclose(cells[FIGURES], printed[["effect", "gain", "loss"]], atol=2e-4)


def test_table_1(reference):
    names = ["uncov", "married", "educ"]
    found = effects(reference("twins.csv"), "hrwage", names, pairs="pair", percent=True, bootstrap=10_000)
    printed, swaps = pd.read_csv(reference("printed_table_1.csv"), index_col=0), found.swaps("educ")
    for line, tolerance in enumerate([0.1, 0.35, 0.35, 0.04]):
        assert list(swaps.iloc[line]) == pytest.approx(list(printed.iloc[line]), abs=tolerance)
    assert found.stderr["educ"] == pytest.approx(7.5, abs=0.4)


def twins(rng, count):
    data = sample(rng, 2 * count, 2, 2).assign(pair=np.arange(count).repeat(2))
    return data.assign(y=2 * data["x0"] + rng.normal(size=2 * count) + rng.normal(0, 9, count).repeat(2))


def test_pairs_average_over_every_swap():
    data = twins(np.random.default_rng(3), 7)
    differences = data.iloc[::2].reset_index(drop=True) - data.iloc[1::2].reset_index(drop=True)
    signs = itertools.product([1, -1], repeat=7)
    every = [by_definition(differences.mul(list(sign), axis=0), ["x0", "x1"], "x0")[0] for sign in signs]
    found = effects(data.sample(frac=1, random_state=0), "y", ["x0", "x1"], pairs="pair", bootstrap=20_000)
    assert found.value["x0"] == pytest.approx(np.nanmean(every), abs=0.03 * np.nanstd(every) + 1e-9)


def test_a_factor_of_fractions_is_not_rounded():
    data = twins(np.random.default_rng(0), 60)
    whole, tenths = (effects(d, "y", "x0", pairs="pair") for d in (data, data.assign(x0=data["x0"] / 10)))
    pd.testing.assert_frame_equal(whole.frame, tenths.frame)


@pytest.mark.parametrize("kind", ["dense", "sparse", "means", "pairs"])
def test_intervals_cover(kind):
    rng, hits = np.random.default_rng(1), []
    for seed in range(150):
        options = {"pairs": {"pairs": "pair"}, "means": {"weights": "n"}}.get(kind, {})
        data = twins(rng, 200) if kind == "pairs" else sample(rng, 300, 6 if kind == "sparse" else 3)
        names = [name for name in data if name[0] == "x"]
        if kind == "means":
            data["y"] -= data["x0"] * (data["x1"] - 1)
            data = data.groupby(names)["y"].agg(y="mean", n="size").reset_index()
        found = effects(data, "y", names, bootstrap=100, seed=seed, **options)
        hits.append(found.low["x0"] < 2 < found.high["x0"])
    assert 0.9 <= np.mean(hits) < 0.995


def test_counts_are_repeated_rows_and_survey_weights_have_no_scale():
    rng = np.random.default_rng(0)
    data = sample(rng, 200).assign(n=rng.integers(4, size=200))
    counted = effects(data, "y", ["x0", "x1"], weights="n")
    repeated = effects(data.loc[data.index.repeat(data["n"])], "y", ["x0", "x1"])
    pd.testing.assert_frame_equal(counted.frame, repeated.frame)
    small, large = (
        effects(data.assign(n=data["n"] * k), "y", ["x0", "x1"], weights="n", weighting="sampling")
        for k in (1, 512)
    )
    pd.testing.assert_frame_equal(small.frame, large.frame)


def test_a_lone_row_brings_its_noise():
    data = pd.DataFrame({"x": [0] * 400 + [1], "y": np.random.default_rng(0).normal(size=401)})
    assert effects(data, "y", "x").stderr["x"] == pytest.approx(1, abs=0.12)
    assert effects(data.tail(2), "y", "x").stderr.isna().all()


def test_text_levels(cli, tmp_path):
    path = tmp_path / "doses.csv"
    path.write_text("dose,y\nNone,1\nhigh,7\nLow,3\nNA,50\n")
    arguments = ["effects", path, "--outcome", "y", "--factors", "dose"]
    assert (ran := cli(*arguments)).status == 2 and "--levels" in ran.err
    ran = cli(*arguments, "--levels", "dose=None,low,high", "--format", "json", "--plot", tmp_path / "a.png")
    assert [step["step"] for step in json.loads(ran.out)["steps"]] == [2, 4]
    assert (tmp_path / "a.png").stat().st_size
    dose = pd.Categorical(["low", "mid", "top"], ["low", "mid", "high", "top"], ordered=True)
    found = effects({"dose": dose, "y": [1, 3, 9]}, "y", "dose")
    assert (found.value["dose"], found.unmatched["dose"]) == pytest.approx((2, 1 / 3))


def test_workers_change_nothing():
    data = twins(np.random.default_rng(0), 300)
    one, two = (effects(data, "y", ["x0", "x1"], pairs="pair", workers=k).frame for k in (1, 2))
    pd.testing.assert_frame_equal(one, two)


@pytest.mark.parametrize(
    ("factors", "options", "message"),
    [
        ("y", {}, "each column once"),
        ("noise", {}, "too many to compare"),
        ("x0", {"weights": "noise"}, "negative"),
        ("x0", {"pairs": "x1"}, "two rows"),
        ("x0", {"levels": {"x0": [0, 1]}}, "not among the levels"),
        (["x0", "copy"], {}, "no step"),
        ("x0", {"bootstrap": 3}, "replicates"),
    ],
)
def test_bad_input(factors, options, message):
    rng = np.random.default_rng(0)
    data = sample(rng, 60).assign(noise=rng.normal(size=60), copy=lambda d: d["x0"])
    with pytest.raises(cv.CoalvalError, match=message):
        effects(data, "y", factors, **options)


def test_a_factor_in_which_few_pairs_differ_has_no_interval():
    data = twins(np.random.default_rng(0), 80).assign(x1=[1] + [0] * 159)
    found = effects(data, "y", ["x0", "x1"], pairs="pair")
    assert list(found.stderr.isna()) == [False, True] and "differ in x1" in " ".join(found.notes)
