"""What the commands beside regression tell their reader, on awkward but ordinary input."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import coalval as cv
from coalval_effects import effects
from coalval_explain import explain
from coalval_gradients import gradients
from coalval_outliers import outliers
from coalval_price import price
from coalval_substitution import substitution
from coalval_voting import voting
from coalval_welfare import welfare

NAMES = ["=1+1", "<script>", "[bold]", "$x^$", "_a", "long name " * 6 + "at its end"]


def last(result):
    return result.report().notes[-1]


def measurements(rows=80):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return data.assign(y=-3 * data["a"] + rng.normal(size=rows))


def test_before_and_after_pairs_give_the_paired_t_test():
    rng = np.random.default_rng(0)
    before = rng.normal(10, 5, 12)
    after = before + rng.normal(2, 1, 12)
    data = pd.DataFrame({"y": np.r_[before, after], "time": np.repeat([0, 1], 12), "who": [*range(12)] * 2})
    found, known = effects(data, "y", "time", pairs="who"), stats.ttest_rel(after, before)
    assert found.value["time"] == pytest.approx((after - before).mean())
    assert [found.low["time"], found.high["time"]] == pytest.approx(known.confidence_interval(), abs=0.1)
    assert last(found) == "A step up in time goes with higher y."


def test_an_outcome_of_two_words_gives_a_difference_in_shares():
    data = pd.DataFrame({"dose": [0] * 4 + [1] * 5, "cured": [*"ynnn", *"yyyn", None]})
    assert effects(data, "cured", "dose").value["dose"] == pytest.approx(3 / 4 - 1 / 4)
    with pytest.raises(cv.CoalvalError, match="exactly two categories"):
        effects(data.fillna("maybe"), "cured", "dose")


@pytest.mark.parametrize("label", ["rownames", "customer_id"])
def test_row_labels_are_no_measurements(label):
    plain = measurements()
    data = plain.assign(**{label: np.arange(len(plain)) ** 2})
    assert gradients(data, target="y").value.equals(gradients(plain, target="y").value)
    assert outliers(data).score.equals(outliers(plain).score)
    assert label in gradients(data, target="y", features=["a", label]).value
    assert label in outliers(data, columns=["a", label]).location


def test_gradients_name_the_clear_effect_and_every_column_with_gaps():
    data = measurements()
    data.loc[0, "y"] = data.loc[1, "b"] = np.nan
    found = gradients(data, target="y")
    assert "Left out 2 rows with missing values (b, y)." in found.notes
    assert last(found).endswith("that of a, which lowers it. Within their error of zero: b.")


def test_outliers_tell_chance_flags_from_sure_ones():
    data = measurements(200)
    assert outliers(data).outlier.any() and last(outliers(data)).startswith("No row stands out")
    data.loc[[3, 4], "b"] = 9, -3000
    assert last(outliers(data)).startswith("The top 2 are too far out")
    assert all("." in score for score in outliers(data).report().tables[0].cells["score"][1:])


def test_conclusions_hold_known_answers():
    assert last(voting({"a": 3, "b": 2, "c": 1}, 3)).endswith(
        "a has the most power: 66.7%, with 50.0% of the weight."
    )
    assert last(voting([1] * 9)) == "Every member has the same power."
    near_equals = voting([1000 + k for k in range(9)], method="orderings", budget=300)
    assert last(near_equals) == "Every member has about the same power."
    additive = cv.DividendGame({"a": 1, "b": 4})
    assert last(price(additive)) == "The 2 markets clear at about 1.000 to 4.000. Dearest: b."
    assert "70.0% of 2 players employed. Pay takes 70%" in last(welfare(additive, employment=0.7))
    rows = pd.DataFrame({"a": [1], "b": [1]})
    found = explain(lambda x: 2 * x["a"] - x["b"], rows, 0 * rows)
    assert last(found) == "The prediction is raised most by a (+2.000) and lowered most by b (-1.000)."


def test_explain_says_when_values_do_not_add_up():
    def notes(prior):
        return " ".join(explain(lambda x: x.prod(axis=1), [1, 1, 1], [[0, 0, 0]], prior=prior).report().notes)

    assert "do not add up" in notes("banzhaf") and "do not add up" not in notes("shapley")


def test_a_cut_table_of_substitutions_still_shows_the_substitutes():
    game = cv.DividendGame({**{name: k for k, name in enumerate("abcdefgh")}, "g+h": -1, "a+b": 0.5})
    rows = substitution(game).report().tables[-1].cells.to_numpy().tolist()
    assert rows[0] == ["g", "h", "-1.000"] and rows[-1] == ["a", "b", "0.500"]


def test_voting_says_how_to_choose_its_columns():
    with pytest.raises(cv.CoalvalError, match=r"--weight.*party, seats"):
        voting(pd.DataFrame({"party": ["a", "b"], "seats": [2, 1]}), name="party")


def test_a_share_register_fits_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shares = {f"Holder number {k}": 10**13 // k + k for k in range(1, 60)}
    assert max(map(len, repr(voting(shares, budget=20_000)).splitlines())) <= 80


def test_labels_of_close_members_do_not_overlap():
    seats = dict(zip(NAMES, [206, 197, 118, 92, 83, 39], strict=True))
    boxes = [text.get_window_extent() for text in voting(seats).plot().axes[0].texts]
    assert len(boxes) == 6 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))
