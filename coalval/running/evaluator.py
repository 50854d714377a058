"""The one route from an engine to a game's ``evaluate``: batched, checked and counted."""

from collections.abc import Callable
from functools import partial

import numpy as np

from coalval.coalitions import Array, describe, distinct, from_index, row_keys
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.running.run import Run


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


def _checked(game: Game, coalitions: Array) -> Array:
    worths = np.asarray(game.evaluate(coalitions.copy()), dtype=float)
    worths = worths[:, None] if worths.ndim == 1 else worths
    if worths.shape != (len(coalitions), len(game.criteria)):
        raise CoalvalError(
            f"{type(game).__name__}.evaluate must return {len(coalitions)} coalitions × "
            f"{len(game.criteria)} criteria, but returned shape {worths.shape}."
        )
    require_finite(worths, coalitions.__getitem__, game)
    return worths


class Evaluator:
    """Evaluates a game on the run's workers. ``advance`` is told how many coalitions each batch held."""

    def __init__(self, game: Game, run: Run, advance: Callable[[float], None] = lambda count: None) -> None:
        self.game, self.run, self.advance = game, run, advance
        self.count = 0
        self._known: dict[bytes, int] = {}
        self._worths = np.empty((0, 0))

    def fresh(self, coalitions: Array) -> Array:
        """Evaluate coalitions that will not be asked for again."""
        if not self.game.criteria and len(coalitions) > 1:
            # A game may learn its criteria from its first worth. That must happen here, not in a worker's
            # copy, and on a coalition with members.
            lead = int(np.argmax(coalitions.any(axis=1)))
            first = self.fresh(coalitions[lead : lead + 1])
            return np.insert(self.fresh(np.delete(coalitions, lead, axis=0)), lead, first[0], axis=0)
        size = max(self.game.batch_size, len(coalitions) // 256)
        if self.run.workers != 1:
            size = min(size, -(-len(coalitions) // 32))
        batches = [coalitions[start : start + size] for start in range(0, len(coalitions), size)]
        done = []
        for worths in (self.run.map if len(batches) > 1 else map)(partial(_checked, self.game), batches):
            done.append(worths)
            self.advance(len(worths))
        self.count += len(coalitions)
        return np.concatenate(done)

    def marginals(self, coalitions: Array) -> Array:
        """The game's own marginals. Each coalition counts as itself and its n neighbours."""
        self._afford(len(coalitions) + coalitions.size)
        self.count += len(coalitions) + coalitions.size
        found = np.asarray(self.game.marginals(coalitions.copy()), dtype=float)
        if found.shape != (*coalitions.shape, len(self.game.criteria)) or not np.isfinite(found).all():
            raise CoalvalError("A game's marginals must be finite numbers: coalitions × players × criteria.")
        return found

    def _afford(self, count: int) -> None:
        if self.run.budget is not None and self.count + count > self.run.budget:
            raise CoalvalError(
                f"This needs at least {self.count + count:,} evaluations, and the budget is "
                f"{self.run.budget:,}. Raise the budget."
            )

    def __call__(self, coalitions: Array, samples: Array | None = None) -> Array:
        """The worths of any coalitions. None is evaluated twice, and the budget is never passed.

        A noisy game's worths are shared only within a sample, so that samples stay independent. ``samples``
        numbers the one that each coalition belongs to; by default each is on its own.
        """
        if self.game.noisy:
            samples = np.arange(len(coalitions)) if samples is None else samples
            tagged, which = distinct(np.hstack([from_index(samples, 32), coalitions]))
            self._afford(len(tagged))
            return self.fresh(tagged[:, 32:])[which]
        before, known = len(self._known), self._known
        places = np.array([known.setdefault(key, len(known)) for key in row_keys(coalitions).tolist()])
        if len(known) > before:
            self._afford(len(known) - before)
            seen, first = np.unique(places, return_index=True)
            worths = self.fresh(coalitions[first[seen >= before]])
            if len(known) > len(self._worths):
                self._worths = np.resize(self._worths, (2 * len(known), worths.shape[1]))
            self._worths[before : len(known)] = worths
        return self._worths[places]
