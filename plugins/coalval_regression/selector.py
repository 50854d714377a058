"""``select`` as a scikit-learn transformer."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from coalval import Array
from coalval_regression.selection import select


class Selector(SelectorMixin, BaseEstimator):
    """Keep the columns that ``select`` keeps. The parameters are ``select``'s.

    ``family="auto"`` is logistic for a target with two values, and linear otherwise.

    Attributes
    ----------
    selection_ : Selection
    support_ : boolean array
    """

    def __init__(
        self,
        rule: str = "evidence",
        *,
        threshold: float | None = None,
        prior: Any = None,
        criteria: Any = ("r2",),
        family: str = "auto",
        seed: int = 0,
    ) -> None:
        self.rule, self.threshold, self.prior = rule, threshold, prior
        self.criteria, self.family, self.seed = criteria, family, seed

    def fit(self, X: Any, y: Any) -> Selector:
        """Select among the columns of X."""
        x, y = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        names = list(getattr(self, "feature_names_in_", [f"x{k}" for k in range(x.shape[1])]))
        frame, target = pd.DataFrame(x, columns=names), "y"
        while target in names:
            target += "_"
        frame[target] = y
        options = self.get_params()
        if self.family == "auto":
            options["family"] = "logistic" if frame[target].nunique() == 2 else "linear"
        self.selection_ = select(frame, target, features=names, **options)
        self.support_ = self.selection_.variables["selected"].to_numpy(copy=True)
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.asarray(self.support_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
