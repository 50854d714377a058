"""One way to call a fitted model or a function, whichever library made it."""

import json
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from coalval.coalitions import Array
from coalval.errors import CoalvalError, listing, unknown

RESPONSES = {
    "predict": "prediction",
    "predict_proba": "probability",
    "decision_function": "score",
    "raw": "raw score",
}
_BOOSTED = ("GradientBoostingClassifier", "HistGradientBoostingClassifier", "LGBMClassifier", "XGBClassifier")


def library(model: Any) -> str | None:
    """Which of the libraries that need special handling made a model, or the class that it extends."""
    roots = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((root for root in roots if root in ("lightgbm", "xgboost", "statsmodels", "sklearn")), None)


def unwrap(model: Any) -> tuple[list[Any], Any]:
    """A model's transforming steps and its last estimator, from inside any pipelines and searches."""
    if library(model) == "sklearn" and hasattr(model, "best_estimator_"):
        return unwrap(model.best_estimator_)
    if library(model) == "sklearn" and type(model).__name__ == "Pipeline":
        steps, last = unwrap(model[-1])
        return [step for _, step in model.steps[:-1]] + steps, last
    return [], model


@dataclass(frozen=True)
class Model:
    """A model as a function from a table to a float matrix (rows × outputs). ``as_model`` builds one.

    Attributes
    ----------
    source : object
        The estimator or function that the user gave.
    response : str
        Which of its outputs is meant: a key of ``RESPONSES``.
    features : tuple or None
        The columns that it was fitted on, in order, if it knows their names.
    """

    source: Any
    response: str
    function: Callable[[Any], Any]
    features: tuple[Hashable, ...] | None

    @property
    def quantity(self) -> str:
        """What the outputs are, in words."""
        last = unwrap(self.source)[1]
        if self.response == "raw" and _is_boosted_classifier(last):
            logistic = re.search("binary$|logistic|logitraw|log_loss|cross_entropy", _objective(last))
            if logistic and len(getattr(last, "classes_", ())) <= 2:
                return "log-odds"
        return RESPONSES[self.response]

    def select(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns of a table that the model reads, in its order."""
        wanted = self.features
        if library(self.source) == "statsmodels":
            if (formula := getattr(self.source.model, "formula", None)) is not None:
                terms = str(formula).split("~")[-1]
                return frame[[c for c in frame if re.search(rf"(?<!\w){re.escape(str(c))}(?!\w)", terms)]]
            wanted = wanted and tuple(name for name in wanted if name != "const" or name in frame)
        if wanted is None:
            count = getattr(self.source, "n_features_in_", frame.shape[1])
            if count != frame.shape[1]:
                raise CoalvalError(
                    f"The model takes {count} unnamed features, and the data has {frame.shape[1]} columns. "
                    "List its features in order, with --features (features= in Python)."
                )
            return frame
        if isinstance(frame.columns, pd.RangeIndex) and frame.shape[1] == len(wanted):
            return frame.set_axis(list(wanted), axis=1)
        # LightGBM stores names with underscores for spaces.
        own: dict[Hashable, Hashable] = {
            str(name).replace(" ", "_"): name for name in frame if library(self.source) == "lightgbm"
        }
        own |= {name: name for name in frame}
        if absent := [name for name in wanted if name not in own]:
            raise CoalvalError(
                f"The model was fitted on columns that the data lacks: {listing(absent)}. "
                f"The data has: {listing(frame.columns)}."
            )
        if (chosen := [own[name] for name in wanted]) != list(frame.columns):
            frame = frame[chosen]
        if library(self.source) in ("lightgbm", "xgboost"):
            words = [name for name in frame if pd.api.types.is_string_dtype(frame[name].dtype)]
            if words and library(self.source) == "xgboost" and not _knows_categories(self.source):
                raise CoalvalError(
                    f"This XGBoost model does not record the categories of {listing(words)}. Give them the dtype "
                    "and categories that they had in training, or fit it again with XGBoost 3.1 or later."
                )
            return frame.astype(dict.fromkeys(words, "category"))
        return frame

    def __call__(self, table: Any) -> Array:
        """The outputs for an array or a DataFrame, as finite floats (rows × outputs)."""
        return self.labelled(table)[0]

    def labelled(self, table: Any, *, finite: bool = True) -> tuple[Array, tuple[str, ...]]:
        """The outputs, and a name for each: its class, its column's name or its number.

        ``finite=False`` lets through the NaN or infinity that a point outside the model's domain gives.
        """
        unnamed = self.features is None and hasattr(self.source, "n_features_in_")
        try:
            given = self.function(np.asarray(table) if unnamed else table)
        except Exception as error:
            gaps = pd.DataFrame(table).isna().any()
            hint = f" Values are missing in: {listing(gaps.index[gaps])}." if gaps.any() else ""
            raise CoalvalError(
                f"The model failed with {type(error).__name__}: {str(error).rstrip('. ')}.{hint}"
            ) from error
        try:
            outputs = np.asarray(given, dtype=float)
        except TypeError, ValueError:
            raise CoalvalError(
                "The model must return numbers. For a classifier, use its probabilities (predict_proba)."
            ) from None
        if outputs.ndim not in (1, 2) or len(outputs) != len(table) or not outputs.size:
            raise CoalvalError(
                f"The model must return a number, or a row of them, for each of the {len(table):,} rows that it "
                f"is given, but returned shape {outputs.shape}."
            )
        outputs = outputs.reshape(len(table), -1)
        if finite and not np.isfinite(outputs).all():
            row = pd.DataFrame(table).iloc[int(np.isfinite(outputs).all(axis=1).argmin())]
            cells = listing(f"{name}={cell}" for name, cell in row.items())
            raise CoalvalError(
                f"The model's output is not a finite number for {cells}. Correct or drop the row."
            )
        return outputs, self._names(given, outputs.shape[1])

    def _names(self, given: Any, count: int) -> tuple[str, ...]:
        classes = list(getattr(self.source, "classes_", ())) if self.response != "predict" else []
        if (len(classes), count) == (2, 1):
            return (str(classes[1]),)
        for names in (classes, getattr(given, "columns", ())):
            if len(names) == len(set(map(str, names))) == count:
                return tuple(map(str, names))
        return (self.quantity,) if count == 1 else tuple(map(str, range(count)))


def _knows_categories(model: Any) -> bool:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    return hasattr(booster, "get_categories") and not booster.get_categories().empty()


def _objective(model: Any) -> str:
    if library(model) == "xgboost" and hasattr(model, "save_config"):
        return json.loads(model.save_config())["learner"]["objective"]["name"]
    if library(model) == "lightgbm":
        return str(getattr(model, "booster_", model).params.get("objective"))
    return str(getattr(model, "objective", None) or getattr(model, "loss", ""))


def _is_boosted_classifier(model: Any) -> bool:
    if type(model).__name__ == "Booster":
        return _objective(model).startswith(("binary", "multi", "cross_entropy"))
    return any(kind.__name__ in _BOOSTED for kind in type(model).__mro__)


def _raw(steps: list[Any], last: Any, table: Any) -> Any:
    for step in steps:
        table = table if step in (None, "passthrough") else step.transform(table)
    if library(last) == "lightgbm":
        return last.predict(table, raw_score=True)
    if hasattr(last, "inplace_predict"):
        return last.inplace_predict(table, predict_type="margin")
    return (
        last.predict(table, output_margin=True)
        if library(last) == "xgboost"
        else last.decision_function(table)
    )


def _with_constant(results: Any, table: Any) -> Any:
    """statsmodels leaves it to the caller to add the column of ones."""
    names = list(results.model.data.xnames)
    if "const" in names and table.shape[1] == len(names) - 1:
        table = np.insert(np.asarray(table, dtype=float), names.index("const"), 1.0, axis=1)
    return results.predict(table)


def _features(model: Any) -> tuple[Hashable, ...] | None:
    if library(model) == "statsmodels":
        named = not hasattr(model.model, "formula") and isinstance(model.model.data.orig_exog, pd.DataFrame)
        return tuple(model.model.data.orig_exog.columns) if named else None
    if type(model).__name__ == "Booster":
        names = model.feature_name() if library(model) == "lightgbm" else model.feature_names
    else:
        names = getattr(model, "feature_names_in_", None)
    if names is None or (library(model) == "lightgbm" and names[0] == "Column_0"):
        return None
    return tuple(np.asarray(names, dtype=object))


def as_model(model: Any, response: str | None = None) -> Model:
    """Adapt a function, a fitted estimator or pipeline, or one of an estimator's methods.

    The default ``response`` is the raw score of a boosted classifier, the probabilities of any other
    classifier that has them, and otherwise its score or prediction.
    """
    if getattr(model, "__name__", None) in RESPONSES and library(getattr(model, "__self__", None)):
        model, response = model.__self__, response or model.__name__
    if isinstance(model, type) or (library(model) == "statsmodels" and not hasattr(model, "model")):
        raise CoalvalError("The model has not been fitted. Pass what its fit method returns.")
    steps, last = unwrap(model)
    offered = {name: getattr(model, name) for name in RESPONSES if name != "raw" and hasattr(model, name)}
    if library(model) == "statsmodels" and not hasattr(model.model, "formula"):
        offered["predict"] = partial(_with_constant, model)
    elif library(model) == "xgboost" and hasattr(model, "inplace_predict"):
        offered["predict"] = model.inplace_predict
    elif not offered and callable(model):
        offered["predict"] = model
    if not offered:
        raise CoalvalError(
            f"A model must be a function or have a predict method; a {type(model).__name__} is neither."
        )
    if type(last).__module__.startswith(("lightgbm.", "xgboost.", "sklearn.")) and hasattr(last, "fit"):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(last)
        except NotFittedError:
            raise CoalvalError(
                f"The {type(last).__name__} has not been fitted. Call its fit method first."
            ) from None
    boosted = _is_boosted_classifier(last)
    if boosted or library(last) in ("lightgbm", "xgboost"):
        offered["raw"] = partial(_raw, steps, last)
    if response is None:
        order = ["raw"] if boosted else ["predict_proba", "decision_function", "predict"]
        response = next(name for name in order if name in offered)
    if response not in offered:
        raise unknown("response of this model", response, offered)
    return Model(model, response, offered[response], _features(model))
