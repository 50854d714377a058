"""The one route from an engine to a game's ``evaluate``: batched, checked, counted and checkpointed."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from coalval.coalitions import Array, distinct, from_index, row_keys
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.running.batches import Batch, evaluate_batch
from coalval.running.run import Run
from coalval.running.shipping import Shipment

_BATCH_SECONDS = 0.25
"""Batches for workers or a checkpoint grow to about this long. Their size never changes a worth."""


def claims_checkpoint(game: Game, run: Run) -> bool:
    """Whether the run has a checkpoint for this game. One that is not fit to use is refused."""
    return run.checkpoint is not None and run.checkpoint.claim(game, game.identity)


class Evaluator:
    """Evaluates a game on the run's workers. ``advance`` is told how many coalitions each batch held."""

    def __init__(self, game: Game, run: Run, advance: Callable[[float], None] = lambda count: None) -> None:
        self.game, self.run, self.advance = game, run, advance
        self.count = 0
        self._known: dict[bytes, int] = {}
        self._worths = np.empty((0, 0))
        self._store = run.checkpoint if claims_checkpoint(game, run) else None
        if self._store is not None:
            game.criteria = game.criteria or self._store.criteria
        patience = 2 * _BATCH_SECONDS if self._store is not None and game.batch_size == 1 else None
        self._shipment = Shipment(partial(evaluate_batch, game, patience, self._store is not None))
        self._size, self._asked = 1, Counter[bytes]()

    def fresh(self, coalitions: Array) -> Array:
        """Evaluate coalitions that will not be asked for again."""
        keys, found, waiting = self._keys(coalitions), [], np.ones(len(coalitions), dtype=bool)
        stored = {} if self._store is None else self._store.known
        if kept := [k for k, key in enumerate(keys) if key in stored]:
            found.append((np.array(kept), np.array([stored[keys[k]] for k in kept])))
            waiting[kept] = False
            self.advance(len(kept))
        while waiting.any():
            # A game may learn its criteria from its first worth, which must be that of a coalition with members.
            first = waiting if self.game.criteria else waiting & coalitions.any(axis=1)
            for places, worths in self._batches(
                coalitions, np.flatnonzero(first if first.any() else waiting)
            ):
                if self._store is not None:
                    self._store.keep([keys[k] for k in places], worths, self.game.criteria)
                found.append((places, worths))
                waiting[places] = False
                self.advance(len(places))
        self.count += len(coalitions)
        if len(found) == 1:
            return found[0][1]
        worths = np.empty((len(coalitions), len(self.game.criteria)))
        for places, each in found:
            worths[places] = each
        return worths

    def _keys(self, coalitions: Array) -> list[bytes]:
        """The checkpoint's keys: members as bits and, for a noisy game, how often they were asked for before."""
        if self._store is None:
            return []
        keys = list(map(bytes, np.packbits(coalitions, axis=1)))
        for k, key in enumerate(keys if self.game.noisy else ()):
            keys[k] = key + self._asked[key].to_bytes(4)
            self._asked[key] += 1
        return keys

    def _batches(self, coalitions: Array, places: Array) -> Iterator[tuple[Array, Array]]:
        """Worths as they are found. After a failure no batch is started, and a checkpoint gets those under way."""
        failure: BaseException | None = None
        timed = self.run.parallel or self._store is not None

        def requests() -> Iterator[tuple[Array, Array, tuple[str, ...]]]:
            left = places
            while len(left) and failure is None:
                size = self._size if timed else max(self.game.batch_size, len(places) // 256)
                if self.run.parallel:
                    size = min(size, len(left) // 8 + 1 + len(places) // 256)
                taken, left = left[:size], left[size:]
                yield taken, coalitions[taken], self.game.criteria

        batch: Batch
        for batch in self.run.map(self._shipment, requests(), ordered=False):
            failure = failure or batch.failure
            if self._store is not None:
                self._store.note(batch.opened)
            if count := len(batch.places):
                fitting = int(count * _BATCH_SECONDS / max(batch.seconds, 1e-6))
                self._size = max(
                    1, min(fitting, max(4 * count, self._size), max(self.game.batch_size, 1 << 12))
                )
                yield batch.places, self._in_order(batch)
            if failure is not None and self._store is None:
                break
        if failure is not None:
            raise failure

    def _in_order(self, batch: Batch) -> Array:
        """A batch's worths under the game's criteria, which a worker's copy may have learnt in another order."""
        criteria = self.game.criteria = self.game.criteria or batch.criteria
        if batch.criteria == criteria:
            return batch.worths
        if set(batch.criteria) != set(criteria):
            raise CoalvalError(f"Every coalition needs a worth for the same criteria: {criteria}.")
        return batch.worths[:, [batch.criteria.index(name) for name in criteria]]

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
