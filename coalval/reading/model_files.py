"""The ``MODEL`` argument: a Python object or a saved model."""

from pathlib import Path
from typing import Any

from coalval.errors import CoalvalError, listing, unknown
from coalval.reading.games import python_names

_PICKLES = {".pkl", ".pickle", ".joblib", ".sav"}


def _read(path: Path) -> Any:
    if _PICKLES & {suffix.lower() for suffix in path.suffixes}:
        import joblib

        return joblib.load(path)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"tree":
        import lightgbm

        return lightgbm.Booster(model_file=path)
    if start.startswith(b"{"):
        import xgboost

        return xgboost.Booster(model_file=path)
    raise CoalvalError(
        f"it is not a pickle ({listing(sorted(_PICKLES))}), a LightGBM text model or an XGBoost JSON model. "
        "Load it in a Python file, and give file.py:name."
    )


def load_model(spec: str) -> Any:
    """The object that ``file.py:name``, ``module:name`` or a saved model's path stands for.

    Python, pickle and joblib files run code when they are opened.
    """
    source, _, name = spec.rpartition(":")
    if source and name.isidentifier() and not Path(spec).exists():
        names = python_names(source)
        if name not in names:
            raise unknown(f"name in {source}", name, (key for key in names if not key.startswith("_")))
        return names[name]
    if not Path(spec).is_file():
        raise CoalvalError(f"Cannot read {spec}: there is no such file. Give a saved model, or file.py:name.")
    if spec.endswith(".py"):
        raise CoalvalError(f"Name the model in {spec}, as in {spec}:model.")
    try:
        return _read(Path(spec))
    except Exception as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise CoalvalError(f"Cannot load {spec}: {cause}") from error
