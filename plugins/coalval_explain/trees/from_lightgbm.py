"""Read LightGBM's boosters and estimators, from the text that it saves them as."""

from functools import partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from coalval import Array
from coalval_explain.trees.ensemble import Trees
from coalval_explain.trees.nodes import link

# Objectives whose prediction is the margin itself.
UNLINKED = {
    "regression",
    "regression_l1",
    "huber",
    "fair",
    "quantile",
    "mape",
    "lambdarank",
    "rank_xendcg",
    "custom",
}
# LightGBM reads anything this small as zero.
TINY = float(np.float32(1e-35))
# The parts of a split's `decision_type`: two flags, and above them what counts as missing.
CATEGORICAL, DEFAULT_LEFT = 1, 2
NOTHING, ZERO = 0, 1


def read(model: Any, output: str) -> Trees | None:
    booster = model if isinstance(model, lightgbm.Booster) else getattr(model, "_Booster", None)
    margin = output in ("raw", "decision_function")
    if booster is None or (isinstance(model, lightgbm.LGBMClassifier) and not margin):
        return None
    if booster is not model and model.get_params().get("pred_early_stop"):
        return None
    # Like `predict`, the text stops at the best iteration.
    text = booster.model_to_string().partition("\nend of trees")[0]
    head, *trees = (
        dict(line.partition("=")[::2] for line in part.split("\n")) for part in text.split("\nTree=")
    )
    linear = any(tree.get("is_linear") == "1" for tree in trees)
    if linear or not trees or not (margin or head.get("objective", "custom") in UNLINKED):
        return None

    def joined(name: str, kind: type = np.int64) -> Array:
        return np.array(" ".join(tree.get(name, "") for tree in trees).split(), kind)

    # A tree's splits come first, and then its leaves, which the text numbers −1, −2, ...
    splits = joined("num_leaves") - 1
    sizes = 2 * splits + 1
    leaf = np.repeat(np.tile([False, True], len(trees)), np.column_stack([splits, splits + 1]).ravel())

    def spread(at_splits: Array) -> Array:
        full = np.zeros(len(leaf), at_splits.dtype)
        full[~leaf] = at_splits
        return full

    def children(name: str) -> Array:
        child = joined(name)
        return np.where(child < 0, np.repeat(splits, splits) + ~child, child)

    threshold, decision = joined("threshold", float), joined("decision_type")
    categorical, missing = decision & CATEGORICAL > 0, decision >> 2 & 3
    # Where nothing counts as missing, NaN is read as zero. At a split on categories it goes right.
    missing_left = np.where(missing == NOTHING, threshold >= 0, decision & DEFAULT_LEFT > 0) & ~categorical
    # There the threshold is the number of the split's set, within its tree.
    sets = joined("num_cat")
    lengths = np.diff(joined("cat_boundaries"))
    lengths = lengths[lengths >= 0]
    which = np.repeat(np.cumsum(sets) - sets, splits)[categorical] + threshold[categorical].astype(int)
    first_word, words = np.zeros((2, len(threshold)), np.int64)
    first_word[categorical], words[categorical] = (np.cumsum(lengths) - lengths)[which], lengths[which]

    outputs = int(head["num_tree_per_iteration"])
    leaves = np.zeros((len(leaf), 1))
    leaves[leaf, 0] = joined("leaf_value", float)
    if "average_output" in head and not margin:
        leaves /= len(trees) // outputs
    fields = {
        "left": children("left_child"),
        "right": children("right_child"),
        "column": joined("split_feature"),
        "threshold": np.where(categorical, -1, threshold),
        "missing_left": missing_left,
        "zero_is_missing": (missing == ZERO) & ~categorical,
        "first_word": first_word,
        "words": words,
    }
    return Trees(
        *link(sizes, leaf=leaf, **{name: spread(field) for name, field in fields.items()}),
        leaves=leaves,
        first_output=np.arange(len(trees)) % outputs,
        base=np.zeros(outputs),
        columns=int(head["max_feature_idx"]) + 1,
        encoder=partial(_encode, booster.pandas_categorical),
        bits=joined("cat_threshold", np.uint32),
    )


def _encode(categories: list[list[Any]] | None, data: Any) -> Array:
    if isinstance(data, pd.DataFrame):
        data = lightgbm.basic._data_from_pandas(data, "auto", "auto", categories)[0]
    x = np.asarray(data)
    x = x if x.dtype == np.float64 else x.astype(np.float32).astype(float)
    return np.where(np.abs(x) <= TINY, 0, x)
