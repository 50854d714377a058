"""A game over any scikit-learn estimator and scorer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv

import coalval
from coalval import Array


class EstimatorGame(coalval.Game):
    """A coalition of columns is worth the cross-validated score of the estimator fitted on them.

    The empty coalition predicts the mean, or the classes' frequencies. Every coalition gets the same splits.

    Parameters
    ----------
    estimator : an unfitted estimator or pipeline that accepts any subset of the columns
    X : DataFrame or array
    y : array
    scoring : a scorer or its name, or a list or mapping of them
        By default, the estimator's own score.
    cv, groups : as in ``sklearn.model_selection.cross_validate``
    seed : int
        Fills any ``random_state`` that the estimator leaves unset, so that a coalition has one worth.
    """

    batch_size = 1
    max_players = 24
    player_noun = "variable"
    coalition_noun = "model"

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        scoring: Any = None,
        cv: Any = 5,
        groups: Any = None,
        seed: int = 0,
    ) -> None:
        self._x, self._y = X if isinstance(X, pd.DataFrame) else np.asarray(X), np.asarray(y)
        if self._x.ndim != 2 or len(self._x) != len(self._y):
            raise coalval.CoalvalError(
                f"X must be rows × columns, with a y for each row; its shape is {self._x.shape}."
            )
        if not isinstance(scoring, Mapping):
            listed = scoring if isinstance(scoring, list | tuple) else [scoring]
            scoring = {
                each if isinstance(each, str) else f"score{k or ''}": each for k, each in enumerate(listed)
            }
        super().__init__(getattr(self._x, "columns", self._x.shape[1]), scoring)
        unset = [
            k for k, given in estimator.get_params().items() if k.endswith("random_state") and given is None
        ]
        self._estimator = clone(estimator).set_params(**dict.fromkeys(unset, seed))
        self._baseline = DummyClassifier() if is_classifier(estimator) else DummyRegressor()
        self._scorers = [check_scoring(estimator, each) for each in scoring.values()]
        self._splits = list(
            check_cv(cv, self._y, classifier=is_classifier(estimator)).split(self._x, self._y, groups)
        )

    def identity(self) -> object:
        parts = {"X": self._x, "y": self._y, "estimator": self._estimator, "splits": self._splits}
        return parts | {"scoring": dict(zip(self.criteria, self._scorers, strict=True))}

    def _scores(self, coalition: Array, train: Array, test: Array) -> list[float]:
        columns = np.flatnonzero(coalition) if coalition.any() else np.arange(1)
        x = self._x.take(columns, axis=1)
        model = clone(self._estimator if coalition.any() else self._baseline)
        model.fit(x.take(train, axis=0), self._y[train])
        return [scorer(model, x.take(test, axis=0), self._y[test]) for scorer in self._scorers]

    def evaluate(self, coalitions: Array) -> Array:
        return np.array([[self._scores(each, *split) for split in self._splits] for each in coalitions]).mean(
            axis=1
        )
