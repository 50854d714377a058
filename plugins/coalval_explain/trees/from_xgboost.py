"""Read XGBoost's boosters and estimators, from the JSON that it saves them as."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
import xgboost

import coalval as cv
from coalval import Array
from coalval_explain.trees.ensemble import Trees
from coalval_explain.trees.nodes import link

# Objectives whose prediction is the margin itself.
UNLINKED = {
    "binary:logitraw",
    "rank:map",
    "rank:ndcg",
    "rank:pairwise",
    "reg:absoluteerror",
    "reg:linear",
    "reg:pseudohubererror",
    "reg:quantileerror",
    "reg:squarederror",
    "reg:squaredlogerror",
}


def read(model: Any, output: str) -> Trees | None:
    booster = model if isinstance(model, xgboost.Booster) else getattr(model, "_Booster", None)
    if booster is None or (isinstance(model, xgboost.XGBClassifier) and output != "raw"):
        return None
    learner = json.loads(booster.save_raw("json"))["learner"]
    outer = learner["gradient_booster"]
    forest = outer.get("gbtree", outer)["model"]
    if not forest.get("trees") or not (output == "raw" or learner["objective"]["name"] in UNLINKED):
        return None
    # An estimator predicts from its best iteration, and a Booster from them all.
    best = None if booster is model else booster.attr("best_iteration")
    rounds = booster.num_boosted_rounds() if best is None else int(best) + 1
    trees = forest["trees"][: forest["iteration_indptr"][rounds]]
    if len({tree["tree_param"]["size_leaf_vector"] for tree in trees}) > 1:
        return None
    sizes = np.array([len(tree["left_children"]) for tree in trees])
    nodes, roots, leaves, bits = _read_nodes(trees, sizes)
    if dart := outer.get("weight_drop") or forest.get("weight_drop"):
        leaves *= np.repeat(dart[: len(trees)], sizes)[:, None]

    # The saved base score has been through the objective's link, so take it from one margin instead.
    probe = np.full((1, booster.num_features()), np.nan)
    margin = booster.inplace_predict(
        probe, iteration_range=(0, rounds), predict_type="margin", validate_features=False
    ).ravel()
    missing = getattr(model, "missing", None)
    read = Trees(
        nodes,
        roots,
        leaves=leaves,
        first_output=np.array(forest["tree_info"][: len(trees)], np.int64),
        base=np.zeros(len(margin)),
        columns=probe.shape[1],
        encoder=partial(_encode, booster.feature_names, forest.get("cats", {}).get("enc"), missing),
        bits=bits,
    )
    return replace(read, base=margin - read.predict(probe)[0])


def _read_nodes(trees: list[dict[str, Any]], sizes: Array) -> tuple[Array, Array, Array, Array]:
    def joined(name: str, kind: type = np.int64) -> Array:
        return np.fromiter(chain.from_iterable(tree[name] for tree in trees), kind)

    left, right = joined("left_children"), joined("right_children")
    leaf, categorical = left < 0, joined("split_type") > 0
    condition = joined("split_conditions", np.float32).astype(float)
    # Numbers go left if they are strictly below the condition. Categories in the set go right.
    nodes, roots = link(
        sizes,
        leaf=leaf,
        left=np.where(categorical, right, left),
        right=np.where(categorical, left, right),
        column=np.where(leaf, 0, joined("split_indices")),
        threshold=np.nextafter(np.where(categorical, 0, condition), -np.inf),
        missing_left=(joined("default_left") > 0) ^ categorical,
    )

    at = joined("categories_nodes") + np.repeat(roots, [len(tree["categories_nodes"]) for tree in trees])
    codes, owner = joined("categories"), np.repeat(np.arange(len(at)), joined("categories_sizes"))
    words = np.ones(len(at), np.int64)
    np.maximum.at(words, owner, codes // 32 + 1)
    nodes["words"][at], nodes["first_word"][at] = words, np.cumsum(words) - words
    bits = np.zeros(words.sum(), np.uint32)
    np.bitwise_or.at(bits, nodes["first_word"][at][owner] + codes // 32, (1 << codes % 32).astype(np.uint32))

    width = max(1, int(trees[0]["tree_param"]["size_leaf_vector"]))
    leaves = np.zeros((len(leaf), width))
    if width == 1:
        leaves[leaf, 0] = condition[leaf]
    elif "leaf_weights" in trees[0]:  # Here a leaf's "right child" is its place among its tree's leaves.
        counts = np.array([len(tree["leaf_weights"]) // width for tree in trees])
        places = right + np.repeat(np.cumsum(counts) - counts, sizes)
        leaves[leaf] = joined("leaf_weights", np.float32).reshape(-1, width)[places[leaf]]
    else:
        leaves[leaf] = joined("base_weights", np.float32).reshape(-1, width)[leaf]
    return nodes, roots, leaves, bits


def _encode(
    names: Sequence[str] | None, known: list[dict[str, Any]] | None, missing: float | None, data: Any
) -> Array:
    if isinstance(data, pd.DataFrame):
        given = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in data.columns]
        if names and given != list(names):
            raise cv.CoalvalError(f"The model takes the columns {cv.listing(names)}, in that order.")
        columns = [column for _, column in data.items()]
        data = np.column_stack(
            [_numbers(each, known[at] if known else {}) for at, each in enumerate(columns)]
        )
    x = np.asarray(data, np.float32)
    return x if missing is None else np.where(x == np.float32(missing), np.nan, x)


def _numbers(column: pd.Series, known: dict[str, Any]) -> Array:
    """One column as numbers. Since version 3.1 a model knows its categories, and numbers them as in training."""
    fitted = known.get("values")
    if not isinstance(column.dtype, pd.CategoricalDtype):
        if fitted:
            raise cv.CoalvalError(
                f"The model takes {column.name!r} as categories. Give it the dtype 'category'."
            )
        return column.to_numpy(np.float32, na_value=np.nan)
    given = list(column.cat.categories)
    codes: Any = range(len(given))
    if fitted:
        keys = given
        if "offsets" in known:
            text = bytes(byte % 256 for byte in fitted)
            fitted = [text[start:end] for start, end in pairwise(known["offsets"])]
            keys = [str(each).encode() for each in given]
            if not set(keys) <= set(fitted):  # Some versions cut the bytes at offsets that count characters.
                text, ends = b"".join(keys), np.cumsum([0, *(len(str(each)) for each in given)])
                keys = [text[start:end] for start, end in pairwise(ends)]
        if keys != fitted:
            places = {key: code for code, key in enumerate(fitted)}
            if new := [each for each, key in zip(given, keys, strict=True) if key not in places]:
                raise cv.CoalvalError(
                    f"The model never saw {cv.listing(new)} in {column.name!r}. Remove those categories."
                )
            codes = [places[key] for key in keys]
    return np.array([*codes, np.nan], np.float32)[column.cat.codes]
