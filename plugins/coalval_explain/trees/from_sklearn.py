"""Read scikit-learn's trees, forests and both kinds of gradient boosting."""

from typing import Any

import numpy as np
from sklearn import ensemble, tree
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils.validation import validate_data

from coalval import Array
from coalval_explain.trees.ensemble import Trees
from coalval_explain.trees.nodes import link

SINGLE = (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier)
FORESTS = (
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
)
BOOSTED = (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier)
BINNED = (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier)
# Since version 1.10 a tree's `split_kind` is 0 for a threshold, 1 for a set of categories and 2 for a hash.
BY_SET = 1


def read(model: Any, output: str) -> Trees | None:
    if isinstance(model, SINGLE + FORESTS):
        members = [model] if hasattr(model, "tree_") else getattr(model, "estimators_", [])
        mean = "predict_proba" if is_classifier(model) else "predict"
        return _averaged(model, members) if output == mean and _are_readable(members) else None
    margin = output in ("raw", "decision_function")
    if isinstance(model, BOOSTED) and hasattr(model, "estimators_"):
        return _boosted(model) if margin or not is_classifier(model) else None
    if isinstance(model, BINNED) and hasattr(model, "_predictors"):
        return _binned(model) if margin or type(model._loss.link).__name__ == "IdentityLink" else None
    return None


def _are_readable(members: Any) -> bool:
    """Whether there are trees, and none of them splits categories by a hash."""
    kinds = (getattr(each.tree_, "split_kind", 0) for each in members)
    return len(members) > 0 and all(np.max(kind) <= BY_SET for kind in kinds)


def _structure(members: Any) -> dict[str, Any]:
    """The nodes, roots and bits of ``Trees``."""

    def joined(name: str) -> Array:
        return np.concatenate([getattr(each.tree_, name) for each in members])

    left = joined("children_left")
    nodes, roots = link(
        np.array([each.tree_.node_count for each in members]),
        leaf=left < 0,
        left=left,
        right=joined("children_right"),
        column=joined("feature"),
        threshold=joined("threshold"),
        missing_left=joined("missing_go_to_left"),
    )
    at = np.flatnonzero(joined("split_kind") == BY_SET)
    sets = joined("_left_cat_bitset")[at]
    nodes["threshold"][at], nodes["words"][at] = -1, sets.shape[1]
    nodes["first_word"][at] = sets.shape[1] * np.arange(len(at))
    return {"nodes": nodes, "roots": roots, "bits": sets.ravel()}


def _averaged(model: Any, members: list[Any]) -> Trees:
    # Targets with fewer classes than the most are padded.
    classes = members[0].tree_.n_classes
    real = np.arange(classes.max()) < classes[:, None]
    leaves = np.ascontiguousarray(np.concatenate([each.tree_.value[:, real] for each in members]))
    leaves /= len(members)
    options = {"check_input": True} if isinstance(model, SINGLE) else {}
    return Trees(
        **_structure(members),
        leaves=leaves,
        first_output=np.zeros(len(members), np.int64),
        base=np.zeros(leaves.shape[1]),
        columns=model.n_features_in_,
        encoder=lambda data: model._validate_X_predict(data, **options),
    )


def _boosted(model: Any) -> Trees | None:
    start, members = model.init_, model.estimators_.ravel()
    dummy = type(start) in (DummyRegressor, DummyClassifier) and start.strategy != "stratified"
    if not ((dummy or isinstance(start, str)) and _are_readable(members)):
        return None
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0]
    return Trees(
        **_structure(members),
        leaves=model.learning_rate * np.concatenate([each.tree_.value[:, 0] for each in members]),
        first_output=np.arange(len(members)) % len(base),
        base=base,
        columns=model.n_features_in_,
        encoder=lambda data: validate_data(model, data, dtype=np.float32, reset=False),
    )


def _binned(model: Any) -> Trees:
    members = [each for stage in model._predictors for each in stage]
    records = np.concatenate([each.nodes for each in members])
    sizes = np.array([len(each.nodes) for each in members])
    sets = [each.raw_left_cat_bitsets for each in members]
    counts, words = np.array([len(each) for each in sets]), sets[0].shape[1]
    # The model moves its categorical columns to the front.
    order = np.arange(model.n_features_in_)
    if model.is_categorical_ is not None:
        order = np.argsort(~model.is_categorical_, kind="stable")
    categorical = records["is_categorical"] > 0
    base = model._baseline_prediction.ravel()
    return Trees(
        *link(
            sizes,
            leaf=records["is_leaf"] > 0,
            left=records["left"],
            right=records["right"],
            column=order[records["feature_idx"]],
            threshold=np.where(categorical, -1, records["num_threshold"]),
            missing_left=records["missing_go_to_left"],
            first_word=words * (records["bitset_idx"] + np.repeat(np.cumsum(counts) - counts, sizes)),
            words=words * categorical,
        ),
        leaves=records["value"].reshape(-1, 1).copy(),
        first_output=np.arange(len(members)) % len(base),
        base=base,
        columns=model.n_features_in_,
        encoder=lambda data: model._preprocess_X(data, reset=False)[:, np.argsort(order)],
        bits=np.concatenate(sets).ravel(),
    )
