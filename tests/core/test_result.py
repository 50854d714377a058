import numpy as np
import pytest
from numpy.testing import assert_allclose

import coalval as cv

STAFF = ["boss", "engineer", "ann", "bob"]


def profit(team):
    return 30 * (len(team) - 1) if {"boss", "engineer"} <= team else 0


def test_the_firm():
    result = cv.value(cv.FunctionGame(profit, STAFF))
    assert list(result.value.index) == STAFF
    assert_allclose(result.value, [35, 35, 10, 10])
    assert_allclose(result.gain, [25, 25, 7.5, 7.5])
    assert_allclose(result.alpha, 4 / 9)
    assert_allclose(result.unbiased, [85 / 3, 85 / 3, 70 / 9, 70 / 9])
    assert_allclose(result.expected_unbiased, [22, 22, 6, 6])
    assert_allclose(result.share, np.array([35, 35, 10, 10]) / 90)
    assert_allclose(result.profile.loc["ann"], [0, 0, 10, 30], atol=1e-12)
    assert result.exact and result.evaluations == 16 and not result.stderr.any()


def test_under_never_calls_the_function():
    calls = []
    result = cv.value(cv.FunctionGame(lambda team: calls.append(team) or profit(team), STAFF))
    assert_allclose(result.under(cv.priors.Banzhaf()).value, [30, 30, 7.5, 7.5])
    with pytest.raises(cv.CoalvalError, match="cv.value"):
        result.under(cv.priors.Independent([0.5] * 4))
    assert len(calls) == len(set(calls)) == 16


def test_under_solves_a_table_again():
    result = cv.value(cv.TableGame([[0, 0], [1, 0], [2, 0], [7, 1]], criteria=["x", "y"]))["x"]
    assert_allclose(result.under(cv.priors.Independent([1, 0.5])).value, [3, 6])


def test_several_criteria_are_labelled():
    result = cv.value(cv.FunctionGame(lambda team: {"profit": profit(team), "heads": len(team)}, STAFF))
    assert result.value["ann", "profit"] == pytest.approx(10)
    assert result.alpha.to_dict() == pytest.approx({"profit": 4 / 9, "heads": 0})
    assert result.diminishing.to_dict() == {"profit": False, "heads": True}
    assert_allclose(result["heads"].expected_unbiased, 2 / 3)
    assert ",".join(result.to_frame()) == "player,criterion,value,gain,loss,unbiased,share,stderr"
    with pytest.raises(cv.CoalvalError, match="heads"):
        result["head"]


@pytest.mark.parametrize(
    ("worths", "note", "defined"),
    [
        ([0.3, 0.4, 0.1, 0.3], "sum to zero", 0),
        ([0, -1, -1, -3], "less than zero", 0),
        ([0, 3, -1, 2], "mixed", 2),
    ],
)
def test_undefined_figures_are_explained(worths, note, defined):
    result = cv.value(cv.TableGame(worths))
    assert result.share.count() == defined
    assert note in result.notes[0] and note in " ".join(str(result).split())


def test_formula_8_needs_a_mixture_of_binomials():
    with pytest.raises(cv.CoalvalError, match="mixture of binomial"):
        _ = cv.value(cv.TableGame([0, 1]), "sizes:0-1").expected_unbiased


def test_names_stay_text():
    result = cv.value(cv.FunctionGame(len, ["<script>", "[bold]x", "$\\oops$", "\x1b[2J"]))
    assert "<script>" not in result._repr_html_()
    assert "[bold]x" in str(result) and "\x1b" not in str(result)
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


def test_the_conclusion_names_the_leader_or_a_tie():
    def said(weights, **options):
        game = cv.FunctionGame(lambda c: np.sin(c @ weights / 9), len(weights), vectorized=True)
        return cv.value(game, **options).conclusion()

    assert said(np.array([0, 2.0, 0])) == "1 has the largest value, 100.0% of the total."
    assert said(np.array([2, 2.0, 1])) == "0 and 1 tie for the largest value."
    assert said(np.ones(3)) == "Every value is the same."
    assert "to within the error" in said(np.r_[3, 3, np.full(18, 0.1)], budget=400, method="orderings")
