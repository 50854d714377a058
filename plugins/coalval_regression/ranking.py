"""How much each variable contributes (sections 5.1 and 6.8)."""

from collections.abc import Hashable, Iterable
from typing import Any

import coalval as cv
from coalval_regression.game import RegressionGame


def importance(
    data: Any,
    target: Hashable,
    *,
    features: Iterable[Hashable] | None = None,
    criteria: Iterable[str] = ("r2",),
    categorical: Iterable[Hashable] | None = None,
    prior: cv.Prior | str = "shapley",
    **options: Any,
) -> cv.Result:
    """Value each variable by its contribution to R² over all least-squares models."""
    game = RegressionGame(data, target, features=features, criteria=criteria, categorical=categorical)
    return cv.value(game, prior, **options)
