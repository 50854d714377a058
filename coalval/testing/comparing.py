"""What the checks share."""

from typing import Any

import numpy as np

from coalval.coalitions import Array, Players, from_index
from coalval.errors import CoalvalError

_MOST_PLAYERS = 16


def require(holds: Any, fault: str) -> None:
    """Like ``assert``, but also under ``python -O``."""
    if not holds:
        raise AssertionError(fault)


def require_shape(found: Any, shape: tuple[int, ...], what: str) -> None:
    """Require an array of one shape."""
    given = f"shape {found.shape}" if isinstance(found, np.ndarray) else type(found).__name__
    require(given == f"shape {shape}", f"{what} must be an array of shape {shape}, not {given}.")


def require_close(found: Any, expected: Array, allowed: Any, what: str, source: str) -> None:
    """Require two arrays to differ by no more than ``allowed``, and to be undefined in the same places."""
    require_shape(found, expected.shape, what)
    with np.errstate(invalid="ignore"):
        same = (abs(found - expected) <= allowed) | (found == expected) | np.isnan(found) & np.isnan(expected)
    if not same.all():
        at = tuple(np.argwhere(~same)[0].tolist())
        raise AssertionError(
            f"{what} disagrees with {source} at {list(at)}: {found[at]:.9g} against {expected[at]:.9g}."
        )


def every_coalition(players: Players) -> Array:
    """All 2ⁿ coalitions in index order."""
    if (n := len(players)) > _MOST_PLAYERS:
        raise CoalvalError(
            f"A check lists every coalition. Give it at most {_MOST_PLAYERS} players, not {n}."
        )
    return from_index(np.arange(1 << n), n)
