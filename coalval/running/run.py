"""The settings of one computation, and the ordered parallel map that all work goes through."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from coalval.errors import CoalvalError, unknown
from coalval.running.pools import on_a_worker, pool
from coalval.running.progress import progress_bar
from coalval.running.shipping import Shipment

METHODS = ("auto", "exact", "sample", "orderings")


@dataclass(frozen=True)
class Run:
    """How to compute. The fields are those of ``cv.value``."""

    method: str = "auto"
    budget: int | None = None
    tol: float | None = None
    seed: int = 0
    workers: int = 1
    progress: bool | None = None
    executor: Any = None
    checkpoint: Any = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy that is sent to a worker does its work there."""
        return vars(self) | {"workers": 1, "executor": None, "checkpoint": None}

    def __post_init__(self) -> None:
        if not (self.executor is None or isinstance(self.executor, str) or hasattr(self.executor, "submit")):
            raise CoalvalError(
                "executor must be a concurrent.futures executor, a Dask client or its address."
            )
        if self.checkpoint is not None and not hasattr(self.checkpoint, "claim"):
            from coalval.running.checkpoint import Checkpoint

            if not isinstance(self.checkpoint, str | PathLike):
                raise CoalvalError(f"checkpoint must be a file's path, not {self.checkpoint!r}.")
            object.__setattr__(self, "checkpoint", Checkpoint(self.checkpoint))
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if self.budget is not None:
            self._require_whole("budget", 1)
        if self.tol is not None and not (isinstance(self.tol, Real) and 0 < self.tol < math.inf):
            raise CoalvalError(f"tol must be a number above 0, not {self.tol!r}.")
        self._require_whole("seed", 0)
        if self.workers != -1:
            self._require_whole("workers", 1, " (or -1 for every core)")

    def _require_whole(self, name: str, least: int, otherwise: str = "") -> None:
        number = getattr(self, name)
        if not (isinstance(number, Real) and number % 1 == 0 and not number < least):
            raise CoalvalError(f"{name} must be a whole number, {least} or more{otherwise}, not {number!r}.")
        object.__setattr__(self, name, int(number))  # type: ignore[call-overload]

    def rng(self, *block: int) -> np.random.Generator:
        """The random stream of one fixed block of work, which is the same whoever runs it."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=block))

    @property
    def parallel(self) -> bool:
        """Whether work is handed to workers."""
        return (self.workers != 1 or self.executor is not None) and not on_a_worker()

    def map[Item, Output](
        self,
        function: Callable[[Item], Output] | Shipment,
        items: Iterable[Item],
        *,
        threads: bool = False,
        ordered: bool = True,
    ) -> Iterator[Output]:
        """Apply a function on the workers, and yield the outputs in order, or else as they come.

        ``threads`` suits work that releases the interpreter's lock; otherwise local workers are processes. The
        function may run on another machine, so it must change nothing but return what it finds.
        """
        shipment = function if isinstance(function, Shipment) else Shipment(function)
        if not self.parallel:
            yield from map(shipment.function, items)
            return
        with pool(self.workers, self.executor, threads) as workers:
            yield from workers.outputs(shipment, items, ordered)

    @property
    def local(self) -> Run:
        """The same settings, for work on threads that share memory."""
        return replace(self, executor=None)

    def bar(self, label: str, total: float | None) -> AbstractContextManager[Callable[[float], None]]:
        """A progress bar, as a context that yields a function to advance it."""
        return progress_bar(label, total, False if on_a_worker() else self.progress)


def one_thread() -> AbstractContextManager[object]:
    """Keep linear algebra on the calling thread. On small matrices more threads only wait for each other."""
    import scipy.linalg  # noqa: F401  It brings a library of its own, which must be loaded to be limited.

    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
