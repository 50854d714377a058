"""One batch of evaluations, as a worker does it."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coalval.coalitions import Array, describe
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.running.opened import watching


@dataclass(frozen=True)
class Batch:
    """The worths that were found, their places in the request, what stopped the rest, and the files opened."""

    places: Array
    worths: Array
    criteria: tuple[str, ...]
    seconds: float
    failure: BaseException | None
    opened: dict[str, bool]


def require_finite(worths: Array, coalition: Callable[[int], Array], game: Game) -> None:
    """Refuse NaN and infinite worths. ``coalition`` gives the members of a row."""
    if not np.isfinite(worths).all():
        row, column = np.argwhere(~np.isfinite(worths))[0]
        worth = "NaN" if np.isnan(worths[row, column]) else worths[row, column]
        which = f" under {game.criteria[column]}" if len(game.criteria) > 1 else ""
        raise CoalvalError(
            f"The worth of coalition {describe(coalition(row), game.players)}{which} is {worth}. "
            "Every worth must be a finite number."
        )


def _blamed(game: Game, coalitions: Array, error: Exception) -> CoalvalError:
    """Halve a batch that failed until one coalition is left."""
    while len(coalitions) > 1:
        for half in np.array_split(coalitions, 2):
            try:
                game.evaluate(half.copy())
            except Exception:
                coalitions = half
                break
        else:
            break
    where = "coalition" if len(coalitions) == 1 else f"{len(coalitions):,} coalitions, the first being"
    return CoalvalError(
        f"The game failed on {where} {describe(coalitions[0], game.players)}: {type(error).__name__}: {error}."
    )


def _checked(game: Game, coalitions: Array) -> Array:
    try:
        worths = np.asarray(game.evaluate(coalitions.copy()), dtype=float)
    except CoalvalError, MemoryError:
        raise
    except Exception as error:
        raise _blamed(game, coalitions, error) from error
    worths = worths[:, None] if worths.ndim == 1 else worths
    if worths.shape != (len(coalitions), len(game.criteria)):
        raise CoalvalError(
            f"{type(game).__name__}.evaluate must return {len(coalitions)} coalitions × "
            f"{len(game.criteria)} criteria, but returned shape {worths.shape}."
        )
    require_finite(worths, coalitions.__getitem__, game)
    return worths


def evaluate_batch(
    game: Game, patience: float | None, watched: bool, work: tuple[Array, Array, tuple[str, ...]]
) -> Batch:
    """Evaluate coalitions. With ``patience`` they go one at a time, and those left after that many seconds wait."""
    (places, coalitions, criteria), began, done, failure = work, time.monotonic(), [], None
    game.criteria = criteria or game.criteria
    with watching(watched) as opened:
        try:
            for part in [coalitions] if patience is None else coalitions[:, None]:
                done.append(_checked(game, part))
                if patience is not None and time.monotonic() - began > patience:
                    break
        except (CoalvalError, KeyboardInterrupt) as error:
            failure = error
    worths = np.concatenate(done) if done else np.empty((0, 0))
    return Batch(places[: len(worths)], worths, game.criteria, time.monotonic() - began, failure, opened)
