import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes, load_iris
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import coalval as cv
import definitions as by
from coalval_regression import EstimatorGame, Selector, select


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([Selector()])
def test_the_selector_conforms(estimator, check):
    check(estimator)


def test_the_selector_in_a_pipeline():
    x, y = load_diabetes(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(Selector(), LinearRegression()).fit(x, y)
    assert list(pipeline[0].get_feature_names_out()) == select(pd.concat([x, y], axis=1), "target").selected
    assert cross_val_score(pipeline, x, y).mean() > 0.44


def test_a_game_over_an_estimator():
    x, y = load_iris(return_X_y=True, as_frame=True)
    names, tree = list(x)[:3], DecisionTreeClassifier(max_depth=2, random_state=0)
    worths = {
        s: cross_val_score(tree if s else DummyClassifier(), x[[n for n in names if n in s]], y).mean()
        for s in by.subsets(names)
    }
    result = cv.value(EstimatorGame(tree, x[names], y, scoring=["accuracy", "neg_log_loss"]))
    assert_allclose(result["accuracy"].value, by.shapley_value(worths, names))
    assert np.isfinite(result["neg_log_loss"].value).all()
