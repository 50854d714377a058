"""Tell which library a model is from, and pass it to that library's reader."""

from importlib import import_module
from typing import Any

from coalval_explain.trees.ensemble import Trees

READERS = {
    "sklearn.tree.": "from_sklearn",
    "sklearn.ensemble.": "from_sklearn",
    "lightgbm.": "from_lightgbm",
    "xgboost.": "from_xgboost",
}
LIBRARIES = {prefix.partition(".")[0] for prefix in READERS}


def read_trees(model: Any, output: str) -> Trees | None:
    """The trees whose sum is one output of a fitted model, or None if that output is no such sum.

    ``output`` is the name of a method ("predict", "predict_proba" or "decision_function"), or "raw" for a
    boosted model's margin.
    """
    for kind in type(model).__mro__:
        for prefix, reader in READERS.items():
            if kind.__module__.startswith(prefix):
                if _is_altered(model) or not (output == "raw" or hasattr(model, output)):
                    return None
                return import_module(f"{__package__}.{reader}").read(model, output)
    return None


def _is_altered(model: Any) -> bool:
    """Whether a subclass, or the object itself, replaces one of the library's methods of prediction."""
    own = set(vars(model))
    theirs: set[str] = set()
    for kind in type(model).__mro__:
        (theirs if kind.__module__.partition(".")[0] in LIBRARIES else own).update(vars(kind))
    return any(word in name for name in own & theirs for word in ("predict", "decision", "preprocess"))
