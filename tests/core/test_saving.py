import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import coalval as cv
from coalval_regression import importance
from coalval_substitution import substitution

GAME = cv.FunctionGame(
    lambda s: {"a": len(s) ** 2, "b": np.sin(len(s)) + (0 in s)}, [0, "=x", (1, 2), *"defghij"]
)
GAME.cheap = True
RESULTS = {
    "exact": lambda: cv.value(GAME, "beta:1,4"),
    "sampled": lambda: cv.value(GAME, budget=200, seed=7),
    "one criterion": lambda: cv.value(GAME, budget=900, method="orderings")["b"],
    "constrained": lambda: cv.value(GAME, cv.priors.Constrained(None, conflicts=nx.Graph(["de"]))),
    "pairs": lambda: substitution(GAME, among=list("def"), budget=300),
    "regression": lambda: importance(
        Path(__file__).parents[2] / "examples/penguins.csv", "body_mass_g", bootstrap=20
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_comes_back_whole(name, tmp_path):
    result = RESULTS[name]()
    result.save(tmp_path / "first.json")
    cv.Result.load(tmp_path / "first.json").save(tmp_path / "again.json")
    loaded = cv.Result.load(tmp_path / "again.json")
    assert_frame_equal(loaded.to_frame(), result.to_frame(), check_exact=True)
    assert loaded.value.equals(result.value) and loaded.stderr.equals(result.stderr) and loaded.plot().axes
    for view in (
        repr,
        lambda each: (each.seed, each.method, each.exact, each.evaluations, repr(each.prior), each.notes),
    ):
        assert view(loaded) == view(result)
    if name in ("exact", "sampled", "regression"):
        assert_frame_equal(loaded.under("binomial:0.4").figures(), result.under("binomial:0.4").figures())


def test_format_1_of_a_result_opens():
    loaded = cv.Result.load(Path(__file__).parent / "formats" / "result_1.json")
    assert_allclose(loaded.value, [35, 35, 10, 10])
    assert_allclose(loaded.under("banzhaf").value, [30, 30, 7.5, 7.5])


@pytest.mark.parametrize(
    "text", ["", "[]", '{"rows": []}', json.dumps({"format": "coalval result", "version": 99})]
)
def test_other_files_are_refused(text, tmp_path):
    (tmp_path / "file").write_text(text)
    with pytest.raises(cv.CoalvalError, match="Result.save|later release"):
        cv.Result.load(tmp_path / "file")
